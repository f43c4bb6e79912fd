//! An operator as a stage.

use crate::cpu::{Items, Step, Stepped, Tile, Tiling};
use crate::pipeline::{Description, Generator, Shape, Transform};
use crate::{Context, Operator, Result, Stage, Value};

/// Marks an [`Operator`] as a stage. `#[gpu_operator]` implements it.
pub trait Elementwise {}

/// An operator as a stage. It is needed only in generic code, where all that is known of a type is
/// that it is an [`Operator`].
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Map<Op>(pub Op);

crate::__forward!(@value [Op: Value] Map<Op> = Op, |this| &this.0);
own_core!(<Op: Value> Map<Op>);

#[diagnostic::do_not_recommend]
// SAFETY: the plan runs any type that it does not know as an operator.
unsafe impl<Op: Elementwise + Value> Stage for Op {
    type Core = Map<Op>;

    #[inline(always)]
    fn core(&self) -> &Map<Op> {
        // SAFETY: `Map` is transparent.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

impl<Op: Generator> Generator for Map<Op> {
    fn count(&self) -> usize {
        self.0.count()
    }
}

// SAFETY: it does what `Stage::Map` does.
unsafe impl<In: Value, S: Shape, Op: Operator<In> + Sync> Transform<In, S> for Map<Op> {
    type Output = Op::Output;
    type Shape = S;
    type State = u64;

    fn declare(description: &mut Description) {
        description.operator::<Op, In>();
    }

    fn prepare(&self, tiling: &Tiling) -> Result<u64> {
        Ok(tiling.take_streams(self.0.streams()))
    }

    #[inline(always)]
    fn transform(
        &self,
        stream: &u64,
        tile: &Tile,
        input: impl Items<In>,
    ) -> impl Items<Op::Output> {
        Stepped::new(tile, input, self).with_stream(*stream)
    }
}

impl<In, Op: Operator<In>> Step<In, Op::Output> for Map<Op> {
    #[inline(always)]
    fn step(&self, x: In, context: &mut Context) -> Option<Op::Output> {
        Some(self.0.call(x, context))
    }
}
