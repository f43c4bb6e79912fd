//! Writes parameters in the device's layout.

use crate::data::{Block, Cell};
use crate::{Device, Result, Value};
use gpu_ops_kernels::Layout;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// The bytes of a kernel's parameters, and the results on the device that they point to. All but
/// very large ones stay on the stack.
#[derive(Clone, Default)]
pub struct Encoder {
    bytes: SmallVec<[u8; 1024]>,
    /// Where the next field goes.
    cursor: usize,
    borrowed: SmallVec<[Arc<Cell>; 8]>,
    /// The tables that the bytes point to.
    tables: SmallVec<[Arc<Block>; 8]>,
    /// Data still to be uploaded: where its address belongs, its alignment, and itself.
    attachments: Vec<(usize, usize, Encoder)>,
    loops: bool,
}

impl Encoder {
    /// Aligns, lets `fields` write, then pads to the size of `layout`.
    #[inline]
    pub fn record(&mut self, layout: Layout, fields: impl FnOnce(&mut Self)) {
        self.cursor = self.cursor.next_multiple_of(layout.align);
        let end = self.cursor + layout.size;
        // Only the outermost record grows the bytes.
        if end > self.bytes.len() {
            self.pad_to(end);
        }
        fields(self);
        self.cursor = end;
    }

    /// Adds zeros, up to `size` bytes in all.
    pub(crate) fn pad_to(&mut self, size: usize) {
        let added = size.saturating_sub(self.bytes.len());
        self.bytes.reserve(added);
        // SAFETY: there is room, and the new bytes are written. `resize` would push them one by one.
        unsafe {
            self.bytes.as_mut_ptr().add(self.bytes.len()).write_bytes(0, added);
            self.bytes.set_len(size);
        }
    }

    /// Writes a number, aligned to its size.
    #[inline]
    pub fn scalar(&mut self, bytes: &[u8]) {
        self.record(Layout::scalar(bytes.len()), |out| {
            out.bytes[out.cursor..][..bytes.len()].copy_from_slice(bytes);
        });
    }

    /// Writes the range of a step loop.
    pub(crate) fn steps(&mut self, steps: &Range<u64>) {
        self.loops = true;
        [steps.start, steps.end].encode(self);
    }

    /// Gives other steps to the loop that was written first of all.
    pub(crate) fn replace_first_steps(&mut self, steps: &Range<u64>) {
        let end = std::mem::take(&mut self.cursor);
        self.steps(steps);
        self.cursor = end;
    }

    /// Whether a step loop has been written.
    pub(crate) fn loops(&self) -> bool {
        self.loops
    }

    /// Writes the address of a result, which the run then depends on.
    pub(crate) fn borrow(&mut self, cell: &Arc<Cell>) {
        self.scalar(&cell.address().to_le_bytes());
        self.borrowed.push(cell.clone());
    }

    /// Writes the address of a table's elements, which the run must be able to reach.
    pub(crate) fn table(&mut self, elements: &Arc<Block>) {
        self.scalar(&elements.address.to_le_bytes());
        self.tables.push(elements.clone());
    }

    /// Writes the address that the launch will give to what `contents` writes.
    pub(crate) fn elsewhere(&mut self, align: usize, contents: impl FnOnce(&mut Self)) {
        let mut attachment = Self::default();
        contents(&mut attachment);
        self.borrowed.append(&mut attachment.borrowed);
        self.tables.append(&mut attachment.tables);
        self.scalar(&0_usize.to_le_bytes());
        self.attachments.push((self.cursor - size_of::<usize>(), align, attachment));
    }

    /// The bytes with every address filled in. `upload` takes some bytes and their alignment.
    pub(crate) fn linked(
        &self,
        upload: &mut dyn FnMut(&[u8], usize) -> Result<usize>,
    ) -> Result<Cow<'_, [u8]>> {
        let mut bytes = Cow::Borrowed(self.bytes());
        for (position, align, attachment) in &self.attachments {
            let contents = attachment.linked(upload)?;
            let address = upload(&contents, *align)?.to_le_bytes();
            bytes.to_mut()[*position..][..address.len()].copy_from_slice(&address);
        }
        Ok(bytes)
    }

    /// The device of each result and table that the bytes point to.
    pub(crate) fn devices(&self) -> impl Iterator<Item = &Device> {
        let tables = self.tables.iter().map(|table| &table.device);
        self.borrowed.iter().map(|cell| &cell.device).chain(tables)
    }

    /// A copy for runs that need not wait for the results in it, since those are complete.
    pub(crate) fn without_results(&self) -> Self {
        Self { borrowed: SmallVec::new(), ..self.clone() }
    }

    /// What has been written.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn tables(&self) -> &[Arc<Block>] {
        &self.tables
    }

    pub(crate) fn borrowed(&self) -> &[Arc<Cell>] {
        &self.borrowed
    }
}
