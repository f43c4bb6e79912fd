//! Signatures that do not make an operator.

use gpu_ops::prelude::*;

#[gpu_operator]
fn slice(values: &[f32]) -> f32 {
    values[0]
}

#[gpu_operator]
fn counter(x: f32, #[param] count: &mut u32) -> f32 {
    *count += 1;
    x
}

#[gpu_operator]
fn pair(x: f32, #[param] (a, b): (f32, f32)) -> f32 {
    x * a + b
}

#[gpu_operator]
fn both(x: &mut f32) -> f32 {
    *x
}

#[gpu_operator]
fn borrowed(x: &[f32; 2]) -> &f32 {
    &x[0]
}

#[gpu_operator]
fn convert<T: Float>(x: f32) -> T {
    T::of(x.into())
}

#[gpu_operator]
unsafe fn unchecked(x: f32) -> f32 {
    x
}

#[gpu_operator]
fn self_(x: f32) -> f32 {
    x
}

#[gpu_operator]
const LIMIT: f32 = 1.0;

#[gpu_operator]
struct Tally(u32);

#[gpu_operator]
impl Tally {
    fn apply(&mut self, x: u32) -> u32 {
        self.0 += x;
        x
    }
}

#[gpu_operator]
struct Gain;

#[gpu_operator]
impl Gain {
    fn apply(&self, x: f32, #[param] gain: f32) -> f32 {
        x * gain
    }
}

#[gpu_operator(quick)]
fn unknown_option(x: f32) -> f32 {
    x
}

#[gpu_operator(cuda = "return x;")]
fn unmarked_escape(x: f32) -> f32 {
    x
}

fn main() {}
