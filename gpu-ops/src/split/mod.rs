//! Runs over data on the host: streamed through a GPU, spread over a pool, or shared among ranks.
//!
//! All three are one thing. The sinks open their results on the host, as for a run on the CPU. The
//! source is cut into pieces that are nodes of the reduction tree, lanes run the pieces and leave
//! their results unfinished, and a last run on the CPU, over no elements, finishes them.

mod cut;
mod host;
mod job;
mod lane;
mod order;
mod partial;
mod route;
mod sizing;
mod spare;
mod threads;

pub use cut::{Cut, share};
#[cfg(feature = "ndarray")]
pub use host::Lent;
pub use host::{HostArray, HostArrayMut, HostData, HostDestination, HostInput};
pub use job::indivisible;
pub use partial::Partial;
use partial::Sums;
pub use spare::lease;
pub use threads::LaneThread;

use crate::encoder::Encoder;
use crate::pipeline::{Load, Mode, Program, Run, Target};
use crate::recording::capture;
use crate::{Device, Lease, Pool, Result, Sink, cpu};
use gpu_ops_kernels::type_id;
use job::{Erased, Job};
use std::fmt;
use std::ops::{ControlFlow, Range};

/// Where [`Pipeline::apply`](crate::Pipeline::apply) runs, and how.
///
/// `apply` takes a `&Device` or a `&Pool` as it is. Wrap one in this to set more.
///
/// ```
/// use gpu_ops::{Split, prelude::*};
/// use std::ops::ControlFlow;
///
/// let (device, mut done) = (Device::auto()?, 0);
/// let watched = Split::over(&device).progress(|elements| {
///     done = elements;
///     ControlFlow::Continue(())
/// });
/// pipeline![|x: u8| x / 2].apply(watched, &vec![6; 100_000])?;
/// assert_eq!(done, 100_000);
/// # Ok::<(), gpu_ops::Error>(())
/// ```
#[must_use = "it does nothing until `apply` is given it"]
pub struct Split<'a> {
    /// At least one.
    pub(crate) devices: &'a [Device],
    pub(crate) peers: Option<&'a dyn Peers>,
    pub(crate) piece_len: Option<usize>,
    pub(crate) progress: Option<Box<Progress<'a>>>,
}

type Progress<'a> = dyn FnMut(u64) -> ControlFlow<()> + 'a;

impl<'a> Split<'a> {
    /// Runs on a device, on the devices of a pool, or across ranks.
    pub fn over(devices: impl Into<Self>) -> Self {
        devices.into()
    }

    /// Calls `progress` between pieces and at the end, on the calling thread, with the number of
    /// elements done. If it breaks, the pieces under way end and the run returns
    /// [`Error::Stopped`](crate::Error::Stopped), unless they were the last. A simulation reports
    /// steps instead, and returns those that it took.
    pub fn progress(self, progress: impl FnMut(u64) -> ControlFlow<()> + 'a) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// Gives no piece more than `len` elements. Shorter pieces share a few slow elements more evenly,
    /// and report progress more often. They change no result.
    pub fn piece_len(self, len: usize) -> Self {
        Self { piece_len: Some(len.max(1)), ..self }
    }

    /// Where the elements of `run` lie in the source, if it has `begun` and can run here.
    pub(crate) fn place(&self, id: u64, run: &mut Run, begun: Result<()>) -> Result<Cut> {
        let len = run.capacity;
        let ready = begun.and_then(|()| self.check(run)).map(|()| len);
        let (first, total) = match self.peers {
            Some(peers) => peers.place(id, ready)?,
            None => (0, ready?),
        };
        run.source_len = Some(total);
        Ok(Cut { rest: first..first + len, total, longest: total.next_power_of_two() })
    }

    /// Checks that each device can read the tables and results that the stages hold, and waits for those.
    fn check(&self, run: &Run) -> Result<()> {
        capture::refuse("run over data on the host")?;
        for holder in run.parameters.devices() {
            self.devices.iter().try_for_each(|device| device.expect_shared(holder))?;
        }
        run.cells().try_for_each(|cell| cell.device.wait().and_then(|()| cell.status.check()))
    }

    /// The results of all the ranks, given this one's.
    pub(crate) fn combine(&self, targets: &[Target], partial: Result<Partial>) -> Result<Partial> {
        match self.peers {
            Some(peers) => peers.combine(targets, partial),
            None => partial,
        }
    }

    fn on(devices: &'a [Device]) -> Self {
        Self { devices, peers: None, piece_len: None, progress: None }
    }
}

impl<'a> From<&'a Device> for Split<'a> {
    fn from(device: &'a Device) -> Self {
        Self::on(std::slice::from_ref(device))
    }
}

impl<'a> From<&'a Lease<'_>> for Split<'a> {
    fn from(lease: &'a Lease<'_>) -> Self {
        Self::from(&**lease)
    }
}

impl<'a> From<&'a Pool> for Split<'a> {
    fn from(pool: &'a Pool) -> Self {
        Self::on(pool.devices())
    }
}

impl fmt::Debug for Split<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Split({:?})", self.devices)
    }
}

/// The other processes of a run, each of which has a part of the source. All make the same calls,
/// and an error that one passes in comes out of all.
pub(crate) trait Peers {
    /// This process's part of a generator's elements.
    fn share(&self, len: usize) -> Range<usize>;
    /// Given each one's elements, the index of this one's first, and the number of all. `id` names
    /// the run, and must be the same everywhere.
    fn place(&self, id: u64, len: Result<usize>) -> Result<(usize, usize)>;
    /// The least of the numbers that they give.
    fn least(&self, number: Result<u64>) -> Result<u64>;
    /// The results of all, given each one's.
    fn combine(&self, targets: &[Target], partial: Result<Partial>) -> Result<Partial>;
}

/// Runs a pipeline over `data`, and returns its results on the CPU.
pub fn execute<Core: Sink<In>, In: Load, M: Mode>(
    core: &Core,
    program: &Program,
    encode: &dyn Fn(&mut Encoder),
    split: &mut Split,
    data: &HostData,
) -> Result<Core::Output<M>> {
    let mut run = Run::empty();
    encode(&mut run.parameters);
    let begun = data.begin(&mut run, split);
    let id = type_id("", &[program.id, data.generated.unwrap_or(0) as u64]);
    let pieces = split.place(id, &mut run, begun)?;
    let output = core.open::<M>(&mut run);
    let pipeline = Erased {
        program,
        on_cpu: &|run| cpu::execute(core, run),
        is_divisible: &|run| cpu::is_divisible(core, run),
    };
    Job::run(&pipeline, &mut run, split, pieces, output.as_ref().err())?;
    output
}
