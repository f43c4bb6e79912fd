//! Monte Carlo prices, against Black and Scholes.

#[path = "../../examples/option_pricing.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod example;

use example::{black_scholes, calls, simulate};
use gpu_ops::Device;
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow;

fn prices_agree_with_the_formula(device: &Device) -> Outcome {
    // The textbook figure for these terms.
    assert!((black_scholes(100.0) - 10.4506).abs() < 1e-4);
    let count = if device.is_gpu() { 1 << 24 } else { 10_000 };
    let paths = simulate(device, count, |_| ControlFlow::Continue(()))?;
    for strike in [80.0, 100.0, 120.0] {
        let [european, asian] = calls(&paths, strike)?;
        assert!(european.error < 25.0 / (count as f64).sqrt());
        assert!((european.price - black_scholes(strike)).abs() < 4.0 * european.error, "{strike}");
        assert!(0.0 < asian.price && asian.price < european.price);
    }

    let on_the_cpu = simulate(&Device::cpu(), 200, |_| ControlFlow::Continue(()))?;
    assert!(paths.slice(..200)?.to_vec()? == on_the_cpu.to_vec()?);
    Ok(())
}

on_both_back_ends!(prices_agree_with_the_formula);
