//! The traits that decide what composes, and through which the CPU runs it.

use super::{Description, Mode, Run, Tally, Targets};
use crate::cpu::{Items, Tile, Tiling};
use crate::{Result, Scalar, Value};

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

/// Anything that `pipeline!` can list: an operator, a stock stage, a tuple of sinks or a pipeline.
///
/// # Safety
///
/// Only gpu-ops and its macros implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a stage",
    note = "mark a function, or a struct and its `impl`, with `#[gpu_operator]`"
)]
pub unsafe trait Stage: Value {
    /// What implements [`Transform`] and [`Sink`] for it.
    // A blanket impl of those for operators would leave rustc two candidates for every stage, and
    // it then reports only that the whole pipeline fails, not why.
    type Core;

    #[doc(hidden)]
    fn core(&self) -> &Self::Core;
}

/// The core of a stage that takes elements of type `In` and passes elements on: an operator, a
/// filter, a scan or a pipeline of them.
///
/// # Safety
///
/// Only gpu-ops and its macros implement it.
#[diagnostic::on_unimplemented(
    message = "no stage can follow a sink",
    label = "this ends the pipeline",
    note = "split the pipeline after the sink, and give the rest its result with `With`",
    note = "to feed several sinks at once, end with a tuple of them, such as `(Store, Total)`"
)]
pub unsafe trait Transform<In, S: Shape = Dense>: Sync {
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
    fn prepare(&self, tiling: &Tiling) -> Result<Self::State>;

    #[doc(hidden)]
    fn transform(
        &self,
        state: &Self::State,
        tile: &Tile,
        input: impl Items<In>,
    ) -> impl Items<Self::Output>;
}

/// The core of a stage that takes elements of type `In` and ends a pipeline: a reduction, a
/// histogram, a store, a tuple of sinks, or any [`Transform`], whose elements are then stored.
///
/// # Safety
///
/// Only gpu-ops and its macros implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot end a pipeline whose elements are `{In}`",
    label = "the last stage receives `{In}`"
)]
pub unsafe trait Sink<In, S: Shape = Dense>: Sync {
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

/// A first stage that makes its elements without a buffer. Its pipeline runs over `&device`.
#[diagnostic::on_unimplemented(
    message = "this pipeline needs input, so it cannot run over a device alone",
    note = "pass a buffer, or start the pipeline with `Indices`, `Linspace` or `Grid`"
)]
pub trait Generator {
    /// How many elements it makes.
    fn count(&self) -> usize;
}
