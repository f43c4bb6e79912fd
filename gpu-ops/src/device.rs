//! Where data lives and pipelines run.

use crate::cuda::Queue;
use crate::data::FaultLog;
use crate::recording::capture;
use crate::{Buffer, Element, Error, Result};
use std::fmt;
use std::sync::Arc;

/// A queue of work on a GPU, or the CPU.
///
/// It is a handle: clones, and every `Device::cuda(0)` in a process, are equal and name the same
/// queue. Any thread can use it, and it does its work in the order given.
#[derive(Clone)]
pub struct Device(pub(crate) Backend, pub(crate) Option<Arc<FaultLog>>);

#[derive(Clone)]
pub(crate) enum Backend {
    Cpu,
    Cuda(Arc<Queue>),
}

/// The memory of a device, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// All of it.
    pub total: usize,
    /// What no process has taken.
    pub free: usize,
    /// What gpu-ops has taken of a GPU in this process: its data, and what it keeps for reuse.
    /// It is zero for the CPU, and for a virtual GPU that has no memory pools.
    pub held: usize,
}

impl Device {
    /// The first GPU, or the CPU where there is no usable driver or no GPU.
    ///
    /// With `GPU_OPS_REQUIRE_GPU=1` in the environment, it fails rather than take the CPU.
    pub fn auto() -> Result<Self> {
        let required = || std::env::var_os("GPU_OPS_REQUIRE_GPU").is_some_and(|value| value == "1");
        match Self::cuda(0) {
            Err(Error::NoDriver { .. } | Error::NoGpu { .. }) if !required() => Ok(Self::cpu()),
            outcome => outcome,
        }
    }

    /// The GPU of this number, as `CUDA_VISIBLE_DEVICES` counts them.
    pub fn cuda(ordinal: usize) -> Result<Self> {
        Ok(Self(Backend::Cuda(Queue::main(ordinal)?), None))
    }

    /// The CPU, through the current rayon thread pool.
    pub const fn cpu() -> Self {
        Self(Backend::Cpu, None)
    }

    /// Another queue on the same GPU, whose work can overlap this one's. Making one takes
    /// milliseconds, so a [`Pool`](crate::Pool) reuses them. The CPU has no queues, and returns itself.
    pub fn new_queue(&self) -> Result<Self> {
        let Some(queue) = self.queue() else { return Ok(self.clone()) };
        Ok(Self(Backend::Cuda(Queue::new(queue.gpu())?), self.1.clone()))
    }

    /// The GPU's model, or `CPU`.
    pub fn name(&self) -> &str {
        self.queue().map_or("CPU", |queue| &queue.gpu().name)
    }

    /// How much memory it has. For the CPU that is known only on Linux.
    pub fn memory(&self) -> Result<MemoryInfo> {
        match self.queue() {
            Some(queue) => queue.gpu().memory(),
            None => host_memory().ok_or_else(|| Error::invalid("cannot read /proc/meminfo")),
        }
    }

    /// Whether one run can use data from both: they are queues of one GPU, or both the CPU.
    #[inline]
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        let gpu = |device: &Self| device.queue().map(|queue| std::ptr::from_ref(queue.gpu()));
        gpu(self) == gpu(other)
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        matches!(self.0, Backend::Cuda(_))
    }

    /// Copies `values` into a new buffer.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unwritten(self, values.len())?;
        buffer.copy_from(values)?;
        Ok(buffer)
    }

    /// A new buffer of `len` zeros.
    ///
    /// It does not compile for a type such as `bool` or an enum, which not all bits are valid for.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        const { assert!(T::ANY_BITS, "zero bytes may not be a value of this type: use `upload`") };
        let buffer = Buffer::unwritten(self, len)?;
        buffer.memory().zero()?;
        Ok(buffer)
    }

    /// Waits for all the work given to this queue so far. Faults stay with the buffers that they spoilt.
    pub fn wait(&self) -> Result<()> {
        capture::refuse(capture::WAIT)?;
        self.queue().map_or(Ok(()), |queue| queue.wait())
    }

    /// Brings the status of its data up to date, which takes a wait only if a kernel can have failed.
    pub(crate) fn settle(&self) -> Result<()> {
        capture::refuse("move, copy or lend data")?;
        self.queue().map_or(Ok(()), |queue| queue.settle())
    }

    #[inline]
    pub(crate) fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.0 {
            Backend::Cpu => None,
            Backend::Cuda(queue) => Some(queue),
        }
    }

    #[inline]
    pub(crate) fn expect_shared(&self, other: &Self) -> Result<()> {
        if self == other || self.shares_memory_with(other) {
            return Ok(());
        }
        Err(Error::DeviceMismatch { expected: self.to_string(), found: other.to_string() })
    }
}

fn host_memory() -> Option<MemoryInfo> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let bytes = |key: &str| {
        let line = text.lines().find_map(|line| line.strip_prefix(key))?;
        Some(1024 * line.trim_end_matches("kB").trim().parse::<usize>().ok()?)
    };
    Some(MemoryInfo { total: bytes("MemTotal:")?, free: bytes("MemAvailable:")?, held: 0 })
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.queue().map(Arc::as_ptr) == other.queue().map(Arc::as_ptr)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Backend::Cpu => f.write_str("the CPU"),
            Backend::Cuda(queue) => queue.gpu().fmt(f),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
