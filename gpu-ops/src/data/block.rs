//! One allocation on either back end.

use super::host;
use crate::cuda::Readers;
use crate::device::Backend;
use crate::{Device, Error, Result};
use std::alloc::{self, Layout};
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe};

/// A GPU frees it in the order of its queue, after all the work that uses it. So work in flight
/// needs to hold neither a borrow nor a count, and forgetting a buffer only leaks it.
pub struct Block {
    pub device: Device,
    pub address: usize,
    /// Present while it is a table's, and so never written.
    pub readers: Option<Readers>,
    /// Present if the memory is somebody else's: it is dropped in place of a free.
    lender: Option<Box<dyn Send + Sync + RefUnwindSafe + UnwindSafe>>,
    layout: Layout,
}

impl Block {
    pub fn new(device: &Device, layout: Layout) -> Result<Self> {
        let address = match &device.0 {
            _ if layout.size() == 0 => layout.align(),
            // SAFETY: the size is not zero.
            Backend::Cpu => match unsafe { alloc::alloc(layout) }.expose_provenance() {
                0 => return Err(Error::OutOfMemory { bytes: layout.size() as u128 }),
                address => address,
            },
            Backend::Cuda(queue) => queue.stream.allocate(layout)?,
        };
        Ok(Self { device: device.clone(), address, readers: None, lender: None, layout })
    }

    /// # Safety
    ///
    /// The bytes must be valid on `device`, for all the work that uses the block.
    pub unsafe fn borrowed(
        device: &Device,
        address: usize,
        layout: Layout,
        lender: impl Send + Sync + 'static,
    ) -> Self {
        let lender = Some(Box::new(AssertUnwindSafe(lender)) as _);
        Self { device: device.clone(), address, readers: None, lender, layout }
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn size(&self) -> usize {
        self.layout.size()
    }

    pub fn align(&self) -> usize {
        self.layout.align()
    }

    /// Whether `device` can be its home. A lender is ordered only with the first.
    pub(super) fn can_move_to(&self, device: &Device) -> bool {
        self.device == *device || (self.lender.is_none() && self.device.shares_memory_with(device))
    }

    /// If it is ours, from the global allocator and aligned to `align`, leaves the caller to free it.
    pub(super) fn give_up(&mut self, align: usize) -> bool {
        let is_ours = !self.device.is_gpu() && self.lender.is_none() && self.size() > 0;
        (is_ours && self.align() == align).then(|| self.lender = Some(Box::new(()))).is_some()
    }

    /// Ends its time as a table, so that its queue can write or free it.
    pub(super) fn thaw(&mut self) {
        if let (Some(readers), Some(home)) = (self.readers.take(), self.device.queue()) {
            readers.finish_before(home);
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.thaw();
        match &self.device.0 {
            _ if self.size() == 0 || self.lender.is_some() => {}
            // SAFETY: `new` allocated this address with this layout.
            Backend::Cpu => unsafe { alloc::dealloc(host(self.address), self.layout) },
            // SAFETY: `new` allocated it, and no later work can name it.
            Backend::Cuda(queue) => unsafe { queue.stream.free(self.address) },
        }
    }
}
