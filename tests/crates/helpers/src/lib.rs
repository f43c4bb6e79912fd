//! A crate that the tests reach only through `test-operators`.

use gpu_ops::gpu;

#[gpu]
const PEDESTAL: f32 = 10.0;

#[gpu]
fn step(x: f32) -> f32 {
    x + PEDESTAL
}

/// Adds a private constant, through a private function.
#[gpu]
pub fn lift(x: f32) -> f32 {
    step(x)
}
