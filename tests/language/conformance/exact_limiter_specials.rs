//! min, max, clamp, signum, round and copysign with NaN and -0.0, observed through to_bits.

#[gpu_ops::gpu]
mod code {
    fn bits(v: f32) -> u64 {
        // The sign and payload of a NaN are unspecified, so every NaN counts as the same value.
        if v.is_nan() { 0x7fc0_0000 } else { v.to_bits() as u64 }
    }

    pub fn case(x: f32) -> u64 {
        let results = [
            x.max(-1.0),
            2.0f32.min(x),
            x.clamp(-0.5, 0.5),
            x.signum(),
            x.round(),
            x.round_ties_even(),
            x.fract(),
            -x,
            x + 0.0,
            3.0f32.copysign(x.max(-9.0)),
        ];
        let mut h = 0u64;
        for r in results {
            h = h.wrapping_mul(1_099_511_628_211).wrapping_add(bits(r));
        }
        h
    }
}

const INPUTS: &[f32] = &[
    0.0,
    -0.0,
    0.5,
    -0.5,
    0.499_999_97,
    -0.2,
    2.5,
    -3.5,
    8_388_609.0,
    1e-45,
    f32::MAX,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

crate::case!(exact, f32 => u64);
