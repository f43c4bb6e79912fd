//! The memory that a queue keeps for itself.

use super::driver::Checked;
use super::{Gpu, Stream};
use crate::{Error, Result};
use cudarc::driver::{result, sys};
use std::alloc::Layout;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Device memory for the work of one stream, which grows to the most that has been asked for.
pub struct Reserve {
    stream: Arc<Stream>,
    address: usize,
    size: u64,
}

impl Reserve {
    pub fn new(stream: &Arc<Stream>) -> Self {
        Self { stream: stream.clone(), address: 0, size: 0 }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Returns its address. If it has had to grow, it is all zeros.
    #[inline]
    pub fn at_least(&mut self, size: u64) -> Result<u64> {
        if size > self.size {
            self.replace(size)?;
        }
        Ok(self.address as u64)
    }

    fn replace(&mut self, size: u64) -> Result<()> {
        self.release();
        let layout = Layout::array::<u8>(size as usize);
        let layout = layout.map_err(|_| Error::OutOfMemory { bytes: size.into() })?;
        (self.address, self.size) = (self.stream.allocate(layout)?, size);
        self.clear()
    }

    pub fn clear(&self) -> Result<()> {
        if self.size == 0 {
            return Ok(());
        }
        // SAFETY: the memory is ours, and only this stream uses it.
        unsafe { self.stream.zero(self.address, self.size as usize) }
    }

    pub fn release(&mut self) {
        if std::mem::take(&mut self.size) > 0 {
            // SAFETY: we allocated it, and forget it here.
            unsafe { self.stream.free(std::mem::take(&mut self.address)) };
        }
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        self.release();
    }
}

/// Host memory that kernels can write, at the same address. Its queue waits before dropping it.
pub struct Mapped {
    gpu: &'static Gpu,
    words: NonNull<[AtomicU64]>,
}

// SAFETY: it owns its words, which are atomic.
unsafe impl Send for Mapped {}

impl Mapped {
    pub fn zeros(gpu: &'static Gpu, len: usize) -> Result<Self> {
        gpu.enter()?;
        // SAFETY: the memory is new, aligned to a page and initialised here. Every supported GPU
        // has unified addressing.
        let first = unsafe {
            let host = result::malloc_host(8 * len, sys::CU_MEMHOSTALLOC_DEVICEMAP).checked()?;
            host.write_bytes(0, 8 * len);
            NonNull::new_unchecked(host.cast())
        };
        Ok(Self { gpu, words: NonNull::slice_from_raw_parts(first, len) })
    }
}

impl Deref for Mapped {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the words are initialised, and live as long as `self`.
        unsafe { self.words.as_ref() }
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: we allocated it, and no kernel that writes it is left.
        _ = self.gpu.enter().map(|()| unsafe { result::free_host(self.words.as_ptr().cast()) });
    }
}
