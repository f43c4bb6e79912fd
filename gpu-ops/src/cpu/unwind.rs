//! Turns an operator's panic into a [`Fault`].

use crate::Fault;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// What is learnt about a panic on its way from the hook to [`catch`].
#[derive(Default)]
struct Trace {
    location: Option<(String, u32)>,
    culprit: Option<(&'static str, u64)>,
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static TRACE: RefCell<Trace> = const { RefCell::new(Trace { location: None, culprit: None }) };
}

/// Runs an operator's body, so that a panic inside it is reported with its name and element.
#[inline(always)]
pub fn blame<R>(operator: &'static str, index: u64, body: impl FnOnce() -> R) -> R {
    let guard = Blame(operator, index);
    let result = body();
    std::mem::forget(guard);
    result
}

/// Dropped only by unwinding, so it leaves no code on the path that succeeds.
struct Blame(&'static str, u64);

impl Drop for Blame {
    #[inline(always)]
    fn drop(&mut self) {
        accuse(self.0, self.1);
    }
}

#[cold]
fn accuse(operator: &'static str, index: u64) {
    if CATCHING.get() {
        // Unwinding leaves the innermost operator first.
        TRACE.with_borrow_mut(|trace| _ = trace.culprit.get_or_insert((operator, index)));
    }
}

/// Runs `work`, and returns its panic instead of printing it.
pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Box<Fault>> {
    install_hook();
    let outer = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    outcome.map_err(fault)
}

#[cold]
fn fault(payload: Box<dyn Any + Send>) -> Box<Fault> {
    let Trace { location, culprit } = TRACE.take();
    // The location is missing only if the program has replaced our hook since.
    let (file, line) = location.unwrap_or_default();
    let (operator, index) = culprit.unwrap_or_default();
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("explicit panic");
    Box::new(Fault { message: message.into(), operator: operator.into(), file, line, index })
}

/// Only a hook sees where a panic began. Ours passes every other panic to the one before it.
fn install_hook() {
    static INSTALLED: Once = Once::new();
    // A panic that aborts had better be printed, and a panicking thread may not set a hook.
    if INSTALLED.is_completed() || cfg!(not(panic = "unwind")) || std::thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                return previous(info);
            }
            let location = info.location().map(|at| (at.file().to_owned(), at.line()));
            TRACE.set(Trace { location, culprit: None });
        }));
    });
}
