//! Operators that register themselves. The application never names them in its code.

use gpu_ops::prelude::*;
use serde::Deserialize;

/// A span of values.
#[gpu]
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Band {
    low: f32,
    high: f32,
}

/// A sensor's response, by Horner's rule from the highest coefficient.
#[gpu_operator(register)]
pub fn linearise(x: f32, #[param] coefficients: [f32; 3]) -> f32 {
    coefficients.iter().fold(0.0, |y, &coefficient| y * x + coefficient)
}

/// Squeezes large values smoothly into `-limit..limit`.
#[gpu_operator(register)]
pub fn soft_clip<T: Float>(x: T, #[param] limit: T) -> T {
    x / (T::of(1.0) + (x / limit).abs())
}

/// Whether a value lies in a band.
#[gpu_operator(register)]
pub fn within(x: f32, #[param] band: Band) -> bool {
    band.low <= x && x < band.high
}
