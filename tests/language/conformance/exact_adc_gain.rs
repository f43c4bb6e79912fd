//! Saturating, checked and overflowing operations on signed 16-bit samples.

#[gpu_ops::gpu]
mod code {
    const PEDESTAL: i16 = 412;

    pub fn case(x: i16) -> i64 {
        let signal = x.saturating_sub(PEDESTAL).saturating_mul(3);
        let (doubled, clipped) = x.overflowing_add(x);
        let magnitude = x.checked_abs().unwrap_or(-1);
        let gain = match i16::MIN.checked_div(x) {
            Some(g) => g,
            None => 7,
        };
        let mut record = signal as i64;
        for field in [doubled as i64, clipped as i64, magnitude as i64, gain as i64] {
            record = record * 1009 + field;
        }
        record + x.abs_diff(PEDESTAL) as i64 + x.unsigned_abs() as i64
    }
}

const INPUTS: &[i16] =
    &[0, 1, -1, 412, 11_334, 11_335, 16_383, 16_384, -16_385, i16::MAX, i16::MIN];

crate::case!(exact, i16 => i64);
