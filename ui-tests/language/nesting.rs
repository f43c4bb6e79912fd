//! An expression nested past the limit is refused, rather than exhausting the compiler's stack.

macro_rules! doubled {
    ([] $x:ident $($terms:tt)*) => {
        #[gpu_ops::gpu]
        fn long($x: f32) -> f32 {
            $($terms)* $x
        }
    };
    ([$_:tt $($rounds:tt)*] $x:ident $($terms:tt)*) => {
        doubled!([$($rounds)*] $x $($terms)* $($terms)*);
    };
}

doubled!([1 2 3 4 5 6 7 8 9] x x +);

fn main() {}
