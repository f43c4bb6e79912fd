//! Cuts a long run into slices, after each of which the caller hears of it and can cancel it.

use crate::Result;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

/// Short enough for a progress bar and for a GPU that also drives a display, and long enough that
/// the waits cost a thousandth of the time.
const SLICE: Duration = Duration::from_millis(50);
/// A short slice times mostly its own overhead, and later steps can be slower than the first.
const MOST_GROWTH: f64 = 64.0;

/// Is told how much work is done, and says whether to go on.
pub type Progress<'a> = &'a mut dyn FnMut(u64) -> ControlFlow<()>;

/// Has `run` take the `steps` in slices, the first of which has `length`. It must wait for each.
/// Returns the steps that were taken.
pub fn in_slices(
    steps: Range<u64>,
    mut length: u64,
    progress: Progress,
    mut run: impl FnMut(Range<u64>) -> Result<()>,
) -> Result<Range<u64>> {
    let mut now = steps.start;
    while now < steps.end {
        let (slice, began) = (now..steps.end.min(now.saturating_add(length)), Instant::now());
        now = slice.end;
        run(slice)?;
        let growth = SLICE.div_duration_f64(began.elapsed()).min(MOST_GROWTH);
        length = ((length as f64 * growth) as u64).max(1);
        if progress(now - steps.start).is_break() {
            break;
        }
    }
    Ok(steps.start..now)
}
