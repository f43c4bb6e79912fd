//! A plain function hides the annotated one from a glob import, on the CPU alone.

use gpu_ops::prelude::*;

#[gpu]
mod helpers {
    pub fn damp(x: f32) -> f32 {
        x * 0.5
    }
}
use helpers::*;

fn damp(x: f32) -> f32 {
    x * 0.9
}

#[gpu_operator]
fn step(x: f32) -> f32 {
    damp(x)
}

fn main() {}
