//! A stream, with all that launches on it need.

use super::launch::Launcher;
use super::slots::Slots;
use super::{Gpu, Stream};
use crate::{Result, lock};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// What a [`Device`](crate::Device) on a GPU is. Its data keeps it alive.
pub struct Queue {
    pub stream: Arc<Stream>,
    pub(super) launcher: Mutex<Launcher>,
    pub(super) slots: Mutex<Slots>,
    /// Held by a replay, whose writes no borrow announces, and by another queue while it cuts in.
    pub(super) gate: Mutex<()>,
}

impl Queue {
    /// The queue of `Device::cuda(ordinal)`, which is never dropped.
    pub fn main(ordinal: usize) -> Result<Arc<Self>> {
        static MAIN: Mutex<BTreeMap<usize, Arc<Queue>>> = Mutex::new(BTreeMap::new());
        let mut main = lock(&MAIN);
        if let Some(queue) = main.get(&ordinal) {
            return Ok(queue.clone());
        }
        let queue = Self::new(Gpu::open(ordinal)?)?;
        Ok(main.entry(ordinal).or_insert(queue).clone())
    }

    pub fn new(gpu: &'static Gpu) -> Result<Arc<Self>> {
        Self::on(Stream::new(gpu)?)
    }

    pub fn on(stream: Stream) -> Result<Arc<Self>> {
        let stream = Arc::new(stream);
        // Pinning memory now keeps that out of the first reduction.
        let mut slots = Slots::default();
        slots.stocked(&stream, 1)?;
        let launcher = Mutex::new(Launcher::new(&stream)?);
        Ok(Arc::new(Self { stream, launcher, slots: Mutex::new(slots), gate: Mutex::default() }))
    }

    #[inline]
    pub fn gpu(&self) -> &'static Gpu {
        self.stream.gpu
    }

    /// Brings every status up to date, which takes a wait only if a kernel can have failed.
    pub fn settle(&self) -> Result<()> {
        lock(&self.launcher).ledger.settle().map(drop)
    }

    /// Waits for all the work queued so far, and brings every status up to date.
    pub fn wait(&self) -> Result<()> {
        let waited = lock(&self.launcher).ledger.settle()?;
        if waited { Ok(()) } else { self.stream.wait() }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Kernels write to its host memory, and `Readers` counts on a queue that is gone being done.
        _ = self.wait();
    }
}
