//! A simulation whose states are on the host: each device keeps its share from first step to last.

use super::pace::in_agreed_slices;
use super::simulate::{Course, first_slice};
use super::{Looping, Recording};
use crate::data::{Memory, View, host};
use crate::encoder::Encoder;
use crate::pipeline::{Part, Program, Run};
use crate::split::{Cut, HostData, LaneThread, Partial, indivisible, lease, share};
use crate::{Device, Element, Error, Lease, Result, Split};
use gpu_ops_kernels::type_id;
use std::alloc::Layout;
use std::ops::{ControlFlow, Range};

/// A share that is no node of the reduction tree has some short pieces, which fill a GPU only together.
const QUEUES_PER_GPU: usize = 8;

/// Some states on a device, and what has been seen of them.
struct Piece {
    /// Their positions in the host's array.
    own: Range<usize>,
    part: Part,
    memory: Memory,
    recordings: Vec<Recording>,
    /// The steps of each launch so far.
    windows: Vec<Range<u64>>,
}

/// The states, where they take their steps.
#[derive(Default)]
struct Ensemble {
    /// The pieces of each queue.
    lanes: Vec<Vec<Piece>>,
    /// For each observer, on the CPU. Without them there is one piece, which records for itself.
    merged: Option<Vec<Recording>>,
    leases: Vec<Lease<'static>>,
}

/// As [`simulate`](super::simulate), for the one array of `data`.
pub fn simulate_over<T: Element>(
    looping: &dyn Looping<T>,
    program: &Program,
    encode: &dyn Fn(&mut Encoder),
    split: &mut Split,
    data: &HostData,
) -> Result<(Range<u64>, Vec<Recording>)> {
    let (course, mut run) = (Course::new(looping, program, encode), Run::empty());
    encode(&mut run.parameters);
    let mut id = vec![program.id, course.steps.start, course.steps.end];
    id.extend(course.observers.iter().map(|observer| observer.period()));
    let begun = data.begin(&mut run, split);
    let cut = split.place(type_id("", &id), &mut run, begun)?;
    let (states, peers) = (run.inputs[0], split.peers);

    // Every rank must reach each exchange, so a failure travels with the next.
    let agree = |number| match peers {
        Some(peers) => peers.least(number),
        None => number,
    };
    let mut ensemble = Ensemble::default();
    let each = states.capacity / split.devices.len();
    let length =
        split.devices.iter().map(|device| first_slice(device, each)).fold(u64::MAX, u64::min);
    let length = ensemble.lay_out(&course, program, states, &cut, split).map(|()| length);
    let mut progress =
        |done| split.progress.as_mut().map_or(ControlFlow::Continue(()), |tell| tell(done));
    let taken = in_agreed_slices(course.steps.clone(), length, &mut progress, &agree, |slice| {
        on_each(&mut ensemble.lanes, &|Piece { own, part, memory, recordings, windows }| {
            let states = View::new(memory, size_of::<T>(), own.len(), None);
            course.take(states, *part, recordings, &slice, &mut |window| windows.push(window))
        })
    })?;
    agree(
        ensemble.lanes.iter().flatten().try_for_each(|piece| piece.download(states)).map(|()| 1),
    )?;
    let recordings = ensemble.into_recordings(&course, &taken, cut.rest.start, split)?;
    Ok((taken, recordings))
}

impl Ensemble {
    /// Puts `states`, which are the elements `cut` of the source, on the devices.
    fn lay_out<T: Element>(
        &mut self,
        course: &Course<T>,
        program: &Program,
        states: View,
        cut: &Cut,
        split: &Split,
    ) -> Result<()> {
        if split.peers.is_some() || split.devices.len() > 1 || split.piece_len.is_some() {
            let merged =
                course.recordings(&Device::cpu(), states.capacity, cut.total, Part::Whole)?;
            let is_divisible = merged.iter().all(|recording| recording.is_divisible);
            if !is_divisible && split.peers.is_some() {
                return Err(indivisible(program));
            }
            self.merged = is_divisible.then_some(merged);
        }

        let piece = |queue: &Device, source: &Range<usize>, part| {
            let own = source.start - cut.rest.start..source.end - cut.rest.start;
            let memory = place(states, &own, queue, Layout::new::<T>())?;
            let recordings = course.recordings(queue, own.len(), cut.total, part)?;
            Ok(Piece { own, part, memory, recordings, windows: Vec::new() })
        };
        if self.merged.is_none() {
            self.lanes.push(vec![piece(&split.devices[0], &cut.rest, Part::Whole)?]);
            return Ok(());
        }
        for (device, pieces) in split.devices.iter().zip(shares(cut, split)) {
            let (pieces, queues) =
                (Vec::from_iter(pieces), if device.is_gpu() { QUEUES_PER_GPU } else { 1 });
            for pieces in pieces.chunks(pieces.len().div_ceil(queues).max(1)) {
                let queue = self.leases.push_mut(lease(device)?);
                let pieces =
                    pieces.iter().map(|it| piece(queue, it, Part::Piece { first: it.start }));
                self.lanes.push(pieces.collect::<Result<_>>()?);
            }
        }
        Ok(())
    }

    /// What each observer has seen in the steps `taken`. The states begin at the source index `first`.
    fn into_recordings<T>(
        self,
        course: &Course<T>,
        taken: &Range<u64>,
        first: usize,
        split: &Split,
    ) -> Result<Vec<Recording>> {
        let (mut pieces, mut merged) =
            (Vec::from_iter(self.lanes.into_iter().flatten()), self.merged);
        let all = pieces
            .iter_mut()
            .flat_map(|piece| &mut piece.recordings)
            .chain(merged.iter_mut().flatten());
        all.for_each(|recording| recording.steps = taken.clone());
        let Some(merged) = merged else { return Ok(pieces.swap_remove(0).recordings) };

        for (number, (whole, observer)) in merged.iter().zip(&course.observers).enumerate() {
            let targets = Vec::from_iter(whole.targets(taken));
            let partial = pieces.iter().try_fold(Partial::none(&targets), |mut sum, piece| {
                let recording = &piece.recordings[number];
                sum.add(
                    &targets,
                    recording.give_up(whole, piece.own.start, first, &piece.windows)?,
                );
                Ok(sum)
            });
            whole.finish(&**observer, &split.combine(&targets, partial)?)?;
        }
        Ok(merged)
    }
}

/// The pieces of each device: an equal share.
fn shares(cut: &Cut, split: &Split) -> impl Iterator<Item = Cut> {
    let (cut, count) = (cut.clone(), split.devices.len());
    let longest = split.piece_len.map_or(cut.longest, |len| 1 << len.ilog2());
    (0..count).map(move |device| {
        let (first, own) = (cut.rest.start, share(cut.rest.len(), device, count));
        Cut { rest: first + own.start..first + own.end, longest, ..cut }
    })
}

/// Puts part of the host's `states` on a queue. The CPU has them already.
fn place(states: View, own: &Range<usize>, queue: &Device, element: Layout) -> Result<Memory> {
    let (address, size) = (states.address + own.start * element.size(), own.len() * element.size());
    if !queue.is_gpu() {
        let layout = Layout::from_size_align(size, element.align()).expect("it is part of a slice");
        // SAFETY: the states are borrowed exclusively until the simulation ends.
        return Ok(unsafe { Memory::on_host(address, layout, ()) });
    }
    let memory = Memory::new(queue, own.len(), element)?;
    // SAFETY: the memory is new, and as long as that part of the states.
    unsafe { memory.write(memory.address, size, true, host(address)) }.map(|()| memory)
}

impl Piece {
    fn download(&self, states: View) -> Result<()> {
        let (memory, own) = (&self.memory, states.address + self.own.start * states.element_size);
        if !memory.device.is_gpu() {
            return Ok(());
        }
        // SAFETY: they go back to where they came from, which is borrowed exclusively.
        unsafe { memory.read(memory.address, memory.size(), host(own)) }
    }
}

/// Calls `work` on every piece, with a thread for each lane, and returns the lowest fault.
fn on_each(
    lanes: &mut [Vec<Piece>],
    work: &(dyn Fn(&mut Piece) -> Result<()> + Sync),
) -> Result<()> {
    let Some((first, others)) = lanes.split_first_mut() else { return Ok(()) };
    let work = |lane: &mut Vec<Piece>| lane.iter_mut().try_for_each(work);
    std::thread::scope(|scope| {
        let others = Vec::from_iter(others.iter_mut().map(|lane| {
            let device = lane[0].memory.device.clone();
            LaneThread::spawn(scope, &device, move || work(lane))
        }));
        let own = work(first);
        let others = others.into_iter().map(|lane| lane?.join());
        others.chain([own]).filter_map(Result::err).reduce(Error::or_lower).map_or(Ok(()), Err)
    })
}
