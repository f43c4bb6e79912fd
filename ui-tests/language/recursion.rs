//! Recursion: direct, mutual, through a trait, and in a type.

use gpu_ops::prelude::*;

#[gpu]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[gpu]
mod mutual {
    pub fn is_even(n: u32) -> bool {
        n == 0 || is_odd(n - 1)
    }

    fn is_odd(n: u32) -> bool {
        n != 0 && is_even(n - 1)
    }
}

#[gpu]
mod through_a_trait {
    pub trait Depth {
        fn depth(self) -> u32;
    }

    impl Depth for u32 {
        fn depth(self) -> u32 {
            if self == 0 { 0 } else { deeper(self / 2) }
        }
    }

    fn deeper<T: Depth>(value: T) -> u32 {
        value.depth() + 1
    }
}

#[gpu]
pub struct Node<'a> {
    pub next: Option<&'a Node<'a>>,
}

fn main() {}
