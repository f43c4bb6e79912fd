//! Combining all the elements into one.

use crate::cpu::{Items, Tile, Tiling, context, merge_totals, needs_gpu, reduce, reduce_sparse};
use crate::data::{Readable, write_result};
use crate::gpu;
use crate::pipeline::{
    Description, Item, Mode, Nothing, Part, Role, Run, Shape, Targets, claim_target,
};
use crate::{Operator, Result, Scalar, Sink, Value};
use std::sync::{Arc, OnceLock};

/// Combines the elements with an associative operator of two arguments. No elements give `None`.
///
/// The operator need not commute, and needs no identity. How values associate depends only on their
/// positions in the input, so the result has the same bits on every device and in every run.
#[gpu(builtin = "Reduce")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reduce<Op>(pub Op);

/// A [`Reduce`] whose `Option` goes through a last operator, on the device.
#[gpu(builtin = "ReduceThen")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReduceThen<Op, Finish>(pub Op, pub Finish);

/// An operator that makes one `T` of two.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not combine two `{T}`s into one",
    label = "the elements here are `{T}`",
    note = "a reduction or a scan needs an operator like `fn(a: {T}, b: {T}) -> {T}`"
)]
pub trait Combines<T>: Operator<(T, T), Output = T> + Sync {}

#[diagnostic::do_not_recommend]
impl<T, Op: Operator<(T, T), Output = T> + Sync> Combines<T> for Op {}

/// A reduction under way on the CPU.
pub struct Totals<T> {
    of_tiles: Box<[OnceLock<Option<T>>]>,
    tile_len: usize,
    result: usize,
    unfinished: bool,
    of_pieces: Option<Arc<Vec<u8>>>,
}

impl<T: Item> Totals<T> {
    fn new(tiling: &Tiling, targets: &mut Targets) -> Result<Self> {
        let target = claim_target(targets);
        Ok(Self {
            of_tiles: tiling.slots()?,
            tile_len: tiling.tile_len,
            result: target.address,
            unfinished: tiling.part.is_unfinished(),
            of_pieces: target.earlier.clone(),
        })
    }

    #[inline(always)]
    fn add<S: Shape>(&self, op: &impl Combines<T>, tile: &Tile, input: impl Items<T>) {
        _ = self.of_tiles[tile.number].set(reduce::<T, S, _>(tile, input, op));
    }

    /// # Safety
    ///
    /// The target must be a `Scalar<R>`, or for a piece have room for an `Option<T>`.
    unsafe fn finish<R: Value>(
        self,
        op: &impl Combines<T>,
        whole: &Tile,
        last: impl FnOnce(Option<T>) -> R,
    ) {
        let totals: Vec<_> = self.of_tiles.into_iter().map(|total| total.into_inner()?).collect();
        let total = match &self.of_pieces {
            Some(records) => whole.attempt(|| merge_totals(op, records, whole.len())).flatten(),
            None => reduce_sparse(whole, &totals, self.tile_len, op),
        };
        if self.unfinished {
            // SAFETY: the caller vouches for the room.
            unsafe { write_result(&total, self.result) };
        } else if let Some(result) = whole.attempt(|| last(total)) {
            // SAFETY: the caller vouches for the type.
            unsafe { write_result(&result, self.result) };
        }
    }
}

macro_rules! reduction {
    ([$($generics:tt)*] $sink:ty => $result:ty, |$this:ident, $total:ident, $index:ident| $last:expr, $(declare $finish:ty)?) => {
        // SAFETY: the target is that of `Terminal::Reduce`.
        unsafe impl<S: Shape, Op: Combines<T>, $($generics)*> Sink<T, S> for $sink {
            type Output<M: Mode> = Scalar<$result>;
            type Writes = Nothing;
            type State = Totals<T>;

            fn declare(description: &mut Description) {
                description.operator::<Op, (T, T)>();
                $(description.operator::<$finish, Option<T>>();)?
            }

            fn open<M: Mode>(&self, run: &mut Run) -> Result<Scalar<$result>> {
                let role = Role::Total { size: Option::<T>::LAYOUT.size };
                run.new_scalar().inspect(|_| run.last_is(role))
            }

            fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Totals<T>> {
                if matches!(tiling.part, Part::Merge { .. }) && (needs_gpu(&self.0) $(|| needs_gpu::<$finish>(&self.1))?) {
                    tiling.keep_whole();
                }
                Totals::new(tiling, targets)
            }

            #[inline(always)]
            fn consume(&self, totals: &Totals<T>, tile: &Tile, input: impl Items<T>) {
                totals.add::<S>(&self.0, tile, input);
            }

            fn finish(&self, totals: Totals<T>, whole: &Tile) {
                let ($this, $index) = (self, whole.len().saturating_sub(1));
                // SAFETY: `open` added a scalar of this type.
                unsafe { totals.finish::<$result>(&self.0, whole, |$total| $last) };
            }
        }
    };
}

reduction!([T: Readable] Reduce<Op> => Option<T>, |_this, total, _index| total,);
reduction!(
    [T: Item, Finish: Operator<Option<T>, Output: Readable> + Sync]
    ReduceThen<Op, Finish> => Finish::Output,
    |this, total, index| this.1.call(total, &mut context(index)),
    declare Finish
);
