//! A mean and variance that stay accurate far from zero.

use super::summary::OrDefault;
use super::{ReduceThen, Then};
use crate::{Float, gpu, gpu_operator};

pub use spread::Spread;

#[gpu]
mod spread {
    /// The count, mean and variance of some numbers: the result of [`Moments`](crate::stages::Moments).
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Spread {
        /// Exact up to 2^53, and saves a conversion at every merge.
        pub(super) count: f64,
        pub(super) mean: f64,
        /// The sum of the squared distances from the mean.
        pub(super) squares: f64,
    }

    impl Spread {
        /// How many numbers there were.
        pub fn count(&self) -> u64 {
            self.count as u64
        }

        /// Their mean, or NaN if there were none, or one was not finite.
        pub fn mean(&self) -> f64 {
            if self.count == 0.0 || self.squares.is_nan() { f64::NAN } else { self.mean }
        }

        /// The mean of their squared distances from the mean, or NaN if there were none.
        pub fn variance(&self) -> f64 {
            self.squares / self.count
        }

        /// The unbiased estimate of the variance that they were drawn from, or NaN for fewer than two.
        pub fn sample_variance(&self) -> f64 {
            self.squares / (self.count - 1.0).max(0.0)
        }
    }
}

#[gpu_operator]
pub fn single<T: Float>(x: T) -> Spread {
    let mean = x.to_f64();
    // One NaN or infinity has no variance either.
    Spread { count: 1.0, mean, squares: mean * 0.0 }
}

/// The pairwise update of Chan, Golub and LeVeque.
#[gpu_operator]
pub fn merge(a: Spread, b: Spread) -> Spread {
    let (count, gap) = (a.count + b.count, b.mean - a.mean);
    // Nearly every node of the tree has equal halves, and division is slow.
    let share = if a.count == b.count { 0.5 } else { b.count / count };
    let squares = a.squares + b.squares + gap * gap * (a.count * share);
    Spread { count, mean: a.mean + gap * share, squares }
}

stock_sinks! {
    /// The count, mean and variance of floats, as a [`Spread`]. They are computed in `f64`, from
    /// distances to the mean, so a large offset costs no accuracy.
    Moments = Then<Single, ReduceThen<Merge, OrDefault>> = Then(Single, ReduceThen(Merge, OrDefault));
}
