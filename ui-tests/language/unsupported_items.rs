//! Items that cannot be translated.

use gpu_ops::prelude::*;

#[gpu]
pub mod items {
    pub union Bits {
        pub float: f32,
        pub int: u32,
    }

    pub static mut COUNT: u32 = 0;

    pub enum Never {}

    #[repr(packed)]
    pub struct Packed(pub u8, pub f32);

    pub struct Handle(pub u32);

    impl Drop for Handle {
        fn drop(&mut self) {}
    }

    impl Clone for Handle {
        fn clone(&self) -> Self {
            Self(self.0 + 1)
        }
    }

    pub trait Family {
        type Member<T>;
        fn members() -> impl Iterator<Item = u8>;
    }

    impl Iterator for Handle {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            None
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (0, None)
        }
    }

    thread_local!(static LOCAL: u8 = 0);
}

#[gpu]
fn line(x: f32) -> f32 {
    x
}

fn main() {}
