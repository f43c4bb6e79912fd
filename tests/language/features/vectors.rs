//! The stock vectors, in generic code too.

use gpu_ops::Float;
use gpu_ops::vector::{Vec2, Vec3, Vec4};

#[gpu_ops::gpu]
mod code {
    use super::*;

    fn reflect<T: Float>(v: Vec3<T>, normal: Vec3<T>) -> Vec3<T> {
        v - normal * (T::of(2.0) * v.dot(normal))
    }

    pub fn case(x: f32) -> [f64; 6] {
        let mut v = Vec3::new(x, 1.0, -2.0);
        v += 0.5 * v.cross(Vec3::from([0.0, x, 3.0]));
        v[(x.abs() as usize) % 3] *= 2.0;
        let single = reflect(v, Vec3::ONE.normalize());
        let double = reflect(v.cast::<f64>(), -Vec3::splat(0.25));
        let mean: Vec2<f32> = (0..4).map(|i| Vec2::new(i as f32, x)).sum::<Vec2<f32>>() / 4.0;
        let cell = Vec4::new(x, 9.5, -3.0, 0.0).map(|c| c as i32) * 3;
        [
            single.length().into(),
            double.distance(Vec3::ZERO),
            mean.perp_dot(Vec2 { x: 1.0, y: 2.0 }).into(),
            cell.element_sum().into(),
            double.to_array()[2],
            single.lerp(v, x).y.into(),
        ]
    }
}

const INPUTS: &[f32] = &[0.0, -0.0, 0.3, -1.7, 2.5, 41.0, 1e-3];

crate::case!(exact, f32 => [f64; 6]);
