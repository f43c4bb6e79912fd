//! Sums that do not depend on the order of their terms, because they are exact. `exact.cuh` is the
//! same arithmetic for the device.

use crate::Weight;
use std::fmt::Debug;

/// A number that can be summed exactly.
pub trait Term: Copy {
    /// Which number it is.
    const WEIGHT: Weight;
    /// The storage of a sum.
    type Words: AsRef<[u32]> + AsMut<[u32]> + Clone + Debug + Send + Sync;
    /// A sum of nothing.
    const ZERO: Self::Words;
    /// A float's bits, or an integer's value.
    fn widen(self) -> i128;
    /// The reverse, or `None` if it does not fit.
    fn narrow(wide: i128) -> Option<Self>;
}

macro_rules! terms {
    ($($ty:ty: $weight:ident, $to_integer:expr, $from_integer:expr;)*) => {$(
        impl Term for $ty {
            const WEIGHT: Weight = Weight::$weight;
            type Words = [u32; Weight::$weight.exact_words()];
            const ZERO: Self::Words = [0; _];

            #[inline]
            fn widen(self) -> i128 {
                $to_integer(self).into()
            }

            fn narrow(wide: i128) -> Option<Self> {
                wide.try_into().ok().map($from_integer)
            }
        }
    )*};
}

terms! {
    f32: F32, f32::to_bits, f32::from_bits;
    f64: F64, f64::to_bits, f64::from_bits;
    i32: I32, i32::from, std::convert::identity;
    i64: I64, i64::from, std::convert::identity;
    u32: U32, u32::from, std::convert::identity;
    u64: U64, u64::from, std::convert::identity;
}

/// The fields of a float's bits.
#[derive(Clone, Copy)]
struct Format {
    sign: u64,
    fraction: u32,
}

impl Format {
    const fn of(weight: Weight) -> Option<Self> {
        match weight {
            Weight::F32 => Some(Self { sign: 1 << 31, fraction: 23 }),
            Weight::F64 => Some(Self { sign: 1 << 63, fraction: 52 }),
            _ => None,
        }
    }

    const fn infinity(self) -> u64 {
        self.sign - (1 << self.fraction)
    }

    /// The bits of the float nearest to `digits`; of two, the even one.
    fn nearest(self, digits: &[u32]) -> u64 {
        let set = || (0..).zip(digits).filter(|(_, digit)| **digit != 0);
        let lowest = set().next().map_or(0, |(i, digit)| 32 * i + digit.trailing_zeros());
        let highest = set().last().map_or(0, |(i, digit)| 32 * i + digit.ilog2());
        let bits_from = |bit: u32| (window(&digits[bit as usize / 32..]) >> (bit % 32)) as u64;
        let dropped = highest.saturating_sub(self.fraction);
        let kept = bits_from(dropped);
        let half = dropped > 0 && bits_from(dropped - 1) & 1 == 1;
        let up = half && (lowest < dropped - 1 || kept & 1 == 1);
        ((u64::from(dropped) << self.fraction) + kept + u64::from(up)).min(self.infinity())
    }
}

/// The first four digits.
fn window(digits: &[u32]) -> u128 {
    digits.iter().take(4).rev().fold(0, |window, &digit| window << 32 | u128::from(digit))
}

const PLUS_INFINITY: u32 = 1;
const MINUS_INFINITY: u32 = 2;
const NAN: u32 = PLUS_INFINITY | MINUS_INFINITY;

/// The exact sum of up to 2^64 terms: a two's complement integer of 32-bit digits, in units of the
/// smallest positive `T`. For floats, a last word notes infinities and NaN.
#[derive(Clone, Debug)]
pub struct ExactSum<T: Term>(T::Words);

impl<T: Term> Default for ExactSum<T> {
    fn default() -> Self {
        Self(T::ZERO)
    }
}

impl<T: Term> ExactSum<T> {
    const FORMAT: Option<Format> = Format::of(T::WEIGHT);
    const DIGITS: usize = T::WEIGHT.exact_words() - Self::FORMAT.is_some() as usize;

    /// The words, as the device keeps them.
    pub fn words(&mut self) -> &mut [u32] {
        self.0.as_mut()
    }

    /// Adds one term.
    #[inline]
    pub fn add(&mut self, term: T) {
        let Some(format) = Self::FORMAT else { return self.carry(0, term.widen()) };
        let negative = term.widen() as u64 & format.sign != 0;
        let bits = term.widen() as u64 & !format.sign;
        if bits >= format.infinity() {
            let flag = if negative { MINUS_INFINITY } else { PLUS_INFINITY };
            self.0.as_mut()[Self::DIGITS] |= if bits > format.infinity() { NAN } else { flag };
        } else {
            let position = (bits >> format.fraction).saturating_sub(1);
            let magnitude = i128::from(bits - (position << format.fraction)) << (position % 32);
            self.carry(position as usize / 32, if negative { -magnitude } else { magnitude });
        }
    }

    /// Adds all the terms of `other`.
    pub fn merge(&mut self, other: &Self) {
        for (i, &word) in other.0.as_ref().iter().enumerate() {
            if i < Self::DIGITS { self.carry(i, word.into()) } else { self.0.as_mut()[i] |= word }
        }
    }

    /// `old` plus the sum, rounded once; `old` itself if the sum is zero. `None` for an integer
    /// that does not fit.
    pub fn round(&self, old: T) -> Option<T> {
        if self.0.as_ref().iter().all(|&word| word == 0) {
            return Some(old);
        }
        let mut sum = self.clone();
        sum.add(old);
        let negative = sum.0.as_ref()[Self::DIGITS - 1] >> 31 == 1;
        if negative {
            sum.0.as_mut()[..Self::DIGITS].iter_mut().for_each(|digit| *digit = !*digit);
            sum.carry(0, 1);
        }
        let (digits, flags) = sum.0.as_ref().split_at(Self::DIGITS);
        let Some(format) = Self::FORMAT else {
            let magnitude = i128::try_from(window(digits)).ok()?;
            return T::narrow(if negative { -magnitude } else { magnitude });
        };
        let bits = match flags[0] {
            PLUS_INFINITY => format.infinity(),
            MINUS_INFINITY => format.sign | format.infinity(),
            NAN => format.infinity() | 1 << (format.fraction - 1),
            _ => (u64::from(negative) * format.sign) | format.nearest(digits),
        };
        T::narrow(bits.into())
    }

    /// Adds `rest`, from digit `first` up.
    #[inline]
    fn carry(&mut self, first: usize, mut rest: i128) {
        for digit in &mut self.0.as_mut()[first..Self::DIGITS] {
            if rest == 0 {
                break;
            }
            rest += i128::from(*digit);
            *digit = rest as u32;
            rest >>= 32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum<T: Term>(old: T, terms: &[T]) -> Option<T> {
        let mut halves = [ExactSum::default(), ExactSum::default()];
        terms.iter().enumerate().for_each(|(i, &term)| halves[i % 2].add(term));
        let [mut even, odd] = halves;
        even.merge(&odd);
        even.round(old)
    }

    #[test]
    fn two_floats_round_as_the_hardware_adds_them() {
        let mut state = 1_u64;
        for _ in 0..20_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            // The second is near the first in size, where rounding and cancellation happen.
            let other = state ^ (state.rotate_left(29) & 0x81ff_ffff_ffff_ffff);
            let (a, b) = (f64::from_bits(state), f64::from_bits(other));
            assert!(sum(a, &[b]) == Some(a + b) || (a + b).is_nan(), "{a:e} + {b:e}");
            let [a, b] = [state, other].map(|bits| f32::from_bits((bits >> 32) as u32));
            assert!(sum(a, &[b]) == Some(a + b) || (a + b).is_nan(), "{a:e} + {b:e}");
        }
    }

    #[test]
    fn nothing_is_lost_on_the_way() {
        let tiny = f64::from_bits(1);
        assert_eq!(sum(0.0, &[f64::MAX, f64::MAX, tiny, -f64::MAX, -f64::MAX]), Some(tiny));
        assert_eq!(sum(1.0_f32, &[f32::EPSILON / 2.0, 1e-40]), Some(1.0 + f32::EPSILON));
        assert_eq!(sum(0.0, &[f32::MIN, f32::MIN]), Some(f32::NEG_INFINITY));
        assert_eq!(sum(1.0, &[f32::INFINITY, f32::MIN]), Some(f32::INFINITY));
        assert!(sum(f32::NEG_INFINITY, &[f32::INFINITY]).unwrap().is_nan());
    }

    #[test]
    fn integers_fail_only_if_the_result_does_not_fit() {
        assert_eq!(sum(0, &[i64::MAX, i64::MAX, i64::MIN, i64::MIN]), Some(-2));
        assert_eq!(sum(-1, &[i32::MIN + 1]), Some(i32::MIN));
        assert_eq!(sum(-1, &[i32::MIN]), None);
        assert_eq!(sum(1, &[u64::MAX]), None);
    }
}
