//! Running totals.

use super::reduce::Combines;
use crate::cpu::{Block, Items, Relay, Tile, Tiling, combine, reduce};
use crate::pipeline::{Description, Item, Shape, Transform};
use crate::{Result, gpu};
use std::cell::Cell;

/// Replaces each element with the combination of all up to and including it.
///
/// The operator takes two arguments and must be associative; it need not commute. Every run on a
/// device gives the same bits, but the CPU and a GPU may round floats differently.
#[gpu(builtin = "Scan")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scan<Op>(pub Op);

/// Replaces each element with the combination of a first value and all the elements before it.
///
/// `ExclusiveScan(Plus, 0)` turns sizes into offsets. See [`Scan`] for the operator.
#[gpu(builtin = "ExclusiveScan")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ExclusiveScan<Op, T>(pub Op, pub T);

/// The first value of an exclusive scan over `T`s.
#[diagnostic::on_unimplemented(message = "a scan over `{T}` cannot start from a `{Self}`")]
pub trait Starts<T>: Sync {
    fn value(&self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T: Item> Starts<T> for T {
    fn value(&self) -> T {
        *self
    }
}

/// Reduces the tile first, so that the next need not wait for the serial part.
#[inline(always)]
fn scan<T: Item, S: Shape, const INCLUSIVE: bool>(
    op: &impl Combines<T>,
    relay: &Relay<Option<T>>,
    tile: &Tile,
    input: impl Items<T>,
) -> Block<T, S> {
    let block = Block::<T, S>::collect(tile, input);
    let total = if relay.goes_beyond(tile) { reduce::<T, S, _>(tile, &block, op) } else { None };
    let before = relay.pass(tile, total, |before, more, start| {
        tile.attempt(|| combine(op, before, more, start)).flatten().or(before)
    });
    let total = Cell::new(before);
    Block::collect(
        tile,
        Running::<_, _, _, INCLUSIVE> { op, input: &block, start: tile.start, total },
    )
}

/// The serial part of a scan, which relies on a tile's items being asked for in order.
struct Running<'a, Op, I, T, const INCLUSIVE: bool> {
    op: &'a Op,
    input: I,
    start: usize,
    total: Cell<Option<T>>,
}

impl<T: Copy, Op: Combines<T>, I: Items<T>, const INCLUSIVE: bool> Items<T>
    for Running<'_, Op, I, T, INCLUSIVE>
{
    #[inline(always)]
    unsafe fn get(&self, position: usize) -> Option<T> {
        // SAFETY: the caller's promise is passed on.
        let (before, x) = (self.total.get(), unsafe { self.input.get(position) }?);
        let after = combine(self.op, before, Some(x), self.start + position);
        self.total.set(after);
        if INCLUSIVE { after } else { before }
    }
}

// SAFETY: it does what `Stage::Scan` does.
unsafe impl<T: Item, S: Shape, Op: Combines<T>> Transform<T, S> for Scan<Op> {
    type Output = T;
    type Shape = S;
    type State = Relay<Option<T>>;

    fn declare(description: &mut Description) {
        description.operator::<Op, (T, T)>();
    }

    fn prepare(&self, tiling: &Tiling) -> Result<Self::State> {
        tiling.keep_whole();
        tiling.relay(None)
    }

    #[inline(always)]
    fn transform(&self, relay: &Self::State, tile: &Tile, input: impl Items<T>) -> impl Items<T> {
        scan::<T, S, true>(&self.0, relay, tile, input)
    }
}

// SAFETY: likewise, with its initial value.
unsafe impl<T: Item, S: Shape, Op: Combines<T>, First> Transform<T, S> for ExclusiveScan<Op, First>
where
    First: Starts<T>,
{
    type Output = T;
    type Shape = S;
    type State = Relay<Option<T>>;

    fn declare(description: &mut Description) {
        description.operator::<Op, (T, T)>();
    }

    fn prepare(&self, tiling: &Tiling) -> Result<Self::State> {
        tiling.keep_whole();
        tiling.relay(Some(self.1.value()))
    }

    #[inline(always)]
    fn transform(&self, relay: &Self::State, tile: &Tile, input: impl Items<T>) -> impl Items<T> {
        scan::<T, S, false>(&self.0, relay, tile, input)
    }
}
