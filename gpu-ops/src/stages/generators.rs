//! First stages that need no buffer. Each is an operator that reads only the element's index.

use crate::pipeline::Generator;
use crate::{Float, gpu, gpu_operator};

/// The numbers `0..len`, as `u64`.
#[gpu_operator]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    /// How many there are.
    pub len: usize,
}

#[gpu_operator]
impl Indices {
    fn apply(&self, #[index] index: u64) -> u64 {
        index
    }
}

impl Generator for Indices {
    fn count(&self) -> usize {
        self.len
    }
}

/// Evenly spaced floats.
#[gpu_operator]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linspace<T> {
    start: f64,
    step: f64,
    last: T,
    len: usize,
}

#[gpu_operator]
impl<T: Float> Linspace<T> {
    /// `len` points, of which the first is exactly `start` and, if there are more, the last `end`.
    /// Their difference must be finite as an `f64`.
    #[gpu(host)]
    pub fn new(start: T, end: T, len: usize) -> Self {
        let (last, steps) = if len > 1 { (end, (len - 1) as f64) } else { (start, 1.0) };
        Self { start: start.to_f64(), step: (end.to_f64() - start.to_f64()) / steps, last, len }
    }

    fn apply(&self, #[index] index: u64) -> T {
        let is_last = index.wrapping_add(1) == self.len as u64;
        if is_last { self.last } else { T::of(self.start + self.step * index as f64) }
    }
}

impl<T> Generator for Linspace<T> {
    fn count(&self) -> usize {
        self.len
    }
}

/// The coordinates of every cell of a grid, as `[u64; RANK]`. The last one varies fastest, so
/// `shape: [rows, columns]` gives `[row, column]` in the order that an image is stored.
#[gpu_operator]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid<const RANK: usize> {
    /// The number of cells along each axis.
    pub shape: [usize; RANK],
}

#[gpu_operator]
impl<const RANK: usize> Grid<RANK> {
    fn apply(&self, #[index] index: u64) -> [u64; RANK] {
        let (mut cell, mut rest) = ([0; RANK], index);
        for axis in (0..RANK).rev() {
            // An empty grid is never run, and saying so spares the kernel a check.
            let side = (self.shape[axis] as u64).max(1);
            let above = quotient(rest, side);
            cell[axis] = if axis == 0 { rest } else { rest.wrapping_sub(above.wrapping_mul(side)) };
            rest = above;
        }
        cell
    }
}

/// `index / side`, for an index below 2^50. Neither back end has a fast integer division, and this
/// one's reciprocal is shared between elements.
#[gpu]
fn quotient(index: u64, side: u64) -> u64 {
    // Floats around this are whole numbers, one to each bit pattern.
    let whole = 6_755_399_441_055_744.0_f64;
    let exact = f64::from_bits(whole.to_bits() | index) - whole;
    // The halves keep the product `0.5 / side` from a tie, which is more than its error.
    let rounded = (exact + 0.5) * (1.0 / side as f64) - 0.5 + whole;
    rounded.to_bits().wrapping_sub(whole.to_bits())
}

impl<const RANK: usize> Generator for Grid<RANK> {
    fn count(&self) -> usize {
        self.shape.iter().fold(1, |cells, &side| cells.saturating_mul(side))
    }
}
