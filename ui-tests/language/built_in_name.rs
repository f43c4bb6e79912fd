//! A type of one's own, named like a built-in one and defined elsewhere.

use gpu_ops::prelude::*;

#[gpu]
pub struct Range {
    pub low: f32,
}

#[gpu]
fn low(range: Range) -> f32 {
    range.low
}

fn main() {}
