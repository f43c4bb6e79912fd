// The methods of `f32` and `f64`. The trait has what gpu-ops' `Float` adds to them.

pub trait Float: Number + Neg<Output = Self> {
    fn of(value: f64) -> Self { value as Self }
    fn to_f32(self) -> f32 { self as f32 }
    fn to_f64(self) -> f64 { self as f64 }

    // std's `consts`. Each rounds to the same `f32` from its `f64` as it does directly.
    const PI: Self = 3.141592653589793;
    const TAU: Self = 6.283185307179586;
    const E: Self = 2.718281828459045;
    const SQRT_2: Self = 1.4142135623730951;
    const LN_2: Self = 0.6931471805599453;
    const LN_10: Self = 2.302585092994046;
    const LOG2_E: Self = 1.4426950408889634;
    const LOG2_10: Self = 3.321928094887362;
    const LOG10_E: Self = 0.4342944819032518;
    const LOG10_2: Self = 0.3010299956639812;
    const FRAC_PI_2: Self = 1.5707963267948966;
    const FRAC_PI_3: Self = 1.0471975511965979;
    const FRAC_PI_4: Self = 0.7853981633974483;
    const FRAC_PI_6: Self = 0.5235987755982989;
    const FRAC_PI_8: Self = 0.39269908169872414;
    const FRAC_1_PI: Self = 0.3183098861837907;
    const FRAC_2_PI: Self = 0.6366197723675814;
    const FRAC_2_SQRT_PI: Self = 1.1283791670955126;
    const FRAC_1_SQRT_2: Self = 0.7071067811865476;
    const EULER_GAMMA: Self = 0.5772156649015329;
    const GOLDEN_RATIO: Self = 1.618033988749895;
}

fn by_precision<T, U>(single: U, double: U) -> U { if bit_width::<T>() == 32 { single } else { double } }

impl<T: Float> T {
    const RADIX: u32 = 2;
    const MANTISSA_DIGITS: u32 = by_precision::<T, _>(24, 53);
    const DIGITS: u32 = by_precision::<T, _>(6, 15);
    const MIN_EXP: i32 = by_precision::<T, _>(-125, -1021);
    const MAX_EXP: i32 = by_precision::<T, _>(128, 1024);
    const MIN_10_EXP: i32 = by_precision::<T, _>(-37, -307);
    const MAX_10_EXP: i32 = by_precision::<T, _>(38, 308);
    const EPSILON: T = by_precision::<T, f64>(1.1920928955078125e-7, 2.220446049250313e-16) as T;
    const MIN_POSITIVE: T = by_precision::<T, f64>(1.1754943508222875e-38, 2.2250738585072014e-308) as T;
    const MAX: T = by_precision::<T, f64>(3.4028234663852886e38, 1.7976931348623157e308) as T;
    const MIN: T = -T::MAX;
    const INFINITY: T = 1e999f64 as T;
    const NEG_INFINITY: T = -T::INFINITY;
    const NAN: T = T::from_bits(by_precision::<T, u64>(0x7fc0_0000, 0x7ff8_0000_0000_0000) as T::Unsigned);

    #[cuda("bit_cast<Unsigned<T>>(self)")] fn to_bits(self) -> T::Unsigned {}
    #[cuda("bit_cast<T>(bits)")] fn from_bits(bits: T::Unsigned) -> T {}

    each! { [method CUDA]
        [floor "::floor(self)"] [ceil "::ceil(self)"] [round "::round(self)"] [round_ties_even "::rint(self)"] [trunc "::trunc(self)"]
        [sqrt "::sqrt(self)"] [cbrt "::cbrt(self)"] [exp "::exp(self)"] [exp2 "::exp2(self)"] [exp_m1 "::expm1(self)"]
        [ln "::log(self)"] [log2 "::log2(self)"] [log10 "::log10(self)"] [ln_1p "::log1p(self)"]
        [sin "::sin(self)"] [cos "::cos(self)"] [tan "::tan(self)"] [asin "::asin(self)"] [acos "::acos(self)"] [atan "::atan(self)"]
        [sinh "::sinh(self)"] [cosh "::cosh(self)"] [tanh "::tanh(self)"] [abs "::fabs(self)"]
    =>
        #[cuda(CUDA)] fn method(self) -> T {}
    }
    each! { [method CUDA]
        [min "float_min(self, other)"] [max "float_max(self, other)"] [copysign "::copysign(self, other)"]
        [powf "::pow(self, other)"] [hypot "::hypot(self, other)"] [atan2 "::atan2(self, other)"]
    =>
        #[cuda(CUDA)] fn method(self, other: T) -> T {}
    }
    #[cuda("fused(self, a, b)")] fn mul_add(self, a: T, b: T) -> T {}
    #[cuda("sin_cos(self)")] fn sin_cos(self) -> (T, T) {}

    fn is_nan(self) -> bool { self != self }
    fn is_infinite(self) -> bool { self.abs() == T::INFINITY }
    fn is_finite(self) -> bool { self.abs() < T::INFINITY }
    fn is_normal(self) -> bool { self.is_finite() && self.abs() >= T::MIN_POSITIVE }
    fn is_subnormal(self) -> bool { self != 0.0 && self.abs() < T::MIN_POSITIVE }
    fn is_sign_negative(self) -> bool { (self.to_bits() as T::Signed) < 0 }
    fn is_sign_positive(self) -> bool { !self.is_sign_negative() }
    fn classify(self) -> FpCategory {
        if self.is_nan() { FpCategory::Nan }
        else if self.is_infinite() { FpCategory::Infinite }
        else if self == 0.0 { FpCategory::Zero }
        else if self.is_subnormal() { FpCategory::Subnormal }
        else { FpCategory::Normal }
    }

    fn fract(self) -> T { self - self.trunc() }
    fn signum(self) -> T { if self.is_nan() { T::NAN } else { T::copysign(1.0, self) } }
    fn recip(self) -> T { 1.0 / self }
    fn log(self, base: T) -> T { self.ln() / base.ln() }
    // std's formulas, which overflow and lose digits where the C library's functions do not.
    fn asinh(self) -> T { let x = self.abs(); (x + x / (T::hypot(1.0, 1.0 / x) + 1.0 / x)).ln_1p().copysign(self) }
    fn acosh(self) -> T { if self < 1.0 { T::NAN } else { (self + (self - 1.0).sqrt() * (self + 1.0).sqrt()).ln() } }
    fn atanh(self) -> T { (self * 2.0 / (1.0 - self)).ln_1p() * 0.5 }
    fn to_degrees(self) -> T { self * 57.29577951308232 }
    fn to_radians(self) -> T { self * (T::PI / 180.0) }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        if self < min { min } else if self > max { max } else { self }
    }

    fn powi(self, n: i32) -> T {
        let (mut base, mut result, mut exp): (T, T, u32) = (self, 1.0, n.unsigned_abs());
        while exp > 0 {
            if exp & 1 == 1 {
                result *= base;
            }
            (base, exp) = (base * base, exp >> 1);
        }
        if n < 0 { 1.0 / result } else { result }
    }

    fn div_euclid(self, rhs: T) -> T {
        let quotient = (self / rhs).trunc();
        if !(self % rhs < 0.0) { quotient } else if rhs > 0.0 { quotient - 1.0 } else { quotient + 1.0 }
    }
    fn rem_euclid(self, rhs: T) -> T {
        let remainder = self % rhs;
        if remainder < 0.0 { remainder + rhs.abs() } else { remainder }
    }

    fn midpoint(self, other: T) -> T {
        let (a, b, small, large) = (self as f64, other as f64, f64::MIN_POSITIVE * 2.0, f64::MAX / 2.0);
        let middle = if a.abs() <= large && b.abs() <= large { (a + b) / 2.0 }
            else if a.abs() < small { a + b / 2.0 }
            else if b.abs() < small { a / 2.0 + b }
            else { a / 2.0 + b / 2.0 };
        middle as T
    }

    fn next_up(self) -> T {
        if self.is_nan() || self == T::INFINITY { self }
        else if self == 0.0 { T::from_bits(1) }
        else if self > 0.0 { T::from_bits(self.to_bits() + 1) }
        else { T::from_bits(self.to_bits() - 1) }
    }
    fn next_down(self) -> T { -(-self).next_up() }

    fn total_cmp(&self, other: &T) -> Ordering { compare(ordered_bits(self.to_bits() as T::Signed), ordered_bits(other.to_bits() as T::Signed)) }
}

// A float's bits, changed so that they sort as integers.
fn ordered_bits<T: Int>(bits: T) -> T { if bits < 0 { bits ^ T::MAX } else { bits } }

#[derive(Clone, PartialEq)]
pub enum FpCategory { Nan, Infinite, Zero, Subnormal, Normal }
