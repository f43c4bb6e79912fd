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
    length: u64,
    progress: Progress,
    run: impl FnMut(Range<u64>) -> Result<()>,
) -> Result<Range<u64>> {
    in_agreed_slices(steps, Ok(length), progress, &|length| length, run)
}

/// The same, in step with other processes. Before each slice and after the last, `agree` takes the
/// length that this one wants, and gives the least of all. Zero ends the run.
pub fn in_agreed_slices(
    steps: Range<u64>,
    length: Result<u64>,
    progress: Progress,
    agree: &dyn Fn(Result<u64>) -> Result<u64>,
    mut run: impl FnMut(Range<u64>) -> Result<()>,
) -> Result<Range<u64>> {
    let (mut now, mut length) = (steps.start, agree(length)?);
    while now < steps.end && length > 0 {
        let (slice, began) = (now..steps.end.min(now.saturating_add(length)), Instant::now());
        now = slice.end;
        length = agree(run(slice).map(|()| {
            let growth = SLICE.div_duration_f64(began.elapsed()).min(MOST_GROWTH);
            match progress(now - steps.start) {
                ControlFlow::Continue(()) => ((length as f64 * growth) as u64).max(1),
                ControlFlow::Break(()) => 0,
            }
        }))?;
    }
    Ok(steps.start..now)
}
