//! What translation finds besides IR: errors, carriers still to fetch, and facts for rustc to confirm.

use crate::ir::{Name, Prim};
use proc_macro2::Span;
use quote::ToTokens;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, RefCell};
use std::fmt::Display;

/// An assumption about one syntax node, which the check copy makes rustc confirm.
#[derive(Clone)]
pub enum Guard {
    /// The literal has this type.
    Literal(Prim),
    /// The path or method is an annotated function.
    Marked,
    /// The expression or parameter has the struct or enum of this name.
    Adt(Name),
    /// The pattern is a new variable, not a const.
    Binding,
    /// The path is the same const or function as this one of std.
    StdConst(Prim, Name),
    StdFunction(Name),
}

/// Identifies a node for as long as its tree stays in place.
pub fn address<T>(node: &T) -> usize {
    std::ptr::from_ref(node) as usize
}

#[derive(Default)]
pub struct Report {
    pub errors: RefCell<Vec<syn::Error>>,
    /// Counts errors, and uses of what has failed or is still missing.
    pub troubles: Cell<usize>,
    /// Paths that no carrier has answered yet.
    pub missing: RefCell<Vec<syn::Path>>,
    /// By the address of the node.
    pub guards: RefCell<FxHashMap<usize, Guard>>,
    /// Items from outside the unit, each with the path that is assumed to name it.
    pub assumed: RefCell<Vec<(syn::Path, Name)>>,
    seen: RefCell<FxHashSet<String>>,
}

impl Report {
    pub fn error(&self, node: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(node, message));
    }

    pub fn error_at(&self, span: Span, message: impl Display) {
        self.push(syn::Error::new(span, message));
    }

    /// An impl's header is read once for each member, so the same error can come again.
    pub fn push(&self, error: syn::Error) {
        self.trouble();
        if self.is_new(format!("{:?} {error}", error.span().start())) {
            self.errors.borrow_mut().push(error);
        }
    }

    pub fn trouble(&self) {
        self.troubles.set(self.troubles.get() + 1);
    }

    /// Whether this attempt will be made again, with more carriers.
    pub fn is_incomplete(&self) -> bool {
        !self.missing.borrow().is_empty()
    }

    pub fn guard<T>(&self, node: &T, guard: Guard) {
        self.guards.borrow_mut().insert(address(node), guard);
    }

    pub(super) fn is_new(&self, key: String) -> bool {
        self.seen.borrow_mut().insert(key)
    }
}
