//! How a kernel divides its work.

use crate::plan::layout_of;
use crate::{Plan, Stage, Terminal};

/// How a kernel divides its work. It changes no result but the rounding of float scans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Per block: a power of two from 32.
    pub threads: usize,
    /// The consecutive elements that a thread takes at once: a power of two up to 32.
    pub items: usize,
    /// The blocks that the compiler must leave registers for on one multiprocessor.
    pub resident: usize,
    /// How far ahead of its own loads a warp asks L2 for the inputs, in bytes; zero for not at all.
    pub prefetch: usize,
}

/// The most that a thread moves through shared memory; larger elements are accessed in place.
pub(crate) const MOST_STAGED_BYTES: usize = 256;

impl Shape {
    /// The shape that measured best for plans like this one.
    pub fn of(plan: &Plan) -> Self {
        let terminals = || plan.sinks.iter().map(|sink| &sink.terminal);
        let stages = || plan.stages.iter().chain(plan.sinks.iter().flat_map(|sink| &sink.stages));
        let size = |ty| layout_of(ty).size;
        let scanned = || {
            stages().filter_map(|stage| match stage {
                Stage::Scan { value, .. } => Some(value),
                _ => None,
            })
        };
        let read: usize = plan.inputs.iter().map(size).sum();
        let written: usize = terminals().flat_map(Terminal::stored).map(size).sum();
        let widest = scanned().map(size).chain([read, written, 1]).max().unwrap_or(1);
        let items_in = |bytes: usize| 1 << (bytes / widest).clamp(1, 32).ilog2();

        let compacts = plan
            .sinks
            .iter()
            .any(|sink| plan.is_filtered(sink) && !sink.terminal.stored().is_empty());
        let bins = terminals().any(|t| matches!(t, Terminal::Count | Terminal::ScatterAdd { .. }));
        let reduces = terminals().any(|t| matches!(t, Terminal::Reduce { .. }));
        if compacts || scanned().next().is_some() {
            Self { threads: 256, items: items_in(128), resident: 1, prefetch: 0 }
        } else if bins {
            Self { threads: 512, items: items_in(64).min(16), resident: 2, prefetch: 0 }
        } else if reduces {
            Self { threads: 256, items: items_in(64).min(16), resident: 1, prefetch: 0 }
        } else {
            Self { threads: 256, items: items_in(31), resident: 1, prefetch: 0 }
        }
    }
}
