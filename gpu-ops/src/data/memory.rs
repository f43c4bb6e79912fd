//! Untyped memory on either back end.

use super::{Block, Status};
use crate::cuda::Tape;
use crate::device::Backend;
use crate::recording::capture;
use crate::{Device, Error, Result, cpu};
use std::alloc::Layout;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

/// A cache line, so that vector accesses on the CPU never straddle two.
const ALIGNMENT: usize = 64;

/// An allocation, whose bytes start out unwritten, and whether they can be trusted.
pub struct Memory {
    pub block: Arc<Block>,
    pub status: Status,
}

impl Deref for Memory {
    type Target = Block;

    #[inline(always)]
    fn deref(&self) -> &Block {
        &self.block
    }
}

impl Memory {
    pub fn new(device: &Device, len: usize, element: Layout) -> Result<Self> {
        Self::aligned(device, len, element, ALIGNMENT)
    }

    /// Host memory that is not ours to free. It keeps `owner` alive.
    ///
    /// # Safety
    ///
    /// The bytes must be valid for all the work that uses them.
    pub unsafe fn on_host(
        address: usize,
        layout: Layout,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        // SAFETY: the caller's promise is passed on.
        let block = unsafe { Block::borrowed(&Device::cpu(), address, layout, owner) };
        Self { block: Arc::new(block), status: Status::default() }
    }

    /// Memory that is aligned for its elements, and to `align`.
    pub fn aligned(device: &Device, len: usize, element: Layout, align: usize) -> Result<Self> {
        let no_room = Error::OutOfMemory { bytes: len as u128 * element.size() as u128 };
        let size = len.checked_mul(element.size()).ok_or(no_room.clone())?;
        let layout = Layout::from_size_align(size, element.align().max(align));
        let layout = layout.map_err(|_| no_room)?;
        let recorded =
            capture::with_tape(|tape| (tape.device == *device).then(|| tape.allocate(layout)));
        recorded.flatten().unwrap_or_else(|| {
            Ok(Self { block: Arc::new(Block::new(device, layout)?), status: Status::new(device) })
        })
    }

    /// Fills memory that nothing else uses yet.
    pub(crate) fn zero(&self) -> Result<()> {
        match &self.device.0 {
            _ if self.size() == 0 => Ok(()),
            Backend::Cpu => {
                // SAFETY: these bytes are this allocation's.
                unsafe { host::<u8>(self.address).write_bytes(0, self.size()) };
                Ok(())
            }
            Backend::Cuda(queue) => {
                let record =
                    |tape: &mut Tape| (tape.device == self.device).then(|| tape.zero(&self.block));
                // SAFETY: likewise.
                let now = || unsafe { queue.stream.zero(self.address, self.size()) };
                capture::with_tape(record).flatten().map_or_else(now, Ok)
            }
        }
    }

    /// Waits for the work that writes this memory, and reports the fault that spoilt it.
    pub fn wait(&self) -> Result<()> {
        self.device.wait()?;
        self.status.check()
    }

    /// Reports the fault that spoilt this memory, and waits only if a kernel can have failed.
    pub fn check(&self) -> Result<()> {
        self.device.settle()?;
        self.status.check()
    }

    /// Copies `size` bytes from `address` to the host, unless a fault has spoilt them.
    ///
    /// # Safety
    ///
    /// The bytes must lie in this memory, and `to` must have room for them.
    pub unsafe fn read(&self, address: usize, size: usize, to: *mut u8) -> Result<()> {
        self.wait()?;
        match &self.device.0 {
            _ if size == 0 => {}
            // SAFETY: the caller vouches for both ranges.
            Backend::Cpu => unsafe { cpu::copy(host(address), to, size) },
            // SAFETY: likewise.
            Backend::Cuda(queue) => unsafe { queue.stream.download(address, to, size) }?,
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
        capture::refuse("copy from the host: use `data_mut` between replays")?;
        match &self.device.0 {
            _ if size == 0 => {}
            // SAFETY: the caller vouches for both ranges.
            Backend::Cpu => unsafe { cpu::copy(from, host(address), size) },
            // SAFETY: likewise.
            Backend::Cuda(queue) => unsafe { queue.stream.upload(from, address, size) }?,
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
