//! The stock sources, filters, scans, loops and sinks.
//!
//! They are not in the prelude, so that a type of yours may have the same name.

/// Defines unit structs that stand for other stages.
macro_rules! stock_sinks {
    ($($(#[$doc:meta])* $name:ident = $body:ty = $value:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name;

        crate::__forward!([] $name = $body, |_this| &$value);
        gpu_ops_macros::translate!(pub type $name = $body;);
    )*};
}

/// Makes stages of types that implement `Transform` or `Sink` themselves.
macro_rules! own_core {
    ($(<$($T:ident: $bound:path),*> $stage:ty);* $(;)?) => {$(
        // SAFETY: the plan knows it by name.
        unsafe impl<$($T: $bound),*> crate::Stage for $stage {
            type Core = Self;

            #[inline(always)]
            fn core(&self) -> &Self {
                self
            }
        }
    )*};
}

mod bins;
mod filter;
mod fork;
mod generators;
mod histogram;
mod map;
mod moments;
mod pick;
mod reduce;
mod scan;
mod store;
mod summary;
mod then;
mod with;

pub use crate::steps::{Every, Steps, Until};
pub(crate) use bins::Weight;
pub use bins::{CountBins, ScatterAdd, UnorderedScatterAdd};
pub use filter::{Filter, FilterMap};
pub use generators::{Grid, Indices, Linspace};
pub use histogram::{Histogram, WeightedHistogram};
#[doc(hidden)]
pub use map::Elementwise;
pub use map::Map;
pub use moments::{Moments, Spread};
pub use pick::Pick;
pub use reduce::{Reduce, ReduceThen};
pub use scan::{ExclusiveScan, Scan};
pub use store::Store;
pub(crate) use summary::is_exact;
pub use summary::{AllTrue, AnyTrue, ArgMax, ArgMin, Count, Max, Min, Plus, Total, TotalF64};
pub use then::Then;
pub use with::With;

use crate::{Stage, Value};

own_core! {
    <A: Stage, B: Stage> Then<A, B>;
    <Op: Value> Filter<Op>;
    <Op: Value> FilterMap<Op>;
    <Op: Value> Scan<Op>;
    <Op: Value, T: Value> ExclusiveScan<Op, T>;
    <T: Value> With<T>;
    <B: Stage> Steps<B>;
    <Op: Value> Until<Op>;
    <S: Stage> Every<S>;
    <> Store;
    <> Pick;
    <Op: Value> Reduce<Op>;
    <Op: Value, Finish: Value> ReduceThen<Op, Finish>;
    <> CountBins;
    <> ScatterAdd;
    <> UnorderedScatterAdd;
}
