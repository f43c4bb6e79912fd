//! Decides how a run is cut, and gives the pieces to lanes.

use super::cut::Cut;
use super::lane::Lane;
use super::order::Order;
use super::route::width;
use super::spare::{PIECE_BYTES, lease};
use super::{Partial, Progress, Split, Sums};
use crate::pipeline::{Program, Role, Run};
use crate::{Device, Error, Result};
use std::ops::ControlFlow;
use std::thread;

/// A shorter copy does not pay for its calls to the driver and its thread.
const LEAST_PIECE_BYTES: usize = 1 << 20;
/// Where nothing is copied: enough to fill a GPU, and enough to be worth the CPU's threads.
const SHORTEST_ON_GPU: usize = 1 << 18;
const SHORTEST_ON_CPU: usize = 1 << 12;
/// Enough that lanes end together, and that progress is smooth.
const PIECES_PER_DEVICE: usize = 32;
/// For one GPU: one that uploads, one that runs, one that downloads and one to spare. More than
/// that only copy between ordinary and pinned memory.
const FEWEST_LANES: usize = 4;
const MOST_LANES: usize = 12;

/// A pipeline without its types.
pub struct Erased<'a> {
    pub program: &'a Program<'a>,
    pub on_cpu: &'a (dyn Fn(&Run) -> Result<()> + Sync),
    pub is_divisible: &'a (dyn Fn(&Run) -> Result<bool> + Sync),
}

impl Erased<'_> {
    /// Returns the fault too, instead of leaving it with the results.
    pub fn run_on_cpu(&self, run: &Run) -> Result<()> {
        (self.on_cpu)(run)?;
        run.targets.iter().try_for_each(|target| target.status.check())
    }
}

/// A run whose inputs and targets are all on the host, and the devices that are to do it.
pub struct Job<'a, 'host> {
    pub pipeline: &'a Erased<'a>,
    pub host: &'a Run<'host>,
    /// The source index of its first element.
    pub first: usize,
    pub order: Order,
    /// The most elements in a piece.
    pub longest: usize,
}

impl<'a, 'host> Job<'a, 'host> {
    /// Fills the targets of `run`, whose elements are `pieces`, unless it had a `failure` in opening them.
    pub fn run(
        pipeline: &Erased,
        run: &mut Run,
        split: &mut Split,
        pieces: Cut,
        failure: Option<&Error>,
    ) -> Result<()> {
        let (len, total, longest) = (run.capacity, pieces.total, longest_piece(run, split));
        if let Some(error) = failure {
            return split.combine(&[], Err(error.clone())).map(drop);
        }
        if split.peers.is_none() && (len <= longest || !(pipeline.is_divisible)(run)?) {
            Job::new(pipeline, run, pieces).whole(&split.devices[0])?;
        } else {
            let outcome = Job::new(pipeline, run, Cut { longest, ..pieces }).in_pieces(split);
            let mut kept = Vec::new();
            let partial = outcome.map(|(partial, counts)| {
                kept = counts;
                partial
            });
            split.combine(&run.targets, partial)?.finish(pipeline, run, total, &kept)?;
        }
        _ = split.progress.as_mut().map(|progress| progress(len as u64));
        Ok(())
    }

    fn new(pipeline: &'a Erased<'a>, host: &'a Run<'host>, pieces: Cut) -> Self {
        let (first, longest) = (pieces.rest.start, pieces.longest.min(pieces.rest.len()));
        let counts = host.targets.iter().filter(|target| matches!(target.role, Role::Kept));
        Self { pipeline, host, first, order: Order::new(pieces, counts.count()), longest }
    }

    /// One launch on the device's own queue, which finishes its results itself.
    fn whole(&self, device: &Device) -> Result<()> {
        if !device.is_gpu() {
            let _span = crate::trace::run(self.pipeline.program, self.host);
            return self.pipeline.run_on_cpu(self.host);
        }
        Lane::new(self, device, None)?.run(&(0..self.host.capacity))
    }

    /// Returns the unfinished results, and how many elements each filtered store kept.
    fn in_pieces(self, split: &mut Split) -> Result<(Partial, Vec<usize>)> {
        if split.peers.is_some() && !(self.pipeline.is_divisible)(self.host)? {
            return Err(indivisible(self.pipeline.program));
        }
        let pieces = self.order.pieces_up_to(split.devices.len() * 64);
        let devices = &split.devices[..split.devices.len().min(pieces.max(1))];
        let sums: Vec<_> =
            devices.iter().map(|device| Sums::new(device, self.host)).collect::<Result<_>>()?;

        // Each device gets a lane before any gets a second.
        let per_gpu = lanes_per_gpu(devices);
        let rounds =
            (0..per_gpu).flat_map(|round| devices.iter().zip(&sums).map(move |lane| (round, lane)));
        let lanes = rounds.filter(|(round, (device, _))| *round == 0 || device.is_gpu());
        let mut lanes = lanes.map(|(_, lane)| lane).take(pieces);
        let mut partial = Partial::none(&self.host.targets);
        thread::scope(|scope| {
            let Some((device, own_sums)) = lanes.next() else { return };
            let job = &self;
            // A lane that gets no thread is not missed, since the others take its pieces.
            let others = lanes.map_while(|(device, sums)| {
                let lane = move || job.work(device, sums, None);
                thread::Builder::new().name("gpu-ops lane".into()).spawn_scoped(scope, lane).ok()
            });
            let others: Vec<_> = others.collect();
            partial = job.work(device, own_sums, split.progress.as_deref_mut());
            for other in others {
                let theirs = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                partial.add(&job.host.targets, theirs);
            }
        });
        let kept = self.order.outcome()?;
        for sums in &sums {
            partial.add(&self.host.targets, sums.download()?);
        }
        Ok((partial, kept))
    }

    /// Runs pieces until there are no more, and returns their totals.
    fn work(&self, device: &Device, sums: &Sums, mut progress: Option<&mut Progress>) -> Partial {
        let _guard = FailsOnPanic(&self.order);
        let mut pieces = || {
            let queue = lease(device)?;
            let mut lane = Lane::new(self, &queue, Some(sums))?;
            while let Some(piece) = self.order.claim() {
                lane.run(&piece)?;
                let done = self.order.complete(&piece);
                let report = progress.as_mut().filter(|_| done < self.host.capacity);
                if report.map(|progress| progress(done as u64)) == Some(ControlFlow::Break(())) {
                    self.order.stop();
                }
            }
            Ok(lane.into_totals())
        };
        pieces()
            .map_err(|error| self.order.fail(error))
            .unwrap_or_else(|()| Partial::none(&self.host.targets))
    }
}

/// Keeps the other lanes from working on, or waiting for this one's piece, while it unwinds.
struct FailsOnPanic<'a>(&'a Order);

impl Drop for FailsOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.fail(Error::invalid("a thread of the run panicked"));
        }
    }
}

pub fn indivisible(program: &Program) -> Error {
    let name = (program.name)();
    Error::invalid(format!(
        "{name} cannot be split among ranks: it has a scan, or a reduction that reads a table"
    ))
}

/// A power of two.
fn longest_piece(run: &Run, split: &Split) -> usize {
    let (len, width) = (run.capacity, width(run));
    let on_gpu = split.devices.iter().any(Device::is_gpu);
    let copies = on_gpu && width > 0;
    let shared = split.devices.len() > 1 || split.progress.is_some();
    let wanted = split.piece_len.unwrap_or_else(|| {
        let shortest = match (copies, on_gpu) {
            (true, _) => LEAST_PIECE_BYTES / width,
            (false, true) => SHORTEST_ON_GPU,
            (false, false) => SHORTEST_ON_CPU,
        };
        if shared || copies {
            shortest.max(len / PIECES_PER_DEVICE / split.devices.len())
        } else {
            usize::MAX
        }
    });
    // Unfinished sums have to be downloaded, which can cost more than streaming saves.
    let bound = copies && (shared || split.piece_len.is_some() || Sums::size(run) < len * width);
    let fitting = if bound { PIECE_BYTES / width } else { usize::MAX };
    let longest = if copies && !bound { usize::MAX } else { wanted.min(fitting) };
    1 << longest.max(1).ilog2()
}

fn lanes_per_gpu(devices: &[Device]) -> usize {
    let gpus = devices.iter().filter(|device| device.is_gpu()).count();
    (rayon::current_num_threads() * 3 / 4 / gpus.max(1)).clamp(FEWEST_LANES, MOST_LANES)
}
