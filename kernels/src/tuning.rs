//! How a kernel divides its work.

use crate::plan::layout_of;
use crate::{Layout, Plan, Sink, Stage, Terminal};

/// How a kernel divides its work. It changes no result but the rounding of float scans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Per block: a power of two from 32.
    pub threads: usize,
    /// The consecutive elements that a thread takes at once: a power of two up to 32.
    pub items: usize,
    /// The most times that a block takes `threads * items` elements before it combines their totals:
    /// a power of two, up to 1,024 threads' worth. It must be 1 for a scan or a filtered store.
    pub rounds: usize,
    /// The blocks that one multiprocessor should hold. The compiler must leave registers for them,
    /// unless the plan has a loop, whose state must never spill.
    pub resident: usize,
    /// How far ahead of its own loads a warp asks L2 for the inputs, in bytes; zero for not at all.
    pub prefetch: usize,
}

/// The most that a thread moves through shared memory; larger elements are accessed in place.
pub(crate) const MOST_STAGED_BYTES: usize = 256;

/// The most that a block moves through shared memory at once, so that it fits on every GPU.
const MOST_BLOCK_BYTES: usize = 32 * 1024;

/// A thread fetches larger parameters once for all its items, so it should have many. A polynomial
/// of 64 coefficients takes 745 us with 16 items, and 849 with 4.
const MOST_PARAMETERS_KEPT: usize = 128;

/// The shared memory in which threads note their totals of observed reductions, for several rows.
pub(crate) const MOST_NOTED_BYTES: usize = 20 * 1024;

// Times are in microseconds, for 1 GiB of floats on an H100.

/// One access for each thread: 713, and 718 with no prefetch or one of 4 MiB. The prefetch also
/// keeps memory busy when an operator's registers leave room for few threads.
const MAP: Tuned = Tuned { run: 16, threads: 256, most_items: 16, resident: 1, prefetch: 2 << 20 };
/// Staging costs each warp the same few hundred instructions, however much it moves. Bytes at odd
/// offsets take 799 with 16 to a thread.
const STAGED_MAP: Tuned = Tuned { run: 64, threads: 128, most_items: 32, ..MAP };
/// 354; 362 with a prefetch, and 383 with 16 bytes to a thread. One block covers a small input.
const REDUCE: Tuned = Tuned { run: 64, threads: 256, most_items: 32, resident: 4, prefetch: 0 };
/// 256 bins: 353; 387 with 8 items. Their blocks drift apart, so a prefetch is evicted unused: 508.
const BINS: Tuned = Tuned { threads: 512, resident: 2, ..REDUCE };
/// A store and three reductions: 729; 740 with no prefetch, and 744 with 256 threads.
const STORE_AND_REDUCE: Tuned = Tuned { prefetch: 2 << 20, ..BINS };
/// Atomics set the pace. For a quarter of that input and 2^20 bins: 793, and 825 with 8 items.
const SCATTER: Tuned = Tuned { most_items: 4, resident: 3, ..BINS };
/// A scan: 724; 753 with 16 items, 748 with a prefetch of 6 MiB, and over 820 with none. A filter:
/// 535; 594 with 16 items.
const LOOK_BACK: Tuned =
    Tuned { run: 128, threads: 256, most_items: 32, resident: 4, prefetch: 4 << 20 };
/// The compiler gives each byte of an array a register. 127 of them: 712, and 856 if it may.
const BYTES: Tuned = Tuned { resident: 5, ..STAGED_MAP };
/// Arithmetic sets the pace, so each element gets a thread. Blocks are small, because each stays
/// until its last element stops.
const LOOP: Tuned = Tuned { run: 1, threads: 128, most_items: 1, resident: 8, prefetch: 0 };
/// A thread's elements share the cost of observing. 2^22 ions with a sum at each of 1,000 steps:
/// 5,590, and 5,980 with 256 threads. Eight items take 5,400, but double the code, and the time
/// for an ensemble too small to fill the GPU.
const OBSERVED_LOOP: Tuned = Tuned { run: 128, most_items: 4, resident: 4, ..LOOP };

#[derive(Clone, Copy)]
struct Tuned {
    /// The most bytes of a thread's items.
    run: usize,
    threads: usize,
    most_items: usize,
    resident: usize,
    prefetch: usize,
}

impl Tuned {
    fn items(self, widest: usize) -> usize {
        1 << (self.run / widest).clamp(1, self.most_items).ilog2()
    }
}

impl Shape {
    /// The shape that measured best for plans like this one.
    pub fn of(plan: &Plan) -> Self {
        let any_sink = |is: fn(&Terminal) -> bool| plan.sinks.iter().any(|sink| is(&sink.terminal));
        let scanned = plan.all_stages().filter_map(|stage| match stage {
            Stage::Scan { value, .. } => Some(layout_of(value).size),
            _ => None,
        });
        let scanned = scanned.max();
        let stored = plan.sinks.iter().flat_map(|sink| sink.terminal.stored());
        let buffers: Vec<_> = plan.inputs.iter().chain(stored).map(layout_of).collect();
        let (read, written) = buffers.split_at(plan.inputs.len());
        let bytes = |side: &[Layout]| side.iter().map(|element| element.size).sum::<usize>();
        let widest = bytes(read).max(bytes(written)).max(scanned.unwrap_or(1));

        if plan.loops().next().is_some() {
            let observed = plan.observing().flat_map(|sink| sink.terminal.stored());
            let widest = observed.map(|element| layout_of(element).size).fold(widest, usize::max);
            let combines = |sink: &Sink| !matches!(sink.terminal, Terminal::Pick { .. });
            let tuned = if plan.observing().any(combines) { OBSERVED_LOOP } else { LOOP };
            let room = MOST_NOTED_BYTES / plan.observed_bytes().max(1);
            let tuned = Tuned { threads: room.clamp(32, tuned.threads), ..tuned };
            return Self::fitting(tuned, tuned.items(widest), widest);
        }

        let compacts = |sink: &Sink| plan.is_filtered(sink) && !sink.terminal.stored().is_empty();
        let looks_back = scanned.is_some() || plan.sinks.iter().any(compacts);
        let reduces = any_sink(|terminal| matches!(terminal, Terminal::Reduce { .. }));
        let tuned = if looks_back {
            LOOK_BACK
        } else if any_sink(|terminal| matches!(terminal, Terminal::ScatterAdd { .. })) {
            if plan.sinks.len() == 1 { SCATTER } else { BINS }
        } else if any_sink(|terminal| matches!(terminal, Terminal::Count)) {
            BINS
        } else if reduces {
            if written.is_empty() { REDUCE } else { STORE_AND_REDUCE }
        } else if buffers.iter().any(|element| element.align == 1 && element.size > 96) {
            BYTES
        } else if matches!(widest, 2 | 4 | 8 | 16) && plan.parameters.size <= MOST_PARAMETERS_KEPT {
            MAP
        } else {
            STAGED_MAP
        };

        // Several sinks keep every item in a register until the last of them has run.
        // Bytes are an exception if they only meet reductions, whose cost is mostly for each warp.
        let reduces_bytes = widest == 1
            && plan.sinks.iter().all(|sink| matches!(sink.terminal, Terminal::Reduce { .. }));
        let is_shared = plan.sinks.len() > 1 && !looks_back && !reduces_bytes;
        let mut items = tuned.items(widest).min(if is_shared { 16 } else { usize::MAX });
        // Runs of whole 4-byte words are staged faster: for elements of 17 bytes, 719 against 791.
        while items * widest <= 48 && items < 4 && buffers.iter().any(|x| x.size * items % 4 != 0) {
            items *= 2;
        }
        let shape = Self::fitting(tuned, items, widest);
        // Several rounds leave fewer totals to store and combine, which one small total of much input
        // does not need.
        let is_light = |sink: &Sink| matches!(&sink.terminal, Terminal::Reduce { value, .. } if layout_of(value).size <= 8);
        let is_light = items * bytes(read) > 32 && matches!(&*plan.sinks, [only] if is_light(only));
        let rounds = if reduces && !looks_back && !is_light { 1024 / shape.threads } else { 1 };
        Self { rounds, ..shape }
    }

    /// As many threads as are tuned, if their items of `widest` bytes fit in shared memory.
    fn fitting(tuned: Tuned, items: usize, widest: usize) -> Self {
        let threads = 1 << (MOST_BLOCK_BYTES / (items * widest)).clamp(32, tuned.threads).ilog2();
        Self { threads, items, rounds: 1, resident: tuned.resident, prefetch: tuned.prefetch }
    }
}
