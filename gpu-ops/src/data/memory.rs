//! Untyped memory on either back end.

use super::Status;
use crate::device::Backend;
use crate::{Device, Error, Result, cpu};
use std::alloc::{self, Layout};
use std::ptr;

/// A cache line, so that vector accesses on the CPU never straddle two.
const ALIGNMENT: usize = 64;

/// An allocation, whose bytes start out unwritten.
///
/// A GPU frees it in stream order, after all the work that uses it. So work in flight needs to
/// hold neither a borrow nor a count, and forgetting a buffer only leaks it.
pub struct Memory {
    pub device: Device,
    pub address: usize,
    pub status: Status,
    layout: Layout,
}

impl Memory {
    pub fn new(device: &Device, len: usize, element: Layout) -> Result<Self> {
        let no_room = Error::OutOfMemory { bytes: len as u128 * element.size() as u128 };
        let size = len.checked_mul(element.size()).ok_or(no_room.clone())?;
        let layout = Layout::from_size_align(size, element.align().max(ALIGNMENT));
        let layout = layout.map_err(|_| no_room.clone())?;
        let address = match device.0 {
            _ if size == 0 => layout.align(),
            // SAFETY: the size is not zero.
            Backend::Cpu => match unsafe { alloc::alloc(layout) }.expose_provenance() {
                0 => return Err(no_room),
                address => address,
            },
            Backend::Cuda(gpu) => gpu.stream.allocate(layout)?,
        };
        Ok(Self { device: device.clone(), address, status: Status::default(), layout })
    }

    pub fn size(&self) -> usize {
        self.layout.size()
    }

    pub fn align(&self) -> usize {
        self.layout.align()
    }

    /// Fills memory that nothing else uses yet.
    pub(crate) fn zero(&self) -> Result<()> {
        match self.device.0 {
            _ if self.size() == 0 => Ok(()),
            Backend::Cpu => {
                // SAFETY: these bytes are this allocation's.
                unsafe { host::<u8>(self.address).write_bytes(0, self.size()) };
                Ok(())
            }
            // SAFETY: likewise.
            Backend::Cuda(gpu) => unsafe { gpu.stream.zero(self.address, self.size()) },
        }
    }

    /// Waits for the work that writes this memory, and reports the fault that spoilt it.
    pub fn wait(&self) -> Result<()> {
        self.device.wait()?;
        self.status.check()
    }

    /// Copies `size` bytes from `address` to the host, unless a fault has spoilt them.
    ///
    /// # Safety
    ///
    /// The bytes must lie in this memory, and `to` must have room for them.
    pub unsafe fn read(&self, address: usize, size: usize, to: *mut u8) -> Result<()> {
        self.wait()?;
        match self.device.0 {
            _ if size == 0 => {}
            // SAFETY: the caller vouches for both ranges.
            Backend::Cpu => unsafe { cpu::copy(host(address), to, size) },
            // SAFETY: likewise.
            Backend::Cuda(gpu) => unsafe { gpu.stream.download(address, to, size) }?,
        }
        Ok(())
    }

    /// Copies `size` bytes from the host to `address`. That clears a fault if they are `whole`:
    /// all that can ever be read.
    ///
    /// # Safety
    ///
    /// The bytes must lie in this memory, borrowed exclusively, and `from` must hold as many.
    pub unsafe fn write(
        &self,
        address: usize,
        size: usize,
        whole: bool,
        from: *const u8,
    ) -> Result<()> {
        match self.device.0 {
            _ if size == 0 => {}
            // SAFETY: the caller vouches for both ranges.
            Backend::Cpu => unsafe { cpu::copy(from, host(address), size) },
            // SAFETY: likewise.
            Backend::Cuda(gpu) => unsafe { gpu.stream.upload(from, address, size) }?,
        }
        // The faults of earlier runs must be in before this write can clear them.
        self.device.wait()?;
        self.status.written(whole, None);
        Ok(())
    }
}

/// The pointer behind an address on the CPU.
#[inline(always)]
pub fn host<T>(address: usize) -> *mut T {
    ptr::with_exposed_provenance_mut(address)
}

impl Drop for Memory {
    fn drop(&mut self) {
        match self.device.0 {
            _ if self.size() == 0 => {}
            // SAFETY: `new` allocated this address with this layout.
            Backend::Cpu => unsafe { alloc::dealloc(host(self.address), self.layout) },
            // SAFETY: `new` allocated it, and no later work can name it.
            Backend::Cuda(gpu) => unsafe { gpu.stream.free(self.address) },
        }
    }
}
