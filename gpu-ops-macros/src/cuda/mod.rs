//! From the typed IR to CUDA C++.
//!
//! Generic items become templates. A trait's member becomes a class template that each impl
//! specialises. A function that can panic takes the stage's context, sets its fault and returns
//! `{}`, and its callers return at once too; where none can, the optimiser leaves no trace of that.

mod control;
mod expr;
mod function;
mod items;
mod link;
mod message;
mod pattern;
mod scalar;
mod text;

pub use function::write_function;
pub use link::{Reach, link};
pub use text::device_type;
