//! Running totals.

use super::reduce::Combines;
use crate::cpu::{Block, Items, Relay, Step, Stepped, Tile, Tiling, combine};
use crate::pipeline::{Description, Item, Shape, Transform};
use crate::{Context, Result, gpu};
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
    let (start, block) = (tile.start, Block::<T, S>::collect(tile, input));
    let total = block.reduce(tile, op);
    let before = relay.pass(tile, |before| {
        tile.attempt(|| combine(op, before, total, start)).flatten().or(before)
    });
    Block::collect(
        tile,
        Stepped::new(tile, block, &Running::<_, _, INCLUSIVE> { op, total: Cell::new(before) }),
    )
}

/// The serial part of a scan, which relies on a tile's items being asked for in order.
struct Running<'a, Op, T, const INCLUSIVE: bool> {
    op: &'a Op,
    total: Cell<Option<T>>,
}

impl<T: Copy, Op: Combines<T>, const INCLUSIVE: bool> Step<T, T> for Running<'_, Op, T, INCLUSIVE> {
    #[inline(always)]
    fn step(&self, x: T, context: &mut Context) -> Option<T> {
        let before = self.total.get();
        self.total.set(combine(self.op, before, Some(x), context.index as usize));
        if INCLUSIVE { self.total.get() } else { before }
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
