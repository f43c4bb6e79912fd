//! Stock operators: arithmetic, common functions, casts, and ways to combine operators.
//!
//! Each is also a plain function. They are not in the prelude, so that yours can have these names.

use crate::{Context, Float, Number, Operator, gpu_operator};
use std::ops::{Add, Div, Index, Mul, Neg};

/// Passes its input on.
#[gpu_operator]
pub fn identity<T>(x: T) -> T {
    x
}

/// `x + amount`.
#[gpu_operator(register)]
pub fn offset<T: Copy + Add<Output = T>>(x: T, #[param] amount: T) -> T {
    x + amount
}

/// `x * factor`.
#[gpu_operator(register)]
pub fn scale<T: Copy + Mul<Output = T>>(x: T, #[param] factor: T) -> T {
    x * factor
}

/// `x / divisor`.
#[gpu_operator(register)]
pub fn divide<T: Copy + Div<Output = T>>(x: T, #[param] divisor: T) -> T {
    x / divisor
}

/// `x * x`.
#[gpu_operator(register)]
pub fn square<T: Copy + Mul<Output = T>>(x: T) -> T {
    x * x
}

/// `-x`.
#[gpu_operator(register)]
pub fn negate<T: Neg<Output = T>>(x: T) -> T {
    -x
}

/// `min` if `x` is below it, else `max` if `x` is above that, else `x`, which may be NaN.
#[gpu_operator(register)]
pub fn clamp<T: Copy + PartialOrd>(x: T, #[param] min: T, #[param] max: T) -> T {
    if x < min {
        min
    } else if x > max {
        max
    } else {
        x
    }
}

/// `x.powf(exponent)`.
#[gpu_operator(register)]
pub fn power<T: Float>(x: T, #[param] exponent: T) -> T {
    x.powf(exponent)
}

macro_rules! functions {
    ($($doc:literal $function:ident)*) => {$(
        #[doc = $doc]
        #[gpu_operator(register)]
        pub fn $function<T: Float>(x: T) -> T {
            x.$function()
        }
    )*};
}

functions! {
    "The absolute value." abs
    "`1 / x`." recip
    "The square root." sqrt
    "The exponential." exp
    "The natural logarithm." ln
    "The sine." sin
    "The cosine." cos
    "The hyperbolic tangent." tanh
    "Rounds down." floor
    "Rounds up." ceil
    "Rounds to the nearest integer, and halves away from zero." round
}

macro_rules! casts {
    ($($doc:literal $function:ident $to:ident)*) => {$(
        #[doc = $doc]
        #[gpu_operator(register(f32, f64, u8, u16, u32, i32))]
        pub fn $function<T: Number>(x: T) -> $to {
            x.cast()
        }
    )*};
}

casts! {
    "`x as f32`." to_f32 f32
    "`x as f64`." to_f64 f64
    "`x as u8`." to_u8 u8
    "`x as u16`." to_u16 u16
    "`x as u32`." to_u32 u32
    "`x as u64`." to_u64 u64
    "`x as i8`." to_i8 i8
    "`x as i16`." to_i16 i16
    "`x as i32`." to_i32 i32
    "`x as i64`." to_i64 i64
}

/// An operator's result, times a factor.
#[gpu_operator]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaled<A, K> {
    /// The operator.
    pub operator: A,
    /// What its result is multiplied by.
    pub factor: K,
}

#[gpu_operator]
impl<A, K: Copy> Scaled<A, K> {
    fn apply<In>(&self, x: In, #[context] context: &mut Context) -> <A::Output as Mul<K>>::Output
    where
        A: Operator<In>,
        A::Output: Mul<K>,
    {
        self.operator.call(x, context) * self.factor
    }
}

macro_rules! pairs {
    ($($doc:literal $Pair:ident $Trait:ident $symbol:tt)*) => {$(
        #[doc = $doc]
        #[gpu_operator]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $Pair<A, B>(pub A, pub B);

        #[gpu_operator]
        impl<A, B> $Pair<A, B> {
            fn apply<In: Copy>(&self, x: In, #[context] context: &mut Context) -> <A::Output as $Trait<B::Output>>::Output
            where
                A: Operator<In>,
                B: Operator<In>,
                A::Output: $Trait<B::Output>,
            {
                self.0.call(x, context) $symbol self.1.call(x, context)
            }
        }
    )*};
}

pairs! {
    "The sum of what two operators give for one input." SumOf Add +
    "The product of what two operators give for one input." ProductOf Mul *
}

/// Lets each element choose its own operator from an array or a `Vec`, by region or species.
///
/// A choice past the end of the list is a fault.
#[gpu_operator]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choose<By, List> {
    /// An operator that gives the position in the list, as a `usize`.
    pub by: By,
    /// The operators.
    pub among: List,
}

#[gpu_operator]
impl<By, List> Choose<By, List> {
    fn apply<In: Copy, Op>(&self, x: In, #[context] context: &mut Context) -> Op::Output
    where
        By: Operator<In, Output = usize>,
        List: Index<usize, Output = Op>,
        Op: Operator<In>,
    {
        self.among[self.by.call(x, context)].call(x, context)
    }
}
