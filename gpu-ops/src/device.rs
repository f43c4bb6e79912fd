//! Where data lives and pipelines run.

use crate::cuda::Gpu;
use crate::{Buffer, Element, Error, Result};
use std::fmt;

/// A GPU, or the CPU.
///
/// It is a handle: clones, and every `Device::cuda(0)` in a process, are the same device. Any
/// thread can use it, and it does its work in the order given.
#[derive(Clone)]
pub struct Device(pub(crate) Backend);

#[derive(Clone, Copy)]
pub(crate) enum Backend {
    Cpu,
    Cuda(&'static Gpu),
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
        Ok(Self(Backend::Cuda(Gpu::open(ordinal)?)))
    }

    /// The CPU, through the current rayon thread pool.
    pub const fn cpu() -> Self {
        Self(Backend::Cpu)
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

    /// Waits for all the work given so far. Faults stay with the buffers that they spoilt.
    pub fn wait(&self) -> Result<()> {
        match self.0 {
            Backend::Cpu => Ok(()),
            Backend::Cuda(gpu) => gpu.wait(),
        }
    }

    #[inline]
    pub(crate) fn expect_same(&self, other: &Self) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(Error::DeviceMismatch { expected: self.to_string(), found: other.to_string() })
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self.0, other.0) {
            (Backend::Cpu, Backend::Cpu) => true,
            (Backend::Cuda(a), Backend::Cuda(b)) => std::ptr::eq(a, b),
            _ => false,
        }
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Backend::Cpu => f.write_str("the CPU"),
            Backend::Cuda(gpu) => gpu.fmt(f),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
