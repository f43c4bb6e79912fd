//! Registers the stock sinks. Stock operators register themselves, as anyone's do.

use super::forms::{Form, Role, Sinks};
use super::parameters::Parameters;
use super::registry::Registration;
use super::{Configurable, Outcome, Parameter};
use crate::Float;
use crate::pipeline::{Output, short_name};
use crate::stages::*;
use serde::de::DeserializeOwned;

/// Says how each sink is made from its parameters.
macro_rules! configurable {
    ($($sink:ident $(<$T:ident>)? ($($name:ident: $ty:ty),*) $make:expr;)*) => {$(
        impl<$($T: Float + DeserializeOwned)?> Configurable for $sink<$($T)?> {
            fn parameters() -> Vec<Parameter> {
                vec![$(Parameter { name: stringify!($name), type_name: short_name::<$ty>() }),*]
            }

            fn read(_given: &Parameters) -> Outcome<Self> {
                $(let $name: $ty = _given.get(stringify!($name))?;)*
                Ok($make)
            }
        }
    )*};
}

configurable! {
    Total() Self;
    TotalF64() Self;
    Count() Self;
    Min() Self;
    Max() Self;
    ArgMin() Self;
    ArgMax() Self;
    AnyTrue() Self;
    AllTrue() Self;
    Moments() Self;
    CountBins(len: usize) Self { len };
    ScatterAdd(len: usize) Self { len };
    UnorderedScatterAdd(len: usize) Self { len };
    Histogram<T>(low: T, high: T, bins: usize) Self::new(low..high, bins).map_err(|error| error.to_string())?;
    WeightedHistogram<T>(low: T, high: T, bins: usize) Self::new(low..high, bins).map_err(|error| error.to_string())?;
}

/// Registers each sink for its inputs, with `T` standing for each type in the brackets.
macro_rules! register {
    ($($name:literal $sink:ty, $input:ty, [$($T:ty),*] $doc:literal;)*) => {$($(
        const _: () = {
            type T = $T;
            inventory::submit!(Registration {
                name: $name,
                module: "gpu_ops::stages",
                doc: $doc,
                parameters: <$sink>::parameters,
                input: short_name::<$input>,
                output: short_name::<Output<$sink, $input>>,
                forms: &[Form::new::<$input>(Role::Plain, |request| {
                    Sinks::<$input>::made(<$sink>::configure(request.parameters)?, request)
                })],
            });
        };
    )*)*};
}

register! {
    "total" Total, T, [f32, f64, i32, i64, u32, u64] "The sum.";
    "count" Count, T, [f32, f64, i32, i64, u32, u64, u16, u8, bool] "The number of elements.";
    "min" Min, T, [f32, f64, i32, i64, u32, u64] "The least element.";
    "max" Max, T, [f32, f64, i32, i64, u32, u64] "The greatest element.";
    "total_f64" TotalF64, T, [f32, f64] "The sum, added as `f64`.";
    "arg_min" ArgMin, T, [f32, f64] "The position and value of the least element.";
    "arg_max" ArgMax, T, [f32, f64] "The position and value of the greatest element.";
    "moments" Moments, T, [f32, f64] "The count, mean and variance.";
    "any_true" AnyTrue, T, [bool] "Whether any element is true.";
    "all_true" AllTrue, T, [bool] "Whether every element is true.";
    "count_bins" CountBins, T, [u8, u16, u32] "How often each bin number occurs.";
    "histogram" Histogram<T>, T, [f32, f64] "Counts in equal bins over `low..high`.";
    "weighted_histogram" WeightedHistogram<T>, (T, T), [f32, f64] "Sums weights in equal bins over `low..high`.";
    "scatter_add" ScatterAdd, (u32, T), [f32, f64] "Adds each weight to its cell, exactly.";
    "unordered_scatter_add" UnorderedScatterAdd, (u32, T), [f32, f64] "Adds each weight to its cell, in any order.";
}
