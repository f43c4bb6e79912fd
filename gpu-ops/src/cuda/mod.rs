//! The CUDA back end.
//!
//! All the work for one GPU, frees included, goes through one stream in the order in which it was
//! asked for. Rust's borrows order the calls, so no kernel can race another or outlive its memory.

mod driver;
mod launch;
mod ledger;
mod module;
mod slots;
mod stream;

pub use slots::Slot;

use crate::{Error, Result, lock};
use cudarc::driver::sys::CUdevice_attribute as Attribute;
use gpu_ops_kernels::Arch;
use launch::Queue;
use slots::Slots;
use std::fmt;
use std::sync::Mutex;
use stream::Stream;

/// An open GPU. Creating its context takes a quarter of a second, so it stays open.
pub struct Gpu {
    pub stream: Stream,
    ordinal: usize,
    name: String,
    arch: Arch,
    limits: gpu_ops_kernels::Gpu,
    queue: Mutex<Queue>,
    slots: Mutex<Slots>,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());
        let count = driver::start()?;
        if ordinal >= count {
            return Err(Error::NoGpu { ordinal, count });
        }
        let mut open = lock(&OPEN);
        if let Some(gpu) = open.iter().find(|gpu| gpu.ordinal == ordinal) {
            return Ok(gpu);
        }
        let gpu = Box::leak(Box::new(Self::new(ordinal)?));
        open.push(gpu);
        Ok(gpu)
    }

    fn new(ordinal: usize) -> Result<Self> {
        let stream = Stream::open(ordinal)?;
        let major = stream.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = stream.attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let limits = gpu_ops_kernels::Gpu {
            multiprocessors: stream
                .attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            shared_per_block: stream
                .attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        };
        // Pinning memory now keeps that out of the first reduction.
        let mut slots = Slots::default();
        slots.stocked(&stream, 1)?;
        Ok(Self {
            ordinal,
            name: stream.name()?,
            arch: Arch(10 * major + minor),
            limits,
            queue: Mutex::new(Queue::new(&stream)?),
            slots: Mutex::new(slots),
            stream,
        })
    }

    /// Waits for all the work queued so far, and brings every status up to date.
    pub fn wait(&self) -> Result<()> {
        let waited = lock(&self.queue).ledger.settle(&self.stream)?;
        if waited { Ok(()) } else { self.stream.wait() }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GPU {} ({})", self.ordinal, self.name)
    }
}
