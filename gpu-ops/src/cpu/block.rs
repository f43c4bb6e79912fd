//! A tile's values, once computed.

use super::reduce::{reduce_dense, reduce_sparse};
use super::{Items, Room, Tile};
use crate::Operator;
use crate::pipeline::Shape;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// The values of a tile, by position. Without a filter before it there are no gaps, and leaving
/// out the `Option`s lets loops over it vectorise.
pub struct Block<T, S> {
    dense: Room<T>,
    sparse: Room<Option<T>>,
    /// How many are written, in the one of those that `S` picks.
    len: usize,
    shape: PhantomData<S>,
}

impl<T: Copy, S: Shape> Block<T, S> {
    #[inline(always)]
    pub fn collect(tile: &Tile, items: impl Items<T>) -> Self {
        let (dense, sparse) = if S::SPARSE { (0, tile.len()) } else { (tile.len(), 0) };
        let (mut dense, mut sparse) = (Room::new(dense), Room::new(sparse));
        if S::SPARSE {
            tile.fill(&mut sparse, items, std::convert::identity);
        } else {
            tile.fill(&mut dense, items, present);
        }
        Self { dense, sparse, len: tile.len(), shape: PhantomData }
    }

    /// The values, where there can be no gaps, and the values with gaps, where there can.
    #[inline(always)]
    pub(super) fn written(&self) -> (&[T], &[Option<T>]) {
        let (dense, sparse) = if S::SPARSE { (0, self.len) } else { (self.len, 0) };
        // SAFETY: `fill` shortened the tile to the values that it wrote.
        unsafe {
            let dense = self.dense.get_unchecked(..dense).assume_init_ref();
            (dense, self.sparse.get_unchecked(..sparse).assume_init_ref())
        }
    }

    /// The value at a position, unless it is a gap or beyond the block.
    #[inline(always)]
    pub fn at(&self, position: usize) -> Option<T> {
        // SAFETY: the position has just been checked.
        if position < self.len { unsafe { self.get(position) } } else { None }
    }

    /// The values without the gaps.
    pub fn kept(&mut self) -> &[T] {
        if !S::SPARSE {
            return self.written().0;
        }
        let (mut kept, mut count) = (Room::new(self.len), 0);
        // Writing every time avoids a branch that a random filter would mispredict.
        for value in self.written().1 {
            kept[count] = value.map_or(MaybeUninit::uninit(), MaybeUninit::new);
            count += usize::from(value.is_some());
        }
        self.dense = kept;
        // SAFETY: the count passed each place only once a value was in it.
        unsafe { self.dense[..count].assume_init_ref() }
    }

    /// Combines the values in the order of the reduction tree.
    #[inline(always)]
    pub(super) fn reduce(&self, tile: &Tile, op: &impl Operator<(T, T), Output = T>) -> Option<T> {
        let (dense, sparse) = self.written();
        if S::SPARSE {
            reduce_sparse(tile, sparse, 1, op)
        } else {
            reduce_dense(tile, dense, 1, op)
        }
    }
}

impl<T: Copy, S: Shape> Items<T> for Block<T, S> {
    #[inline(always)]
    unsafe fn get(&self, position: usize) -> Option<T> {
        let (dense, sparse) = self.written();
        // SAFETY: the position is within the tile, which has not grown since it was collected.
        unsafe {
            if S::SPARSE {
                *sparse.get_unchecked(position)
            } else {
                Some(*dense.get_unchecked(position))
            }
        }
    }
}

impl<T: Copy, S: Shape> Items<T> for &Block<T, S> {
    #[inline(always)]
    unsafe fn get(&self, position: usize) -> Option<T> {
        // SAFETY: the caller's promise is passed on.
        unsafe { Block::get(self, position) }
    }
}

/// Unwraps an item that no filter precedes. The check vanishes once it is inlined.
#[inline(always)]
pub fn present<T>(item: Option<T>) -> T {
    item.expect("only a filter drops elements")
}
