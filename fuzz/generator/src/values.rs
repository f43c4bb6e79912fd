//! Random scalars, for literals and for inputs, with the edges of each type well represented.

use crate::types::{SIGNED, bits, is_float, is_int};
use fastrand::Rng;

/// The bits of a random scalar. A `calm` one is small, so that most arithmetic on it succeeds.
pub fn random_bits(ty: &str, calm: bool, rng: &mut Rng) -> u128 {
    match ty {
        "bool" => rng.bool().into(),
        "char" if calm || rng.bool() => rng.u8(..128).into(),
        "char" => u32::from(rng.char(..)).into(),
        "f16" => float(16, 10, calm, rng),
        "bf16" => float(16, 7, calm, rng),
        "f32" => float(32, 23, calm, rng),
        "f64" => float(64, 52, calm, rng),
        "unit f32" => (unit(rng) as f32).to_bits().into(),
        "unit f64" => unit(rng).to_bits().into(),
        _ => int(ty, calm, rng) & (u128::MAX >> (128 - bits(ty))),
    }
}

fn int(ty: &str, calm: bool, rng: &mut Rng) -> u128 {
    let (width, near) = (bits(ty), rng.i128(-2..=2).cast_unsigned());
    let magnitude = match rng.u8(..8) {
        _ if calm && SIGNED.contains(&ty) => return rng.i128(-3..9).cast_unsigned(),
        _ if calm => return rng.u128(..9),
        0 => return near,
        1 => return near.wrapping_add(1 << (width - 1)),
        2 => return near.wrapping_add(1 << rng.u32(3..=8)),
        3 => return rng.u128(..),
        4 => near.wrapping_add(1 << rng.u32(..width)),
        // Halfway between two floats, or nearly.
        5 => near.wrapping_add((1 << (width - 2)) | (1 << (width - 2) >> [24, 53][rng.usize(..2)])),
        _ => rng.u128(..) >> rng.u32(128 - width..128),
    };
    if SIGNED.contains(&ty) && rng.bool() { magnitude.wrapping_neg() } else { magnitude }
}

fn float(width: u32, mantissa_bits: u32, calm: bool, rng: &mut Rng) -> u128 {
    let (top, full) = ((1_u128 << (width - 1 - mantissa_bits)) - 1, (1_u128 << mantissa_bits) - 1);
    let bias = top / 2;
    let exponent = match rng.u8(..8) {
        _ if calm => bias - 3 + rng.u128(..8),
        0 => 0,
        1 => top,
        2 => [1, top - 1, bias, bias - 1][rng.usize(..4)],
        // Where casts to integers saturate, and fractions end.
        3 | 4 => (bias + [7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 127, 128][rng.usize(..12)]
            - rng.u128(..2))
        .min(top),
        5 => rng.u128(..=top),
        _ => bias - 12 + rng.u128(..24),
    };
    let mantissa = match rng.u8(..8) {
        0 | 1 => 0,
        2 => [1, full][rng.usize(..2)],
        // Few digits make ties.
        3 | 4 => rng.u128(..) & full & !(full >> rng.u32(1..13)),
        _ => rng.u128(..) & full,
    };
    (u128::from(rng.bool()) << (width - 1)) | (exponent << mantissa_bits) | mantissa
}

/// Within ±1, where complex functions do not magnify errors, or else a special value.
fn unit(rng: &mut Rng) -> f64 {
    let special = [0.0, 0.0, 1.0, f64::INFINITY, f64::NAN].get(rng.usize(..20)).copied();
    special.unwrap_or_else(|| rng.f64()) * if rng.bool() { 1.0 } else { -1.0 }
}

/// A literal, which has no suffix if its type is to be `inferred`.
pub fn literal(ty: &str, inferred: bool, rng: &mut Rng) -> String {
    let raw = random_bits(ty, rng.bool(), rng);
    let digits = match ty {
        "bool" => return (raw == 1).to_string(),
        "char" => return format!("'\\u{{{raw:x}}}'"),
        "f32" if rng.u8(..4) == 0 => format!("{:?}", rng.f64() * 100.0),
        "f32" => format!("{:?}", f32::from_bits(raw as u32)),
        "f64" => format!("{:?}", f64::from_bits(raw as u64)),
        _ if SIGNED.contains(&ty) => signed(ty, raw).to_string(),
        _ if rng.u8(..4) == 0 => format!("{raw:#x}"),
        _ => raw.to_string(),
    };
    match digits.as_str() {
        "NaN" | "inf" | "-inf" if inferred => literal(ty, inferred, rng),
        "NaN" => format!("{ty}::NAN"),
        "inf" => format!("{ty}::INFINITY"),
        "-inf" => format!("{ty}::NEG_INFINITY"),
        _ if inferred => digits,
        _ => format!("{digits}_{ty}"),
    }
}

fn signed(ty: &str, raw: u128) -> i128 {
    (raw << (128 - bits(ty))).cast_signed() >> (128 - bits(ty))
}

/// A range pattern that is not empty.
pub fn range(ty: &str, rng: &mut Rng) -> String {
    let mut ends = [(); 2].map(|()| random_bits(ty, rng.bool(), rng));
    ends.sort_by_key(|&raw| if SIGNED.contains(&ty) { (signed(ty, raw), 0) } else { (0, raw) });
    let [low, high] =
        ends.map(
            |raw| if SIGNED.contains(&ty) { signed(ty, raw).to_string() } else { raw.to_string() },
        );
    match rng.u8(..4) {
        0 => format!("{low}.."),
        1 => format!("..={high}"),
        2 if low != high => format!("{low}..{high}"),
        _ => format!("{low}..={high}"),
    }
}

/// An expression for the scalar whose bits are in `word`, if inputs can have this type.
pub fn decode(ty: &str, word: &str) -> Option<String> {
    Some(match ty {
        "bool" => format!("{word} == 1"),
        "char" => format!("char::from_u32({word} as u32).unwrap_or('a')"),
        _ if is_int(ty) => format!("{word} as {ty}"),
        _ if is_float(ty) || matches!(ty, "f16" | "bf16") => {
            format!("{ty}::from_bits({word} as u{})", bits(ty))
        }
        _ => return None,
    })
}
