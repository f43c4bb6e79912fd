//! A GPU's context and the one stream that orders all our work on it.

use super::driver::Checked;
use crate::{Error, Result};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{DriverError, result};
use std::alloc::Layout;
use std::sync::atomic::AtomicU64;

/// What the driver guarantees of any allocation.
const ALIGNMENT: usize = 256;

/// Handles that live as long as the process.
pub struct Stream {
    device: sys::CUdevice,
    context: sys::CUcontext,
    raw: sys::CUstream,
    /// Our own, so that freed memory is kept for reuse. Some virtual GPUs have no pools.
    pool: Option<sys::CUmemoryPool>,
    total_memory: usize,
}

// SAFETY: the driver lets any thread use these handles, once the context is current on it.
unsafe impl Send for Stream {}
// SAFETY: likewise.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn open(ordinal: usize) -> Result<Self> {
        let device = result::device::get(ordinal as i32).checked()?;
        // SAFETY: the driver gave us `device`, and then the context.
        let (context, total_memory) = unsafe {
            let context = result::primary_ctx::retain(device).checked()?;
            result::ctx::set_current(context).checked()?;
            (context, result::device::total_mem(device).checked()?)
        };
        let raw = result::stream::create(result::stream::StreamKind::NonBlocking).checked()?;
        let mut stream = Self { device, context, raw, pool: None, total_memory };
        if stream.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0 {
            stream.pool = Some(create_pool(ordinal)?);
        }
        Ok(stream)
    }

    pub fn name(&self) -> Result<String> {
        result::device::get_name(self.device).checked()
    }

    pub fn attribute(&self, attribute: Attribute) -> Result<u32> {
        // SAFETY: the driver gave us `device`.
        Ok(unsafe { result::device::get_attribute(self.device, attribute) }.checked()? as u32)
    }

    /// Makes the context current on this thread, and returns the stream.
    #[inline]
    pub fn enter(&self) -> Result<sys::CUstream> {
        // SAFETY: the context is never released.
        unsafe { result::ctx::set_current(self.context) }.checked()?;
        Ok(self.raw)
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        unsafe { result::stream::synchronize(self.enter()?) }.checked()
    }

    pub fn is_idle(&self) -> Result<bool> {
        // SAFETY: the stream is never destroyed.
        match unsafe { sys::cuStreamQuery(self.enter()?) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            outcome => outcome.checked().map(|()| true),
        }
    }

    /// Memory for the work queued from now on. Its size must not be zero.
    pub fn allocate(&self, layout: Layout) -> Result<usize> {
        if layout.align() > ALIGNMENT {
            return Err(Error::invalid(format!("a GPU aligns buffers to {ALIGNMENT} at most")));
        }
        let (stream, size) = (self.enter()?, layout.size());
        // SAFETY: the pool and the stream are never destroyed.
        let attempt = || unsafe {
            match self.pool {
                _ if size > self.total_memory => {
                    Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY))
                }
                Some(pool) => result::mem_pool::alloc_async(pool, size, stream),
                None => result::malloc_sync(size),
            }
        };
        let outcome = attempt().or_else(|_| {
            // What queued work has freed, and the pool's spare blocks, may make room.
            // SAFETY: as above.
            unsafe {
                result::stream::synchronize(stream)?;
                self.pool.map_or(Ok(()), |pool| result::mem_pool::trim_to(pool, 0))?;
            }
            attempt()
        });
        match outcome {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                Err(Error::OutOfMemory { bytes: size as u128 })
            }
            outcome => Ok(outcome.checked()? as usize),
        }
    }

    pub fn allocate_zeros(&self, size: usize) -> Result<usize> {
        let layout = Layout::array::<u8>(size);
        let address =
            self.allocate(layout.map_err(|_| Error::OutOfMemory { bytes: size as u128 })?)?;
        // SAFETY: the memory is new.
        unsafe { self.zero(address, size) }?;
        Ok(address)
    }

    /// Host memory that kernels can write, at the same address. It is never freed.
    pub fn mapped_zeros(&self, words: usize) -> Result<&'static [AtomicU64]> {
        self.enter()?;
        // SAFETY: the memory is new, aligned to a page and initialised here. Every supported GPU
        // has unified addressing.
        unsafe {
            let host = result::malloc_host(8 * words, sys::CU_MEMHOSTALLOC_DEVICEMAP).checked()?;
            host.write_bytes(0, 8 * words);
            Ok(std::slice::from_raw_parts(host.cast(), words))
        }
    }

    /// Frees memory once the work queued so far is done.
    ///
    /// # Safety
    ///
    /// `address` must come from `allocate`, and no later work may use it.
    pub unsafe fn free(&self, address: usize) {
        // This fails only once the context is lost, which the next call that can will report.
        // SAFETY: the caller vouches for the address, and the stream orders the work that uses it.
        _ = self.enter().and_then(|stream| unsafe {
            match self.pool {
                Some(_) => result::free_async(address as u64, stream).checked(),
                None => self.wait().and_then(|()| result::free_sync(address as u64).checked()),
            }
        });
    }

    /// # Safety
    ///
    /// The bytes must be the caller's to write.
    pub unsafe fn zero(&self, address: usize, size: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { result::memset_d8_async(address as u64, 0, size, self.enter()?) }.checked()
    }

    /// # Safety
    ///
    /// Both ranges must be valid, and the device's the caller's to write.
    pub unsafe fn upload(&self, from: *const u8, address: usize, size: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and the copy ends before we return.
        unsafe { sys::cuMemcpyHtoDAsync_v2(address as u64, from.cast(), size, self.enter()?) }
            .checked()?;
        self.wait()
    }

    /// # Safety
    ///
    /// Both ranges must be valid, and the host's the caller's to write.
    pub unsafe fn download(&self, address: usize, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and the copy ends before we return.
        unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), address as u64, size, self.enter()?) }
            .checked()?;
        self.wait()
    }
}

fn create_pool(ordinal: usize) -> Result<sys::CUmemoryPool> {
    // The bindings spell a location differently from one version to the next; its bytes are fixed.
    let location = [sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32, ordinal as u32];
    let mut properties = std::mem::MaybeUninit::<sys::CUmemPoolProps>::zeroed();
    let mut keep_all = u64::MAX;
    // SAFETY: zero is the default of every other property, and the threshold is a `u64`.
    unsafe {
        let fields = properties.as_mut_ptr();
        (*fields).allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        (&raw mut (*fields).location).cast::<[u32; 2]>().write(location);
        let pool = result::mem_pool::create(fields).checked()?;
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        result::mem_pool::set_attribute(pool, threshold, (&raw mut keep_all).cast()).checked()?;
        Ok(pool)
    }
}
