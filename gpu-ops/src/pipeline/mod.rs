//! Pipelines: what composes, what they run over, and how they are run.

mod description;
mod forward;
mod input;
mod output;
mod run;
mod stage;
mod target;
mod writes;

pub use description::{Description, Embedded, Program, short_name};
pub use forward::{Flow, Fused, compose};
pub use input::{InPlace, Input, Load, Read, Write};
pub use output::{Destination, Given, Mode, New, Storable, Tally, ToHost};
pub use run::{Addresses, Part, Run, Views};
pub use stage::{Dense, Filtered, Generator, Item, Shape, Sink, Stage, Transform};
pub use target::{Role, Target, Targets, claim, claim_target};
pub use writes::{AddsTo, And, Fills, Nothing, ReplacedBy, Stores, Writer, Written};

use crate::device::Backend;
use crate::split::{self, HostArrayMut, HostData, HostDestination, HostInput};
use crate::steps::{Simulation, simulate, simulate_over};
use crate::{Element, Result, Split, Value, cpu};
use std::ops::{ControlFlow, Range};

/// What [`Pipeline::run`] returns for elements of type `In`.
///
/// A store gives a [`Buffer`](crate::Buffer), a reduction a [`Scalar`](crate::Scalar), and a tuple
/// of sinks a tuple of their results.
pub type Output<P, In> = <<P as Stage>::Core as Sink<In>>::Output<New>;

/// What [`Pipeline::run_into`] and [`Pipeline::run_in_place`] return.
///
/// It is [`Output`] with `()` in place of the buffer that was given; after a filter, the number of
/// elements stored is there instead.
pub type Remainder<P, In> = <<P as Stage>::Core as Sink<In>>::Output<Given>;

/// What [`Pipeline::simulate`] returns for states of type `T`.
pub type Records<P, T> = <<P as Stage>::Core as Simulation<T>>::Records;

/// Stages fused into one pass over the data. [`pipeline!`](crate::pipeline!) makes them.
///
/// On a GPU the `run` methods return as soon as the kernel is queued. A panic in an operator is
/// returned, on both back ends, by the next read of a result that depends on it.
pub trait Pipeline: Stage {
    #[doc(hidden)]
    fn kernels(&self) -> &'static [Embedded];

    /// Runs over `input`, into new buffers on the same device.
    fn run<I: Input<Self>>(&self, input: I) -> Result<Output<Self, I::Item>>
    where
        Self::Core: Sink<I::Item>,
    {
        let mut run = Run::empty();
        input.begin(self, &mut run);
        launch::<_, I::Item, New>(self, &mut run)
    }

    /// Runs over `input`, and stores into `destination`, which must be equally long.
    ///
    /// A scatter-add adds to the grid that it is given instead.
    fn run_into<I, D>(&self, input: I, destination: D) -> Result<Remainder<Self, I::Item>>
    where
        I: Input<Self>,
        D: Destination,
        Self::Core: Sink<I::Item, Writes: Fills<D::Item>>,
    {
        let mut run = Run::empty();
        input.begin(self, &mut run);
        run.adds = <<Self::Core as Sink<I::Item>>::Writes>::ADDS;
        destination.views(&mut run.destinations);
        launch::<_, I::Item, Given>(self, &mut run)
    }

    /// Replaces each element of `data` with the pipeline's output for it.
    fn run_in_place<D: InPlace>(&self, data: D) -> Result<Remainder<Self, D::Item>>
    where
        Self::Core: Sink<D::Item>,
        D::Element: ReplacedBy<<Self::Core as Sink<D::Item>>::Writes>,
    {
        let mut run = Run::empty();
        data.begin(&mut run);
        run.write_in_place();
        launch::<_, D::Item, Given>(self, &mut run)
    }

    /// Runs over `input` on the host, and returns the results there.
    ///
    /// `on` is a `&Device`, a `&Pool` or a [`Split`]. Long input is streamed through a GPU in pieces,
    /// so it need not fit there, and the CPU reads it where it is. The results are those of one run.
    /// A pipeline with a scan is not cut: it runs whole, on the first device.
    fn apply<'a, I: HostInput<Self>>(
        &self,
        on: impl Into<Split<'a>>,
        input: I,
    ) -> Result<<Output<Self, I::Item> as ToHost>::Host>
    where
        Self::Core: Sink<I::Item, Output<New>: ToHost>,
    {
        on_host::<_, I::Item, New>(self, &mut on.into(), &input.lend(self))?.into_host()
    }

    /// [`apply`](Self::apply), storing into `destination` as [`run_into`](Self::run_into) does.
    ///
    /// After an error, the destination's elements are valid but unspecified.
    fn apply_into<'a, I, D>(
        &self,
        on: impl Into<Split<'a>>,
        input: I,
        destination: D,
    ) -> Result<<Remainder<Self, I::Item> as ToHost>::Host>
    where
        I: HostInput<Self>,
        D: HostDestination,
        Self::Core: Sink<I::Item, Writes: Fills<D::Item>, Output<Given>: ToHost>,
    {
        let adds = <<Self::Core as Sink<I::Item>>::Writes>::ADDS;
        let run = |data: &HostData| on_host::<_, I::Item, Given>(self, &mut on.into(), data);
        input.lend(self).storing_into(destination, adds, run)?.into_host()
    }

    /// [`apply`](Self::apply), replacing each element of `array` with the pipeline's output for it.
    fn apply_in_place<'a, A: HostArrayMut + ?Sized>(
        &self,
        on: impl Into<Split<'a>>,
        array: &mut A,
    ) -> Result<<Remainder<Self, A::Element> as ToHost>::Host>
    where
        Self::Core: Sink<A::Element, Output<Given>: ToHost>,
        A::Element: ReplacedBy<<Self::Core as Sink<A::Element>>::Writes>,
    {
        let run = |data: &HostData| on_host::<_, A::Element, Given>(self, &mut on.into(), data);
        HostData::in_place(array, run)?.into_host()
    }

    /// Takes `states` through the pipeline's one [`Steps`](crate::stages::Steps), in place. It
    /// waits for the end, and returns what the loop's observers recorded.
    ///
    /// The steps are cut into launches of about 50 ms, which changes no result. A fault names the
    /// lowest element that failed within the first launch to have one.
    ///
    /// ```
    /// use gpu_ops::prelude::*;
    /// use gpu_ops::stages::{Every, Steps, Total};
    ///
    /// let mut xs = Device::auto()?.upload(&[1.0, 2.0])?;
    /// let growth = pipeline![Steps(0..6, [|x: f32| 2.0 * x, Every(2, Total)])];
    /// assert_eq!(growth.simulate(&mut xs)?, [12.0, 48.0, 192.0]);
    /// # Ok::<(), gpu_ops::Error>(())
    /// ```
    fn simulate<T: Element>(
        &self,
        states: impl InPlace<Item = T, Element = T>,
    ) -> Result<Records<Self, T>>
    where
        Self::Core: Simulation<T>,
    {
        Ok(self.simulate_with(states, |_| ControlFlow::Continue(()))?.1)
    }

    /// Like [`simulate`](Self::simulate), but tells `progress` how many steps are done, several
    /// times a second, and stops if that says so. It also returns the range of steps that it took:
    /// a loop that starts at its end carries on as if there had been no break.
    fn simulate_with<T: Element>(
        &self,
        states: impl InPlace<Item = T, Element = T>,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<(Range<u64>, Records<Self, T>)>
    where
        Self::Core: Simulation<T>,
    {
        let (core, program) = (self.core(), Program::of_loop::<Self, T>(self.kernels()));
        let (taken, recordings) =
            simulate(core, &program, &|out| self.encode(out), states, &mut progress)?;
        Ok((taken, core.records(&recordings)?))
    }

    /// Like [`simulate_with`](Self::simulate_with), for states on the host. `on` is as for
    /// [`apply`](Self::apply), and a [`Split`] brings the progress function.
    ///
    /// Each device keeps an equal share of the states until the end, so that must fit there. The
    /// states and the records are those of one device.
    fn simulate_over<'a, T: Element>(
        &self,
        on: impl Into<Split<'a>>,
        states: &mut (impl HostArrayMut<Element = T> + ?Sized),
    ) -> Result<(Range<u64>, Records<Self, T>)>
    where
        Self::Core: Simulation<T>,
    {
        let (core, program) = (self.core(), Program::of_loop::<Self, T>(self.kernels()));
        let (taken, recordings) = HostData::in_place(states, |data| {
            simulate_over(core, &program, &|out| self.encode(out), &mut on.into(), data)
        })?;
        Ok((taken, core.records(&recordings)?))
    }

    /// Whether the build embedded a kernel for inputs of type `In`. If not, a GPU needs NVRTC the
    /// first time that it runs the pipeline.
    fn is_compiled_for<In: Value>(&self) -> bool
    where
        Self::Core: Sink<In>,
    {
        Program::of::<Self, In>(self.kernels()).embedded().is_some()
    }

    /// The CUDA C++ of the kernel for inputs of type `In`.
    fn cuda<In: Value>(&self) -> Result<String>
    where
        Self::Core: Sink<In>,
    {
        Program::of::<Self, In>(self.kernels()).cuda()
    }
}

#[inline]
fn launch<P, In, M>(pipeline: &P, run: &mut Run) -> Result<<P::Core as Sink<In>>::Output<M>>
where
    P: Pipeline<Core: Sink<In>>,
    In: Load,
    M: Mode,
{
    pipeline.encode(&mut run.parameters);
    execute::<_, In, M>(pipeline.core(), &Program::of::<P, In>(pipeline.kernels()), run)
}

fn on_host<P, In, M>(
    pipeline: &P,
    split: &mut Split,
    data: &HostData,
) -> Result<<P::Core as Sink<In>>::Output<M>>
where
    P: Pipeline<Core: Sink<In>>,
    In: Load,
    M: Mode,
{
    let program = Program::of::<P, In>(pipeline.kernels());
    split::execute::<_, In, M>(pipeline.core(), &program, &|out| pipeline.encode(out), split, data)
}

/// Runs a pipeline whose parameters are in `run` already.
pub fn execute<Core: Sink<In>, In: Load, M: Mode>(
    core: &Core,
    program: &Program,
    run: &mut Run,
) -> Result<Core::Output<M>> {
    run.settle()?;
    let _span = crate::trace::run(program, run);
    let output = core.open::<M>(run)?;
    match &run.device.0 {
        Backend::Cpu => cpu::execute(core, run)?,
        Backend::Cuda(queue) => queue.execute(program, run)?,
    }
    Ok(output)
}
