//! Operators for the tests to import.

use gpu_ops::prelude::*;
use test_helpers::lift;

/// Another function than the one of this name in `test-helpers`.
#[gpu]
fn step(x: f32) -> f32 {
    x + 1.0
}

/// Gives `gain * (x + 10) + 1`.
#[gpu_operator]
pub fn calibrate(x: f32, #[param] gain: f32) -> f32 {
    step(gain * lift(x))
}

/// Gives `x / 2`.
#[gpu_operator]
pub fn halve(x: f32) -> f32 {
    x / 2.0
}

pipeline!(pub CalibrateThenHalve = <Calibrate, Halve>);

/// Makes the pipeline, so that its user need not name its stages.
pub fn calibrate_then_halve(gain: f32) -> CalibrateThenHalve {
    CalibrateThenHalve::new(Calibrate { gain }, Halve)
}
