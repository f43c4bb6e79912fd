//! Compares rustc with the generated CUDA, on random operators.
//!
//! [`build`] turns the generator's cases into programs, and each of those calls [`judge`].

mod batch;
mod judge;
mod program;
mod reference;
mod verdict;

pub use batch::{Batch, Mode};
pub use judge::{Spec, judge};
pub use program::build;

type Input = [u128; gpu_ops_generator::WORDS + 1];
type Answer = [u64; 2];
type Outcome = Result<Answer, Panic>;

/// What stops the fuzzer itself.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Debug, Default)]
struct Panic {
    message: String,
    /// `file:line`.
    at: String,
}
