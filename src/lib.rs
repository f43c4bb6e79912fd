//! Support code for the tests, examples and benchmarks.

mod harness;

pub use harness::{Outcome, gpu};
