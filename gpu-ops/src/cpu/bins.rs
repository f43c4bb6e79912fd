//! Histograms and scatter-add on the CPU.

use super::{Block, Items, Tile, Tiling};
use crate::data::host;
use crate::pipeline::{Role, Shape, Targets, claim_target};
use crate::stages::Weight;
use crate::{Fault, Result, lock, try_with_capacity};
use gpu_ops_kernels::ExactSum;
use rayon::prelude::*;
use std::sync::{Arc, Mutex};

/// What one bin has received.
pub trait Accumulator: Default + Clone + Send + Sync {
    type Weight: Weight;
    /// The bytes of each of its [`words`](Self::words).
    const WORD: usize;

    fn add(&mut self, weight: Self::Weight);
    fn merge(&mut self, other: &Self);
    /// `old` and all that was added, or `None` if that overflows.
    fn onto(&self, old: Self::Weight) -> Option<Self::Weight>;

    /// Calls `each` with its bytes and their place among the unfinished sums of `bins` bins.
    fn words(&mut self, bin: usize, bins: usize, each: impl FnMut(&mut [u8], usize));

    fn read(sums: &[u8], bin: usize) -> Self {
        let mut sum = Self::default();
        let bins = sums.len() / size_of::<Self>();
        sum.words(bin, bins, |word, at| word.copy_from_slice(&sums[at..][..word.len()]));
        sum
    }

    fn add_to(mut self, sums: &mut [u8], bin: usize) {
        self.merge(&Self::read(sums, bin));
        let bins = sums.len() / size_of::<Self>();
        self.words(bin, bins, |word, at| sums[at..][..word.len()].copy_from_slice(word));
    }
}

/// A sum that rounds or wraps at every step.
#[derive(Clone, Default)]
pub struct Plain<W>(W);

impl<W: Weight> Accumulator for Plain<W> {
    type Weight = W;
    const WORD: usize = size_of::<W>();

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

    fn words(&mut self, bin: usize, _: usize, mut each: impl FnMut(&mut [u8], usize)) {
        let size = size_of::<W>();
        // SAFETY: a weight is a number, which has no padding and can have any bits.
        each(unsafe { std::slice::from_raw_parts_mut((&raw mut self.0).cast(), size) }, bin * size);
    }
}

impl<W: Weight> Accumulator for ExactSum<W> {
    type Weight = W;
    const WORD: usize = 4;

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

    fn words(&mut self, bin: usize, bins: usize, mut each: impl FnMut(&mut [u8], usize)) {
        for (i, word) in self.words().iter_mut().enumerate() {
            let mut bytes = word.to_le_bytes();
            each(&mut bytes, 4 * (i * bins + bin));
            *word = u32::from_le_bytes(bytes);
        }
    }
}

/// Copies of the bins: one for each thread, unless merging them would cost more than sharing.
pub struct Bins<A> {
    name: &'static str,
    len: usize,
    copies: Vec<Mutex<Vec<A>>>,
    grid: usize,
    unfinished: bool,
    of_pieces: Option<Arc<Vec<u8>>>,
}

impl<A: Accumulator> Bins<A> {
    pub const ROLE: Role = Role::Bins {
        size: size_of::<A>(),
        word: A::WORD,
        add: |sums, more| {
            (0..sums.len() / size_of::<A>()).for_each(|bin| A::read(more, bin).add_to(sums, bin));
        },
    };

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
        let target = claim_target(targets);
        Ok(Self {
            name,
            len,
            copies: (0..count.min(tiling.tiles)).map(copy).collect::<Result<_>>()?,
            grid: target.address,
            unfinished: tiling.part.is_unfinished(),
            of_pieces: target.earlier.clone(),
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
    /// The target must be a grid of `len` weights, or for a piece as many sums, that nothing else
    /// is using.
    pub unsafe fn finish(&self, whole: &Tile) {
        let copies: Vec<_> =
            self.copies.iter().map(|copy| std::mem::take(&mut *lock(copy))).collect();
        let sum = |bin: usize| {
            let Some((first, others)) = copies.split_first() else {
                return self.of_pieces.as_ref().map_or_else(A::default, |sums| A::read(sums, bin));
            };
            let mut sum = first[bin].clone();
            others.iter().for_each(|copy| sum.merge(&copy[bin]));
            sum
        };
        if self.unfinished {
            let size = self.len * size_of::<A>();
            // SAFETY: the caller vouches for the sums.
            let sums = unsafe { std::slice::from_raw_parts_mut(host(self.grid), size) };
            return (0..self.len).for_each(|bin| sum(bin).add_to(sums, bin));
        }
        // SAFETY: the caller vouches for the grid.
        let grid =
            unsafe { std::slice::from_raw_parts_mut(host::<A::Weight>(self.grid), self.len) };
        let overflows =
            grid.par_iter_mut().enumerate().with_min_len(1 << 14).filter_map(|(bin, cell)| {
                sum(bin).onto(*cell).map(|new| *cell = new).is_none().then_some(bin)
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
