// The kernel's precision must follow from the closure's arguments.
use gpu_ops::prelude::*;

fn halves<T: Float>(counts: &Buffer<u32>) {
    let _ = pipeline![|n: u32| -> T { T::of(f64::from(n) / 2.0) }].run(counts);
}

fn main() {}
