//! Adding elements up by bin.

use crate::cpu::{Bins, Items, Plain, Tile, Tiling};
use crate::gpu;
use crate::pipeline::{AddsTo, Description, Item, Mode, Nothing, Run, Shape, Targets};
use crate::{Buffer, Element, Error, Result, Sink};
use gpu_ops_kernels::{ExactSum, Term};
use std::ops::Add;

/// Takes bin numbers, and counts each in a buffer of `len` bins. A bin beyond them is a fault.
#[gpu(builtin = "CountBins")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CountBins {
    /// The number of bins.
    pub len: usize,
}

/// Takes `(cell, weight)` pairs, or arrays of them, and adds each weight to its cell of a grid.
///
/// Each cell gets the exact sum, rounded once, so the bits are the same on every device and in every
/// run. A cell beyond the grid is a fault, and so is an integer sum that does not fit.
///
/// `run` starts from a grid of zeros, and `run_into` adds to the one that it is given.
#[gpu(builtin = "ScatterAdd")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScatterAdd {
    /// The number of cells.
    pub len: usize,
}

/// A faster [`ScatterAdd`], whose floats add in any order and whose integers wrap.
#[gpu(builtin = "UnorderedScatterAdd")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnorderedScatterAdd {
    /// The number of cells.
    pub len: usize,
}

/// The limit is the kernels', and holds on the CPU too so that both accept the same programs.
pub(super) fn within_limit(len: usize) -> Result<usize> {
    let refusal = || Error::invalid(format!("there can be 2^31 - 1 bins at most, not {len}"));
    i32::try_from(len).map(|_| len).map_err(|_| refusal())
}

/// The number of a bin or a cell.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bin number",
    note = "bins and cells are numbered by unsigned integers; for floats, use `Histogram`"
)]
pub trait Bin: Element {
    fn position(self) -> usize;
}

macro_rules! bins {
    ($($ty:ty)*) => {$(
        impl Bin for $ty {
            #[inline(always)]
            fn position(self) -> usize {
                self as usize
            }
        }
    )*};
}

bins!(u8 u16 u32 u64 usize);

/// What a scatter-add can add.
#[diagnostic::on_unimplemented(
    message = "a scatter-add cannot add `{Self}`",
    note = "weights are `f32`, `f64`, or integers of 32 or 64 bits"
)]
pub trait Weight: Element + Default + Term {
    /// The sum, which for integers wraps.
    fn plus(self, other: Self) -> Self;
}

macro_rules! weights {
    ($add:ident: $($ty:ty)*) => {$(
        impl Weight for $ty {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.$add(other)
            }
        }
    )*};
}

weights!(add: f32 f64);
weights!(wrapping_add: i32 i64 u32 u64);

/// What a scatter-add takes.
#[diagnostic::on_unimplemented(
    message = "a scatter-add cannot take `{Self}`",
    note = "it takes `(cell, weight)`, or an array of such pairs"
)]
pub trait Deposit: Item {
    type Weight: Weight;
    fn pairs(self) -> impl Iterator<Item = (usize, Self::Weight)>;
}

impl<B: Bin, W: Weight> Deposit for (B, W) {
    type Weight = W;

    #[inline(always)]
    fn pairs(self) -> impl Iterator<Item = (usize, W)> {
        [self].pairs()
    }
}

impl<B: Bin, W: Weight, const N: usize> Deposit for [(B, W); N] {
    type Weight = W;

    #[inline(always)]
    fn pairs(self) -> impl Iterator<Item = (usize, W)> {
        self.into_iter().map(|(bin, weight)| (bin.position(), weight))
    }
}

// SAFETY: the target is that of `Terminal::Count`.
unsafe impl<B: Bin, S: Shape> Sink<B, S> for CountBins {
    type Output<M: Mode> = Buffer<u64>;
    type Writes = Nothing;
    type State = Bins<Plain<u64>>;

    fn declare(_: &mut Description) {}

    fn open<M: Mode>(&self, run: &mut Run) -> Result<Buffer<u64>> {
        let counts = run.new_buffer(within_limit(self.len)?)?;
        run.last_is(Bins::<Plain<u64>>::ROLE);
        // A GPU fills the buffer, and the CPU adds to it.
        if !run.device.is_gpu() {
            counts.memory().zero()?;
        }
        Ok(counts)
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
        Bins::new("histogram", self.len, tiling, targets)
    }

    #[inline(always)]
    fn consume(&self, bins: &Self::State, tile: &Tile, input: impl Items<B>) {
        bins.add::<B, S, _>(tile, input, |bin| (bin, 1).pairs());
    }

    fn finish(&self, bins: Self::State, whole: &Tile) {
        // SAFETY: `open` added a grid of as many `u64`s.
        unsafe { bins.finish(whole) };
    }
}

macro_rules! scatter {
    ($sink:ident, $sum:ident) => {
        // SAFETY: the target is that of `Terminal::ScatterAdd`.
        unsafe impl<D: Deposit, S: Shape> Sink<D, S> for $sink {
            type Output<M: Mode> = M::Grid<D::Weight>;
            type Writes = AddsTo<D::Weight>;
            type State = Bins<$sum<D::Weight>>;

            fn declare(_: &mut Description) {}

            fn open<M: Mode>(&self, run: &mut Run) -> Result<Self::Output<M>> {
                let grid = M::open_grid(run, within_limit(self.len)?)?;
                run.last_is(Bins::<$sum<D::Weight>>::ROLE);
                Ok(grid)
            }

            fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
                Bins::new("scatter_add", self.len, tiling, targets)
            }

            #[inline(always)]
            fn consume(&self, bins: &Self::State, tile: &Tile, input: impl Items<D>) {
                bins.add::<D, S, _>(tile, input, D::pairs);
            }

            fn finish(&self, bins: Self::State, whole: &Tile) {
                // SAFETY: `open` added a grid of as many weights.
                unsafe { bins.finish(whole) };
            }
        }
    };
}

scatter!(ScatterAdd, ExactSum);
scatter!(UnorderedScatterAdd, Plain);
