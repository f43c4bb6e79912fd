//! Adaptive steps, against the exact period of a pendulum.

#[path = "../../examples/ode_sweep.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod example;

use example::{Fate, exact_period, sweep};
use gpu_ops::Device;
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow;

fn periods_are_as_exact_as_asked(device: &Device) -> Outcome {
    // The tabulated ratio for a right angle.
    assert!((exact_period(90_f64.to_radians()) / exact_period(0.0) - 1.180_340_6).abs() < 1e-7);
    let run = |device, tolerance| sweep(device, 300, tolerance, |_| ControlFlow::Continue(()));
    let mut steps = Vec::new();
    for tolerance in [1e-7, 1e-11] {
        let (pendulums, stopped) = run(device, tolerance)?;
        for it in &pendulums {
            assert_eq!(it.fate, Fate::Arrived);
            // Near the top, the period magnifies an error a thousandfold.
            assert!((4.0 * it.time / exact_period(it.amplitude) - 1.0).abs() < 1e3 * tolerance);
        }
        steps.push(stopped.iter().position(|&count| count == 300).ok_or("some never stop")?);

        let (on_the_cpu, _) = sweep(&Device::cpu(), 300, tolerance, |_| ControlFlow::Continue(()))?;
        assert!(pendulums.iter().zip(on_the_cpu).all(|(here, there)| here.time == there.time));
    }
    assert!(3 * steps[0] < steps[1], "{steps:?}");
    Ok(())
}

on_both_back_ends!(periods_are_as_exact_as_asked);
