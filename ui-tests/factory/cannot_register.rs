// The registry holds operators whose types are all known.
use gpu_ops::prelude::*;

#[gpu_operator(register)]
fn first<const N: usize>(x: [f32; N]) -> f32 {
    x[0]
}

#[gpu_operator(register(f64))]
fn halve(x: f32) -> f32 {
    x / 2.0
}

fn main() {}
