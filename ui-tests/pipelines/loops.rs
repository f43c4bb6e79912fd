use gpu_ops::prelude::*;
use gpu_ops::stages::{Every, Filter, Steps, Total};

#[gpu_operator]
fn halve(x: f32) -> f32 {
    x / 2.0
}

#[gpu_operator]
fn is_small(x: f32) -> bool {
    x < 1.0
}

fn misuses(xs: &mut Buffer<f32>) {
    _ = pipeline![Steps(0..9, [Halve, IsSmall])].simulate(&mut *xs);
    _ = pipeline![Steps(0..9, [Halve, Filter(IsSmall)])].simulate(&mut *xs);
    _ = pipeline![Steps(0..9, [Halve, Every(3, Total)])].run(&*xs);
    _ = pipeline![Halve, Steps(0..9, Halve)].simulate(&mut *xs);
}

fn main() {}
