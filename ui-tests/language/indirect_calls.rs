//! `dyn`, function pointers and generics that stand for slices.

use gpu_ops::prelude::*;

#[gpu]
fn through_dyn(f: &dyn Fn(f32) -> f32) -> f32 {
    f(1.0)
}

#[gpu]
fn through_pointer(f: fn(f32) -> f32) -> f32 {
    f(1.0)
}

#[gpu]
fn either(x: f32) -> f32 {
    let f = if x > 0.0 { f32::sin } else { f32::cos };
    f(x)
}

#[gpu]
mod unsized_generic {
    fn ignore<T: ?Sized>(_: &T) {}

    pub fn call(values: &[f32]) {
        ignore(values)
    }
}

fn main() {}
