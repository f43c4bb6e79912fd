//! Stages without their types. A GPU needs only their description; on the CPU each runs its own
//! vectorised loop over a block of elements.

use super::Results;
use crate::cpu::{Block, Lanes, Tile, Tiling};
use crate::encoder::Encoder;
use crate::pipeline::{
    Description, Given, Item, New, Run, Shape, Targets, Transform, Writer, Written, short_name,
};
use crate::steps::Body;
use crate::{Context, Result, Sink, Stage};
use gpu_ops_kernels::{Layout, Type};
use std::any::{Any, TypeId};
use std::marker::PhantomData;

/// What the tiles of one run share.
pub type State = Box<dyn Any + Sync>;

/// The elements between two stages.
#[derive(Clone, Copy)]
pub struct Stream {
    pub element: TypeId,
    pub name: fn() -> String,
    pub filtered: bool,
}

impl Stream {
    pub const fn of<T: 'static, S: Shape>() -> Self {
        Self { element: TypeId::of::<T>(), name: short_name::<T>, filtered: S::SPARSE }
    }
}

/// [`Value`](crate::Value), for an object.
pub trait Part: Send + Sync {
    fn id(&self) -> u64;
    fn layout(&self) -> Layout;
    fn describe(&self, description: &mut Description) -> Type;
    fn encode(&self, out: &mut Encoder);
}

/// [`Transform`], from one [`Block`] to another.
pub trait AnyTransform: Part {
    fn output(&self) -> Stream;
    fn prepare(&self, tiling: &Tiling) -> Result<State>;
    fn transform(&self, state: &State, tile: &Tile, input: &dyn Any) -> Box<dyn Any>;

    /// Itself, if it is a `DynSteps`.
    fn as_loop(&self) -> Option<&dyn Any> {
        None
    }
}

/// An operator or an `Until` of a loop over `T`.
pub trait AnyStep<T>: Part {
    fn streams(&self) -> u64;
    /// Takes `len` lanes through it, from the one with this context. Returns whether any runs on.
    fn pass(&self, lanes: &mut Lanes<T>, len: usize, first: Context) -> bool;
}

/// A stage that can become an [`AnyStep`].
pub trait IntoStep<T> {
    fn into_step(self) -> Box<dyn AnyStep<T>>;
}

/// [`Sink`], of a [`Block`].
pub trait AnySink: Part {
    fn writers(&self) -> Vec<Writer>;
    fn open(&self, run: &mut Run, given: bool, results: &mut Results) -> Result<()>;
    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<State>;
    fn consume(&self, state: &State, tile: &Tile, input: &dyn Any);
    fn finish(&self, state: State, whole: &Tile);
}

/// A stage that can become an [`AnyTransform`] of these elements.
pub trait IntoTransform<In, S> {
    fn into_transform(self) -> Box<dyn AnyTransform>;
}

/// A stage that can become an [`AnySink`] of these elements.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot end a run-time pipeline of `{In}`")]
pub trait IntoSink<In, S> {
    fn into_sink(self) -> Box<dyn AnySink>;
}

/// A stage that was made for the input `In`, in the role or the shape `S`.
pub struct Erased<P, In, S> {
    pub stage: P,
    declare: fn(&mut Description),
    input: PhantomData<fn(In, S)>,
}

impl<P, In, S> Erased<P, In, S> {
    pub fn new(stage: P, declare: fn(&mut Description)) -> Self {
        Self { stage, declare, input: PhantomData }
    }
}

/// Each stage is made for the stream that it gets, and prepares its own state.
pub fn known<T: 'static>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("the types were checked when the pipeline was built")
}

impl<P: Stage + Send + Sync, In, S> Part for Erased<P, In, S> {
    fn id(&self) -> u64 {
        P::ID
    }

    fn layout(&self) -> Layout {
        P::LAYOUT
    }

    fn describe(&self, description: &mut Description) -> Type {
        (self.declare)(description);
        description.value::<P>()
    }

    fn encode(&self, out: &mut Encoder) {
        self.stage.encode(out);
    }
}

impl<P, In: Item + 'static, S: Shape + 'static, Out: Item + 'static, After: Shape + 'static>
    IntoTransform<In, S> for P
where
    P: Stage<Core: Transform<In, S, Output = Out, Shape = After, State: 'static>>
        + Send
        + Sync
        + 'static,
{
    fn into_transform(self) -> Box<dyn AnyTransform> {
        Box::new(Erased::<P, In, S> { stage: self, declare: P::Core::declare, input: PhantomData })
    }
}

impl<P, In: Item + 'static, S: Shape + 'static, Out: Item + 'static, After: Shape + 'static>
    AnyTransform for Erased<P, In, S>
where
    P: Stage<Core: Transform<In, S, Output = Out, Shape = After, State: 'static>> + Send + Sync,
{
    fn output(&self) -> Stream {
        Stream::of::<Out, After>()
    }

    fn prepare(&self, tiling: &Tiling) -> Result<State> {
        Ok(Box::new(self.stage.core().prepare(tiling)?))
    }

    fn transform(&self, state: &State, tile: &Tile, input: &dyn Any) -> Box<dyn Any> {
        let output =
            self.stage.core().transform(known(&**state), tile, known::<Block<In, S>>(input));
        Box::new(Block::<Out, After>::collect(tile, output))
    }
}

impl<P, In: Item + 'static, S: Shape + 'static> IntoSink<In, S> for P
where
    P: Stage<Core: Sink<In, S, State: 'static, Writes: Written>> + Send + Sync + 'static,
    <P::Core as Sink<In, S>>::Output<New>: Send + 'static,
    <P::Core as Sink<In, S>>::Output<Given>: Send + 'static,
{
    fn into_sink(self) -> Box<dyn AnySink> {
        Box::new(Erased::<P, In, S> { stage: self, declare: P::Core::declare, input: PhantomData })
    }
}

impl<P, In: Item + 'static, S: Shape + 'static> AnySink for Erased<P, In, S>
where
    P: Stage<Core: Sink<In, S, State: 'static, Writes: Written>> + Send + Sync,
    <P::Core as Sink<In, S>>::Output<New>: Send + 'static,
    <P::Core as Sink<In, S>>::Output<Given>: Send + 'static,
{
    fn writers(&self) -> Vec<Writer> {
        <P::Core as Sink<In, S>>::Writes::writer().into_iter().collect()
    }

    fn open(&self, run: &mut Run, given: bool, results: &mut Results) -> Result<()> {
        let core = self.stage.core();
        if given {
            results.push(core.open::<Given>(run)?);
        } else {
            results.push(core.open::<New>(run)?);
        }
        Ok(())
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<State> {
        Ok(Box::new(self.stage.core().prepare(tiling, targets)?))
    }

    fn consume(&self, state: &State, tile: &Tile, input: &dyn Any) {
        self.stage.core().consume(known(&**state), tile, known::<Block<In, S>>(input));
    }

    fn finish(&self, state: State, whole: &Tile) {
        let state = (state as Box<dyn Any>).downcast().expect("`prepare` made it");
        self.stage.core().finish(*state, whole);
    }
}

impl<P, T: Item + 'static> IntoStep<T> for P
where
    P: Stage<Core: Body<T, Output = T>> + Send + Sync + 'static,
{
    fn into_step(self) -> Box<dyn AnyStep<T>> {
        Box::new(Erased::<P, T, ()> { stage: self, declare: P::Core::declare, input: PhantomData })
    }
}

impl<P: Stage<Core: Body<T, Output = T>> + Send + Sync, T: Item> AnyStep<T> for Erased<P, T, ()> {
    fn streams(&self) -> u64 {
        self.stage.core().streams()
    }

    fn pass(&self, lanes: &mut Lanes<T>, len: usize, first: Context) -> bool {
        let mut any_runs = false;
        lanes.sweep(
            self.stage.core(),
            #[inline(always)]
            |body, sweep| {
                any_runs = sweep.pass(
                    0..len,
                    #[inline(always)]
                    |x, lane| {
                        let index = first.index + lane as u64;
                        body.take(x, Context { index, in_loop: true, ..first })
                    },
                );
            },
        );
        any_runs
    }
}
