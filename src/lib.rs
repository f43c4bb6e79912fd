//! Support code for the tests, examples and benchmarks.

mod emulate;
mod harness;

pub use emulate::emulate;
pub use harness::{Outcome, gpu};
