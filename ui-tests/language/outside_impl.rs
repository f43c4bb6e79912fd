//! An impl outside the annotated module is an error at the call.

use gpu_ops::prelude::*;

#[derive(Clone, Copy, PartialEq)]
#[gpu]
pub struct Metres(f32);

impl Metres {
    fn doubled(self) -> f32 {
        self.0 * 2.0
    }
}

impl std::ops::Add for Metres {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[gpu]
fn method(a: Metres) -> f32 {
    a.doubled()
}

#[gpu]
fn operators(a: Metres, b: Metres) -> bool {
    a + b == a && a != b
}

#[gpu]
impl Metres {
    fn halved(self) -> f32 {
        self.0 / 2.0
    }
}

fn main() {}
