//! Float-to-integer `as` casts: truncation, saturation at every width, NaN to zero, negative to unsigned.

#[gpu_ops::gpu]
mod code {
    fn fold_in(h: u64, v: u64) -> u64 {
        h.wrapping_mul(1_000_003).wrapping_add(v)
    }

    pub fn case(x: f32) -> u64 {
        let grey = (x * 255.0 + 0.5) as u8;
        let pcm = (x * 32768.0) as i16;
        let cell = x.floor() as i32;
        let bin = (x / 0.125) as usize;
        let ticks = (x as f64 * 1e9) as i64;
        let mut h = grey as u64;
        h = fold_in(h, pcm as u64);
        h = fold_in(h, cell as u64);
        h = fold_in(h, bin as u64);
        fold_in(h, ticks as u64)
    }
}

const INPUTS: &[f32] = &[
    0.0,
    -0.0,
    0.5,
    0.999,
    1.0,
    1.01,
    -0.7,
    -1.0,
    -1.5,
    300.0,
    2_147_483_648.0,
    -3e9,
    1e20,
    1e-42,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

crate::case!(exact, f32 => u64);
