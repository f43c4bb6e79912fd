//! Seeded inputs, and the types and operators that several tests share.

use fastrand::Rng;
use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops_suite::Outcome;
use std::fmt::Debug;

/// Padding after `tag` and after `alive`.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    pub tag: u8,
    pub mass: f64,
    pub cell: u16,
    pub alive: bool,
}

/// Its products wrap, so they are exact and associative, but do not commute.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix(pub [u32; 4]);

#[gpu_operator]
pub fn multiply(a: Matrix, b: Matrix) -> Matrix {
    let entry = |row: usize, column: usize| {
        let left = a.0[2 * row].wrapping_mul(b.0[column]);
        left.wrapping_add(a.0[2 * row + 1].wrapping_mul(b.0[column + 2]))
    };
    Matrix([entry(0, 0), entry(0, 1), entry(1, 0), entry(1, 1)])
}

/// A type with random values.
pub trait Sample: Element + Debug + PartialEq {
    fn sample(rng: &mut Rng) -> Self;
}

macro_rules! samples {
    ($($ty:ty: |$rng:ident| $value:expr;)*) => {$(
        impl Sample for $ty {
            fn sample($rng: &mut Rng) -> Self {
                $value
            }
        }
    )*};
}

samples! {
    bool: |rng| rng.bool();
    u8: |rng| rng.u8(..);
    u16: |rng| rng.u16(..);
    u32: |rng| rng.u32(..);
    u64: |rng| rng.u64(..);
    i32: |rng| rng.i32(-1000..1000);
    // Magnitudes differ, so that the order of additions shows in the sum.
    f32: |rng| f64::sample(rng) as f32;
    f64: |rng| (rng.f64() - 0.5) * f64::from(1 << rng.u8(..16));
    Record: |rng| Record { tag: rng.u8(..), mass: rng.f64(), cell: rng.u16(..), alive: rng.bool() };
    // The determinant is 1, so no product of them decays to zero.
    Matrix: |rng| { let (a, b) = (rng.u32(..1000), rng.u32(..1000)); Matrix([1 + a * b, a, b, 1]) };
}

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn sample(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::sample(rng))
    }
}

pub fn values<T: Sample>(len: usize, seed: u64) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    (0..len).map(|_| T::sample(&mut rng)).collect()
}

/// Whether `GPU_OPS_BRIEF_TESTS` asks for short inputs, as a race checker needs.
fn is_brief() -> bool {
    std::env::var_os("GPU_OPS_BRIEF_TESTS").is_some()
}

/// `len`, unless tests are brief.
pub fn long(len: usize) -> usize {
    if is_brief() { len.min(20_001) } else { len }
}

/// Lengths around the sizes of warps, tiles and groups of tiles, each with an offset. A GPU is fast
/// enough, and has levels enough, for a much longer one.
pub fn extents(device: &Device) -> Vec<(usize, usize)> {
    let mut rng = Rng::with_seed(1);
    let edges = [0, 1, 2, 31, 33, 255, 256, 1023, 1025, 4095, 4096, 8193, 70_001];
    let mut lens: Vec<_> = edges.into_iter().chain((0..4).map(|_| rng.usize(..20_000))).collect();
    lens.extend(device.is_gpu().then_some(1_234_567));
    if is_brief() {
        lens = vec![0, 33, 4096, 20_001];
    }
    lens.into_iter().zip([0, 1, 3, 0, 2, 7, 13].into_iter().cycle()).collect()
}

/// Calls `check` with random data of each extent, on the host and on the device.
pub fn for_each_input<T: Sample>(
    device: &Device,
    mut check: impl FnMut(&[T], gpu_ops::Slice<T>) -> Result<()>,
) -> Outcome {
    for (len, offset) in extents(device) {
        println!("{len} of {} at offset {offset}", std::any::type_name::<T>());
        let host = values::<T>(offset + len + 5, len as u64);
        let range = offset..offset + len;
        check(&host[range.clone()], device.upload(&host)?.slice(range)?)?;
    }
    Ok(())
}

/// Reports the first difference, where `assert_eq!` would print a million elements.
#[track_caller]
pub fn assert_same<T: Debug + PartialEq>(found: &[T], expected: impl IntoIterator<Item = T>) {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if let Some(i) = found.iter().zip(&expected).position(|(a, b)| a != b) {
        panic!("element {i} of {} is {:?}, not {:?}", found.len(), found[i], expected[i]);
    }
}
