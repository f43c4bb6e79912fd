//! Values known at build time, and Rust's scalar arithmetic on them.

use super::{Op, Prim};
use nanoserde::{DeBin, SerBin};
use std::cmp::Ordering;

#[derive(Clone, PartialEq, SerBin, DeBin)]
pub enum Constant {
    /// An integer, `bool` or `char`, as `Prim::wrap` leaves it.
    Int(i128),
    /// The bits of an `f32` or `f64`.
    Float(u64),
    /// A variant's index, or 0, then the fields or elements.
    Aggregate(usize, Vec<Constant>),
}

impl Constant {
    pub const UNIT: Self = Self::Aggregate(0, Vec::new());

    pub fn float(value: f64, prim: Prim) -> Self {
        Self::Float(if prim == Prim::F32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        })
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_float(&self, prim: Prim) -> Option<f64> {
        let Self::Float(bits) = *self else { return None };
        Some(if prim == Prim::F32 {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits)
        })
    }

    /// `self as to`, where `self` has the type `from`.
    pub fn cast(&self, from: Prim, to: Prim) -> Option<Self> {
        if let Some(x) = self.as_float(from) {
            let max = (u128::MAX >> (128 - to.bits() + u32::from(to.is_signed()))) as i128;
            return Some(match to {
                Prim::F32 | Prim::F64 => Self::float(x, to),
                _ if to.is_signed() => Self::Int((x as i128).clamp(!max, max)),
                _ => Self::Int((x as u128).min(max as u128) as i128),
            });
        }
        let x = self.as_int()?;
        Some(match (to, from.is_signed()) {
            (Prim::F32, true) => Self::float((x as f32).into(), to),
            (Prim::F32, false) => Self::float((x as u128 as f32).into(), to),
            (Prim::F64, true) => Self::float(x as f64, to),
            (Prim::F64, false) => Self::float(x as u128 as f64, to),
            _ => Self::Int(to.wrap(x)),
        })
    }

    /// `self op other` in the type `prim`; a unary operator ignores `other`. Integers wrap: where
    /// that would be an overflow, rustc rejects the constant itself.
    pub fn operate(&self, op: Op, other: &Self, prim: Prim) -> Option<Self> {
        if op.compares() {
            let order = self.compare(other, prim);
            let holds = match op {
                Op::Eq => order.is_some_and(Ordering::is_eq),
                Op::Ne => !order.is_some_and(Ordering::is_eq),
                Op::Lt => order.is_some_and(Ordering::is_lt),
                Op::Le => order.is_some_and(Ordering::is_le),
                Op::Gt => order.is_some_and(Ordering::is_gt),
                _ => order.is_some_and(Ordering::is_ge),
            };
            return Some(Self::Int(holds.into()));
        }
        // An `f64` has over twice the digits of an `f32`, so rounding twice does no harm here.
        if let (Some(a), Some(b)) = (self.as_float(prim), other.as_float(prim)) {
            let result = match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                Op::Rem => a % b,
                _ => -a,
            };
            return Some(Self::float(result, prim));
        }
        let (a, b) = (self.as_int()?, other.as_int()?);
        let count = b as u32 % prim.bits();
        Some(Self::Int(prim.wrap(match (op, prim.is_signed()) {
            (Op::Add, _) => a.wrapping_add(b),
            (Op::Sub, _) => a.wrapping_sub(b),
            (Op::Mul, _) => a.wrapping_mul(b),
            (Op::Div, true) => a.checked_div(b)?,
            (Op::Div, false) => (a as u128).checked_div(b as u128)? as i128,
            (Op::Rem, true) => a.checked_rem(b)?,
            (Op::Rem, false) => (a as u128).checked_rem(b as u128)? as i128,
            (Op::BitAnd, _) => a & b,
            (Op::BitOr, _) => a | b,
            (Op::BitXor, _) => a ^ b,
            (Op::Shl, _) => a << count,
            (Op::Shr, true) => a >> count,
            (Op::Shr, false) => (a as u128 >> count) as i128,
            (Op::Not, _) if prim == Prim::Bool => a ^ 1,
            (Op::Not, _) => !a,
            _ => a.wrapping_neg(),
        })))
    }

    fn compare(&self, other: &Self, prim: Prim) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) if prim.is_signed() => Some(a.cmp(b)),
            (Self::Int(a), Self::Int(b)) => Some((*a as u128).cmp(&(*b as u128))),
            _ => self.as_float(prim)?.partial_cmp(&other.as_float(prim)?),
        }
    }
}
