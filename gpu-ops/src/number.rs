//! The traits by which one operator serves several types of number.

use crate::Element;
use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

mod sealed {
    /// Any number is one of these three without loss, so `cast` rounds once, as `as` does.
    pub trait Sealed {
        fn from_signed(value: i128) -> Self;
        fn from_unsigned(value: u128) -> Self;
        fn from_float(value: f64) -> Self;
    }
}

/// A primitive integer or float. It is sealed.
pub trait Number:
    sealed::Sealed
    + Element
    + Debug
    + Display
    + Default
    + PartialOrd
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// `self as U`.
    fn cast<U: Number>(self) -> U;
}

macro_rules! numbers {
    ($($from:ident: $($ty:ty)*;)*) => {$($(
        impl sealed::Sealed for $ty {
            #[inline(always)]
            fn from_signed(value: i128) -> Self { value as Self }
            #[inline(always)]
            fn from_unsigned(value: u128) -> Self { value as Self }
            #[inline(always)]
            fn from_float(value: f64) -> Self { value as Self }
        }

        impl Number for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;

            #[inline(always)]
            fn cast<U: Number>(self) -> U { U::$from(self as _) }
        }
    )*)*};
}

numbers! {
    from_signed: i8 i16 i32 i64 i128 isize;
    from_unsigned: u8 u16 u32 u64 u128 usize;
    from_float: f32 f64;
}

/// Declares `Float` with std's constants and methods, and forwards each to `f32` and `f64`.
macro_rules! float {
    (limits: $limits:tt consts: $consts:tt methods: $methods:tt) => {
        float!(@trait $limits $consts $methods);
        float!(@impl f32 $limits $consts $methods);
        float!(@impl f64 $limits $consts $methods);
    };
    (@trait [$($limit:ident)*] [$($constant:ident)*] [$([$($method:ident)*] $params:tt -> $ret:ty;)*]) => {
        /// `f32` or `f64`, with their constants and methods. It is sealed.
        ///
        /// ```
        /// use gpu_ops::prelude::*;
        ///
        /// #[gpu_operator]
        /// fn gaussian<T: Float>(x: T) -> T {
        ///     (T::of(-0.5) * x * x).exp() / T::TAU.sqrt()
        /// }
        ///
        /// assert!((gaussian(0.0_f32) - 0.398_942).abs() < 1e-6);
        /// ```
        pub trait Float: Number + Neg<Output = Self> {
            $(#[doc = concat!("As [`f64::", stringify!($limit), "`].")] const $limit: Self;)*
            $(#[doc = concat!("As [`std::f64::consts::", stringify!($constant), "`].")] const $constant: Self;)*

            /// The nearest value of this type: how generic code writes a literal.
            fn of(value: f64) -> Self;
            /// `self as f32`.
            fn to_f32(self) -> f32;
            /// `self as f64`.
            fn to_f64(self) -> f64;
            /// As [`f64::total_cmp`].
            fn total_cmp(&self, other: &Self) -> std::cmp::Ordering;

            $($(float!(@declare $method $params $ret);)*)*
        }
    };
    (@declare $method:ident ($($arg:ident: $ty:ty),*) $ret:ty) => {
        #[doc = concat!("As [`f64::", stringify!($method), "`].")]
        #[must_use]
        fn $method(self, $($arg: $ty),*) -> $ret;
    };
    (@impl $float:ident [$($limit:ident)*] [$($constant:ident)*] [$([$($method:ident)*] $params:tt -> $ret:ty;)*]) => {
        impl Float for $float {
            $(const $limit: Self = $float::$limit;)*
            $(const $constant: Self = std::$float::consts::$constant;)*

            #[inline(always)]
            fn of(value: f64) -> Self { value as Self }
            #[inline(always)]
            fn to_f32(self) -> f32 { self.cast() }
            #[inline(always)]
            fn to_f64(self) -> f64 { self.cast() }
            #[inline(always)]
            fn total_cmp(&self, other: &Self) -> std::cmp::Ordering { $float::total_cmp(self, other) }

            $($(float!(@forward $method $params $ret);)*)*
        }
    };
    (@forward $method:ident ($($arg:ident: $ty:ty),*) $ret:ty) => {
        #[inline(always)]
        fn $method(self, $($arg: $ty),*) -> $ret { Self::$method(self, $($arg),*) }
    };
}

float! {
    limits: [EPSILON MIN MIN_POSITIVE MAX INFINITY NEG_INFINITY NAN]
    consts: [
        PI TAU E SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 FRAC_PI_2 FRAC_PI_3 FRAC_PI_4
        FRAC_PI_6 FRAC_PI_8 FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI FRAC_1_SQRT_2
    ]
    methods: [
        [
            floor ceil round round_ties_even trunc fract abs signum recip sqrt cbrt exp exp2 exp_m1
            ln log2 log10 ln_1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
            to_degrees to_radians next_up next_down
        ] () -> Self;
        [is_nan is_infinite is_finite is_normal is_subnormal is_sign_positive is_sign_negative] () -> bool;
        [min max copysign powf log hypot atan2 div_euclid rem_euclid midpoint] (other: Self) -> Self;
        [powi] (n: i32) -> Self;
        [sin_cos] () -> (Self, Self);
        [mul_add] (a: Self, b: Self) -> Self;
        [clamp] (min: Self, max: Self) -> Self;
    ]
}
