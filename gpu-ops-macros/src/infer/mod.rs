//! Type inference: unification, and the search for trait impls.
//!
//! rustc checks the same code, so this need only find the types of valid programs. It may accept
//! more than rustc does.

mod class;
mod solve;
mod table;

pub use class::Class;
pub use solve::{Solver, elaborate};
pub use table::VarKind;
