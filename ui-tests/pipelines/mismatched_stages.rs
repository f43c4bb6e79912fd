// Each stage must take what the one before it returns.
use gpu_ops::prelude::*;

#[gpu_operator]
fn is_negative(x: f32) -> bool {
    x < 0.0
}

#[gpu_operator]
fn halve(x: f32) -> f32 {
    x / 2.0
}

pipeline!(Mismatched = <Halve, IsNegative, Halve, Halve>);

fn main() {}
