//! Sinks within a loop. Each observation is a run of the sink, whose targets are one row of a
//! recording.

use super::Body;
use crate::cpu::{Block, Evolved, Lanes, Tile, Tiling};
use crate::data::{Memory, host};
use crate::pipeline::{Dense, Description, Item, New, Part, Role, Run, Target, Targets};
use crate::{Context, Device, Error, Result, Sink, Stage, ToHost, gpu, try_with_capacity};
use std::alloc::Layout;
use std::ops::Range;

/// Ends the list of a [`Steps`](super::Steps), and gives the states to a sink every so many steps.
///
/// It observes after each step `n` for which `n + 1` is a multiple of the period, so a restart keeps
/// the rhythm. Elements that have stopped are observed too. The sink can be anything that ends a
/// pipeline, except a scan or a store after a filter. A tuple of `Every` has several periods.
///
/// [`Pipeline::simulate`](crate::Pipeline::simulate) returns a `Vec` of the sink's results.
#[gpu(builtin = "Every")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Every<S>(pub u64, pub S);

/// An [`Every`] or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    note = "within a loop, a sink is written `Every(period, sink)`"
)]
pub trait Observes {}

impl<S> Observes for Every<S> {}

// SAFETY: the plan has it among the loop's observers.
unsafe impl<T: Item + 'static, S> Body<T> for Every<S>
where
    S: Stage<Core: Sink<T, Output<New>: ToHost>> + Sync,
{
    type Output = T;
    type Records = Vec<<<S::Core as Sink<T>>::Output<New> as ToHost>::Host>;

    fn declare(description: &mut Description) {
        S::Core::declare(description);
    }

    #[inline(always)]
    fn step(&self, x: T, _: &mut Context) -> T {
        x
    }

    fn observers<'a>(&'a self, list: &mut Vec<Box<dyn Observer<T> + 'a>>) {
        list.push(Box::new(Watch(self.0, self.1.core())));
    }

    fn records(&self, recordings: &mut std::slice::Iter<Recording>) -> Result<Self::Records> {
        let recording = recordings.next().expect("each observer has a recording");
        recording.read(|run| self.1.core().open::<New>(run), ToHost::into_host)
    }
}

macro_rules! several {
    ($($E:ident $i:tt),*) => {
        impl<$($E),*> Observes for ($($E),*) {}

        // SAFETY: the plan has the observers of each, in order.
        unsafe impl<T, $($E: Stage<Core: Observes + Body<T>> + Sync),*> Body<T> for ($($E),*) {
            type Output = T;
            type Records = ($(<$E::Core as Body<T>>::Records),*);

            fn declare(description: &mut Description) {
                $(<$E::Core as Body<T>>::declare(description);)*
            }

            #[inline(always)]
            fn step(&self, x: T, _: &mut Context) -> T {
                x
            }

            fn observers<'a>(&'a self, list: &mut Vec<Box<dyn Observer<T> + 'a>>) {
                $(self.$i.core().observers(list);)*
            }

            fn records(&self, recordings: &mut std::slice::Iter<Recording>) -> Result<Self::Records> {
                Ok(($(self.$i.core().records(recordings)?),*))
            }
        }
    };
}

for_each_tuple!(several);

/// A sink of `T` with its period, as an object.
pub trait Observer<T>: Sync {
    fn period(&self) -> u64;
    /// Adds the targets of one observation.
    fn open(&self, run: &mut Run) -> Result<()>;
    fn prepare(&self, tiling: &Tiling, row: &mut Targets) -> Result<Box<dyn Observation<T> + '_>>;
}

/// One observation under way on the CPU.
pub trait Observation<T>: Sync {
    fn consume(&self, tile: &Tile, states: Evolved<&Block<T, Dense>, &Lanes<T>>);
    fn finish(self: Box<Self>, whole: &Tile);
}

/// A period and the core of a sink.
pub struct Watch<'a, Core>(pub u64, pub &'a Core);

impl<T: Item + 'static, Core: Sink<T>> Observer<T> for Watch<'_, Core> {
    fn period(&self) -> u64 {
        self.0
    }

    fn open(&self, run: &mut Run) -> Result<()> {
        self.1.open::<New>(run).map(drop)
    }

    fn prepare(&self, tiling: &Tiling, row: &mut Targets) -> Result<Box<dyn Observation<T> + '_>> {
        Ok(Box::new((self.1, self.1.prepare(tiling, row)?)))
    }
}

impl<T: Item, Core: Sink<T>> Observation<T> for (&Core, Core::State) {
    fn consume(&self, tile: &Tile, states: Evolved<&Block<T, Dense>, &Lanes<T>>) {
        self.0.consume(&self.1, tile, states);
    }

    fn finish(self: Box<Self>, whole: &Tile) {
        self.0.finish(self.1, whole);
    }
}

/// What one observer has seen, on the device: for each of its sink's targets, a row for each time.
pub struct Recording {
    pub(super) period: u64,
    /// The steps that it covers.
    pub(super) steps: Range<u64>,
    /// The number of states, and that of all the pieces together.
    len: usize,
    pub(super) source_len: usize,
    pub(super) tracks: Vec<Track>,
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
        let mut recording = Self { period, steps, len, source_len, tracks: Vec::new() };
        let mut sample = recording.row();
        observer.open(&mut sample)?;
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

    /// Downloads the rows. For each, `open` makes the sink's results on the CPU, and `convert` gets
    /// them once they are filled.
    pub(crate) fn read<Row, Record>(
        &self,
        open: impl Fn(&mut Run) -> Result<Row>,
        convert: impl Fn(Row) -> Result<Record>,
    ) -> Result<Vec<Record>> {
        let (tracks, rows) = (self.download()?, self.rows(&self.steps));
        let mut records = try_with_capacity(rows)?;
        for row in 0..rows {
            let mut run = self.row();
            let results = open(&mut run)?;
            for (&Target { address, size, .. }, track) in run.targets.iter().zip(&tracks) {
                // SAFETY: the sink opens the same targets each time, and these are new. The row
                // holds what a run of it wrote to such a target.
                unsafe { host::<u8>(address).copy_from(host(track.address + row * size), size) };
            }
            records.push(convert(results)?);
        }
        Ok(records)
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
