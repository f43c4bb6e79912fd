//! Vectors of two, three and four numbers, for operators and buffers.
//!
//! They are packed, so a `Vec3<f32>` takes 12 bytes. With the features `glam` and `nalgebra` they
//! convert to and from those crates' vectors, on the host.
//!
//! ```
//! use gpu_ops::prelude::*;
//! use gpu_ops::vector::Vec3;
//!
//! #[gpu_operator]
//! fn lorentz<T: Float>(velocity: Vec3<T>, #[param] e: Vec3<T>, #[param] b: Vec3<T>) -> Vec3<T> {
//!     e + velocity.cross(b)
//! }
//!
//! assert_eq!(lorentz(Vec3::new(1.0, 0.0, 0.0), Vec3::ZERO, Vec3::new(0.0, 0.0, 2.0)).y, -2.0);
//! ```

/// `extra` holds the methods that only this size has.
macro_rules! vector {
    ($module:ident::$Vec:ident, $len:literal, $first:ident $($rest:ident)*, $($index:literal)*, $doc:literal, $($extra:tt)*) => {
        vector!(@define $module $Vec $len [$first $($rest)*] $first [$($rest)*] [$($index)*] $doc $($extra)*);
    };
    (@define $module:ident $Vec:ident $len:literal [$($part:ident)*] $first:ident [$($rest:ident)*] [$($index:literal)*] $doc:literal $($extra:tt)*) => {
        pub use $module::$Vec;

        #[crate::gpu]
        mod $module {
            use gpu_ops::{Float, Number};
            use std::iter::Sum;
            use std::ops::{Add, AddAssign, Div, DivAssign, Index, IndexMut, Mul, MulAssign, Neg, Sub, SubAssign};

            #[doc = $doc]
            #[derive(Clone, Copy, Debug, Default, PartialEq)]
            pub struct $Vec<T> {
                $(
                    /// A component.
                    pub $part: T,
                )*
            }

            impl<T: Copy> $Vec<T> {
                /// From its components.
                pub const fn new($($part: T),*) -> Self { Self { $($part),* } }
                /// With all components equal.
                pub const fn splat(value: T) -> Self { Self { $($part: value),* } }
                /// The components, in order.
                pub const fn to_array(self) -> [T; $len] { [$(self.$part),*] }
                /// Applies a function to each component.
                pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> $Vec<U> { $Vec { $($part: f(self.$part)),* } }
                /// Applies a function to each pair of components.
                pub fn zip_map<U>(self, other: Self, mut f: impl FnMut(T, T) -> U) -> $Vec<U> { $Vec { $($part: f(self.$part, other.$part)),* } }
            }

            impl<T: Number> $Vec<T> {
                /// All zeros.
                pub const ZERO: Self = Self::splat(T::ZERO);
                /// All ones.
                pub const ONE: Self = Self::splat(T::ONE);

                /// The sum of the components, from the first to the last.
                pub fn element_sum(self) -> T { self.$first $(+ self.$rest)* }
                /// The dot product.
                pub fn dot(self, other: Self) -> T { (self * other).element_sum() }
                /// The dot product with itself.
                pub fn length_squared(self) -> T { self.dot(self) }
                /// Each component `as U`.
                pub fn cast<U: Number>(self) -> $Vec<U> { $Vec { $($part: self.$part.cast()),* } }

                $($extra)*
            }

            impl<T: Float> $Vec<T> {
                /// The Euclidean length.
                pub fn length(self) -> T { self.length_squared().sqrt() }
                /// The length of the difference.
                pub fn distance(self, other: Self) -> T { (self - other).length() }
                /// Scaled to a length of one. A zero vector gives NaNs.
                pub fn normalize(self) -> Self { self * self.length().recip() }
                /// `self` at `t = 0`, and `other` at `t = 1`.
                pub fn lerp(self, other: Self, t: T) -> Self { self * (T::ONE - t) + other * t }
                /// The absolute value of each component.
                pub fn abs(self) -> Self { Self { $($part: self.$part.abs()),* } }
                /// The smaller of each pair of components.
                pub fn min(self, other: Self) -> Self { Self { $($part: self.$part.min(other.$part)),* } }
                /// The larger of each pair of components.
                pub fn max(self, other: Self) -> Self { Self { $($part: self.$part.max(other.$part)),* } }
                /// `self * factor + addend`, rounded once.
                pub fn mul_add(self, factor: T, addend: Self) -> Self { Self { $($part: self.$part.mul_add(factor, addend.$part)),* } }
            }

            impl<T: Number> Add for $Vec<T> { type Output = Self; fn add(self, rhs: Self) -> Self { Self { $($part: self.$part + rhs.$part),* } } }
            impl<T: Number> Sub for $Vec<T> { type Output = Self; fn sub(self, rhs: Self) -> Self { Self { $($part: self.$part - rhs.$part),* } } }
            impl<T: Number> Mul for $Vec<T> { type Output = Self; fn mul(self, rhs: Self) -> Self { Self { $($part: self.$part * rhs.$part),* } } }
            impl<T: Number> Div for $Vec<T> { type Output = Self; fn div(self, rhs: Self) -> Self { Self { $($part: self.$part / rhs.$part),* } } }
            impl<T: Number> Mul<T> for $Vec<T> { type Output = Self; fn mul(self, rhs: T) -> Self { self * Self::splat(rhs) } }
            impl<T: Number> Div<T> for $Vec<T> { type Output = Self; fn div(self, rhs: T) -> Self { self / Self::splat(rhs) } }
            impl Mul<$Vec<f32>> for f32 { type Output = $Vec<f32>; fn mul(self, rhs: $Vec<f32>) -> $Vec<f32> { rhs * self } }
            impl Mul<$Vec<f64>> for f64 { type Output = $Vec<f64>; fn mul(self, rhs: $Vec<f64>) -> $Vec<f64> { rhs * self } }
            impl<T: Neg<Output = T>> Neg for $Vec<T> { type Output = Self; fn neg(self) -> Self { Self { $($part: -self.$part),* } } }
            impl<T: Number> AddAssign for $Vec<T> { fn add_assign(&mut self, rhs: Self) { *self = *self + rhs; } }
            impl<T: Number> SubAssign for $Vec<T> { fn sub_assign(&mut self, rhs: Self) { *self = *self - rhs; } }
            impl<T: Number> MulAssign<T> for $Vec<T> { fn mul_assign(&mut self, rhs: T) { *self = *self * rhs; } }
            impl<T: Number> DivAssign<T> for $Vec<T> { fn div_assign(&mut self, rhs: T) { *self = *self / rhs; } }
            impl<T: Number> Sum for $Vec<T> { fn sum<I: Iterator<Item = Self>>(iter: I) -> Self { iter.fold(Self::ZERO, Self::add) } }
            impl<T> From<[T; $len]> for $Vec<T> { fn from([$($part),*]: [T; $len]) -> Self { Self { $($part),* } } }
            impl<T> From<$Vec<T>> for [T; $len] { fn from(vector: $Vec<T>) -> Self { [$(vector.$part),*] } }

            impl<T> Index<usize> for $Vec<T> {
                type Output = T;
                fn index(&self, index: usize) -> &T {
                    match index { $($index => &self.$part,)* _ => panic!("a vector has no component {}", index) }
                }
            }

            impl<T> IndexMut<usize> for $Vec<T> {
                fn index_mut(&mut self, index: usize) -> &mut T {
                    match index { $($index => &mut self.$part,)* _ => panic!("a vector has no component {}", index) }
                }
            }
        }

        #[cfg(feature = "nalgebra")]
        convert!([T: nalgebra::Scalar + Copy] $Vec<T>, nalgebra::SVector<T, $len>, [T; $len]);
    };
}

/// Converts both ways through an array.
#[cfg(any(feature = "glam", feature = "nalgebra"))]
macro_rules! convert {
    ([$($generics:tt)*] $ours:ty, $theirs:ty, $array:ty) => {
        impl<$($generics)*> From<$theirs> for $ours {
            fn from(vector: $theirs) -> Self { <$array>::from(vector).into() }
        }

        impl<$($generics)*> From<$ours> for $theirs {
            fn from(vector: $ours) -> Self { vector.to_array().into() }
        }
    };
}

vector! {
    two::Vec2, 2, x y, 0 1, "A vector in the plane.",
    /// The `z` component of the cross product.
    pub fn perp_dot(self, other: Self) -> T { self.x * other.y - self.y * other.x }
}

vector! {
    three::Vec3, 3, x y z, 0 1 2, "A vector in space.",
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }
}

vector!(four::Vec4, 4, x y z w, 0 1 2 3, "A vector of four components.",);

#[cfg(feature = "glam")]
const _: () = {
    convert!([] Vec2<f32>, glam::Vec2, [f32; 2]);
    convert!([] Vec3<f32>, glam::Vec3, [f32; 3]);
    convert!([] Vec3<f32>, glam::Vec3A, [f32; 3]);
    convert!([] Vec4<f32>, glam::Vec4, [f32; 4]);
    convert!([] Vec2<f64>, glam::DVec2, [f64; 2]);
    convert!([] Vec3<f64>, glam::DVec3, [f64; 3]);
    convert!([] Vec4<f64>, glam::DVec4, [f64; 4]);
};
