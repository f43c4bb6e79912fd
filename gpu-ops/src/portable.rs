//! `exp`, `ln`, `sin` and `cos` that give the same bits on every CPU and GPU.
//!
//! std's come from each platform's math library, and differ in the last place. These use only
//! exactly rounded operations, and have no branches, so loops over them vectorise on the CPU.
//!
//! ```
//! use gpu_ops::{portable, prelude::*};
//!
//! #[gpu_operator]
//! fn ring_down<T: Float>(t: T) -> T {
//!     portable::exp(-t) * portable::cos(T::TAU * t)
//! }
//!
//! let on_device = pipeline![RingDown].apply(&Device::auto()?, &[0.3_f64])?;
//! assert_eq!(on_device, [ring_down(0.3)]);
//! # Ok::<(), gpu_ops::Error>(())
//! ```

pub use functions::{cos, exp, ln, sin, sin_cos};
pub(crate) use functions::{is_single, ln_of_normal, sin_cos_of_small};

// Each polynomial is a Chebyshev interpolant over the reduced range, highest power first.
#[crate::gpu]
mod functions {
    use gpu_ops::{Float, Number};

    /// `e` to the power of `x`, within 1 unit in the last place.
    #[inline(always)]
    pub fn exp<T: Float>(x: T) -> T {
        // Beyond this the result is zero or infinite. A NaN passes both tests.
        let limit: T = either(104.0, 746.0);
        let x = if x > limit { limit } else { x };
        let x = if x < -limit { -limit } else { x };
        let (k, exponent) = nearest_integer(x, T::LOG2_E);
        let r = k.mul_add(-ln_2_remainder::<T>(), k.mul_add(-T::LN_2, x));
        let rest = polynomial(
            r,
            [1.3926184e-3, 8.363179e-3, 4.1666556e-2, 1.6666576e-1, 0.5],
            [
                2.0914686968086876e-9,
                2.5105217004720745e-8,
                2.75572736431103e-7,
                2.7557255400206422e-6,
                2.4801587325547743e-5,
                1.9841269874820627e-4,
                1.3888888888883748e-3,
                8.333333333326136e-3,
                4.166666666666667e-2,
                1.666666666666667e-1,
                0.5,
            ],
        );
        // Two factors reach the subnormal numbers and infinity, and only the second rounds.
        let half = exponent >> 1;
        rest.mul_add(r, T::ONE).mul_add(r, T::ONE)
            * power_of_two::<T>(half)
            * power_of_two::<T>(exponent.wrapping_sub(half))
    }

    /// The natural logarithm, within 1 unit in the last place.
    #[inline(always)]
    pub fn ln<T: Float>(x: T) -> T {
        let is_tiny = x < T::MIN_POSITIVE;
        let scale = if is_tiny { power_of_two::<T>(64) } else { T::ONE };
        let (exponent, fraction) = ln_parts(x * scale);
        let exponent = if is_tiny { exponent - T::of(64.0) } else { exponent };
        let y = exponent.mul_add(T::LN_2, exponent.mul_add(ln_2_remainder(), fraction));
        let y = if x < T::INFINITY { y } else { x };
        let y = if x < T::ZERO { T::NAN } else { y };
        if x == T::ZERO { T::NEG_INFINITY } else { y }
    }

    /// The sine and the cosine, each within 2 units in the last place.
    ///
    /// Both are NaN from 2^20 for an `f32`, and from 2^49 for an `f64`, where neighbouring
    /// arguments are an eighth of a radian apart.
    #[inline(always)]
    pub fn sin_cos<T: Float>(x: T) -> (T, T) {
        let size = if x.abs() * T::EPSILON < T::of(0.125) { x.abs() } else { T::NAN };
        let (k, quadrant) = nearest_integer(size, T::FRAC_2_PI);
        // A right angle, in three parts.
        let r = k.mul_add(-T::FRAC_PI_2, size);
        let r = k.mul_add(either(4.371139e-8, -6.123233995736766e-17), r);
        let r = k.mul_add(either(1.7151245e-15, 1.4973849048591698e-33), r);
        let (sin, cos) = sin_cos_of_small(r);
        let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, -sin) };
        let turned = quadrant & 2 != 0;
        (if turned == x.is_sign_negative() { sin } else { -sin }, if turned { -cos } else { cos })
    }

    /// The first of [`sin_cos`].
    pub fn sin<T: Float>(x: T) -> T {
        sin_cos(x).0
    }

    /// The second of [`sin_cos`].
    pub fn cos<T: Float>(x: T) -> T {
        sin_cos(x).1
    }

    /// For an angle of up to 48 degrees.
    #[inline(always)]
    pub(crate) fn sin_cos_of_small<T: Float>(x: T) -> (T, T) {
        let square = x * x;
        let sin = polynomial(
            square,
            [-1.9556795e-4, 8.332595e-3, -1.6666664e-1],
            [
                -7.579255584638371e-13,
                1.605839757956663e-10,
                -2.505210533352192e-8,
                2.755731921658522e-6,
                -1.9841269841261295e-4,
                8.33333333333333e-3,
                -1.6666666666666666e-1,
            ],
        );
        let cos = polynomial(
            square,
            [2.4422337e-5, -1.388725e-3, 4.1666646e-2, -0.5],
            [
                -1.1355360165012188e-11,
                2.0875659088369855e-9,
                -2.755731403961804e-7,
                2.480158728901616e-5,
                -1.388888888887437e-3,
                4.16666666666666e-2,
                -0.5,
            ],
        );
        (sin.mul_add(square * x, x), cos.mul_add(square, T::ONE))
    }

    /// The logarithm of a positive normal number.
    pub(crate) fn ln_of_normal<T: Float>(x: T) -> T {
        let (exponent, fraction) = ln_parts(x);
        exponent.mul_add(T::LN_2, fraction)
    }

    /// `(e, ln(m))`, where a positive normal `x` is `m * 2^e` and `m` is as near to 1 as can be.
    #[inline(always)]
    fn ln_parts<T: Float>(x: T) -> (T, T) {
        // The constants are the bits of the square root of a half.
        let (exponent, m) = if is_single::<T>() {
            let bits = x.to_f32().to_bits();
            let exponent = bits.wrapping_sub(0x3f35_04f3) as i32 >> 23;
            (exponent, f32::from_bits(bits.wrapping_sub((exponent as u32) << 23)).cast::<T>())
        } else {
            let bits = x.to_f64().to_bits();
            let exponent = (bits.wrapping_sub(0x3fe6_a09e_0000_0000) >> 32) as i32 >> 20;
            (exponent, f64::from_bits(bits.wrapping_sub((exponent as u64) << 52)).cast::<T>())
        };
        let f = m - T::ONE;
        let rest = polynomial(
            f,
            [
                -7.673641e-2,
                1.2722673e-1,
                -1.3127555e-1,
                1.4204855e-1,
                -1.6626646e-1,
                2.0001234e-1,
                -2.500078e-1,
                3.333333e-1,
                -4.9999997e-1,
            ],
            [
                -2.432617491821441e-2,
                5.647814073538777e-2,
                -6.207496038793952e-2,
                5.4081381753003616e-2,
                -5.3492389973253424e-2,
                5.825070238646302e-2,
                -6.266871141028912e-2,
                6.673746435165462e-2,
                -7.142178144931366e-2,
                7.691846251495121e-2,
                -8.333341859605121e-2,
                9.090926519529235e-2,
                -1.0000000293648051e-1,
                1.111111072996344e-1,
                -1.2499999988229632e-1,
                1.4285714290226392e-1,
                -1.6666666666809152e-1,
                1.9999999999975535e-1,
                -2.4999999999999434e-1,
                3.333333333333337e-1,
                -0.5,
            ],
        );
        (exponent.cast(), (rest * f).mul_add(f, f))
    }

    pub(crate) fn is_single<T: Float>() -> bool {
        T::EPSILON > T::of(f64::EPSILON)
    }

    fn either<T: Float>(single: f32, double: f64) -> T {
        if is_single::<T>() { single.cast() } else { double.cast() }
    }

    /// What `T::LN_2` lacks.
    fn ln_2_remainder<T: Float>() -> T {
        either(-1.9046542e-9, 2.3190468138462996e-17)
    }

    #[inline(always)]
    fn polynomial<T: Float, const S: usize, const D: usize>(
        x: T,
        single: [f32; S],
        double: [f64; D],
    ) -> T {
        if is_single::<T>() {
            horner(x.to_f32(), single).cast()
        } else {
            horner(x.to_f64(), double).cast()
        }
    }

    fn horner<T: Float, const N: usize>(x: T, coefficients: [T; N]) -> T {
        let (mut sum, mut i) = (coefficients[0], 1);
        while i < N {
            (sum, i) = (sum.mul_add(x, coefficients[i]), i + 1);
        }
        sum
    }

    /// The integer nearest to `x * factor`, and its low bits. Unlike a cast, this vectorises.
    #[inline(always)]
    fn nearest_integer<T: Float>(x: T, factor: T) -> (T, i32) {
        // Floats of this size are the integers.
        let shift = T::of(1.5) / T::EPSILON;
        let shifted = x.mul_add(factor, shift);
        let bits = if is_single::<T>() {
            shifted.to_f32().to_bits().wrapping_sub(shift.to_f32().to_bits())
        } else {
            shifted.to_f64().to_bits() as u32
        };
        (shifted - shift, bits as i32)
    }

    fn power_of_two<T: Float>(exponent: i32) -> T {
        if is_single::<T>() {
            f32::from_bits((exponent.wrapping_add(127) as u32) << 23).cast()
        } else {
            f64::from_bits((exponent.wrapping_add(1023) as u64) << 52).cast()
        }
    }
}
