//! Whether this thread is inside a recording's closure. Other threads use the same queue as ever.

use crate::cuda::Tape;
use crate::{Error, Result};
use std::cell::RefCell;
use std::mem::ManuallyDrop;

pub const WAIT: &str = "wait or read on the host: return results, and read them after the replay";

struct Capture {
    /// Present on a GPU. The CPU runs pipelines at once, but refuses the same things.
    tape: Option<Tape>,
    /// The first refusal, which some callers, such as `len`, cannot return.
    refusal: Option<Error>,
}

thread_local! {
    // With no destructor it can be read while a thread ends, and costs a launch next to nothing.
    static CURRENT: RefCell<ManuallyDrop<Option<Box<Capture>>>> =
        const { RefCell::new(ManuallyDrop::new(None)) };
}

fn replace(capture: Option<Box<Capture>>) -> Option<Box<Capture>> {
    CURRENT.with_borrow_mut(|current| std::mem::replace(&mut **current, capture))
}

/// Puts back the thread's earlier state when dropped.
pub struct Restore(Option<Box<Capture>>);

impl Drop for Restore {
    fn drop(&mut self) {
        replace(self.0.take());
    }
}

/// Calls a recording's closure, and returns the tape with its runs added.
pub(super) fn during<R>(
    tape: Option<Tape>,
    script: impl FnOnce() -> Result<R>,
) -> Result<(R, Option<Tape>)> {
    let _restore = Restore(replace(Some(Box::new(Capture { tape, refusal: None }))));
    let output = script();
    let Capture { tape, refusal } = *replace(None).expect("every pause has ended");
    refusal.map_or(output, Err).map(|output| (output, tape))
}

#[inline]
pub fn is_active() -> bool {
    CURRENT.with_borrow(|current| current.is_some())
}

/// Calls `record` with the tape, if this thread is recording on a GPU.
#[inline]
pub fn with_tape<R>(record: impl FnOnce(&mut Tape) -> R) -> Option<R> {
    CURRENT.with_borrow_mut(|current| current.as_mut()?.tape.as_mut().map(record))
}

/// Fails, and fails the recording, if this thread is in one.
#[inline]
pub fn refuse(what: &str) -> Result<()> {
    CURRENT.with_borrow_mut(|current| {
        let Some(capture) = current.as_mut() else { return Ok(()) };
        let error = Error::invalid(format!("a recording cannot {what}"));
        capture.refusal.get_or_insert_with(|| error.clone());
        Err(error)
    })
}

pub fn refuse_other_device() -> Result<()> {
    refuse("use data on another queue or device, except tables: use `move_to` or `to_device` first")
}

/// Lets a run on the CPU read its own data, and its thread take on other work, until dropped.
pub fn pause_for_cpu() -> Result<Restore> {
    with_tape(|_| ()).map_or(Ok(()), |()| refuse_other_device())?;
    Ok(Restore(replace(None)))
}
