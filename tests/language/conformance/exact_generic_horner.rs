//! Generic helpers and const generics, each instantiated for f32, f64 and an integer.

#[gpu_ops::gpu]
mod code {
    use std::ops::{Add, Mul};

    fn horner<T, const N: usize>(coefficients: [T; N], x: T) -> T
    where
        T: Copy + Add<Output = T> + Mul<Output = T>,
    {
        let mut y = coefficients[N - 1];
        for i in (0..N - 1).rev() {
            y = y * x + coefficients[i];
        }
        y
    }

    fn larger<T: PartialOrd>(a: T, b: T) -> T {
        if a > b { a } else { b }
    }

    pub fn case(x: f32) -> f64 {
        let single = horner([1.0, -0.5, 0.041_666_668, -0.001_388_9], x * x);
        let double = horner::<f64, 3>([0.1, 0.2, 0.3], x.into());
        let whole = horner([3, -2, 1], x as i8 as i32);
        larger(single, -1.0) as f64 + larger(double, 0.08) + larger(whole, 5) as f64
    }
}

const INPUTS: &[f32] = &[0.0, 0.1, -0.33, 1.0, 3.1, -9.9, 200.0, -1e4];

crate::case!(exact, f32 => f64);
