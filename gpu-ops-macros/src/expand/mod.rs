//! What `#[gpu]` and `#[gpu_operator]` write.
//!
//! `attribute` gives rustc the item at once, so that a failed translation causes no further errors.
//! `close` then fetches carriers until it can translate, and writes the rest.

mod attribute;
mod check_copy;
mod close;
mod host;
mod identity;
mod operator;
mod register;
mod shape;
mod value;
mod variants;

pub use attribute::{attribute, translate};
pub use close::{Outcome, close, resume};
pub use operator::closure_stage;
pub use value::library_value;
