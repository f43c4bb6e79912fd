//! Methods that rustc would choose over the ones that the GPU would run.

use gpu_ops::prelude::*;

#[gpu]
mod units {
    #[derive(Clone, Copy, PartialEq)]
    pub struct Angle(pub f32);

    impl Angle {
        pub fn turns(&self) -> f32 {
            self.0
        }
    }

    pub trait Rooted {
        fn cbrt(self) -> Self;
    }

    impl Rooted for Angle {
        fn cbrt(self) -> Self {
            self
        }
    }
}
use units::Angle;

impl Angle {
    fn cbrt(self) -> Self {
        Self(0.0)
    }
}

trait ByValue {
    fn turns(self) -> f32;
}

impl ByValue for Angle {
    fn turns(self) -> f32 {
        0.0
    }
}

#[gpu]
fn turns(angle: Angle) -> f32 {
    angle.turns()
}

#[allow(non_upper_case_globals)]
const limit: u32 = 9;

#[gpu]
fn at_limit(x: u32) -> bool {
    matches!(x, limit)
}

fn main() {}
