//! A GPU's memory, which is allocated and freed in the order of a stream.

use super::driver::Checked;
use crate::{Error, Result};
use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use std::alloc::Layout;

/// What the driver guarantees of any allocation.
const ALIGNMENT: usize = 256;
const NO_ROOM: DriverError = DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY);

/// Every method needs the GPU's context to be current.
pub struct Heap {
    /// Our own, so that freed memory is kept for reuse. Some virtual GPUs have no pools.
    pool: Option<sys::CUmemoryPool>,
    total: usize,
}

impl Heap {
    pub fn new(ordinal: usize, has_pools: bool) -> Result<Self> {
        let (_, total) = result::mem_get_info().checked()?;
        Ok(Self { pool: has_pools.then(|| create_pool(ordinal)).transpose()?, total })
    }

    /// # Safety
    ///
    /// The stream must be valid.
    pub unsafe fn allocate(&self, stream: sys::CUstream, layout: Layout) -> Result<usize> {
        if layout.align() > ALIGNMENT {
            return Err(Error::invalid(format!("a GPU aligns buffers to {ALIGNMENT} at most")));
        }
        let size = layout.size();
        // SAFETY: the pool is never destroyed, and the caller vouches for the stream.
        let attempt = || unsafe {
            match self.pool {
                Some(pool) => result::mem_pool::alloc_async(pool, size, stream),
                None => result::malloc_sync(size),
            }
        };
        // What any queue's work has yet to free, and the pool's spare blocks, may make room.
        let again =
            |_| result::ctx::synchronize().and_then(|()| self.trim()).and_then(|()| attempt());
        match if size > self.total { Err(NO_ROOM) } else { attempt().or_else(again) } {
            Err(NO_ROOM) => Err(Error::OutOfMemory { bytes: size as u128 }),
            outcome => Ok(outcome.checked()? as usize),
        }
    }

    /// # Safety
    ///
    /// `address` must come from `allocate`, and the stream must follow all the work that uses it.
    pub unsafe fn free(&self, stream: sys::CUstream, address: usize) -> Result<(), DriverError> {
        // SAFETY: the caller vouches for both.
        unsafe {
            match self.pool {
                Some(_) => result::free_async(address as u64, stream),
                None => result::stream::synchronize(stream)
                    .and_then(|()| result::free_sync(address as u64)),
            }
        }
    }

    /// The bytes that it has taken from the driver, if it has a pool.
    pub fn held(&self) -> Result<usize, DriverError> {
        let (Some(pool), mut bytes) = (self.pool, 0_u64) else { return Ok(0) };
        let reserved = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
        // SAFETY: the pool is never destroyed, and the attribute is a `u64`.
        unsafe { result::mem_pool::get_attribute(pool, reserved, (&raw mut bytes).cast()) }?;
        Ok(bytes as usize)
    }

    pub fn trim(&self) -> Result<(), DriverError> {
        // SAFETY: the pool is never destroyed.
        self.pool.map_or(Ok(()), |pool| unsafe { result::mem_pool::trim_to(pool, 0) })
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
