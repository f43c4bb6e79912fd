//! Expressions and types that cannot be translated.

use gpu_ops::prelude::*;

#[gpu]
fn raw(pointer: *const f32, x: f32) -> f32 {
    let _ = &raw const x;
    unsafe { *pointer }
}

#[gpu]
async fn later() {}

#[gpu]
fn conditional(x: f32) -> f32 {
    #[cfg(test)]
    let x = x + 1.0;
    x
}

#[gpu]
fn wide(_: (u8, u8, u8, u8, u8, u8, u8, u8, u8)) {}

#[gpu]
fn partial(values: [u8; 3]) -> u8 {
    let first;
    [first, ..] = values;
    first
}

#[gpu]
fn by_table(x: &[u8]) -> bool {
    const ORIGIN: &[u8] = &[0, 0];
    matches!(x, ORIGIN)
}

fn main() {}
