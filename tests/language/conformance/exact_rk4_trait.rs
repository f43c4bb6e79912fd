//! RK4 over a user trait with static dispatch, an associated const and an overridden default method.

#[gpu_ops::gpu]
mod code {
    trait Oscillator {
        const STEPS: u32;
        fn force(&self, q: f64) -> f64;
        fn damping(&self) -> f64 {
            0.0
        }
        fn rhs(&self, [q, p]: [f64; 2]) -> [f64; 2] {
            [p, self.force(q) - self.damping() * p]
        }
    }

    struct Harmonic(f64);
    struct Duffing {
        beta: f64,
    }

    impl Oscillator for Harmonic {
        const STEPS: u32 = 20;
        fn force(&self, q: f64) -> f64 {
            -self.0 * q
        }
    }

    impl Oscillator for Duffing {
        const STEPS: u32 = 50;
        fn force(&self, q: f64) -> f64 {
            q - self.beta * q * q * q
        }
        fn damping(&self) -> f64 {
            0.15
        }
    }

    fn integrate<S: Oscillator>(system: &S, mut y: [f64; 2]) -> [f64; 2] {
        let h = 1.0 / S::STEPS as f64;
        for _ in 0..S::STEPS {
            let k1 = system.rhs(y);
            let k2 = system.rhs([y[0] + 0.5 * h * k1[0], y[1] + 0.5 * h * k1[1]]);
            let k3 = system.rhs([y[0] + 0.5 * h * k2[0], y[1] + 0.5 * h * k2[1]]);
            let k4 = system.rhs([y[0] + h * k3[0], y[1] + h * k3[1]]);
            for i in 0..2 {
                y[i] += h / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]);
            }
        }
        y
    }

    pub fn case(x: f64) -> f64 {
        let y = integrate(&Harmonic(4.0), [x, 0.0]);
        integrate(&Duffing { beta: 0.8 }, y)[0]
    }
}

const INPUTS: &[f64] = &[0.0, 1.0, -1.0, 0.123, 5.5, -20.0, 1e-308];

crate::case!(exact, f64 => f64);
