//! Works out, when somebody waits, which data each fault has spoilt.
//!
//! A kernel that can fail gets a record on the device. From then until the next wait, every launch
//! notes here what it read and wrote; the wait checks the notes against the records. Kernels
//! that cannot fail, with none before them that can, leave no notes at all.

use super::Stream;
use super::storage::{Mapped, Reserve};
use crate::data::Status;
use crate::pipeline::{Run, Target};
use crate::{Fault, Result};
use gpu_ops_kernels::FaultRecord;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

/// When either runs out, a launch waits. The driver's own queue holds about as many launches.
const RECORDS: usize = 1024;
const NOTES: usize = 4 * RECORDS;

pub enum Note {
    /// A launch, with the number of its record if it can fail.
    Launch(Option<usize>),
    Read(Status),
    Wrote {
        status: Status,
        whole: bool,
    },
    /// The launches of a graph, whose records are numbered from `first`.
    Replay {
        notes: Arc<[Note]>,
        first: usize,
    },
}

impl Note {
    #[inline]
    pub fn of<'a>(run: &'a Run, record: Option<usize>) -> impl Iterator<Item = Self> + 'a {
        let wrote = |to: &Target| Self::Wrote { status: to.status.clone(), whole: to.whole };
        let reads = run.sources().cloned().map(Self::Read);
        [Self::Launch(record)].into_iter().chain(reads).chain(run.targets.iter().map(wrote))
    }
}

pub struct Ledger {
    stream: Arc<Stream>,
    /// Those from `used` on are all zeros.
    records: Reserve,
    used: usize,
    /// Any fault sets it, so that the records are downloaded only then.
    alarm: Mapped,
    notes: Vec<Note>,
}

impl Ledger {
    pub fn new(stream: &Arc<Stream>) -> Result<Self> {
        let (mut records, alarm) = (Reserve::new(stream), Mapped::zeros(stream.gpu, 1)?);
        records.at_least((RECORDS * FaultRecord::SIZE) as u64)?;
        let notes = Vec::with_capacity(NOTES);
        Ok(Self { stream: stream.clone(), records, used: 0, alarm, notes })
    }

    pub fn alarm(&self) -> usize {
        self.alarm.as_ptr().expose_provenance()
    }

    /// Makes room for `run`, and returns the address of the record that it would get.
    #[inline]
    pub fn reserve(&mut self, run: &Run) -> Result<usize> {
        if self.notes.is_empty() {
            return Ok(self.records.address());
        }
        self.make_room(1, 1 + run.sources().count() + run.targets.len())
    }

    /// Returns the address of the first of the records.
    #[inline]
    fn make_room(&mut self, records: usize, notes: usize) -> Result<usize> {
        let needed = ((self.used + records) * FaultRecord::SIZE) as u64;
        if needed > self.records.size() || self.notes.len() + notes > NOTES {
            self.settle()?;
            self.records.at_least((records.max(RECORDS) * FaultRecord::SIZE) as u64)?;
        }
        Ok(self.records.address() + self.used * FaultRecord::SIZE)
    }

    /// Notes that `run` has been queued.
    pub fn enter(&mut self, run: &Run, can_fail: bool) {
        if self.notes.is_empty() && !can_fail {
            return run.conclude(run.inherited_fault());
        }
        self.notes.extend(Note::of(run, can_fail.then_some(self.used)));
        self.used += usize::from(can_fail);
    }

    /// Calls `launch`, which queues a graph that fills the first `count` of `records`.
    pub fn enter_replay(
        &mut self,
        notes: &Arc<[Note]>,
        records: &Reserve,
        count: usize,
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let copy = self.make_room(count, 1)?;
        launch()?;
        if self.notes.is_empty() && count == 0 {
            apply(notes, &[]);
            return Ok(());
        }
        self.notes.push(Note::Replay { notes: notes.clone(), first: self.used });
        self.used += count;
        if count == 0 {
            return Ok(());
        }
        // The next replay reuses the graph's records, and need not wait until these are read.
        // SAFETY: both hold `count` records, which only this stream uses.
        unsafe {
            self.stream.copy(self.stream.gpu, records.address(), copy, count * FaultRecord::SIZE)
        }
    }

    /// Brings every status up to date. Returns whether that took a wait for the stream.
    pub fn settle(&mut self) -> Result<bool> {
        if self.notes.is_empty() {
            return Ok(false);
        }
        self.stream.wait()?;
        let mut faults = Vec::new();
        if self.alarm[0].load(Acquire) != 0 {
            let mut records = vec![[0; FaultRecord::SIZE]; self.used];
            let size = self.used * FaultRecord::SIZE;
            // SAFETY: both sides hold `used` records, which are the ledger's own.
            unsafe {
                self.stream.download(self.records.address(), records.as_mut_ptr().cast(), size)?;
                self.stream.zero(self.records.address(), size)?;
            }
            self.alarm[0].store(0, Release);
            faults.extend(records.iter().map(decode));
        }
        self.used = 0;
        apply(&self.notes, &faults);
        self.notes.clear();
        Ok(true)
    }
}

/// An inherited fault comes before a launch's own, which may only be its consequence.
fn apply(notes: &[Note], faults: &[Option<Arc<Fault>>]) {
    let (mut inherited, mut own) = (None, None);
    for note in notes {
        match note {
            Note::Launch(record) => {
                (inherited, own) = (None, record.and_then(|number| faults.get(number)?.as_ref()));
            }
            Note::Read(status) => inherited = inherited.or_else(|| status.fault()),
            Note::Wrote { status, whole } => status.written(*whole, inherited.as_ref().or(own)),
            Note::Replay { notes, first } => apply(notes, faults.get(*first..).unwrap_or_default()),
        }
    }
}

fn decode(record: &[u8; FaultRecord::SIZE]) -> Option<Arc<Fault>> {
    let gpu_ops_kernels::Fault { message, at, operator, index } = FaultRecord::decode(record)?;
    let (file, line) = at.rsplit_once(':').unwrap_or((&at, ""));
    let (file, line) = (file.to_owned(), line.parse().unwrap_or(0));
    Some(Arc::new(Fault { message, operator, file, line, index }))
}
