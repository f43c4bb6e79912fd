//! Work that uses data whose home is another queue.
//!
//! It takes its place in the order of that queue: it waits for what came before there, and what
//! comes later there waits for it. A table never changes, so only its free has to wait.

use super::{Queue, Stream};
use crate::pipeline::Run;
use crate::{Device, Result, lock};
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

impl Queue {
    /// The other queues whose data `run` uses. It joins the readers of their tables instead.
    #[inline]
    pub(super) fn other_homes<'a>(&self, run: &'a Run) -> Vec<&'a Self> {
        let other = |device: &'a Device| {
            device.queue().map(Arc::as_ref).filter(|home| !ptr::eq(*home, self))
        };
        let mut homes = Vec::new();
        if other(run.device).is_none() && run.is_on_one_queue() {
            return homes;
        }
        run.blocks().for_each(|block| match (other(&block.device), &block.readers) {
            (Some(_), Some(readers)) => readers.add(&self.stream),
            (home, _) => homes.extend(home),
        });
        run.cells().for_each(|cell| homes.extend(other(&cell.device)));
        homes.sort_by_key(|home| ptr::from_ref(*home));
        homes.dedup_by_key(|home| ptr::from_ref(*home));
        homes
    }

    /// Queues `work` here, in order with the work of `homes` too, which are sorted by address.
    #[inline]
    pub fn hosting(&self, homes: &[&Self], work: impl FnOnce() -> Result<()>) -> Result<()> {
        if homes.is_empty() {
            return work();
        }
        let _no_replays: Vec<_> = homes.iter().map(|home| lock(&home.gate)).collect();
        for home in homes {
            // Each ledger knows only its own launches, so none may have any pending at a crossing.
            home.settle()?;
            self.stream.follow(&home.stream)?;
        }
        let outcome = work();
        for home in homes {
            home.stream.follow_or_wait(&self.stream);
        }
        outcome.and(self.settle())
    }
}

/// The other queues that have read a table.
#[derive(Default)]
pub struct Readers(Mutex<Vec<Weak<Stream>>>);

impl Readers {
    fn add(&self, stream: &Arc<Stream>) {
        let mut readers = lock(&self.0);
        if !readers.iter().any(|reader| ptr::eq(reader.as_ptr(), &**stream)) {
            readers.retain(|reader| reader.strong_count() > 0);
            readers.push(Arc::downgrade(stream));
        }
    }

    /// Makes later work on the table's `home` wait for them.
    pub fn finish_before(self, home: &Queue) {
        for reader in lock(&self.0).iter().filter_map(Weak::upgrade) {
            home.stream.follow_or_wait(&reader);
        }
    }
}
