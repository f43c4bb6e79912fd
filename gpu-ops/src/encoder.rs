//! Writes parameters in the device's layout.

use crate::data::Cell;
use gpu_ops_kernels::Layout;
use smallvec::SmallVec;
use std::sync::Arc;

/// The bytes of a kernel's parameters, and the results on the device that they point to. All but
/// very large ones stay on the stack.
#[derive(Default)]
pub struct Encoder {
    bytes: SmallVec<[u8; 1024]>,
    borrowed: SmallVec<[Arc<Cell>; 8]>,
}

impl Encoder {
    /// Aligns, lets `fields` write, then pads to the size of `layout`.
    #[inline]
    pub fn record(&mut self, layout: Layout, fields: impl FnOnce(&mut Self)) {
        let start = self.bytes.len().next_multiple_of(layout.align);
        self.bytes.resize(start, 0);
        fields(self);
        self.bytes.resize(start + layout.size, 0);
    }

    /// Writes a number, aligned to its size.
    #[inline]
    pub fn scalar(&mut self, bytes: &[u8]) {
        self.record(Layout::scalar(bytes.len()), |out| out.bytes.extend_from_slice(bytes));
    }

    /// Writes the address of a result, which the run then depends on.
    pub(crate) fn borrow(&mut self, cell: &Arc<Cell>) {
        self.scalar(&cell.address().to_le_bytes());
        self.borrowed.push(cell.clone());
    }

    /// What has been written.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn borrowed(&self) -> &[Arc<Cell>] {
        &self.borrowed
    }
}
