//! Reads the header of a `.npy` file.

use super::Failure;
use npyz::{DType, NpyHeader, Order};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Each level of brackets can double the time that npyz takes. A header may have so many more than
/// the type needs, so that a file of another type is still told how it differs.
const SPARE_NESTING: usize = 10;

/// Reads the header of a file that should hold `wanted`, and leaves the file at its data.
pub fn read(file: &mut File, wanted: &DType) -> Result<NpyHeader, Failure> {
    if nesting(&text(file)?) > nesting(wanted.descr().as_bytes()) + SPARE_NESTING {
        return Err("its header is nested too deeply for this type".into());
    }
    file.rewind()?;
    // npyz multiplies the shape unchecked, which panics where overflow checks are on.
    let header = catch_unwind(AssertUnwindSafe(|| NpyHeader::from_reader(file)))
        .map_err(|_| "its shape is impossibly large")?
        .map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => "the file is truncated within its header".into(),
            io::ErrorKind::InvalidData => format!("it is not a valid .npy file: {error}"),
            _ => error.to_string(),
        })?;
    let long_axes = header.shape().iter().filter(|&&len| len > 1).count();
    if header.order() == Order::Fortran && long_axes > 1 {
        return Err("the array is in Fortran order: save `numpy.ascontiguousarray` of it".into());
    }
    Ok(header)
}

/// The header's dictionary, or nothing if the file does not begin as it should.
fn text(file: &mut File) -> io::Result<Vec<u8>> {
    let mut next = |len: u32| {
        let mut bytes = Vec::new();
        file.take(len.into()).read_to_end(&mut bytes).map(|_| bytes)
    };
    let len = match next(8)?.strip_prefix(b"\x93NUMPY") {
        Some([1, _]) => next(2)?,
        Some([2 | 3, _]) => next(4)?,
        _ => Vec::new(),
    };
    next(len.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte)))
}

/// The most brackets that are open at once, outside strings. Braces cost the parser two levels.
fn nesting(text: &[u8]) -> usize {
    let (mut bytes, mut quote, mut open, mut most) = (text.iter(), None, 0_usize, 0);
    while let Some(&byte) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(_), _) => quote = quote.filter(|&quote| quote != byte),
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => open += 1 + usize::from(byte == b'{'),
            (None, b')' | b']' | b'}') => open = open.saturating_sub(1 + usize::from(byte == b'}')),
            _ => {}
        }
        most = most.max(open);
    }
    most
}
