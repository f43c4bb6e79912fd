//! Writing elements to buffers.

use super::{ExclusiveScan, Filter, FilterMap, Map, Scan, Steps, With};
use crate::cpu::{Block, Items, Relay, Room, Tile, Tiling, present};
use crate::data::{host, write_result};
use crate::gpu;
use crate::pipeline::{
    Addresses, Description, Mode, Run, Shape, Storable, Stores, Targets, Transform, claim,
};
use crate::{Result, Sink};
use std::mem::MaybeUninit;

/// Writes the elements to a buffer, in order. A tuple is unzipped into a buffer for each field.
///
/// A pipeline that does not end in a sink stores by itself, so this is needed only beside other
/// sinks, as in `(Store, Total)`.
#[gpu(builtin = "Store")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Store;

/// Where a store on the CPU writes.
pub struct Storing {
    columns: Addresses,
    /// After a filter: how many elements the earlier tiles kept, and the address of the total.
    kept: Option<(Relay<usize>, usize)>,
}

// SAFETY: the targets are those of `Terminal::Store` and `Terminal::Unzip`.
unsafe impl<T: Storable, S: Shape> Sink<T, S> for Store {
    type Output<M: Mode> = M::Stored<T, S::Tally>;
    type Writes = Stores<T, S::Tally>;
    type State = Storing;

    fn declare(_: &mut Description) {}

    #[inline]
    fn open<M: Mode>(&self, run: &mut Run) -> Result<Self::Output<M>> {
        M::open::<T, S::Tally>(run)
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Storing> {
        let mut columns = Addresses::default();
        columns[..T::COLUMNS].fill_with(|| claim(targets));
        let kept = if S::SPARSE { Some((tiling.relay(0)?, claim(targets))) } else { None };
        Ok(Storing { columns, kept })
    }

    #[inline(always)]
    fn consume(&self, state: &Storing, tile: &Tile, input: impl Items<T>) {
        if const { T::COLUMNS == 1 && !S::SPARSE } {
            let first = host::<MaybeUninit<T>>(state.columns[0]).wrapping_add(tile.offset);
            // The loop vectorises on the promise that input and output are apart.
            let mut aside = Room::new(if tile.in_place.get() { tile.len() } else { 0 });
            let out = match tile.in_place.get() {
                true => &mut aside[..],
                // SAFETY: a single column holds `T`s, as many as the input, and this tile alone has
                // its part.
                false => unsafe { std::slice::from_raw_parts_mut(first, tile.len()) },
            };
            tile.fill(out, input, present);
            if tile.in_place.get() {
                // SAFETY: likewise, and the tile's input has all been read.
                unsafe { first.copy_from_nonoverlapping(aside.as_ptr(), tile.len()) };
            }
        } else {
            let mut block = Block::<T, S>::collect(tile, input);
            let values = block.kept();
            let at = match &state.kept {
                Some((relay, _)) => relay.pass(tile, values.len(), |a, b, _| a + b),
                None => tile.offset,
            };
            // SAFETY: the columns are as long as the input, and no tile adds to its elements. So
            // the ranges of the tiles fit, and they do not overlap.
            unsafe { T::store(values, &state.columns, at) };
        }
    }

    fn finish(&self, state: Storing, _: &Tile) {
        if let Some((relay, count)) = state.kept {
            // SAFETY: `open` added a `Scalar<u64>` after the columns.
            unsafe { write_result(&(relay.total() as u64), count) };
        }
    }
}

/// Lets a stage come last, where it stores its elements.
macro_rules! stores_when_last {
    ($($stage:ident<$($T:ident),*>),*) => {$(
        // SAFETY: the plan ends with a store wherever no sink does.
        unsafe impl<In, S: Shape, Out: Storable, After: Shape, $($T),*> Sink<In, S> for $stage<$($T),*>
        where
            Self: Transform<In, S, Output = Out, Shape = After>,
        {
            type Output<M: Mode> = M::Stored<Out, After::Tally>;
            type Writes = Stores<Out, After::Tally>;
            type State = (<Self as Transform<In, S>>::State, Storing);

            fn declare(description: &mut Description) {
                <Self as Transform<In, S>>::declare(description);
            }

            #[inline]
            fn open<M: Mode>(&self, run: &mut Run) -> Result<M::Stored<Out, After::Tally>> {
                Sink::<Out, After>::open::<M>(&Store, run)
            }

            fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
                let storing = Sink::<Out, After>::prepare(&Store, tiling, targets)?;
                Ok((Transform::prepare(self, tiling)?, storing))
            }

            #[inline(always)]
            fn consume(&self, state: &Self::State, tile: &Tile, input: impl Items<In>) {
                let output = self.transform(&state.0, tile, input);
                Sink::<Out, After>::consume(&Store, &state.1, tile, output);
            }

            fn finish(&self, state: Self::State, whole: &Tile) {
                Sink::<Out, After>::finish(&Store, state.1, whole);
            }
        }
    )*};
}

stores_when_last!(Map<Op>, Filter<Op>, FilterMap<Op>, Scan<Op>, ExclusiveScan<Op, T>, Steps<B>, With<T>);
