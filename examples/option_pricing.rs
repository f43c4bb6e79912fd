//! Prices call options by Monte Carlo, and compares them with the formula of Black and Scholes.
//!
//! Each path takes a step a day in registers. A GPU follows more paths; for as many, the CPU would
//! give the same bits.

mod common;

use gpu_ops::portable::exp;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::{Histogram, Indices, Moments, Spread, Steps};
use std::f64::consts::{SQRT_2, TAU};
use std::ops::ControlFlow;
use std::time::Instant;

const SPOT: f64 = 100.0;
/// Both are yearly, and the options run for a year.
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const DAYS: u64 = 252;

/// The mean of the logarithm of a year's growth.
const DRIFT: f64 = RATE - VOLATILITY * VOLATILITY / 2.0;

/// The price of a share, and the sum of its daily prices so far.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Path {
    price: f32,
    sum: f32,
}

/// A day of geometric Brownian motion.
#[gpu_operator]
fn trade(path: &mut Path, #[param] drift: f32, #[param] spread: f32, #[rng] rng: &mut Rng) {
    path.price *= exp(drift + spread * rng.normal::<f32>());
    path.sum += path.price;
}

/// Follows `count` paths through the year.
pub fn simulate(
    device: &Device,
    count: usize,
    progress: impl FnMut(u64) -> ControlFlow<()>,
) -> gpu_ops::Result<Buffer<Path>> {
    let price = SPOT as f32;
    let start = |len| {
        pipeline![Indices { len }, |_path: u64, #[param] price: f32| Path { price, sum: 0.0 }]
    };
    let (drift, spread) = (DRIFT / DAYS as f64, VOLATILITY / (DAYS as f64).sqrt());
    let year =
        pipeline![Steps(0..DAYS, [Trade { drift: drift as f32, spread: spread as f32, seed: 1 }])];

    let mut paths = start(count).run(device)?;
    year.simulate_with(&mut paths, progress)?;
    Ok(paths)
}

/// A price, and its standard error.
pub struct Estimate {
    /// The mean payoff, discounted.
    pub price: f64,
    /// One standard deviation of that mean.
    pub error: f64,
}

/// A European call, which pays on the last price, and an Asian one, which pays on the mean price.
pub fn calls(paths: &Buffer<Path>, strike: f64) -> gpu_ops::Result<[Estimate; 2]> {
    let (strike, days) = (strike as f32, DAYS as f32);
    let payoffs = pipeline![(
        [|path: Path, #[param] strike: f32| (path.price - strike).max(0.0), Moments],
        [
            |path: Path, #[param] strike: f32, #[param] days: f32| (path.sum / days - strike)
                .max(0.0),
            Moments
        ],
    )];
    let (european, asian) = payoffs.run(paths)?.to_host()?;
    let discount = (-RATE).exp();
    Ok([european, asian].map(|payoff: Spread| Estimate {
        price: discount * payoff.mean(),
        error: discount * (payoff.sample_variance() / payoff.count() as f64).sqrt(),
    }))
}

/// The exact price of the European call.
pub fn black_scholes(strike: f64) -> f64 {
    let below = |z: f64| 0.5 * libm::erfc(-z / SQRT_2);
    let d = ((SPOT / strike).ln() + DRIFT) / VOLATILITY;
    SPOT * below(d + VOLATILITY) - strike * (-RATE).exp() * below(d)
}

fn plot_last_prices(paths: &Buffer<Path>) -> gpu_ops::Result<()> {
    let (low, width) = (40.0, 2.0);
    let histogram =
        pipeline![|path: Path| path.price as f64, Histogram::<f64>::new(low..200.0, 80)?];
    let counts = histogram.run(paths)?.to_vec()?;
    let prices = (0..counts.len()).map(|bin| low + width * (bin as f64 + 0.5));
    let found =
        prices.clone().zip(counts).map(|(x, n)| (x, n as f64 / (width * paths.len() as f64)));
    let log_normal = prices.map(|x| {
        let z = ((x / SPOT).ln() - DRIFT) / VOLATILITY;
        (x, (-z * z / 2.0).exp() / (x * VOLATILITY * TAU.sqrt()))
    });
    let title = "The density of the last price, over the log-normal curve";
    common::plot(title, &[&Vec::from_iter(found), &Vec::from_iter(log_normal)]);
    Ok(())
}

fn main() -> gpu_ops::Result<()> {
    let device = Device::auto()?;
    let (count, began) = (if device.is_gpu() { 1 << 25 } else { 1 << 20 }, Instant::now());
    let paths = simulate(&device, count, common::progress("Trading", DAYS))?;
    println!("{count} paths of {DAYS} days, in {:.2?} on {device}\n", began.elapsed());
    plot_last_prices(&paths)?;

    println!("strike  Black-Scholes           European              Asian");
    for strike in [80.0, 90.0, 100.0, 110.0, 120.0] {
        let [european, asian] =
            calls(&paths, strike)?.map(|it| format!("{:.4} ± {:.4}", it.price, it.error));
        println!("{strike:6} {:14.4} {european:>18} {asian:>18}", black_scholes(strike));
    }
    Ok(())
}
