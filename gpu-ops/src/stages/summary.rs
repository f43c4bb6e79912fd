//! The stock reductions. Each is a few operators, and so is written once for both back ends.

use super::{Reduce, ReduceThen, Then};
use crate::{Float, Value, gpu, gpu_operator};
use std::ops::Add;

/// The sum of two values: the usual operator of a [`Scan`](super::Scan).
#[gpu_operator(register(f32, f64, u32, u64))]
pub fn plus<T: Add<Output = T>>(a: T, b: T) -> T {
    a + b
}

#[gpu_operator]
pub fn or_default<T: Default>(total: Option<T>) -> T {
    total.unwrap_or_default()
}

#[gpu_operator]
pub fn widen<T: Float>(x: T) -> f64 {
    x.to_f64()
}

#[gpu_operator]
pub fn one<T>(_element: T) -> u64 {
    1
}

/// Whether `b` takes the place of the value before it: unless that `holds` its own, or `b` is NaN.
#[gpu]
fn replaces<T: PartialOrd>(b: &T, holds: bool) -> bool {
    #[allow(clippy::eq_op, reason = "only NaN differs from itself")]
    let is_number = *b == *b;
    !holds && is_number
}

#[gpu_operator]
pub fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if replaces(&b, a <= b) { b } else { a }
}

#[gpu_operator]
pub fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if replaces(&b, a >= b) { b } else { a }
}

#[gpu_operator]
pub fn placed<T>(x: T, #[index] position: u64) -> (u64, T) {
    (position, x)
}

#[gpu_operator]
pub fn lesser_placed<T: PartialOrd>(a: (u64, T), b: (u64, T)) -> (u64, T) {
    if replaces(&b.1, a.1 <= b.1) { b } else { a }
}

#[gpu_operator]
pub fn greater_placed<T: PartialOrd>(a: (u64, T), b: (u64, T)) -> (u64, T) {
    if replaces(&b.1, a.1 >= b.1) { b } else { a }
}

#[gpu_operator]
pub fn either(a: bool, b: bool) -> bool {
    a | b
}

#[gpu_operator]
pub fn both(a: bool, b: bool) -> bool {
    a & b
}

#[gpu_operator]
pub fn or_true(all: Option<bool>) -> bool {
    all.unwrap_or(true)
}

/// Whether `Op` is known to give the same `T` however the elements are grouped.
pub(crate) const fn is_exact<Op: Value, T: Value>() -> bool {
    macro_rules! is {
        ($ty:ty: $($known:ty)*) => { $(<$ty>::ID == <$known>::ID)||* };
    }
    // Where overflow is checked, it should fail at the same element as on a GPU.
    (is!(Op: Lesser Greater Either Both) || is!(Op: Plus) && !cfg!(debug_assertions))
        && is!(T: bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize)
}

stock_sinks! {
    /// The sum of the elements, in their own type; zero if there are none.
    Total = ReduceThen<Plus, OrDefault> = ReduceThen(Plus, OrDefault);
    /// The sum of floats, each widened to `f64` first.
    TotalF64 = Then<Widen, Total> = Then(Widen, Total);
    /// The number of elements.
    Count = Then<One, Total> = Then(One, Total);
    /// The least element. Like [`f32::min`], it gives NaN only if all are NaN.
    Min = Reduce<Lesser> = Reduce(Lesser);
    /// The greatest element. Like [`f32::max`], it gives NaN only if all are NaN.
    Max = Reduce<Greater> = Reduce(Greater);
    /// The first position in the input of the [`Min`], and its value.
    ArgMin = Then<Placed, Reduce<LesserPlaced>> = Then(Placed, Reduce(LesserPlaced));
    /// The first position in the input of the [`Max`], and its value.
    ArgMax = Then<Placed, Reduce<GreaterPlaced>> = Then(Placed, Reduce(GreaterPlaced));
    /// Whether any element is `true`; `false` if there are none.
    AnyTrue = ReduceThen<Either, OrDefault> = ReduceThen(Either, OrDefault);
    /// Whether every element is `true`; `true` if there are none.
    AllTrue = ReduceThen<Both, OrTrue> = ReduceThen(Both, OrTrue);
}
