//! Writes parameters in the device's layout.

use gpu_ops_kernels::Layout;

/// The bytes of a kernel's parameters.
#[derive(Default)]
pub struct Encoder {
    bytes: Vec<u8>,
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
}
