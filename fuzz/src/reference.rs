//! Rust's answer: the plain function's, with nothing of gpu-ops in between.

use crate::{Answer, Input, Outcome, Panic};
use std::cell::RefCell;
use std::panic;
use std::sync::Once;

thread_local! {
    /// Present while a function is being tried.
    static CAUGHT: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

pub fn outcome(function: fn(Input) -> Answer, input: Input) -> Outcome {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if CAUGHT.with_borrow(Option::is_none) {
                return previous(info);
            }
            let at = info.location().map(|at| format!("{}:{}", at.file(), at.line()));
            let message = info.payload_as_str().unwrap_or_default().into();
            CAUGHT.set(Some(Panic { message, at: at.unwrap_or_default() }));
        }));
    });
    CAUGHT.set(Some(Panic::default()));
    let answer = panic::catch_unwind(|| function(input));
    let caught = CAUGHT.take();
    answer.map_err(|_| caught.unwrap_or_default())
}
