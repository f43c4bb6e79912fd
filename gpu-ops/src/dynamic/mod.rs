//! Pipelines whose stages are chosen while the program runs.

mod chain;
#[cfg_attr(not(feature = "factory"), allow(dead_code, reason = "only recipes follow streams"))]
pub(crate) mod erased;
mod host;
mod results;
mod steps;

pub(crate) use chain::Chain;
pub use results::{Observations, Results};
#[cfg(feature = "factory")]
pub(crate) use steps::AnyLoop;
pub use steps::DynSteps;
pub(crate) use steps::Record;

use crate::cpu::{Block, Items, Tile, Tiling};
use crate::pipeline::{
    Dense, Description, Destination, Given, InPlace, Input, Item, Load, Mode, New, Nothing,
    Program, Run, Targets, Writer, execute, short_name,
};
use crate::stages::Map;
use crate::steps::simulate;
use crate::{Element, Error, Operator, Result, Sink};
use erased::{AnySink, AnyStep, AnyTransform, IntoSink, IntoStep, IntoTransform, Part, State};
use gpu_ops_kernels::type_id;
use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};

/// The most stages and sinks in one [`DynPipeline`].
pub const MAX_DYN_STAGES: usize = 256;

/// A pipeline over `In` whose stages were chosen at run time.
///
/// A GPU runs it as one kernel, like a `pipeline!`, which NVRTC compiles at its first use. Kernels
/// are kept by the types of their stages, in memory and on disk, so other parameters compile nothing.
pub struct DynPipeline<In> {
    chain: Chain,
    id: u64,
    writers: Vec<Writer>,
    input: PhantomData<fn(In)>,
}

/// An enum of operators, which can give up the one that it holds. `#[gpu_operator]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an enum of operators from `{T}` to `{T}`",
    note = "mark the enum `#[gpu_operator]`; its operators must be `Clone` and borrow nothing"
)]
pub trait Variants<T> {
    #[doc(hidden)]
    fn hand_over(&self, list: &mut List<T>);
}

/// The operators that a list of enums holds, as the stages of a pipeline and as those of a loop.
pub struct List<T> {
    stages: Vec<Box<dyn AnyTransform>>,
    steps: Vec<Box<dyn AnyStep<T>>>,
}

impl<T: Item + 'static> List<T> {
    fn of(entries: &[impl Variants<T>]) -> Self {
        let mut list = Self { stages: Vec::new(), steps: Vec::new() };
        entries.iter().for_each(|entry| entry.hand_over(&mut list));
        list
    }

    /// Adds the next one.
    pub fn push<Op: Operator<T, Output = T> + Clone + Send + Sync + 'static>(&mut self, op: &Op) {
        self.stages.push(IntoTransform::<T, Dense>::into_transform(Map(op.clone())));
        self.steps.push(Map(op.clone()).into_step());
    }
}

pub(crate) fn too_many_stages() -> Error {
    Error::invalid(format!("a run-time pipeline has at most {MAX_DYN_STAGES} stages"))
}

impl<In: Load + Item + 'static> DynPipeline<In> {
    pub(crate) fn new(chain: Chain) -> Self {
        let (id, writers) = (type_id("", &[chain.id(), In::ID]), chain.writers());
        Self { chain, id, writers, input: PhantomData }
    }

    /// Applies the operator that each entry of `list` holds, in order, and then `end`: `Store`, or
    /// any other stages. The kernel has that order compiled in, so it does no dispatch.
    pub fn fuse(list: &[impl Variants<In>], end: impl IntoSink<In, Dense>) -> Result<Self> {
        if list.len() >= MAX_DYN_STAGES {
            return Err(too_many_stages());
        }
        Ok(Self::new(Chain::new(List::of(list).stages, vec![end.into_sink()])))
    }

    /// As [`Pipeline::run`](crate::Pipeline::run).
    pub fn run(&self, input: impl Input<Self, Item = In>) -> Result<Results> {
        let mut run = Run::empty();
        input.begin(self, &mut run);
        self.execute::<New>(&mut run)
    }

    /// As [`Pipeline::run_into`](crate::Pipeline::run_into).
    pub fn run_into<D>(&self, input: impl Input<Self, Item = In>, destination: D) -> Result<Results>
    where
        D: Destination<Item: 'static>,
    {
        let mut run = Run::empty();
        input.begin(self, &mut run);
        run.adds = self.only_writer::<D::Item>()?.adds;
        destination.views(&mut run.destinations);
        self.execute::<Given>(&mut run)
    }

    /// As [`Pipeline::run_in_place`](crate::Pipeline::run_in_place).
    pub fn run_in_place<D: InPlace<Item = In, Element: 'static>>(
        &self,
        data: D,
    ) -> Result<Results> {
        self.replaces::<D::Element>()?;
        let mut run = Run::empty();
        data.begin(&mut run);
        run.write_in_place();
        self.execute::<Given>(&mut run)
    }

    /// The CUDA C++ of the kernel.
    pub fn cuda(&self) -> Result<String> {
        self.with_program(|program| program.cuda())
    }

    /// The one store or scatter-add, which must write `T`s.
    fn only_writer<T: 'static>(&self) -> Result<Writer> {
        match self.writers[..] {
            [Writer { element: Some((element, name)), .. }] if element != TypeId::of::<T>() => {
                Err(Error::invalid(format!(
                    "the pipeline writes `{}`, but the buffer holds `{}`",
                    name(),
                    short_name::<T>()
                )))
            }
            [writer @ Writer { element: Some(_), .. }] => Ok(writer),
            _ => Err(Error::invalid(
                "only a pipeline with exactly one store or scatter-add can be given a buffer",
            )),
        }
    }

    /// Checks that it stores one `T` for each element.
    fn replaces<T: 'static>(&self) -> Result<()> {
        let writer = self.only_writer::<T>()?;
        if writer.filtered || writer.adds {
            return Err(Error::invalid("a pipeline that filters or scatters cannot run in place"));
        }
        Ok(())
    }

    fn with_program<R>(&self, then: impl FnOnce(&Program) -> R) -> R {
        let describe = |description: &mut Description| {
            (self.chain.describe(description), description.value::<In>())
        };
        let name = || format!("a run-time pipeline over `{}`", short_name::<In>());
        then(&Program { id: self.id, embedded: &[], describe: &describe, name: &name })
    }

    /// Only a simulation has anywhere to put observations.
    fn refuse_observers(&self) -> Result<()> {
        if self.chain.only_loop::<In>().is_some_and(DynSteps::is_observed) {
            return Err(Error::invalid("a loop with observers is run by `simulate`"));
        }
        Ok(())
    }

    fn execute<M: Mode>(&self, run: &mut Run) -> Result<Results> {
        self.refuse_observers()?;
        self.chain.encode(&mut run.parameters);
        self.with_program(|program| execute::<_, In, M>(&self.chain, program, run))
    }
}

impl<In: Element> DynPipeline<In> {
    /// As [`Pipeline::simulate`](crate::Pipeline::simulate). It returns what each observer saw.
    pub fn simulate(
        &self,
        states: impl InPlace<Item = In, Element = In>,
    ) -> Result<Vec<Observations>> {
        Ok(self.simulate_with(states, |_| ControlFlow::Continue(()))?.1)
    }

    /// As [`Pipeline::simulate_with`](crate::Pipeline::simulate_with).
    pub fn simulate_with(
        &self,
        states: impl InPlace<Item = In, Element = In>,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<(Range<u64>, Vec<Observations>)> {
        let looping = self.only_loop()?;
        let (taken, recordings) = self.with_program(|program| {
            simulate(looping, program, &|out| self.chain.encode(out), states, &mut progress)
        })?;
        Ok((taken, looping.records(&recordings)?))
    }

    fn only_loop(&self) -> Result<&DynSteps<In>> {
        let refusal = || Error::invalid("only a pipeline that is one loop can be simulated");
        self.chain.only_loop::<In>().ok_or_else(refusal)
    }
}

impl<In> fmt::Debug for DynPipeline<In> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynPipeline({:016x} over {})", self.id, short_name::<In>())
    }
}

// SAFETY: each erased sink is a typed one, and they are opened in the order of the plan.
unsafe impl<In: Item + 'static> Sink<In> for Chain {
    type Output<M: Mode> = Results;
    /// `DynPipeline` checks what it writes at run time.
    type Writes = Nothing;
    type State = State;

    fn declare(_: &mut Description) {}

    fn open<M: Mode>(&self, run: &mut Run) -> Result<Results> {
        let mut results = Results::default();
        AnySink::open(self, run, M::GIVEN, &mut results).map(|()| results)
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<State> {
        AnySink::prepare(self, tiling, targets)
    }

    fn consume(&self, state: &State, tile: &Tile, input: impl Items<In>) {
        AnySink::consume(self, state, tile, &Block::<In, Dense>::collect(tile, input));
    }

    fn finish(&self, state: State, whole: &Tile) {
        AnySink::finish(self, state, whole);
    }
}
