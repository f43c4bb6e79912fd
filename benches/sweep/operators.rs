//! The sweep's inputs and operators. Floats are multiples of 2^-10, so that their sums are exact
//! and every program must give the same bits.

use gpu_ops::prelude::*;
use gpu_ops::stages::Indices;
use gpu_ops::{Element, Result};
use half::f16;

#[gpu]
fn noise(i: u64) -> u32 {
    let z = (i + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as u32
}

#[gpu]
fn level(i: u64) -> f32 {
    (noise(i) % 1024) as f32 / 1024.0 - 0.5
}

/// A struct of `4 * N` bytes.
#[gpu]
#[derive(Clone, Copy, Debug)]
pub struct Floats<const N: usize> {
    pub at: [f32; N],
}

#[gpu]
fn levels<const N: usize>(i: u64) -> Floats<N> {
    Floats { at: std::array::from_fn(|k| level(N as u64 * i + k as u64)) }
}

/// An element of the sweep.
pub trait Sample: Element {
    fn buffer(device: &Device, len: usize, seed: u64) -> Result<Buffer<Self>>;

    fn vec(len: usize, seed: u64) -> Result<Vec<Self>> {
        Self::buffer(&Device::cpu(), len, seed)?.into_vec()
    }
}

macro_rules! samples {
    ($($ty:ty: |$i:ident| $value:expr;)*) => {$(
        impl Sample for $ty {
            fn buffer(device: &Device, len: usize, seed: u64) -> Result<Buffer<Self>> {
                pipeline![Indices { len }, |i: u64, #[param] seed: u64| i + seed, |$i: u64| $value]
                    .run(device)
            }
        }
    )*};
}

samples! {
    u8: |i| noise(i) as u8;
    u16: |i| noise(i) as u16;
    u32: |i| noise(i);
    u64: |i| noise(i) as u64;
    f16: |i| f16::from_f32(level(i));
    f32: |i| level(i);
    f64: |i| level(i) as f64;
    Floats<3>: |i| levels::<3>(i);
    Floats<7>: |i| levels::<7>(i);
    Floats<25>: |i| levels::<25>(i);
}

#[gpu_operator]
pub fn brighten(x: f16) -> f16 {
    f16::from_f32(x.to_f32() * 1.5 + 0.25)
}

#[gpu_operator]
pub fn mirror(x: Floats<25>) -> Floats<25> {
    Floats { at: std::array::from_fn(|k| x.at[k] + x.at[24 - k] * 0.5) }
}

#[gpu_operator]
pub fn heavy(x: f32) -> f32 {
    (0..8).fold(x, |y, _| y.mul_add(y, 1.0).sqrt() / (x + 2.0))
}

#[gpu_operator]
pub fn branches(x: u32) -> u32 {
    match x % 4 {
        0 => x / 7,
        1 => x.wrapping_mul(x) ^ (x >> 3),
        _ => (0..x >> 29).fold(x, |x, _| x.wrapping_mul(5).wrapping_add(1)),
    }
}

#[gpu_operator]
pub fn weigh(x: u8) -> f32 {
    [3., 1., 4., 1., 5., 9., 2., 6., 5., 3., 5., 8., 9., 7., 9., 3.][x as usize % 16]
}

#[gpu_operator]
pub fn turn(x: Floats<3>) -> Floats<3> {
    Floats { at: [x.at[1], -x.at[2], x.at[0] + 0.25] }
}

#[gpu_operator]
pub fn mix(a: u8, b: f32, c: f64) -> (f32, u8) {
    (a as f32 * b + c as f32, a ^ (b > 0.0) as u8)
}

#[gpu_operator]
pub fn enclose(a: [Floats<3>; 2], b: [Floats<3>; 2]) -> [Floats<3>; 2] {
    [
        Floats { at: std::array::from_fn(|k| a[0].at[k].min(b[0].at[k])) },
        Floats { at: std::array::from_fn(|k| a[1].at[k].max(b[1].at[k])) },
    ]
}

#[gpu_operator]
pub fn bright(x: u8) -> bool {
    x > 127
}

#[gpu_operator]
pub fn root(x: u8) -> f32 {
    (x as f32).sqrt()
}

/// The shape of a grid of nearly `len` cells.
pub fn grid_shape(len: usize) -> [usize; 2] {
    [len / len.min(1001), len.min(1001)]
}
