//! Newton iteration from a from_bits guess, with local closures; mul_add stays fused and a*b-c stays unfused.

#[gpu_ops::gpu]
mod code {
    pub fn case(x: f32) -> f64 {
        let a = x.abs();
        if !a.is_normal() {
            return 0.0;
        }
        let mut evaluations = 0;
        let mut improve = |y: f32| {
            evaluations += 1;
            (2.0 * y + a / (y * y)) / 3.0
        };
        let close = |p: f32, q: f32| (p - q).abs() <= f32::EPSILON * q;
        let mut y = f32::from_bits(a.to_bits() / 3 + (85 << 23));
        for _ in 0..20 {
            let previous = y;
            y = improve(y);
            if close(previous, y) {
                break;
            }
        }
        let fused = (y * y).mul_add(y, -a);
        let plain = y * y * y - a;
        evaluations as f64 + ((fused - plain) / a) as f64 * 1e6 + (y / a.sqrt().sqrt()) as f64
    }
}

const INPUTS: &[f32] =
    &[0.0, 1.0, 2.0, -27.0, 0.001, 12_345.678, 1e30, 1e-30, 1e-40, f32::INFINITY, f32::NAN];

crate::case!(exact, f32 => f64);
