//! The typed form of translated Rust. The front end writes it; the CUDA writer reads nothing else.

mod body;
mod constant;
mod evaluate;
mod graph;
mod item;
mod layout;
mod name;
mod ty;

pub use body::*;
pub use constant::Constant;
pub use evaluate::evaluate;
pub use graph::Walk;
pub use item::*;
pub use layout::{fixed_bytes, holds, holds_reference, layout, offsets, part_types};
pub use name::Name;
pub use ty::{Head, Prim, Substitution, Ty};

use std::rc::Rc;

/// Everything that one translation can see: the library, what carriers brought, and its own items.
/// Answers are worked out on demand, so items may refer to each other in any order.
pub trait Program {
    fn item(&self, name: Name) -> Rc<Item>;
    /// The checked body of a function, unless it came in a carrier or failed to check.
    fn body(&self, name: Name) -> Option<Rc<Body>>;
    /// The CUDA form of a function that has a body.
    fn code(&self, name: Name) -> Rc<Code>;
    /// The value of a const, where it can be computed at build time.
    fn value(&self, name: Name, args: &[Ty]) -> Option<Constant>;
    /// The function that a call reaches once its types are known.
    fn resolve(&self, callee: &Callee) -> Callee;
    /// The types of a variant's fields, given the arguments of its struct or enum.
    fn field_types(&self, adt: Name, args: &[Ty], variant: usize) -> Vec<Ty>;
    fn impls_of(&self, trait_: Name) -> Vec<Name>;
    /// The trait impls whose header names this struct or enum.
    fn impls_for(&self, adt: Name) -> Vec<Name>;
    /// The inherent and trait functions and consts with this label.
    fn members_named(&self, label: Name) -> Vec<Name>;
    /// A library item by its Rust name, and whether users may write that name with no path.
    fn library_item(&self, label: &str) -> Option<(Name, bool)>;
    fn in_library(&self, name: Name) -> bool;
}
