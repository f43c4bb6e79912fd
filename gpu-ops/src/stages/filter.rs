//! Dropping elements.

use crate::cpu::{Items, Step, Stepped, Tile, Tiling};
use crate::gpu;
use crate::pipeline::{Description, Filtered, Item, Shape, Transform};
use crate::{Context, Operator, Result, Value};

/// Keeps, in order, the elements for which an operator returns `true`.
#[gpu(builtin = "Filter")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter<Predicate>(pub Predicate);

/// Keeps, in order, the value of each `Some` that an operator returns.
#[gpu(builtin = "FilterMap")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FilterMap<Op>(pub Op);

/// What a filter's predicate returns.
#[diagnostic::on_unimplemented(
    message = "a filter's predicate must return `bool`, not `{Self}`",
    note = "for an operator that returns `Option`, use `FilterMap`"
)]
pub trait Verdict {
    fn keeps(self) -> bool;
}

#[diagnostic::do_not_recommend]
impl Verdict for bool {
    #[inline(always)]
    fn keeps(self) -> bool {
        self
    }
}

/// What a filter-map's operator returns.
#[diagnostic::on_unimplemented(
    message = "the operator of a `FilterMap` must return an `Option`, not `{Self}`",
    note = "for an operator that returns `bool`, use `Filter`"
)]
pub trait Optional {
    type Kept: Value;
    fn kept(self) -> Option<Self::Kept>;
}

#[diagnostic::do_not_recommend]
impl<T: Value> Optional for Option<T> {
    type Kept = T;

    #[inline(always)]
    fn kept(self) -> Self {
        self
    }
}

// SAFETY: it does what `Stage::Filter` does.
unsafe impl<T: Item, S: Shape, P: Operator<T, Output: Verdict> + Sync> Transform<T, S>
    for Filter<P>
{
    type Output = T;
    type Shape = Filtered;
    type State = u64;

    fn declare(description: &mut Description) {
        description.operator::<P, T>();
    }

    fn prepare(&self, tiling: &Tiling) -> Result<u64> {
        Ok(tiling.take_streams(self.0.streams()))
    }

    #[inline(always)]
    fn transform(&self, stream: &u64, tile: &Tile, input: impl Items<T>) -> impl Items<T> {
        Stepped::new(tile, input, self).with_stream(*stream)
    }
}

impl<T: Copy, P: Operator<T, Output: Verdict>> Step<T, T> for Filter<P> {
    #[inline(always)]
    fn step(&self, x: T, context: &mut Context) -> Option<T> {
        self.0.call(x, context).keeps().then_some(x)
    }
}

// SAFETY: it does what `Stage::FilterMap` does.
unsafe impl<In: Value, S: Shape, Op> Transform<In, S> for FilterMap<Op>
where
    Op: Operator<In, Output: Optional> + Sync,
{
    type Output = <Op::Output as Optional>::Kept;
    type Shape = Filtered;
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
    ) -> impl Items<Self::Output> {
        Stepped::new(tile, input, self).with_stream(*stream)
    }
}

impl<In, Kept, Op: Operator<In, Output: Optional<Kept = Kept>>> Step<In, Kept> for FilterMap<Op> {
    #[inline(always)]
    fn step(&self, x: In, context: &mut Context) -> Option<Kept> {
        self.0.call(x, context).kept()
    }
}
