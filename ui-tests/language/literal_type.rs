//! The translator cannot see the import that makes this an `f32`, so rustc disagrees with it.

use gpu_ops::prelude::*;

use std::f32::consts::PI;

#[gpu]
fn turns(x: f32) -> f32 {
    x + (0.1 * PI) as f32
}

fn main() {}
