//! Which of two methods rustc takes depends on imports that a macro cannot see.

use gpu_ops::prelude::*;

#[gpu]
pub mod shapes {
    #[derive(Clone, Copy)]
    pub struct Side(pub f32);

    impl Side {
        pub fn neg(&self) -> f32 {
            0.0
        }
    }

    impl std::ops::Neg for Side {
        type Output = f32;

        fn neg(self) -> f32 {
            -self.0
        }
    }

    pub fn flip(side: Side) -> f32 {
        side.neg()
    }
}

fn main() {}
