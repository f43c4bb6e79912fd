//! Boris push: structs with methods, operator traits, associated consts and struct update syntax.

#[gpu_ops::gpu]
mod code {
    use std::ops::{Add, Mul};

    #[derive(Clone, Copy)]
    struct V3 {
        x: f64,
        y: f64,
        z: f64,
    }

    impl V3 {
        const ZERO: Self = Self { x: 0.0, y: 0.0, z: 0.0 };
        fn dot(self, o: Self) -> f64 {
            self.x * o.x + self.y * o.y + self.z * o.z
        }
        fn cross(self, o: Self) -> Self {
            Self {
                x: self.y * o.z - self.z * o.y,
                y: self.z * o.x - self.x * o.z,
                z: self.x * o.y - self.y * o.x,
            }
        }
    }

    impl Add for V3 {
        type Output = V3;
        fn add(self, o: V3) -> V3 {
            V3 { x: self.x + o.x, y: self.y + o.y, z: self.z + o.z }
        }
    }

    impl Mul<f64> for V3 {
        type Output = V3;
        fn mul(self, s: f64) -> V3 {
            V3 { x: self.x * s, y: self.y * s, z: self.z * s }
        }
    }

    struct Ion {
        pos: V3,
        vel: V3,
        q_over_m: f64,
    }

    impl Ion {
        fn push(&mut self, e: V3, b: V3, dt: f64) {
            let h = 0.5 * self.q_over_m * dt;
            let t = b * h;
            let minus = self.vel + e * h;
            let plus = minus + (minus + minus.cross(t)).cross(t * (2.0 / (1.0 + t.dot(t))));
            self.vel = plus + e * h;
            self.pos = self.pos + self.vel * dt;
        }
    }

    pub fn case(x: f64) -> f64 {
        let mut ion = Ion {
            q_over_m: 1.7,
            vel: V3 { y: 1.0, ..V3::ZERO },
            pos: V3 { x: 0.1, y: 0.0, z: 0.05 },
        };
        for _ in 0..64 {
            let e = V3 { z: -2.0 * ion.pos.z, ..ion.pos };
            ion.push(e, V3 { z: x, ..V3::ZERO }, 0.02);
        }
        ion.pos.dot(ion.vel)
    }
}

const INPUTS: &[f64] = &[0.0, 1.0, -1.0, 7.0, 58.8, 1e6, 1e-200];

crate::case!(exact, f64 => f64);
