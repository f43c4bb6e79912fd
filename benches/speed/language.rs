//! Ordinary Rust against the same arithmetic written in CUDA by hand, in `peers/by_hand.cu`.

use crate::operators::uniform;
use crate::{Bench, Workload, check_ends};
use gpu_ops::prelude::*;
use gpu_ops::{Result, Slice};

pub const WORKLOADS: &[Workload] = &[
    ("boris", |bench| compare(bench, |x, y| pipeline![Boris].run_into(x, y), boris)),
    ("rk4", |bench| compare(bench, |x, y| pipeline![Rk4].run_into(x, y), rk4)),
    ("spline", |bench| compare(bench, |x, y| pipeline![Spline].run_into(x, y), spline)),
];

const LEN: usize = 1 << 23;

fn compare(
    bench: &Bench,
    run: impl Fn(Slice<f32>, &mut Buffer<f32>) -> Result<()>,
    reference: fn(f32) -> f32,
) -> Result<()> {
    let (input, mut output) = (bench.input()?.slice(..LEN)?, bench.device.zeros(LEN)?);
    bench.time_and_wait(|| run(input, &mut output))?;
    check_ends(&output, LEN, (0..LEN as u64).map(|i| reference(uniform(i))))
}

use physics::{Boris, Rk4, Spline, boris, rk4, spline};

#[gpu]
mod physics {
    use gpu_ops::vector::Vec3;

    struct Ion {
        pos: Vec3<f32>,
        vel: Vec3<f32>,
        q_over_m: f32,
    }

    impl Ion {
        fn push(&mut self, e: Vec3<f32>, b: Vec3<f32>, dt: f32) {
            let h = 0.5 * self.q_over_m * dt;
            let t = b * h;
            let minus = self.vel + e * h;
            let plus = minus + (minus + minus.cross(t)).cross(t * (2.0 / (1.0 + t.dot(t))));
            self.vel = plus + e * h;
            self.pos += self.vel * dt;
        }
    }

    /// Small structs, operator traits and methods.
    #[gpu_operator]
    pub fn boris(x: f32) -> f32 {
        let mut ion =
            Ion { pos: Vec3::new(0.1, x, 0.05), vel: Vec3::new(x, 1.0, 0.5), q_over_m: 1.7 };
        for _ in 0..64 {
            let e = Vec3 { z: -2.0 * ion.pos.z, ..ion.pos };
            ion.push(e, ion.pos * x, 0.02);
        }
        ion.pos.dot(ion.vel)
    }

    trait System<const N: usize> {
        fn slope(&self, y: [f32; N]) -> [f32; N];
    }

    struct Duffing {
        beta: f32,
    }

    impl System<2> for Duffing {
        fn slope(&self, [q, p]: [f32; 2]) -> [f32; 2] {
            [p, q - self.beta * q * q * q - 0.15 * p]
        }
    }

    fn step<const N: usize>(system: &impl System<N>, y: &mut [f32; N], h: f32) {
        let ahead = |k: [f32; N], h: f32| std::array::from_fn(|i| y[i] + h * k[i]);
        let k1 = system.slope(*y);
        let k2 = system.slope(ahead(k1, 0.5 * h));
        let k3 = system.slope(ahead(k2, 0.5 * h));
        let k4 = system.slope(ahead(k3, h));
        for (i, y) in y.iter_mut().enumerate() {
            *y += h / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]);
        }
    }

    /// A trait, const generics, closures and arrays.
    #[gpu_operator]
    pub fn rk4(x: f32) -> f32 {
        let mut y = [x, 0.0];
        (0..100).for_each(|_| step(&Duffing { beta: 0.8 }, &mut y, 0.01));
        y[0]
    }

    /// Each piece's left edge, then its cubic's coefficients from the highest.
    const PIECES: [(f32, [f32; 4]); 16] = {
        let (mut pieces, mut i) = ([(0.0, [0.0; 4]); 16], 0);
        while i < pieces.len() {
            let edge = i as f32 / 8.0 - 1.0;
            pieces[i] = (edge, [0.3, edge, -0.7, 0.9 - 1.8 * edge * edge]);
            i += 1;
        }
        pieces
    };

    /// Iterator chains, and checked indexing of a table.
    #[gpu_operator]
    pub fn spline(x: f32) -> f32 {
        (0..32).fold(x, |x, _| {
            let piece = PIECES.iter().skip(1).filter(|piece| piece.0 <= x).count();
            let (edge, coefficients) = &PIECES[piece];
            coefficients.iter().copied().reduce(|y, c| y * (x - edge) + c).unwrap()
        })
    }
}
