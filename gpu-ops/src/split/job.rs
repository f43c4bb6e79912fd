//! Gives the pieces of a run to lanes, and puts their results together.

use super::cut::Cut;
use super::lane::Lane;
use super::order::Order;
use super::sizing::{MOST_LANES, lanes_per_gpu, longest_piece};
use super::spare::lease;
use super::{LaneThread, Partial, Progress, Split, Sums};
use crate::pipeline::{Program, Role, Run};
use crate::{Device, Error, Result};
use std::sync::mpsc;
use std::thread;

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
        let pieces = self.order.pieces_up_to(split.devices.len() * MOST_LANES);
        let devices = &split.devices[..split.devices.len().min(pieces.max(1))];
        let sums: Vec<_> =
            devices.iter().map(|device| Sums::new(device, self.host)).collect::<Result<_>>()?;

        // Each device gets a lane before any gets a second.
        let rounds = 0..lanes_per_gpu(self.host, devices);
        let lanes = rounds.flat_map(|round| {
            devices.iter().zip(&sums).filter(move |(device, _)| round == 0 || device.is_gpu())
        });
        let mut partial =
            self.run_lanes(&Vec::from_iter(lanes.take(pieces)), split.progress.as_deref_mut());
        let kept = self.order.outcome()?;
        for sums in &sums {
            partial.add(&self.host.targets, sums.download()?);
        }
        Ok((partial, kept))
    }

    /// Returns the totals of all the pieces. This thread is the first lane, unless it has to report
    /// the progress of several.
    fn run_lanes(
        &self,
        lanes: &[(&Device, &Sums)],
        mut progress: Option<&mut Progress>,
    ) -> Partial {
        let is_reporter = progress.is_some() && lanes.len() > 1;
        let (own, others) = lanes.split_at(if is_reporter { 0 } else { lanes.len().min(1) });
        let mut done = 0;
        let mut report = |len: usize| {
            done += len;
            let progress =
                progress.as_mut().filter(|_| done < self.host.capacity && !self.order.is_stopped());
            if progress.is_some_and(|progress| progress(done as u64).is_break()) {
                self.order.stop();
            }
        };
        thread::scope(|scope| {
            let _guard = FailsOnPanic(&self.order);
            // It is bounded, so that lanes cannot run far past a wish to stop.
            let (sender, lengths) = mpsc::sync_channel(lanes.len());
            let spawn = |&(device, sums)| {
                let sender = is_reporter.then(|| sender.clone());
                let lane = move || {
                    self.work(device, sums, &mut |len| _ = sender.as_ref().map(|it| it.send(len)))
                };
                LaneThread::spawn(scope, device, lane).map_err(|error| self.order.fail(error)).ok()
            };
            let threads: Vec<_> = others.iter().map_while(spawn).collect();
            drop(sender);

            let mut partial = match *own {
                [(device, sums)] => self.work(device, sums, &mut report),
                _ => Partial::none(&self.host.targets),
            };
            lengths.into_iter().for_each(report);
            for thread in threads {
                partial.add(&self.host.targets, thread.join());
            }
            partial
        })
    }

    /// Runs pieces until there are no more, tells `report` the length of each, and returns their totals.
    fn work(&self, device: &Device, sums: &Sums, report: &mut dyn FnMut(usize)) -> Partial {
        let _guard = FailsOnPanic(&self.order);
        let mut pieces = || {
            let queue = lease(device)?;
            let mut lane = Lane::new(self, &queue, Some(sums))?;
            while let Some(piece) = self.order.claim() {
                lane.run(&piece)?;
                report(piece.len());
            }
            Ok(lane.into_totals())
        };
        let totals = pieces().map_err(|error| self.order.fail(error));
        totals.unwrap_or_else(|()| Partial::none(&self.host.targets))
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
