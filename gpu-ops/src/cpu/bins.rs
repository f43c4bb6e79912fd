//! Histograms and scatter-add on the CPU.

use super::{Block, Items, Tile, Tiling};
use crate::data::host;
use crate::pipeline::{Shape, Targets, claim};
use crate::stages::Weight;
use crate::{Fault, Result, lock, try_with_capacity};
use gpu_ops_kernels::ExactSum;
use rayon::prelude::*;
use std::sync::Mutex;

/// What one bin has received.
pub trait Accumulator: Default + Clone + Send + Sync {
    type Weight: Weight;

    fn add(&mut self, weight: Self::Weight);
    fn merge(&mut self, other: &Self);
    /// `old` and all that was added, or `None` if that overflows.
    fn onto(&self, old: Self::Weight) -> Option<Self::Weight>;
}

/// A sum that rounds or wraps at every step.
#[derive(Clone, Default)]
pub struct Plain<W>(W);

impl<W: Weight> Accumulator for Plain<W> {
    type Weight = W;

    #[inline(always)]
    fn add(&mut self, weight: W) {
        self.0 = self.0.plus(weight);
    }

    fn merge(&mut self, other: &Self) {
        self.add(other.0);
    }

    fn onto(&self, old: W) -> Option<W> {
        Some(old.plus(self.0))
    }
}

impl<W: Weight> Accumulator for ExactSum<W> {
    type Weight = W;

    #[inline(always)]
    fn add(&mut self, weight: W) {
        self.add(weight);
    }

    fn merge(&mut self, other: &Self) {
        self.merge(other);
    }

    fn onto(&self, old: W) -> Option<W> {
        self.round(old)
    }
}

/// Copies of the bins: one for each thread, unless merging them would cost more than sharing.
pub struct Bins<A> {
    name: &'static str,
    len: usize,
    copies: Vec<Mutex<Vec<A>>>,
    grid: usize,
}

impl<A: Accumulator> Bins<A> {
    pub fn new(
        name: &'static str,
        len: usize,
        tiling: &Tiling,
        targets: &mut Targets,
    ) -> Result<Self> {
        let count = (tiling.len / len.max(1) / 4).clamp(1, rayon::current_num_threads());
        let copy = |_| {
            let mut bins = try_with_capacity(len)?;
            bins.resize(len, A::default());
            Ok(Mutex::new(bins))
        };
        Ok(Self {
            name,
            len,
            copies: (0..count).map(copy).collect::<Result<_>>()?,
            grid: claim(targets),
        })
    }

    /// Adds the `(bin, weight)` pairs of each element.
    #[inline(always)]
    pub fn add<T: Copy, S: Shape, Pairs>(
        &self,
        tile: &Tile,
        input: impl Items<T>,
        pairs: impl Fn(T) -> Pairs,
    ) where
        Pairs: Iterator<Item = (usize, A::Weight)>,
    {
        // The operators run first: vectorised, and outside the lock.
        let block = Block::<T, S>::collect(tile, input);
        let bins = &mut lock(&self.copies[tile.worker % self.copies.len()])[..];
        for i in 0..tile.len() {
            let Some(value) = block.at(i) else { continue };
            for (bin, weight) in pairs(value) {
                let Some(sum) = bins.get_mut(bin) else {
                    let len = self.len;
                    let message =
                        format!("index out of bounds: the len is {len} but the index is {bin}");
                    return tile.fail(self.fault(message, tile.start + i));
                };
                sum.add(weight);
            }
        }
    }

    /// Adds what the bins have received to the grid.
    ///
    /// # Safety
    ///
    /// The target must be a grid of `len` weights that nothing else is using.
    pub unsafe fn finish(&self, whole: &Tile) {
        let copies: Vec<_> =
            self.copies.iter().map(|copy| std::mem::take(&mut *lock(copy))).collect();
        // SAFETY: the caller vouches for the grid.
        let grid =
            unsafe { std::slice::from_raw_parts_mut(host::<A::Weight>(self.grid), self.len) };
        let overflows =
            grid.par_iter_mut().enumerate().with_min_len(1 << 14).filter_map(|(bin, cell)| {
                let mut sum = copies[0][bin].clone();
                copies[1..].iter().for_each(|copy| sum.merge(&copy[bin]));
                sum.onto(*cell).map(|new| *cell = new).is_none().then_some(bin)
            });
        if let Some(bin) = overflows.min() {
            whole.fail(self.fault("attempt to add with overflow".to_owned(), bin));
        }
    }

    #[cold]
    fn fault(&self, message: String, index: usize) -> Fault {
        Fault {
            message,
            operator: self.name.to_owned(),
            file: String::new(),
            line: 0,
            index: index as u64,
        }
    }
}
