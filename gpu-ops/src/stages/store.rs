//! Writing elements to buffers.

use super::{ExclusiveScan, Filter, FilterMap, Scan, With};
use crate::cpu::{Block, Items, Relay, Tile, Tiling, present};
use crate::data::{host, write_result};
use crate::gpu;
use crate::pipeline::{
    Addresses, Description, Elementwise, Mode, Run, Shape, Storable, Stores, Targets, claim,
};
use crate::{Result, Sink, Stage};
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
        Ok(Storing { columns, kept: S::SPARSE.then(|| (tiling.relay(0), claim(targets))) })
    }

    #[inline(always)]
    fn consume(&self, state: &Storing, tile: &Tile, input: impl Items<T>) {
        if const { T::COLUMNS == 1 && !S::SPARSE } {
            // SAFETY: a single column holds `T`s, as many as the input. This tile alone has its
            // part, and reads a copy if that is also its input.
            let out = unsafe {
                let first = host::<MaybeUninit<T>>(state.columns[0]).add(tile.start);
                std::slice::from_raw_parts_mut(first, tile.len())
            };
            tile.fill(out, present(input));
        } else {
            let mut block = Block::<T, S>::collect(tile, input);
            let values = block.kept();
            let at = match &state.kept {
                Some((relay, _)) => relay.pass(tile, |before| before + values.len()),
                None => tile.start,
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

/// A single stage, which stores its elements when it comes last.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a stage")]
pub trait Single {}

#[diagnostic::do_not_recommend]
impl<O: Elementwise> Single for O {}
impl<P> Single for Filter<P> {}
impl<F> Single for FilterMap<F> {}
impl<Op> Single for Scan<Op> {}
impl<Op, T> Single for ExclusiveScan<Op, T> {}
impl<T> Single for With<T> {}

// SAFETY: the plan ends with a store wherever no sink does.
unsafe impl<Last, In, S: Shape> Sink<In, S> for Last
where
    Last: Single + Stage<In, S, Output: Storable>,
{
    type Output<M: Mode> = <Store as Sink<Last::Output, Last::Shape>>::Output<M>;
    type Writes = <Store as Sink<Last::Output, Last::Shape>>::Writes;
    type State = (Last::State, Storing);

    fn declare(description: &mut Description) {
        <Last as Stage<In, S>>::declare(description);
    }

    #[inline]
    fn open<M: Mode>(&self, run: &mut Run) -> Result<Self::Output<M>> {
        Sink::<Last::Output, Last::Shape>::open::<M>(&Store, run)
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
        let storing = Sink::<Last::Output, Last::Shape>::prepare(&Store, tiling, targets)?;
        Ok((Stage::prepare(self, tiling), storing))
    }

    #[inline(always)]
    fn consume(&self, state: &Self::State, tile: &Tile, input: impl Items<In>) {
        let output = self.transform(&state.0, tile, input);
        Sink::<Last::Output, Last::Shape>::consume(&Store, &state.1, tile, output);
    }

    fn finish(&self, state: Self::State, whole: &Tile) {
        Sink::<Last::Output, Last::Shape>::finish(&Store, state.1, whole);
    }
}
