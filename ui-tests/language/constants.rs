//! Consts that must be known at build time, and are not.

use gpu_ops::prelude::*;

#[gpu]
const fn side(cells: usize) -> usize {
    cells + 1
}

#[gpu]
fn grid() -> [f32; side(4)] {
    [0.0; 5]
}

#[gpu]
const SIDES: &[usize] = &[side(1), side(2)];

#[gpu]
fn first<const N: usize>() -> &'static usize {
    &N
}

fn main() {}
