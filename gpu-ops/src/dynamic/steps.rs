//! A step loop whose body is chosen while the program runs.

use super::erased::{AnyStep, AnyTransform, IntoSink, IntoStep, Part, State, Stream, known};
use super::{Chain, DynPipeline, List, MAX_DYN_STAGES, Observations, Variants, too_many_stages};
use crate::cpu::{Block, Evolved, Lanes, Tile, Tiling};
use crate::encoder::Encoder;
use crate::pipeline::{Dense, Description, Filtered, Item, New, Shape};
use crate::stages::{Map, Store, Until};
use crate::steps::{Looping, Observer, RANDOM_STOP, Recording, Watch, evolve, take_stream};
use crate::{Context, Element, Operator, Result, Sink, Value};
use gpu_ops_kernels::{Layout, Type, type_id};
use std::any::Any;
use std::ops::Range;

/// Builds a [`Steps`](crate::stages::Steps) over states of type `T`, out of stages that are chosen
/// at run time. A GPU runs it as one kernel, with their order compiled in.
///
/// ```
/// use gpu_ops::stages::Total;
/// use gpu_ops::{DynSteps, ops::Square, prelude::*};
///
/// let mut xs = Device::auto()?.upload(&[2.0_f32, 3.0])?;
/// let squares = DynSteps::new(0..2).then(Square).every(1, Total).build()?;
/// let observers = squares.simulate(&mut xs)?;
/// assert_eq!(observers[0].get::<Scalar<f32>>(0)?, [4.0 + 9.0, 16.0 + 81.0]);
/// # Ok::<(), gpu_ops::Error>(())
/// ```
#[must_use = "a loop does nothing until it is built and run"]
pub struct DynSteps<T> {
    steps: Range<u64>,
    until: Vec<Box<dyn AnyStep<T>>>,
    body: Vec<Box<dyn AnyStep<T>>>,
    observers: Vec<(u64, Chain)>,
    /// Whether a filter comes before it.
    filtered: bool,
}

impl<T: Item + 'static> DynSteps<T> {
    /// A loop through these steps, which so far do nothing.
    pub fn new(steps: Range<u64>) -> Self {
        let (until, body, observers, filtered) = Default::default();
        Self { steps, until, body, observers, filtered }
    }

    /// Adds an operator to each step.
    pub fn then(mut self, op: impl Operator<T, Output = T> + Send + Sync + 'static) -> Self {
        self.body.push(Map(op).into_step());
        self
    }

    /// Adds the operator that each entry of `list` holds, so that the kernel does no dispatch.
    pub fn fuse(mut self, list: &[impl Variants<T>]) -> Self {
        self.body.append(&mut List::of(list).steps);
        self
    }

    /// Adds an [`Until`].
    pub fn until<P: Operator<T, Output = bool> + Send + Sync + 'static>(self, stops: P) -> Self {
        const { assert!(!P::DRAWS, "{}", RANDOM_STOP) };
        self.stop_at(stops)
    }

    /// The registry compiles this for every predicate, so it must refuse random ones itself.
    pub(crate) fn stop_at(
        mut self,
        stops: impl Operator<T, Output = bool> + Send + Sync + 'static,
    ) -> Self {
        self.until.push(Until(stops).into_step());
        self
    }

    /// Adds an observer, as [`Every`](crate::stages::Every) does.
    pub fn every(mut self, period: u64, sink: impl IntoSink<T, Dense>) -> Self {
        self.observers.push((period, Chain::new(Vec::new(), vec![sink.into_sink()])));
        self
    }

    pub(super) fn is_observed(&self) -> bool {
        !self.observers.is_empty()
    }

    pub(super) fn records(&self, recordings: &[Recording]) -> Result<Vec<Observations>> {
        let read = |((_, sink), recording): (&(u64, Chain), &Recording)| {
            recording.read(|run| Sink::<T>::open::<New>(sink, run)).map(Observations::new)
        };
        self.observers.iter().zip(recordings).map(read).collect()
    }

    /// Lends the body as the device has it: `Then<until.., body.., Tuple<Every<sink>..>>`.
    fn with_body<R>(&self, then: impl FnOnce(&Record) -> R) -> R {
        let every =
            self.observers.iter().map(|(period, sink)| Record("Every", Some(*period), vec![sink]));
        let every: Vec<_> = every.collect();
        let observers = Record("Tuple", None, every.iter().map(|it| it as _).collect());
        let steps = self.until.iter().chain(&self.body).map(|step| &**step as &dyn Part);
        then(&Record("Then", None, steps.chain([&observers as _]).collect()))
    }

    fn through<S: Shape + 'static>(
        &self,
        stream: u64,
        tile: &Tile,
        input: &dyn Any,
    ) -> Box<dyn Any> {
        let first = known::<Block<T, S>>(input);
        Box::new(Block::<T, S>::collect(tile, Evolved(first, evolve(self, stream, tile, first))))
    }
}

impl<T: Element> DynSteps<T> {
    /// The pipeline of this loop alone. Nothing is compiled yet.
    pub fn build(self) -> Result<DynPipeline<T>> {
        if self.until.len() + self.body.len() + self.observers.len() >= MAX_DYN_STAGES {
            return Err(too_many_stages());
        }
        let store = IntoSink::<T, Dense>::into_sink(Store);
        Ok(DynPipeline::new(Chain::new(vec![Box::new(self)], vec![store])))
    }
}

/// A [`DynSteps`] that a recipe is putting together, without the type of its states.
#[cfg_attr(not(feature = "factory"), allow(dead_code))]
pub trait AnyLoop: Any {
    /// Adds the stages of a loop over the same type.
    fn append(&mut self, other: Box<dyn AnyLoop>);
    fn observe(&mut self, period: u64, sink: Chain);
    fn close(self: Box<Self>, steps: Range<u64>, filtered: bool) -> Box<dyn AnyTransform>;
}

impl<T: Item + 'static> AnyLoop for DynSteps<T> {
    fn append(&mut self, other: Box<dyn AnyLoop>) {
        let other: Box<Self> = (other as Box<dyn Any>).downcast().expect("both are for one stream");
        self.until.extend(other.until);
        self.body.extend(other.body);
    }

    fn observe(&mut self, period: u64, sink: Chain) {
        self.observers.push((period, sink));
    }

    fn close(self: Box<Self>, steps: Range<u64>, filtered: bool) -> Box<dyn AnyTransform> {
        Box::new(Self { steps, filtered, ..*self })
    }
}

impl<T: Item + 'static> Looping<T> for DynSteps<T> {
    fn steps(&self) -> Range<u64> {
        self.steps.clone()
    }

    fn streams(&self) -> u64 {
        self.body.iter().map(|step| step.streams()).fold(0, u64::wrapping_add)
    }

    fn advance(&self, lanes: &mut Lanes<T>, tile: &Tile, steps: Range<u64>, stream: u64) {
        for step in steps {
            let mut context = Context::for_step(tile.start as u64, step, stream);
            if !self.until.iter().all(|until| until.pass(lanes, tile.len(), context)) {
                return;
            }
            for op in &self.body {
                op.pass(lanes, tile.len(), context);
                context.stream = context.stream.wrapping_add(op.streams());
            }
        }
    }

    fn observers(&self) -> Vec<Box<dyn Observer<T> + '_>> {
        self.observers.iter().map(|(period, sink)| Box::new(Watch(*period, sink)) as _).collect()
    }
}

impl<T: Item + 'static> Part for DynSteps<T> {
    fn id(&self) -> u64 {
        type_id("Steps", &[self.with_body(|body| body.id())])
    }

    fn layout(&self) -> Layout {
        Layout::record(&[<[u64; 2]>::LAYOUT, self.with_body(|body| body.layout())])
    }

    fn describe(&self, description: &mut Description) -> Type {
        Type::named("Steps", vec![self.with_body(|body| body.describe(description))], self.layout())
    }

    fn encode(&self, out: &mut Encoder) {
        out.record(self.layout(), |out| {
            out.steps(&self.steps);
            self.with_body(|body| body.encode(out));
        });
    }
}

impl<T: Item + 'static> AnyTransform for DynSteps<T> {
    fn output(&self) -> Stream {
        Stream { filtered: self.filtered, ..Stream::of::<T, Dense>() }
    }

    fn prepare(&self, tiling: &Tiling) -> Result<State> {
        Ok(Box::new(take_stream(self, tiling)))
    }

    fn transform(&self, state: &State, tile: &Tile, input: &dyn Any) -> Box<dyn Any> {
        match self.filtered {
            true => self.through::<Filtered>(*known(&**state), tile, input),
            false => self.through::<Dense>(*known(&**state), tile, input),
        }
    }

    fn as_loop(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

/// A stock type by its name: perhaps a number, then a field for each type argument.
pub struct Record<'a>(pub &'static str, pub Option<u64>, pub Vec<&'a dyn Part>);

impl Part for Record<'_> {
    fn id(&self) -> u64 {
        type_id(self.0, &Vec::from_iter(self.2.iter().map(|field| field.id())))
    }

    fn layout(&self) -> Layout {
        let fields = self.2.iter().map(|field| field.layout());
        Layout::record(&Vec::from_iter(self.1.map(|_| u64::LAYOUT).into_iter().chain(fields)))
    }

    fn describe(&self, description: &mut Description) -> Type {
        let fields = self.2.iter().map(|field| field.describe(description)).collect();
        Type::named(self.0, fields, self.layout())
    }

    fn encode(&self, out: &mut Encoder) {
        out.record(self.layout(), |out| {
            self.1.iter().for_each(|number| number.encode(out));
            self.2.iter().for_each(|field| field.encode(out));
        });
    }
}
