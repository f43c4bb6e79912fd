//! match with ranges, guards, or-patterns, `@` bindings, constant patterns and tuple patterns.

#[gpu_ops::gpu]
mod code {
    const PHOTON: i32 = 22;

    fn charge_thirds(code: i32) -> i32 {
        let q = match code.unsigned_abs() {
            11 | 13 | 15 => -3,
            quark @ 1..=6 if quark % 2 == 0 => 2,
            1..=6 => -1,
            211 | 2212 => 3,
            nucleus @ 1_000_000_000.. => 3 * (nucleus / 10_000 % 1000) as i32,
            _ => 0,
        };
        q * code.signum()
    }

    pub fn case(x: i32) -> i32 {
        match (x, charge_thirds(x)) {
            (PHOTON, _) => 1000,
            (0, _) | (i32::MIN, _) => -1000,
            (..0, 0) => -500,
            (_, q) if matches!(q, -2..=2) => 10 * q,
            (code, q) => q + code % 7,
        }
    }
}

const INPUTS: &[i32] =
    &[0, 1, 2, -2, 6, 7, 11, -13, -12, 22, -22, 2212, 1_000_260_560, i32::MAX, i32::MIN];

crate::case!(exact, i32 => i32);
