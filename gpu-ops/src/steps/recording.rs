//! What an observer has seen: for each of its sink's targets, a row for each observation.

use super::Observer;
use crate::cpu::Tiling;
use crate::data::{Memory, host};
use crate::pipeline::{Part, Role, Run, Target};
use crate::{Device, Error, Result, try_with_capacity};
use gpu_ops_kernels::streams::LOOPING;
use std::alloc::Layout;
use std::ops::Range;

/// The rows of one observer, on the device.
pub struct Recording {
    pub(super) period: u64,
    /// The steps that it covers.
    pub(super) steps: Range<u64>,
    /// The number of states, and that of all the pieces together.
    len: usize,
    pub(super) source_len: usize,
    pub(super) tracks: Vec<Track>,
    /// Whether the sink's results can be made from pieces.
    pub(super) is_divisible: bool,
}

pub(super) struct Track {
    pub rows: Memory,
    /// The elements and the bytes of a row.
    pub len: usize,
    pub size: usize,
    pub role: Role,
}

impl Recording {
    pub(super) fn new<T>(
        observer: &dyn Observer<T>,
        device: &Device,
        (len, source_len): (usize, usize),
        part: Part,
        steps: Range<u64>,
    ) -> Result<Self> {
        let period = observer.period();
        if period == 0 {
            return Err(Error::invalid("an observer's period must be at least one step"));
        }
        let mut recording =
            Self { period, steps, len, source_len, tracks: Vec::new(), is_divisible: false };
        let mut sample = recording.row();
        observer.open(&mut sample)?;
        // The sink shows what it needs as it prepares, so a bad one is refused before any step.
        let tiling = Tiling::merging(0);
        observer.prepare(&tiling, &mut sample.targets.iter())?;
        if tiling.is_relayed() {
            return Err(Error::past_limit(gpu_ops_kernels::Error::OrderedObserver));
        }
        if tiling.take_streams(0) >= LOOPING {
            return Err(Error::invalid(
                "a loop within an observer cannot draw: it would get the same numbers each time",
            ));
        }
        recording.is_divisible = tiling.is_divisible(&sample.targets);
        for target @ &Target { len, size, role, .. } in &sample.targets {
            let size = if part.is_unfinished() { target.unfinished_size() } else { size };
            // No element is aligned to more than divides its size.
            let align = 1 << size.trailing_zeros().min(8);
            let row = Layout::from_size_align(size, align).expect("the sample has such a target");
            let rows = Memory::new(device, recording.rows(&recording.steps), row)?;
            rows.zero()?;
            recording.tracks.push(Track { rows, len, size, role });
        }
        Ok(recording)
    }

    /// A run on the CPU, in which the sink opens the results of one observation.
    pub(super) fn row(&self) -> Run<'static> {
        Run { capacity: self.len, source_len: Some(self.source_len), ..Run::empty() }
    }

    /// How many observations fall within `steps`.
    pub(super) fn rows(&self, steps: &Range<u64>) -> usize {
        (steps.end / self.period - steps.start / self.period) as usize
    }

    /// How each target of an observation is made, and its elements.
    pub(super) fn roles(&self) -> impl Iterator<Item = (Role, usize)> {
        self.tracks.iter().map(|track| (track.role, track.len))
    }

    /// The rows of the observations within `steps`, as one target for each track.
    pub(super) fn targets(&self, steps: &Range<u64>) -> impl Iterator<Item = Target> {
        let (before, rows) = (self.rows(&(self.steps.start..steps.start)), self.rows(steps));
        self.tracks.iter().map(move |track| {
            let (address, status) = (track.rows.address + before * track.size, &track.rows.status);
            let target = Target::new(address, rows * track.len, rows * track.size, status.clone());
            Target { row_len: track.len, whole: false, role: track.role, ..target }
        })
    }

    /// Downloads the rows. `open` makes the results of the observer's sink.
    pub(crate) fn read<R>(&self, open: impl FnOnce(&mut Run) -> Result<R>) -> Result<Rows<R>> {
        let mut run = self.row();
        let results = open(&mut run)?;
        let places = run.targets.iter().map(|target| (target.address, target.size));
        let tracks = places.zip(self.download()?).collect();
        Ok(Rows { results, tracks, count: self.rows(&self.steps) })
    }

    pub(super) fn download(&self) -> Result<Vec<Memory>> {
        let download = |Track { rows, size, .. }: &Track| {
            let size = self.rows(&self.steps) * size;
            let copy = Memory::new(&Device::cpu(), size, Layout::new::<u8>())?;
            // SAFETY: the track has at least the rows of these steps, and the copy is as long.
            unsafe { rows.read(rows.address, size, host(copy.address)) }.map(|()| copy)
        };
        self.tracks.iter().map(download).collect()
    }
}

/// A recording on the host. Each row in turn is shown through one set of the sink's results.
pub struct Rows<R> {
    /// They are on the CPU, and nothing else shares them.
    results: R,
    /// The address and size of each of their targets, with its rows.
    tracks: Vec<((usize, usize), Memory)>,
    pub count: usize,
}

impl<R> Rows<R> {
    /// `convert` must keep nothing that shares the results, since they change.
    pub fn map<Record>(&mut self, convert: impl Fn(&R) -> Result<Record>) -> Result<Vec<Record>> {
        let mut records = try_with_capacity(self.count)?;
        for row in 0..self.count {
            for &((address, size), ref rows) in &self.tracks {
                // SAFETY: a sink opens the same targets each time, so the row holds what a run of
                // it wrote to such a target. Nothing is reading the results.
                unsafe { host::<u8>(address).copy_from(host(rows.address + row * size), size) };
            }
            records.push(convert(&self.results)?);
        }
        Ok(records)
    }
}
