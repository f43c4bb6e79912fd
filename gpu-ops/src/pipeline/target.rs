//! What a run writes, and how the pieces of a split run add up to it.

use crate::data::{Cell, Status, View};
use std::sync::Arc;

/// A buffer or a result that a run writes.
pub struct Target {
    pub(crate) address: usize,
    /// The elements of a buffer.
    pub(crate) len: usize,
    /// Those of them that one observation writes: all, outside a loop.
    pub(crate) row_len: usize,
    /// In bytes.
    pub(crate) size: usize,
    pub(crate) status: Status,
    /// Whether the run replaces all of it, and with that any earlier fault.
    pub(crate) whole: bool,
    /// Present for a single result.
    pub(crate) cell: Option<Arc<Cell>>,
    pub(crate) role: Role,
    /// In a merge: what the pieces left unfinished.
    pub(crate) earlier: Option<Arc<Vec<u8>>>,
}

/// What a piece of a run contributes to a target.
#[derive(Clone, Copy)]
pub enum Role {
    /// Nothing that can be merged, so the run stays in one piece.
    Whole,
    /// Its own elements.
    Column {
        element_size: usize,
        /// Whether the next `Kept` says how many.
        filtered: bool,
    },
    /// How many elements it stored after a filter.
    Kept,
    /// A node of the reduction tree: an `Option` of so many bytes.
    Total { size: usize },
    /// The elements that it has of those chosen, in their places. All other bytes are zero.
    Picked,
    /// Sums that are not yet rounded.
    Bins {
        /// The bytes of one.
        size: usize,
        /// They are cut into words of so many bytes: the first word of every bin, then the second.
        word: usize,
        /// Adds the second set of sums to the first.
        add: fn(&mut [u8], &[u8]),
    },
}

impl Target {
    pub(crate) fn new(address: usize, len: usize, size: usize, status: Status) -> Self {
        let (cell, earlier) = (None, None);
        Self {
            address,
            len,
            row_len: len,
            size,
            status,
            whole: true,
            cell,
            role: Role::Whole,
            earlier,
        }
    }

    /// The bytes that a piece leaves for it, unless it is a column.
    pub(crate) fn unfinished_size(&self) -> usize {
        match self.role {
            Role::Total { size } | Role::Bins { size, .. } => size * self.len,
            _ => self.size,
        }
    }

    pub(crate) fn buffer(view: View, fills: bool) -> Self {
        let status = view.memory.status.clone();
        let target = Self::new(view.address, view.capacity, view.size(), status);
        Self { whole: fills && view.whole, ..target }
    }

    pub(crate) fn result(cell: &Arc<Cell>, size: usize) -> Self {
        Self { cell: Some(cell.clone()), ..Self::new(cell.address(), 1, size, cell.status.clone()) }
    }
}

/// The targets that the sinks have yet to claim, in the order in which they added them.
pub type Targets<'a> = std::slice::Iter<'a, Target>;

/// The next target.
pub fn claim_target<'a>(targets: &mut Targets<'a>) -> &'a Target {
    targets.next().expect("a sink claims only the targets that it added")
}

/// The address of the next target.
pub fn claim(targets: &mut Targets) -> usize {
    claim_target(targets).address
}
