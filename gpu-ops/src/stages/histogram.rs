//! Histograms over a range of floats: an operator that finds the bin, then a sink that adds to it.

use super::bins::within_limit;
use super::{CountBins, FilterMap, ScatterAdd, Then};
use crate::{Error, Float, Result, gpu, gpu_operator};
use std::ops::Range;

/// Equal bins that cover `low..high`.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis<T> {
    low: T,
    high: T,
    bins_per_unit: T,
    last: u32,
}

impl<T: Float> Axis<T> {
    fn new(Range { start: low, end: high }: Range<T>, bins: usize) -> Result<Self> {
        let last = within_limit(bins)?.checked_sub(1);
        let last = last.ok_or_else(|| Error::invalid("a histogram needs at least one bin"))? as u32;
        let width = (high - low).to_f64();
        let bins_per_unit = T::of(bins as f64 / width);
        // Rounded down, it would put a value that is exactly on an edge in the bin below.
        let is_low = bins_per_unit.to_f64().mul_add(width, -(bins as f64)) < 0.0;
        let bins_per_unit = if is_low { bins_per_unit.next_up() } else { bins_per_unit };
        if !(width.is_finite() && width > 0.0 && bins_per_unit.is_finite()) {
            let (low, high) = (low.to_f64(), high.to_f64());
            return Err(Error::invalid(format!(
                "cannot divide the range {low:?}..{high:?} into {bins} bins"
            )));
        }
        Ok(Self { low, high, bins_per_unit, last })
    }
}

#[gpu_operator]
pub fn find_bin<T: Float>(x: T, #[param] axis: Axis<T>) -> Option<u32> {
    // Rounding can carry a value just below `high` one bin too far.
    let bin = ((x - axis.low) * axis.bins_per_unit).cast::<u32>().min(axis.last);
    if x >= axis.low && x < axis.high { Some(bin) } else { None }
}

#[gpu_operator]
pub fn find_weighted_bin<T: Float, W>(x: T, weight: W, #[param] axis: Axis<T>) -> Option<(u32, W)> {
    Some((find_bin(x, axis)?, weight))
}

macro_rules! histogram {
    ($(#[$doc:meta])* $name:ident: $find:ident, $sink:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name<T>(Then<FilterMap<$find<T>>, $sink>);

        impl<T: Float> $name<T> {
            /// Divides `range` into `bins` equal bins. It fails if there are none, or if the range is
            /// empty or not finite.
            pub fn new(range: Range<T>, bins: usize) -> Result<Self> {
                Ok(Self(Then(FilterMap($find { axis: Axis::new(range, bins)? }), $sink { len: bins })))
            }
        }

        crate::__forward!([T: Float] $name<T> = Then<FilterMap<$find<T>>, $sink>, |this| &this.0);
        gpu_ops_macros::translate!(pub type $name<T> = Then<FilterMap<$find<T>>, $sink>;);
    };
}

histogram! {
    /// Counts floats in equal bins, and gives a `Buffer<u64>`.
    ///
    /// The range is half open, as in Rust. NaN and values outside it are not counted. The bin is
    /// `(x - start) * (bins / width)` rounded down, in the elements' own precision. The quotient is
    /// rounded up, so that a value on an edge belongs to the bin above.
    Histogram: FindBin, CountBins
}

histogram! {
    /// Takes `(value, weight)` pairs, and adds each weight to the bin in which a [`Histogram`] would
    /// count the value. The sums are those of [`ScatterAdd`]: exact, and rounded once.
    WeightedHistogram: FindWeightedBin, ScatterAdd
}
