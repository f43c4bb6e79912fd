//! Host memory that GPUs reach at full speed, and copies that do not wait.

use super::driver::Checked;
use super::{Gpu, Stream};
use crate::{Error, Result};
use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use std::ptr;

/// Unwritten bytes that start on a page. Every GPU can use them at the host's address.
pub struct PinnedBytes {
    gpu: &'static Gpu,
    pub address: usize,
}

impl PinnedBytes {
    pub fn new(gpu: &'static Gpu, size: usize) -> Result<Self> {
        gpu.enter()?;
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: nothing is read before it is written.
        match unsafe { result::malloc_host(size.max(1), flags) } {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                Err(Error::OutOfMemory { bytes: size as u128 })
            }
            outcome => Ok(Self { gpu, address: outcome.checked()?.expose_provenance() }),
        }
    }
}

impl Drop for PinnedBytes {
    fn drop(&mut self) {
        let bytes = ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: we allocated it, and whoever starts work on it waits for that work.
        _ = self.gpu.enter().map(|()| unsafe { result::free_host(bytes) });
    }
}

impl Gpu {
    /// Whether this host address is pinned, by anybody. A wrong answer would only cost time.
    pub fn is_pinned(&self, address: usize) -> bool {
        let mut attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        let mut kind = 0_u32;
        let mut answer = (&raw mut kind).cast();
        // SAFETY: the attribute is a `u32`. For memory that the driver does not know, it is zero.
        _ = self.enter().map(|()| unsafe {
            sys::cuPointerGetAttributes(1, &raw mut attribute, &raw mut answer, address as u64)
        });
        kind == sys::CUmemorytype::CU_MEMORYTYPE_HOST as u32
    }
}

impl Stream {
    /// Queues a copy from the host.
    ///
    /// # Safety
    ///
    /// Both ranges must stay valid until it has ended, and the device's be the caller's to write.
    pub unsafe fn start_upload(&self, host: usize, device: usize, size: usize) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let from = ptr::with_exposed_provenance(host);
        // SAFETY: the caller vouches for the ranges.
        unsafe { sys::cuMemcpyHtoDAsync_v2(device as u64, from, size, self.enter()?) }.checked()
    }

    /// Queues a copy to the host.
    ///
    /// # Safety
    ///
    /// Both ranges must stay valid until it has ended, and the host's be the caller's to write.
    pub unsafe fn start_download(&self, device: usize, host: usize, size: usize) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        let to = ptr::with_exposed_provenance_mut(host);
        // SAFETY: the caller vouches for the ranges.
        unsafe { sys::cuMemcpyDtoHAsync_v2(to, device as u64, size, self.enter()?) }.checked()
    }
}
