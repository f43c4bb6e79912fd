//! Histograms and scatter-add on the CPU.

use super::relay::wait_for;
use super::{Block, Items, Tile, Tiling};
use crate::data::host;
use crate::pipeline::{Role, Shape, Targets, claim_target};
use crate::stages::Weight;
use crate::{Fault, Result, lock, try_with_capacity};
use gpu_ops_kernels::ExactSum;
use rayon::prelude::*;
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Instant;

/// Memory that two threads write must be this far apart, or they take turns at its cache lines.
const APART: usize = 128;
/// The bins that are finished at a time, and the least work that is worth sharing among threads.
const CHUNK: usize = 1 << 12;
const WORTH_THREADS: usize = 1 << 18;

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

/// One copy of the bins, which the first thread to use it fills with zeros.
#[repr(align(128))]
struct Share<A>(Mutex<Vec<A>>);

/// Copies of the bins: one for each thread, unless merging them would cost more than sharing.
pub struct Bins<A> {
    name: &'static str,
    len: usize,
    copies: Vec<Share<A>>,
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
        let copy = |number| {
            let mut bins = try_with_capacity(len + APART / size_of::<A>())?;
            // Clearing the first would make the first tile seem slow.
            bins.resize(if number == 0 { len } else { 0 }, A::default());
            Ok(Share(Mutex::new(bins)))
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
        let mut tried = tile.worker..;
        let mut bins =
            wait_for(|| match self.copies[tried.next()? % self.copies.len()].0.try_lock() {
                Ok(bins) => Some(bins),
                Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => None,
            });
        bins.resize(self.len, A::default());
        let began = (self.copies.len() == 1).then(Instant::now);
        let stray = match block.written() {
            (_, sparse) if S::SPARSE => deposit(&mut bins, sparse.iter().copied(), pairs),
            (dense, _) => deposit(&mut bins, dense.iter().copied().map(Some), pairs),
        };
        tile.alone.update(|alone| alone + began.map(|began| began.elapsed()).unwrap_or_default());
        if let Err((position, bin)) = stray {
            let len = self.len;
            let message = format!("index out of bounds: the len is {len} but the index is {bin}");
            tile.fail(self.fault(message, tile.start + position));
        }
    }

    /// Adds what the bins have received to the grid.
    ///
    /// # Safety
    ///
    /// The target must be a grid of `len` weights, or for a piece as many sums, that nothing else
    /// is using.
    pub unsafe fn finish(&self, whole: &Tile) {
        let copies = self.copies.iter().map(|copy| std::mem::take(&mut *lock(&copy.0)));
        let copies: Vec<_> = copies.filter(|copy| !copy.is_empty()).collect();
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
        // It gives the first bin that overflows.
        let add = |(chunk, cells): (usize, &mut [A::Weight])| {
            let first = chunk * CHUNK;
            let overflows =
                |cell: &mut _, sum: &A| sum.onto(*cell).map(|new| *cell = new).is_none();
            let mut cells = cells.iter_mut();
            let position = match &copies[..] {
                [only] => cells.zip(&only[first..]).position(|(cell, sum)| overflows(cell, sum)),
                _ => (first..).zip(&mut cells).position(|(bin, cell)| overflows(cell, &sum(bin))),
            };
            position.map(|position| first + position)
        };
        let overflow = if self.len * size_of::<A>() / 8 * copies.len().max(1) < WORTH_THREADS {
            grid.chunks_mut(CHUNK).enumerate().find_map(add)
        } else {
            grid.par_chunks_mut(CHUNK).enumerate().filter_map(add).min()
        };
        if let Some(bin) = overflow {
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

/// Stops at the first bin that is out of bounds, and gives its element's position and that bin.
// As an argument of a call, `bins` is known to be apart from everything else.
#[inline(never)]
fn deposit<A: Accumulator, T, Pairs: Iterator<Item = (usize, A::Weight)>>(
    bins: &mut [A],
    values: impl Iterator<Item = Option<T>>,
    pairs: impl Fn(T) -> Pairs,
) -> Result<(), (usize, usize)> {
    for (position, value) in values.enumerate() {
        let Some(value) = value else { continue };
        for (bin, weight) in pairs(value) {
            bins.get_mut(bin).ok_or((position, bin))?.add(weight);
        }
    }
    Ok(())
}
