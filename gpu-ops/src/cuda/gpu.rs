//! A GPU's context, and what all its queues share.

use super::driver::{self, Checked};
use super::heap::Heap;
use super::module::Module;
use crate::pipeline::Program;
use crate::{Error, MemoryInfo, Result, lock};
use cudarc::driver::result;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use gpu_ops_kernels::Arch;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

/// An open GPU. Creating its context takes a quarter of a second, so it stays open.
pub struct Gpu {
    pub name: String,
    pub(super) context: sys::CUcontext,
    pub(super) arch: Arch,
    pub limits: gpu_ops_kernels::Gpu,
    pub(super) heap: Heap,
    ordinal: usize,
    /// Each has a lock of its own, so that it is loaded once and holds up no other.
    modules: Mutex<BTreeMap<u64, Arc<Mutex<Option<&'static Module>>>>>,
}

// SAFETY: the driver lets any thread use its handles, once the context is current on it.
unsafe impl Send for Gpu {}
// SAFETY: likewise.
unsafe impl Sync for Gpu {}

impl Gpu {
    /// How many GPUs the driver sees.
    pub fn count() -> Result<usize> {
        driver::start()
    }

    /// The GPU in its primary context, which other CUDA libraries use too.
    pub(super) fn open(ordinal: usize) -> Result<&'static Self> {
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::NoGpu { ordinal, count });
        }
        let device = result::device::get(ordinal as i32).checked()?;
        // SAFETY: the driver gave us `device`, and we never release the context.
        unsafe { Self::in_context(ordinal, result::primary_ctx::retain(device).checked()?, ()) }
    }

    /// # Safety
    ///
    /// `context` must be on that GPU, and stay valid if `keeper` is forgotten.
    pub(super) unsafe fn in_context(
        ordinal: usize,
        context: sys::CUcontext,
        keeper: impl Sized,
    ) -> Result<&'static Self> {
        static OPEN: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());
        let mut open = lock(&OPEN);
        if let Some(gpu) = open.iter().find(|gpu| gpu.context == context) {
            return Ok(gpu);
        }
        let device = result::device::get(ordinal as i32).checked()?;
        // SAFETY: the caller vouches for the context.
        unsafe { result::ctx::set_current(context) }.checked()?;
        let attribute = |attribute| {
            // SAFETY: the driver gave us `device`.
            unsafe { result::device::get_attribute(device, attribute) }.checked().map(|n| n as u32)
        };
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let limits = gpu_ops_kernels::Gpu {
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            shared_per_block: attribute(
                Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            )?,
        };
        let has_pools = attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0;
        let gpu = Self {
            name: result::device::get_name(device).checked()?,
            context,
            arch: Arch(10 * major + minor),
            limits,
            heap: Heap::new(ordinal, has_pools)?,
            ordinal,
            modules: Mutex::default(),
        };
        std::mem::forget(keeper);
        Ok(open.push_mut(Box::leak(Box::new(gpu))))
    }

    /// Makes the context current on this thread.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { result::ctx::set_current(self.context) }.checked()
    }

    pub fn memory(&self) -> Result<MemoryInfo> {
        self.enter()?;
        let (free, total) = result::mem_get_info().checked()?;
        Ok(MemoryInfo { total, free, held: self.heap.held().checked()? })
    }

    /// Gives the driver back the memory that was kept for reuse.
    pub fn trim(&self) -> Result<()> {
        self.enter()?;
        self.heap.trim().checked()
    }

    pub fn module(&self, program: &Program) -> Result<&'static Module> {
        let entry = lock(&self.modules).entry(program.id).or_default().clone();
        let mut entry = lock(&entry);
        match *entry {
            Some(module) => Ok(module),
            None => Ok(entry.insert(Box::leak(Box::new(Module::load(self, program)?)))),
        }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GPU {} ({})", self.ordinal, self.name)
    }
}
