//! The traits that decide what composes, and through which the CPU runs it.

use super::{Description, Mode, Run, Tally, Targets};
use crate::cpu::{Items, Tile, Tiling, context, items};
use crate::{Operator, Result, Scalar, Value};

/// A value that a stage can keep and hand to another thread: any [`Value`] that is `Copy`.
pub trait Item: Value + Copy + Send + Sync {}

impl<T: Value + Copy + Send + Sync> Item for T {}

/// Whether a filter has come before a stage: [`Dense`] or [`Filtered`].
pub trait Shape {
    #[doc(hidden)]
    type Tally: Tally;
    #[doc(hidden)]
    const SPARSE: bool = Self::Tally::FILTERED;
}

/// Every element of the input is present.
pub struct Dense;

/// Some elements may have been dropped.
pub struct Filtered;

impl Shape for Dense {
    type Tally = ();
}

impl Shape for Filtered {
    type Tally = Scalar<u64>;
}

/// Something that takes elements of type `In` and passes elements on: an operator, a filter, a scan
/// or a pipeline of them.
///
/// # Safety
///
/// Only gpu-ops and its macros implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `{In}` and pass elements on to another stage",
    label = "another stage follows this one",
    note = "a sink ends its pipeline: split the pipeline here, and run the rest on its result",
    note = "to feed several sinks at once, end with a tuple of them, such as `(Store, Total)`"
)]
pub unsafe trait Stage<In, S: Shape = Dense>: Value + Sync {
    /// What it passes on.
    type Output: Value;
    /// Whether it, or a stage before it, drops elements.
    type Shape: Shape;

    /// What the tiles of one run on the CPU share.
    #[doc(hidden)]
    type State: Sync;

    #[doc(hidden)]
    fn declare(description: &mut Description);

    #[doc(hidden)]
    fn prepare(&self, tiling: &Tiling) -> Self::State;

    #[doc(hidden)]
    fn transform(
        &self,
        state: &Self::State,
        tile: &Tile,
        input: impl Items<In>,
    ) -> impl Items<Self::Output>;
}

/// Something that takes elements of type `In` and ends a pipeline: a reduction, a histogram, a
/// store, a tuple of sinks, or any [`Stage`], whose elements are then stored.
///
/// # Safety
///
/// Only gpu-ops and its macros implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot end a pipeline whose elements are `{In}`",
    label = "the last stage receives `{In}`"
)]
pub unsafe trait Sink<In, S: Shape = Dense>: Value + Sync {
    /// What a run returns.
    type Output<M: Mode>;
    /// What it would write to buffers of the caller's.
    type Writes;

    /// What the tiles of one run on the CPU share.
    #[doc(hidden)]
    type State: Sync;

    #[doc(hidden)]
    fn declare(description: &mut Description);

    /// Adds to `run` the targets that the plan's terminals take, and returns handles to them.
    #[doc(hidden)]
    fn open<M: Mode>(&self, run: &mut Run) -> Result<Self::Output<M>>;

    #[doc(hidden)]
    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State>;

    #[doc(hidden)]
    fn consume(&self, state: &Self::State, tile: &Tile, input: impl Items<In>);

    /// Writes the results, once every tile is done without a fault.
    #[doc(hidden)]
    fn finish(&self, _state: Self::State, _whole: &Tile) {}
}

/// A first stage that makes its elements without a buffer, or a pipeline that starts with one. Such
/// a pipeline runs over `&device`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` needs input, so it cannot run over a device alone",
    note = "pass a buffer, or start the pipeline with `Indices`, `Linspace` or `Grid`"
)]
pub trait Generator {
    /// How many elements it makes.
    fn count(&self) -> usize;
}

/// Marks an [`Operator`] as a stage. `#[gpu_operator]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a stage that another can follow",
    note = "a sink ends its pipeline, and any other stage needs `#[gpu_operator]`"
)]
pub trait Elementwise {}

// SAFETY: the plan runs any type that it does not know as an operator.
unsafe impl<O, In: Value, S: Shape> Stage<In, S> for O
where
    O: Elementwise + Operator<In> + Sync,
{
    type Output = O::Output;
    type Shape = S;
    type State = ();

    fn declare(description: &mut Description) {
        description.operator::<O, In>();
    }

    fn prepare(&self, _: &Tiling) {}

    #[inline(always)]
    fn transform(&self, _: &(), tile: &Tile, input: impl Items<In>) -> impl Items<O::Output> {
        let start = tile.start;
        items(
            #[inline(always)]
            move |i| Some(self.call(input(i)?, &mut context(start + i))),
        )
    }
}
