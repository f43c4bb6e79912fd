//! Reads results from the device's layout: the reverse of the encoder.

use crate::Value;
use gpu_ops_kernels::Layout;

/// The bytes of a value, and how far they have been read.
pub struct Decoder<'a> {
    bytes: &'a [u8],
    cursor: usize,
}

impl Decoder<'_> {
    /// Aligns, lets `fields` read, then skips to the end of `layout`.
    #[inline]
    pub fn record<R>(&mut self, layout: Layout, fields: impl FnOnce(&mut Self) -> R) -> R {
        self.cursor = self.cursor.next_multiple_of(layout.align);
        let end = self.cursor + layout.size;
        let value = fields(self);
        self.cursor = end;
        value
    }

    /// Reads a number, aligned to its size.
    #[inline]
    pub fn scalar<const N: usize>(&mut self) -> [u8; N] {
        self.record(Layout::scalar(N), |from| {
            *from.bytes[from.cursor..].first_chunk().expect("the bytes hold the whole value")
        })
    }
}

/// The value that a run has written to `bytes`.
#[inline]
pub fn decode<T: Value>(bytes: &[u8]) -> T {
    T::decode(&mut Decoder { bytes, cursor: 0 })
}
