//! A panic on the device, as `fault.cuh` records it and as Rust would have printed it.

/// Above these a stencil puts the step within its launch: `LEVEL_SHIFT` in `stencil_cell.cuh`.
const INDEX_BITS: u64 = (1 << 56) - 1;

/// Where a kernel leaves its lowest failing element. It is device memory, all zeros at the launch.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct FaultRecord {
    /// The complement of the element's index, so that zero is "none" and larger is lower.
    rank: u64,
    lock: u32,
    kinds: [u8; 4],
    values: [u64; 4],
    message: [u8; 464],
    at: [u8; 384],
    operator: [u8; 128],
}

/// A panic on the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The panic's message, with its values filled in.
    pub message: String,
    /// `file:line`; empty for a fault of a sink.
    pub at: String,
    /// The operator or sink that failed.
    pub operator: String,
    /// The lowest source index that failed.
    pub index: u64,
}

impl FaultRecord {
    /// In bytes. The record is aligned to 8.
    pub const SIZE: usize = size_of::<Self>();

    /// The fault in the bytes of a record, if there is one.
    pub fn decode(bytes: &[u8; Self::SIZE]) -> Option<Fault> {
        // SAFETY: the sizes are equal, and any bits are valid for a struct of integers.
        let record = unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() };
        (record.rank != 0).then(|| Fault {
            message: fill(&text(&record.message), record.kinds.into_iter().zip(record.values)),
            at: text(&record.at),
            operator: text(&record.operator),
            index: !record.rank & INDEX_BITS,
        })
    }
}

fn text(bytes: &[u8]) -> String {
    let len = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    String::from_utf8_lossy(&bytes[..len]).into_owned()
}

/// Does what `format!` does. A value that the device could not record shows as `?`.
fn fill(mut format: &str, mut values: impl Iterator<Item = (u8, u64)>) -> String {
    let mut out = String::new();
    while let Some(brace) = format.find(['{', '}']) {
        out += &format[..brace];
        format = &format[brace..];
        let taken = if format.starts_with("{{") || format.starts_with("}}") {
            out += &format[..1];
            2
        } else {
            let Some(end) = format.find('}') else { break };
            let spec = format[..end].split_once(':').map_or("", |(_, spec)| spec);
            let shown = values.next().and_then(|(kind, bits)| show(kind, bits, spec));
            out += shown.as_deref().unwrap_or("?");
            end + 1
        };
        format = &format[taken..];
    }
    // `Result::expect` has no placeholder for its error.
    let extra = values.next().filter(|value| value.0 != 0 && !format.contains('{'));
    let extra =
        extra.map(|(kind, bits)| format!(": {}", show(kind, bits, "?").unwrap_or("?".into())));
    out + format + &extra.unwrap_or_default()
}

/// Honours a precision, `?`, `e` and the radixes of unsigned numbers, but no padding.
fn show(kind: u8, bits: u64, spec: &str) -> Option<String> {
    fn float<F>(x: F, spec: &str) -> String
    where
        F: std::fmt::Display + std::fmt::Debug + std::fmt::LowerExp,
    {
        let digits = spec.split_once('.').map(|(_, digits)| digits.trim_end_matches(['?', 'e']));
        match (digits.and_then(|digits| digits.parse::<u8>().ok()), spec.chars().last()) {
            (Some(digits), Some('e')) => format!("{x:.*e}", usize::from(digits)),
            (Some(digits), _) => format!("{x:.*}", usize::from(digits)),
            (None, Some('e')) => format!("{x:e}"),
            (None, Some('?')) => format!("{x:?}"),
            (None, _) => format!("{x}"),
        }
    }
    Some(match (kind, spec.trim_end_matches('?')) {
        (b'u', "x") => format!("{bits:x}"),
        (b'u', "#x") => format!("{bits:#x}"),
        (b'u', "b") => format!("{bits:b}"),
        (b'u', "#b") => format!("{bits:#b}"),
        (b'u', _) => bits.to_string(),
        (b'i', _) => bits.cast_signed().to_string(),
        (b'b', _) => (bits != 0).to_string(),
        (b'f', _) => float(f32::from_bits(bits as u32), spec),
        (b'd', _) => float(f64::from_bits(bits), spec),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_read_as_rust_formats_them() {
        let (x, y) = (2.0_f32, 0.126_f64);
        let values = [(b'i', -3_i64 as u64), (b'f', x.to_bits().into()), (b'd', y.to_bits())];
        assert_eq!(
            fill("{{é}} {} {x:?} {:.2} {}", values.into_iter()),
            format!("{{é}} {} {x:?} {y:.2} ?", -3)
        );
        assert_eq!(fill("cut off at {:", values.into_iter()), "cut off at {:");
    }

    #[test]
    fn a_record_of_zeros_holds_no_fault_but_element_zero_does() {
        let mut bytes = [0; FaultRecord::SIZE];
        assert_eq!(FaultRecord::decode(&bytes), None);
        bytes[..8].fill(0xff);
        assert_eq!(FaultRecord::decode(&bytes).map(|fault| fault.index), Some(0));
    }
}
