// The methods of the integers. rustc sees to it that each is used only where std has it.

#[cuda("u32(sizeof(T) * 8)")]
fn bit_width<T>() -> u32 {}

impl<T: Int> T {
    const BITS: u32 = bit_width::<T>();
    const MIN: T = { let ones: T = !0; if ones < 0 { ones << (T::BITS - 1) } else { 0 } };
    const MAX: T = !T::MIN;
    fn min_value() -> T { T::MIN }
    fn max_value() -> T { T::MAX }

    #[cuda("count_ones(self)")] fn count_ones(self) -> u32 {}
    #[cuda("leading_zeros(self)")] fn leading_zeros(self) -> u32 {}
    #[cuda("reverse_bits(self)")] fn reverse_bits(self) -> T {}
    fn count_zeros(self) -> u32 { (!self).count_ones() }
    fn trailing_zeros(self) -> u32 { self.reverse_bits().leading_zeros() }
    fn leading_ones(self) -> u32 { (!self).leading_zeros() }
    fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }
    fn rotate_left(self, n: u32) -> T { (self << n) | (self as T::Unsigned >> (0 - n)) as T }
    fn rotate_right(self, n: u32) -> T { self.rotate_left(0 - n) }
    fn swap_bytes(self) -> T {
        let (mut swapped, mut byte): (T, u32) = (0, 0);
        while byte < T::BITS {
            swapped |= ((self >> byte) as u8 as T) << (T::BITS - 8 - byte);
            byte += 8;
        }
        swapped
    }
    fn to_be(self) -> T { self.swap_bytes() }
    fn to_le(self) -> T { self }
    fn from_be(value: T) -> T { value.swap_bytes() }
    fn from_le(value: T) -> T { value }
    fn cast_signed(self) -> T::Signed { self as T::Signed }
    fn cast_unsigned(self) -> T::Unsigned { self as T::Unsigned }

    fn is_positive(self) -> bool { self > 0 }
    fn is_negative(self) -> bool { self < 0 }
    fn signum(self) -> T { (self > 0) as T - (self < 0) as T }
    #[checked] fn abs(self) -> T { if self < 0 { -self } else { self } }
    fn unsigned_abs(self) -> T::Unsigned { self.wrapping_abs() as T::Unsigned }
    fn abs_diff(self, other: T) -> T::Unsigned { (if self < other { other - self } else { self - other }) as T::Unsigned }
    fn midpoint(self, other: T) -> T {
        let floor = ((self ^ other) >> 1) + (self & other);
        if floor < 0 { floor + ((self ^ other) & 1) } else { floor }
    }

    fn overflowing_add(self, rhs: T) -> (T, bool) { (self + rhs, add_overflows(self, rhs)) }
    fn overflowing_sub(self, rhs: T) -> (T, bool) { (self - rhs, sub_overflows(self, rhs)) }
    fn overflowing_mul(self, rhs: T) -> (T, bool) { (self * rhs, mul_overflows(self, rhs)) }
    fn overflowing_div(self, rhs: T) -> (T, bool) { if div_overflows(self, rhs) { (self, true) } else { (self / rhs, false) } }
    fn overflowing_rem(self, rhs: T) -> (T, bool) { if div_overflows(self, rhs) { (0, true) } else { (self % rhs, false) } }
    fn overflowing_div_euclid(self, rhs: T) -> (T, bool) { if div_overflows(self, rhs) { (self, true) } else { (self.div_euclid(rhs), false) } }
    fn overflowing_rem_euclid(self, rhs: T) -> (T, bool) { if div_overflows(self, rhs) { (0, true) } else { (self.rem_euclid(rhs), false) } }
    fn overflowing_neg(self) -> (T, bool) { T::overflowing_sub(0, self) }
    fn overflowing_abs(self) -> (T, bool) { if self < 0 { self.overflowing_neg() } else { (self, false) } }
    fn overflowing_shl(self, rhs: u32) -> (T, bool) { (self << rhs, rhs >= T::BITS) }
    fn overflowing_shr(self, rhs: u32) -> (T, bool) { (self >> rhs, rhs >= T::BITS) }
    fn overflowing_add_signed(self, rhs: T::Signed) -> (T, bool) { (self + rhs as T, add_overflows(self, rhs as T) != (rhs < 0)) }
    fn overflowing_sub_signed(self, rhs: T::Signed) -> (T, bool) { (self - rhs as T, sub_overflows(self, rhs as T) != (rhs < 0)) }
    fn overflowing_add_unsigned(self, rhs: T::Unsigned) -> (T, bool) { (self + rhs as T, add_overflows(self, rhs as T) != ((rhs as T) < 0)) }
    fn overflowing_sub_unsigned(self, rhs: T::Unsigned) -> (T, bool) { (self - rhs as T, sub_overflows(self, rhs as T) != ((rhs as T) < 0)) }
    fn overflowing_pow(self, mut exp: u32) -> (T, bool) {
        let (mut base, mut result, mut overflowed): (T, T, bool) = (self, 1, false);
        while exp > 0 {
            if exp & 1 == 1 {
                overflowed |= mul_overflows(result, base);
                result *= base;
            }
            exp >>= 1;
            overflowed |= exp > 0 && mul_overflows(base, base);
            base *= base;
        }
        (result, overflowed)
    }

    fn wrapping_add(self, rhs: T) -> T { self + rhs }
    fn wrapping_sub(self, rhs: T) -> T { self - rhs }
    fn wrapping_mul(self, rhs: T) -> T { self * rhs }
    fn wrapping_neg(self) -> T { -self }
    fn wrapping_abs(self) -> T { if self < 0 { -self } else { self } }
    fn wrapping_shl(self, rhs: u32) -> T { self << rhs }
    fn wrapping_shr(self, rhs: u32) -> T { self >> rhs }
    fn unbounded_shl(self, rhs: u32) -> T { if rhs < T::BITS { self << rhs } else { 0 } }
    fn unbounded_shr(self, rhs: u32) -> T { if rhs < T::BITS { self >> rhs } else { self >> (T::BITS - 1) >> 1 } }
    fn checked_neg(self) -> Option<T> { unless(self.overflowing_neg()) }
    fn checked_abs(self) -> Option<T> { unless(self.overflowing_abs()) }

    each! { [overflowing wrapping checked]
        [overflowing_div wrapping_div checked_div]
        [overflowing_rem wrapping_rem checked_rem]
        [overflowing_div_euclid wrapping_div_euclid checked_div_euclid]
        [overflowing_rem_euclid wrapping_rem_euclid checked_rem_euclid]
    =>
        fn wrapping(self, rhs: T) -> T { self.overflowing(rhs).0 }
        fn checked(self, rhs: T) -> Option<T> { if rhs == 0 { None } else { unless(self.overflowing(rhs)) } }
    }

    each! { [overflowing checked saturating Rhs UPWARDS]
        [overflowing_add checked_add saturating_add T {rhs > 0}]
        [overflowing_sub checked_sub saturating_sub T {rhs < 0}]
        [overflowing_mul checked_mul saturating_mul T {(self < 0) == (rhs < 0)}]
        [overflowing_pow checked_pow saturating_pow u32 {self > 0 || rhs % 2 == 0}]
        [overflowing_add_signed checked_add_signed saturating_add_signed {T::Signed} {rhs > 0}]
        [overflowing_sub_signed checked_sub_signed saturating_sub_signed {T::Signed} {rhs < 0}]
        [overflowing_add_unsigned checked_add_unsigned saturating_add_unsigned {T::Unsigned} true]
        [overflowing_sub_unsigned checked_sub_unsigned saturating_sub_unsigned {T::Unsigned} false]
    =>
        fn checked(self, rhs: Rhs) -> Option<T> { unless(self.overflowing(rhs)) }
        fn saturating(self, rhs: Rhs) -> T {
            let (value, overflowed) = self.overflowing(rhs);
            if !overflowed { value } else if UPWARDS { T::MAX } else { T::MIN }
        }
    }

    fn wrapping_pow(self, exp: u32) -> T { self.overflowing_pow(exp).0 }
    fn wrapping_add_signed(self, rhs: T::Signed) -> T { self + rhs as T }
    fn wrapping_sub_signed(self, rhs: T::Signed) -> T { self - rhs as T }
    fn wrapping_add_unsigned(self, rhs: T::Unsigned) -> T { self + rhs as T }
    fn wrapping_sub_unsigned(self, rhs: T::Unsigned) -> T { self - rhs as T }
    fn checked_shl(self, rhs: u32) -> Option<T> { unless(self.overflowing_shl(rhs)) }
    fn checked_shr(self, rhs: u32) -> Option<T> { unless(self.overflowing_shr(rhs)) }
    fn saturating_div(self, rhs: T) -> T { if div_overflows(self, rhs) { T::MAX } else { self / rhs } }
    fn saturating_neg(self) -> T { T::saturating_sub(0, self) }
    fn saturating_abs(self) -> T { if self < 0 { self.saturating_neg() } else { self } }

    each! { [strict overflowing Rhs MESSAGE]
        [strict_add overflowing_add T "attempt to add with overflow"]
        [strict_sub overflowing_sub T "attempt to subtract with overflow"]
        [strict_mul overflowing_mul T "attempt to multiply with overflow"]
        [strict_pow overflowing_pow u32 "attempt to multiply with overflow"]
        [strict_add_signed overflowing_add_signed {T::Signed} "attempt to add with overflow"]
        [strict_sub_signed overflowing_sub_signed {T::Signed} "attempt to subtract with overflow"]
        [strict_add_unsigned overflowing_add_unsigned {T::Unsigned} "attempt to add with overflow"]
        [strict_sub_unsigned overflowing_sub_unsigned {T::Unsigned} "attempt to subtract with overflow"]
        [strict_shl overflowing_shl u32 "attempt to shift left with overflow"]
        [strict_shr overflowing_shr u32 "attempt to shift right with overflow"]
    =>
        fn strict(self, rhs: Rhs) -> T { unless(self.overflowing(rhs)).expect(MESSAGE) }
    }

    fn strict_neg(self) -> T { self.checked_neg().expect("attempt to negate with overflow") }
    fn strict_abs(self) -> T { if self < 0 { self.strict_neg() } else { self } }
    fn strict_div(self, rhs: T) -> T { self / rhs }
    fn strict_rem(self, rhs: T) -> T { self % rhs }
    fn strict_div_euclid(self, rhs: T) -> T { self.div_euclid(rhs) }
    fn strict_rem_euclid(self, rhs: T) -> T { self.rem_euclid(rhs) }

    fn checked_signed_diff(self, rhs: T) -> Option<T::Signed> {
        let difference = (self - rhs) as T::Signed;
        ((self < rhs) == (difference < 0)).then_some(difference)
    }
    fn carrying_mul(self, rhs: T, carry: T) -> (T, T) { self.carrying_mul_add(rhs, carry, 0) }
    fn carrying_mul_add(self, rhs: T, carry: T, add: T) -> (T, T) {
        let (low, carried) = (self * rhs).overflowing_add(carry);
        (low + add, high_product(self, rhs) + carried as T + add_overflows(low, add) as T)
    }
    fn carrying_add(self, rhs: T, carry: bool) -> (T, bool) {
        (self + rhs + carry as T, add_overflows(self, rhs) != add_overflows(self + rhs, carry as T))
    }
    fn borrowing_sub(self, rhs: T, borrow: bool) -> (T, bool) {
        (self - rhs - borrow as T, sub_overflows(self, rhs) != sub_overflows(self - rhs, borrow as T))
    }

    #[checked]
    fn pow(self, mut exp: u32) -> T {
        let (mut base, mut result): (T, T) = (self, 1);
        while exp > 0 {
            if exp & 1 == 1 {
                result *= base;
            }
            exp >>= 1;
            if exp > 0 {
                base *= base;
            }
        }
        result
    }

    fn div_euclid(self, rhs: T) -> T {
        let quotient = self / rhs;
        if self % rhs >= 0 { quotient } else if rhs > 0 { quotient - 1 } else { quotient + 1 }
    }
    fn rem_euclid(self, rhs: T) -> T {
        let remainder = self % rhs;
        if remainder < 0 { remainder + rhs.wrapping_abs() } else { remainder }
    }
    fn div_ceil(self, rhs: T) -> T { self / rhs + (self % rhs > 0) as T }
    fn is_multiple_of(self, rhs: T) -> bool { if rhs == 0 { self == 0 } else { self % rhs == 0 } }
    #[checked]
    fn next_multiple_of(self, rhs: T) -> T { if self % rhs == 0 { self } else { self + (rhs - self % rhs) } }
    fn checked_next_multiple_of(self, rhs: T) -> Option<T> {
        let remainder = self.checked_rem(rhs)?;
        if remainder == 0 { Some(self) } else { self.checked_add(rhs - remainder) }
    }

    fn is_power_of_two(self) -> bool { self.count_ones() == 1 }
    #[checked] fn next_power_of_two(self) -> T { below_power_of_two(self) + 1 }
    fn checked_next_power_of_two(self) -> Option<T> { below_power_of_two(self).checked_add(1) }

    fn checked_ilog2(self) -> Option<u32> { (self > 0).then_some(T::BITS - 1 - self.leading_zeros()) }
    fn checked_ilog10(self) -> Option<u32> { self.checked_ilog(10) }
    fn checked_ilog(mut self, base: T) -> Option<u32> {
        if self <= 0 || base <= 1 {
            return None;
        }
        let mut log = 0;
        while self >= base {
            (self, log) = (self / base, log + 1);
        }
        Some(log)
    }
    fn ilog2(self) -> u32 { self.checked_ilog2().expect("argument of integer logarithm must be positive") }
    fn ilog10(self) -> u32 { self.ilog(10) }
    fn ilog(self, base: T) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        self.checked_ilog(base).expect("argument of integer logarithm must be positive")
    }

    fn isqrt(self) -> T { self.checked_isqrt().expect("argument of integer square root cannot be negative") }
    fn checked_isqrt(mut self) -> Option<T> {
        if self < 0 {
            return None;
        }
        let (mut root, mut bit): (T, T) = (0, 1 << (T::BITS - 2));
        while bit != 0 {
            let fits = self >= root + bit;
            self -= if fits { root + bit } else { 0 };
            root = (root >> 1) + if fits { bit } else { 0 };
            bit >>= 2;
        }
        Some(root)
    }
}

#[cuda("add_overflows(a, b)")] fn add_overflows<T: Int>(a: T, b: T) -> bool {}
#[cuda("sub_overflows(a, b)")] fn sub_overflows<T: Int>(a: T, b: T) -> bool {}
#[cuda("mul_overflows(a, b)")] fn mul_overflows<T: Int>(a: T, b: T) -> bool {}
#[cuda("div_overflows(a, b)")] fn div_overflows<T: Int>(a: T, b: T) -> bool {}
#[cuda("high_product(a, b)")] fn high_product<T: Int>(a: T, b: T) -> T {}

fn unless<T>((value, overflowed): (T, bool)) -> Option<T> { if overflowed { None } else { Some(value) } }

fn below_power_of_two<T: Int>(value: T) -> T { if value <= 1 { 0 } else { T::MAX >> (value - 1).leading_zeros() } }
