//! The operator language: translated code must give what rustc gives for the same source.

// The cases are there to exercise syntax, including what lints advise against.
#![allow(confusable_idents, mixed_script_confusables, clippy::all)]

mod check;
mod conformance;
mod faults;
mod features;
mod lists;
mod operators;
mod printing;
mod tables;
