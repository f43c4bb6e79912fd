//! One queue's work on a run: a piece at a time, there and back.

use super::job::Job;
use super::route::Routes;
use super::{Partial, Sums};
use crate::data::{Cell, Status, View, host};
use crate::pipeline::{Part, Role, Run, Target};
use crate::{Device, Result};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// Each step of a lane waits for the last. Copies and kernels overlap because there are several lanes.
pub struct Lane<'a, 'host> {
    job: &'a Job<'a, 'host>,
    queue: &'a Device,
    routes: Routes,
    /// Present unless the lane does the whole run, and so finishes its results.
    sums: Option<&'a Sums>,
    /// For each target that is a single result.
    cells: SmallVec<[Option<Arc<Cell>>; 4]>,
    totals: Partial,
}

impl<'a, 'host> Lane<'a, 'host> {
    pub fn new(job: &'a Job<'a, 'host>, queue: &'a Device, sums: Option<&'a Sums>) -> Result<Self> {
        let cell = |target: &Target| {
            let size = result_size(target, sums.is_some());
            target.cell.as_ref().map(|_| Cell::unwritten(queue, size)).transpose()
        };
        Ok(Self {
            job,
            queue,
            routes: Routes::new(job.host, queue, job.longest, sums.is_some())?,
            sums,
            cells: job.host.targets.iter().map(cell).collect::<Result<_>>()?,
            totals: Partial::none(&job.host.targets),
        })
    }

    /// The totals of the pieces that it has run.
    pub fn into_totals(self) -> Partial {
        self.totals
    }

    /// Runs the elements with these source indices, which are this lane's alone.
    pub fn run(&mut self, piece: &Range<usize>) -> Result<()> {
        // No copy may outlive the borrow of the host's arrays, or the lane's hold on its staging.
        self.launch(piece).and_then(|()| self.collect(piece)).inspect_err(|_| _ = self.queue.wait())
    }

    /// Sends the inputs, runs the pipeline, and waits.
    fn launch(&self, piece: &Range<usize>) -> Result<()> {
        let (job, queue, offset) = (self.job, self.queue, piece.start - self.job.first);
        let mut run = Run::empty();
        (run.device, run.capacity) = (queue, piece.len());
        run.in_place = job.host.in_place && !queue.is_gpu();
        run.parameters = job.host.parameters.without_results();
        if self.sums.is_some() {
            run.part = Part::Piece { first: piece.start };
        }

        for (input, route) in job.host.inputs.iter().zip(&self.routes.inputs) {
            let own = input.address + offset * input.element_size;
            let memory = if queue.is_gpu() { &self.routes.memory } else { input.memory };
            let view =
                View { memory, address: route.address(own), capacity: piece.len(), ..*input };
            // SAFETY: the piece lies in the input, and is no longer than the routes were made for.
            unsafe { route.send(queue, own, view.size()) }?;
            run.inputs.push(view);
        }
        for number in 0..job.host.targets.len() {
            run.targets.push(self.target(number, offset, piece.len())?);
        }

        let _span = crate::trace::run(job.pipeline.program, &run);
        match queue.queue() {
            Some(gpu) => gpu.execute(job.pipeline.program, &run).and_then(|()| gpu.wait())?,
            None => (job.pipeline.on_cpu)(&run)?,
        }
        run.targets.iter().try_for_each(|target| target.status.check())
    }

    /// What stands for one of the host's targets in a piece of `len` elements from `offset` on.
    fn target(&self, number: usize, offset: usize, len: usize) -> Result<Target> {
        let (target, route) = (&self.job.host.targets[number], self.routes.targets[number]);
        let status = Status::new(self.queue);
        Ok(match (target.role, &self.cells[number], self.sums) {
            (_, Some(cell), sums) => Target::result(cell, result_size(target, sums.is_some())),
            (Role::Column { element_size, .. }, ..) => {
                let address = route.address(target.address + offset * element_size);
                Target::new(address, len, len * element_size, status)
            }
            (_, _, Some(sums)) => sums.target(number, target),
            (_, _, None) => {
                let (run, address) = (self.job.host, route.address(target.address));
                let is_given = run.adds && run.destinations[0].address == target.address;
                // SAFETY: the route has room for the whole target, which is this lane's alone.
                unsafe {
                    match self.queue.queue() {
                        Some(gpu) if !is_given && target.size > 0 => {
                            gpu.stream.zero(address, target.size)
                        }
                        _ => route.send(self.queue, target.address, target.size),
                    }
                }?;
                Target::new(address, target.len, target.size, status)
            }
        })
    }

    /// Brings back what the piece has written.
    fn collect(&mut self, piece: &Range<usize>) -> Result<()> {
        let kept = self.read_results(piece)?;
        let Some(starts) = self.job.order.place(piece, &kept) else { return Ok(()) };

        let mut copies = SmallVec::<[_; 4]>::new();
        let mut store = 0;
        for (target, &route) in self.job.host.targets.iter().zip(&self.routes.targets) {
            let (first, len, element_size) = match target.role {
                Role::Column { element_size, filtered: true } => {
                    (starts[store], kept[store], element_size)
                }
                Role::Column { element_size, .. } => {
                    (piece.start - self.job.first, piece.len(), element_size)
                }
                _ if target.cell.is_none() && self.sums.is_none() => (0, target.size, 1),
                role => {
                    store += usize::from(matches!(role, Role::Kept));
                    continue;
                }
            };
            copies.push((route, target.address + first * element_size, len * element_size));
        }
        // SAFETY: the run had no fault, so these are valid elements. No piece keeps more than it
        // had, so their places lie in the targets, and no other piece has the same places.
        unsafe {
            let mut started = false;
            for &(route, own, size) in &copies {
                started |= route.fetch(self.queue, own, size)?;
            }
            if started {
                self.queue.wait()?;
            }
            copies.into_iter().for_each(|(route, own, size)| route.deliver(own, size));
        }
        Ok(())
    }

    /// Takes the single results, and returns how many elements each filtered store kept.
    fn read_results(&mut self, piece: &Range<usize>) -> Result<Vec<usize>> {
        let mut kept = Vec::new();
        let results = self.job.host.targets.iter().zip(&self.cells).zip(&mut self.totals.0);
        for ((target, cell), records) in results {
            let Some(cell) = cell else { continue };
            let mut bytes =
                SmallVec::<[u8; 64]>::from_elem(0, result_size(target, self.sums.is_some()));
            cell.read(&mut bytes)?;
            if matches!(target.role, Role::Kept) {
                kept.push(crate::decoder::decode(&bytes));
            }
            if self.sums.is_none() {
                // SAFETY: the target is a result of this size, which the caller does not have yet.
                unsafe { host::<u8>(target.address).copy_from(bytes.as_ptr(), bytes.len()) };
            } else if matches!(target.role, Role::Total { .. }) {
                records.extend(piece.start.to_le_bytes().iter().chain(&bytes));
            }
        }
        Ok(kept)
    }
}

fn result_size(target: &Target, unfinished: bool) -> usize {
    if unfinished { target.unfinished_size() } else { target.size }
}
