//! Moving data between queues and devices.

use super::{Buffer, Slice, Status, host};
use crate::{Device, Element, Result};
use std::sync::Arc;

impl<T: Element> Slice<'_, T> {
    /// Copies the elements into a new buffer on `device`, or returns the fault that spoilt them.
    pub fn to_device(&self, device: &Device) -> Result<Buffer<T>> {
        let view = self.view.resolved()?;
        let (source, from, size) = (view.memory, view.address, view.size());
        source.check()?;
        let copy = Buffer::unwritten(device, view.capacity)?;
        let to = copy.memory.address;
        // SAFETY: the view lies in its memory and is borrowed, and the copy is new and as long.
        unsafe {
            match (source.device.queue(), device.queue()) {
                _ if size == 0 => {}
                (_, None) => source.read(from, size, host(to))?,
                (None, _) => copy.memory.write(to, size, true, host(from))?,
                (Some(home), Some(queue)) => {
                    queue.hosting(&[home], || queue.stream.copy(home.gpu(), from, to, size))?;
                }
            }
        }
        Ok(copy)
    }
}

impl<T: Element> Buffer<T> {
    /// Copies the elements into a new buffer on `device`, or returns the fault that spoilt them.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        self.as_slice().to_device(device)
    }

    /// Hands the buffer to `device`, whose work on it follows all the earlier work. Between queues
    /// of one GPU nothing is copied. After an error, such as the buffer's fault, it has not moved.
    pub fn move_to(&mut self, device: &Device) -> Result<()> {
        let len = self.view().resolved()?.capacity;
        self.memory.check()?;
        match Arc::get_mut(&mut self.memory.block) {
            Some(block) if block.can_move_to(device) => {
                if let (Some(home), Some(queue)) = (block.device.queue(), device.queue()) {
                    queue.stream.follow(&home.stream)?;
                }
                (block.device, self.memory.status) = (device.clone(), Status::new(device));
                (self.capacity, self.kept) = (len, None);
            }
            // It is on another device, or its owner or a recording goes on using this memory.
            _ => *self = self.to_device(device)?,
        }
        Ok(())
    }

    /// Lets any queue of the GPU read it with no ordering. Nothing may write it until `thaw`.
    pub(crate) fn freeze(&mut self) -> Result<()> {
        let home = self.device().clone();
        self.move_to(&home)?;
        let block = Arc::get_mut(&mut self.memory.block).expect("moving left it one owner");
        block.readers = Some(Default::default());
        home.wait()
    }

    /// Returns whether it can be written again, which it cannot while a recording reads it.
    pub(crate) fn thaw(&mut self) -> bool {
        let Some(block) = Arc::get_mut(&mut self.memory.block) else { return false };
        block.thaw();
        // The readers' ledgers must not see the faults of later writes.
        self.memory.status = Status::new(&block.device);
        true
    }
}
