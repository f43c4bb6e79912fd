// The `half` crate's `f16` and `bf16`. As there, each operation rounds through `f32`.

#[repr(C)] #[derive(Clone, Default)] pub struct f16(u16);
#[repr(C)] #[derive(Clone, Default)] pub struct bf16(u16);

#[cuda("f32_to_f16(value)")] fn f32_to_f16(value: f32) -> u16 {}
#[cuda("f16_to_f32(bits)")] fn f16_to_f32(bits: u16) -> f32 {}

impl f16 {
    fn from_f32(value: f32) -> Self { Self(f32_to_f16(value)) }
    fn to_f32(self) -> f32 { f16_to_f32(self.0) }
    // What `half` does on x86-64, although it rounds twice.
    fn from_f64(value: f64) -> Self { Self::from_f32(value as f32) }
}

impl bf16 {
    fn from_f32(value: f32) -> Self {
        let bits = value.to_bits();
        Self(if value.is_nan() { (bits >> 16) | 0x40 } else { (bits + 0x7fff + ((bits >> 16) & 1)) >> 16 } as u16)
    }
    fn to_f32(self) -> f32 { f32::from_bits((self.0 as u32) << 16) }
    // `half` ignores the low word. Rounding the rest to odd keeps the second rounding right.
    fn from_f64(value: f64) -> Self {
        let high = if value.is_nan() { value } else { f64::from_bits(value.to_bits() >> 32 << 32) };
        let near = high as f32;
        let is_exact = near as f64 == high || !near.is_finite();
        Self::from_f32(if is_exact { near } else { f32::from_bits((near.to_bits() - (near.abs() as f64 > high.abs()) as u32) | 1) })
    }
}

each! { [Half UNIT EXPONENT SMALLEST STEP QUIET] [f16 0x3c00 0x7c00 0x0400 0x1400 0x7e00] [bf16 0x3f80 0x7f80 0x0080 0x3c00 0x7fc0] =>
    impl Half {
        const ZERO: Self = Self(0);
        const NEG_ZERO: Self = Self(0x8000);
        const ONE: Self = Self(UNIT);
        const NEG_ONE: Self = Self(UNIT | 0x8000);
        const EPSILON: Self = Self(STEP);
        const MIN_POSITIVE: Self = Self(SMALLEST);
        const MAX: Self = Self(EXPONENT - 1);
        const MIN: Self = Self((EXPONENT - 1) | 0x8000);
        const INFINITY: Self = Self(EXPONENT);
        const NEG_INFINITY: Self = Self(EXPONENT | 0x8000);
        const NAN: Self = Self(QUIET);

        fn from_bits(bits: u16) -> Self { Self(bits) }
        fn to_bits(self) -> u16 { self.0 }
        fn to_f64(self) -> f64 { self.to_f32() as f64 }
        fn is_nan(self) -> bool { self.0 & 0x7fff > EXPONENT }
        fn is_infinite(self) -> bool { self.0 & 0x7fff == EXPONENT }
        fn is_finite(self) -> bool { self.0 & 0x7fff < EXPONENT }
        fn is_normal(self) -> bool { self.is_finite() && self.0 & EXPONENT != 0 }
        fn is_sign_negative(self) -> bool { self.0 >= 0x8000 }
        fn is_sign_positive(self) -> bool { self.0 < 0x8000 }
        fn copysign(self, sign: Self) -> Self { Self((self.0 & 0x7fff) | (sign.0 & 0x8000)) }
        fn signum(self) -> Self { if self.is_nan() { self } else { Self::ONE.copysign(self) } }
        fn max(self, other: Self) -> Self { if self.is_nan() || other > self { other } else { self } }
        fn min(self, other: Self) -> Self { if self.is_nan() || other < self { other } else { self } }
        fn clamp(self, min: Self, max: Self) -> Self {
            assert!(min <= max);
            if self < min { min } else if self > max { max } else { self }
        }
        fn total_cmp(&self, other: &Self) -> Ordering { compare(ordered_bits(self.0 as i16), ordered_bits(other.0 as i16)) }
    }

    impl From<Half> for f32 { fn from(value: Half) -> f32 { value.to_f32() } }
    impl From<Half> for f64 { fn from(value: Half) -> f64 { value.to_f64() } }
    impl From<u8> for Half { fn from(value: u8) -> Half { Half::from_f32(value as f32) } }
    impl From<i8> for Half { fn from(value: i8) -> Half { Half::from_f32(value as f32) } }
    impl PartialEq for Half { fn eq(&self, other: &Half) -> bool { self.to_f32() == other.to_f32() } }
    impl PartialOrd for Half { fn partial_cmp(&self, other: &Half) -> Option<Ordering> { self.to_f32().partial_cmp(&other.to_f32()) } }
    impl Neg for Half { type Output = Half; fn neg(self) -> Half { Half(self.0 ^ 0x8000) } }

    each! { [Op op OpAssign op_assign SYMBOL]
        [Add add AddAssign add_assign {+}] [Sub sub SubAssign sub_assign {-}] [Mul mul MulAssign mul_assign {*}]
        [Div div DivAssign div_assign {/}] [Rem rem RemAssign rem_assign {%}]
    =>
        impl Op for Half { type Output = Half; fn op(self, rhs: Half) -> Half { Half::from_f32(self.to_f32() SYMBOL rhs.to_f32()) } }
        impl OpAssign for Half { fn op_assign(&mut self, rhs: Half) { *self = *self SYMBOL rhs } }
    }
}
