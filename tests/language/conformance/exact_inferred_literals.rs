//! Literals typed by later use (f32, u64, u8), next to literals that default to f64 and i32.

#[gpu_ops::gpu]
mod code {
    pub fn case(x: f32) -> f64 {
        let mut s = 0.0;
        let weight = 0.1;
        for _ in 0..10 {
            s += weight * x;
        }
        let third = 1.0 / 3.0;
        let mut t = 0.0;
        for _ in 0..7 {
            t += third;
        }
        let mut states = 1;
        for _ in 0..40 {
            states *= 3;
        }
        let total: u64 = states;
        let mask = !0;
        let level = x as u8 ^ mask;
        let half = -7 / 2;
        s as f64 + t as f64 + (total % 1000) as f64 + level as f64 + half as f64
    }
}

const INPUTS: &[f32] = &[0.0, 1.0, -1.0, 0.3, 7.7, 255.9, 16_777_216.0, 1e-3, -123.456];

crate::case!(exact, f32 => f64);
