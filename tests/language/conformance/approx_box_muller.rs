//! Box-Muller thermal velocity in f32: ln, sqrt, sin_cos, hypot and std::f32::consts::PI.

#[gpu_ops::gpu]
mod code {
    use std::f32::consts::PI;

    const V_THERMAL: f32 = 0.3;

    fn open_unit(bits: u32) -> f32 {
        (bits as f32 + 0.5) / 65_536.0
    }

    pub fn case(x: u32) -> f32 {
        let radius = (-2.0 * open_unit(x >> 16).ln()).sqrt();
        let (sin, cos) = (2.0 * PI * open_unit(x & 0xffff)).sin_cos();
        let vx = 3.0 + V_THERMAL * radius * cos;
        let vy = V_THERMAL * radius * sin;
        vx.hypot(vy)
    }
}

const INPUTS: &[u32] =
    &[0, 1, 0xffff, 0x0001_4000, 0x8000_8000, 0x1234_5678, 0xcafe_f00d, u32::MAX];

crate::case!(approx, u32 => f32);
