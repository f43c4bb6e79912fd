//! Plain consts, types and traits hide annotated or built-in ones.

use gpu_ops::prelude::*;

#[gpu]
mod annotated {
    pub const GAIN: f32 = 2.0;
    pub const TAPS: usize = 3;
    pub type Real = f32;
    pub struct Point(pub f32);
    pub struct Pair<T>(pub T, pub T);
    pub trait Marker {}
}
use annotated::*;

const GAIN: f32 = 3.0;
const TAPS: usize = 4;
const PI: f32 = 3.0;
type Real = f64;
struct Point(f32);
struct Pair<T>(T, T);
trait Marker {}

#[gpu]
fn consts(x: f32) -> f32 {
    x * GAIN * TAPS as f32 * PI
}

#[gpu]
fn types(_: Real, point: Point, pair: Pair<f32>) -> f32 {
    point.0 + pair.1
}

#[gpu]
fn bounds<T: Marker>(_: T) {}

fn main() {}
