//! `half` and `num-complex`, imported from outside the module.

use half::{bf16, f16};
use num_complex::{Complex, Complex32};

#[gpu_ops::gpu]
mod code {
    use super::*;

    pub fn case(x: f32) -> [f32; 6] {
        let (h, b) = (f16::from_f32(x), bf16::from_f32(x));
        let z = Complex::new(x, 0.5);
        let mut w: Complex32 = (z * z - 2.0 * z.conj()) / (z + 1.0);
        w *= Complex::I;
        w += z.powi(-3);
        [
            (h * h + f16::ONE / h).to_f32(),
            f32::from(b * b - b),
            f32::from(h < f16::EPSILON),
            w.re,
            w.im,
            [z, w].iter().sum::<Complex32>().norm_sqr(),
        ]
    }
}

const INPUTS: &[f32] = &[0.0, -0.0, 0.3, -1.7, 2.5, 41.0, 1e-3, 65_519.0, 1e-7];

crate::case!(exact, f32 => [f32; 6]);
