//! Heap types and what makes them. All are reported at once, and nothing that uses the item adds more.

use gpu_ops::prelude::*;

#[gpu]
fn gather(x: f32, name: String) -> f32 {
    let boxed = Box::new(x);
    let list = vec![x, *boxed];
    let copy = [x].to_vec();
    let all: Vec<f32> = copy.iter().map(|y| y + 1.0).collect();
    let shared = std::cell::Cell::new(x);
    list[0] + all[0] + shared.get() + name.len() as f32
}

#[gpu_operator]
fn outer(x: f32) -> f32 {
    gather(x, Default::default())
}

pipeline!(Whole = <Outer>);

fn main() {}
