//! Monte Carlo: geometric Brownian paths, with a normal number in each step.

use crate::{Bench, Workload};
use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::{Indices, Steps, TotalF64};

pub const WORKLOADS: &[Workload] = &[("paths", paths)];

const PATHS: usize = 1 << 22;
/// The mean payoff, by Black and Scholes.
const PRICE: f64 = 10.986;

#[gpu_operator]
fn wander(price: f32, #[param] drift: f32, #[param] spread: f32, #[rng] rng: &mut Rng) -> f32 {
    price * (drift + spread * rng.normal::<f32>()).exp()
}

fn paths(bench: &Bench) -> Result<()> {
    let mut payoffs = bench.device.zeros(PATHS)?;
    let call = pipeline![
        Indices { len: PATHS },
        |_path: u64| 100.0_f32,
        Steps(0..256, [Wander { drift: 1.171875e-4, spread: 0.0125, seed: 7 }]),
        |price: f32| (price - 100.0).max(0.0),
    ];
    bench.time_and_wait(|| call.run_into(&bench.device, &mut payoffs))?;
    let mean = pipeline![TotalF64].run(&payoffs)?.get()? / PATHS as f64;
    assert!((mean - PRICE).abs() < 0.04, "{mean}");
    Ok(())
}
