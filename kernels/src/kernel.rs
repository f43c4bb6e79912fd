//! A plan with its resources laid out. The assembler and the launcher both read this, so the device
//! and the host cannot disagree.

use crate::plan::layout_of;
use crate::stencil::Stencil;
use crate::tuning::{MOST_NOTED_BYTES, MOST_STAGED_BYTES};
use crate::{Error, Layout, Plan, Shape, Sink, Stage, Terminal, Type, Weight, mailbox_words};

/// The most buffers, results and scans of one kernel.
pub(crate) const MOST_PORTS: usize = 40;
/// The size of a block of [`Kernel::FINISH`].
pub(crate) const FINISH_THREADS: u32 = 128;
/// CUDA passes 32,764 bytes, of which the ports take some.
const MOST_PARAMETER_BYTES: u64 = 30 * 1024;
/// Each scan and reduction keeps 32 values in static shared memory, which holds 48 KiB.
const MOST_ACCUMULATOR_BYTES: u64 = 1024;

/// What a kernel reaches through one entry of its launch's table.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Port {
    Input,
    /// A buffer of elements.
    Output,
    /// The totals of tiles, with so many words for each.
    Scan(usize),
    /// Likewise, and the value that they come to.
    Result(usize),
    /// Likewise, for each row of an observer.
    Series(usize),
    Bins(Cell),
}

/// How one bin is accumulated.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cell {
    Count,
    Unordered(Weight),
    Exact(Weight),
}

impl Cell {
    pub fn of(terminal: &Terminal) -> Option<Self> {
        match *terminal {
            Terminal::Count => Some(Self::Count),
            Terminal::ScatterAdd { weight, exact: true } => Some(Self::Exact(weight)),
            Terminal::ScatterAdd { weight, exact: false } => Some(Self::Unordered(weight)),
            _ => None,
        }
    }

    /// Its size in scratch memory, if it is gathered there and written by a second function.
    pub fn scratch_bytes(self) -> usize {
        match self {
            Self::Count => 8,
            Self::Unordered(_) => 0,
            Self::Exact(_) => self.shared_bytes(),
        }
    }

    pub fn shared_bytes(self) -> usize {
        match self {
            Self::Count => 4,
            Self::Unordered(weight) => weight.size(),
            Self::Exact(weight) => 4 * weight.exact_words(),
        }
    }
}

/// The kernel that runs a plan.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) plan: Plan,
    pub(crate) shape: Shape,
    /// The inputs, then the scans and terminals in the order they run.
    pub(crate) ports: Vec<Port>,
    /// Where each input waits in a warp's shared memory. Outputs reuse that memory in turn.
    pub(crate) input_offsets: Vec<usize>,
    pub(crate) staging_per_warp: usize,
    /// Whether buffers that are aligned to 16 bytes need no staging.
    pub(crate) stages_only_unaligned: bool,
    /// At least the static shared memory of the scans and reductions.
    pub(crate) static_shared: usize,
    /// Whether elements wait for the totals of earlier tiles.
    pub(crate) looks_back: bool,
    pub(crate) stencil: Option<Box<Stencil>>,
}

impl Kernel {
    /// The name of the function that runs the plan.
    pub const MAIN: &str = "gpu_ops_main";
    /// The name of the function that then writes counts, exact sums and observed reductions.
    pub const FINISH: &str = "gpu_ops_finish";

    /// Lays out `plan`, or says which limit it is past.
    pub fn new(plan: Plan) -> Result<Self, Error> {
        if let Some(stencil) = Stencil::of(&plan) {
            return stencil.kernel(plan);
        }
        let shape = Shape::of(&plan);
        Self::with_shape(plan, shape)
    }

    /// Lays out `plan` in a shape of the caller's choice, for tuning.
    pub fn with_shape(plan: Plan, shape: Shape) -> Result<Self, Error> {
        let mut kernel = Self {
            plan: plan.clone(),
            shape,
            ports: Vec::new(),
            input_offsets: Vec::new(),
            staging_per_warp: 0,
            stages_only_unaligned: false,
            static_shared: 0,
            looks_back: false,
            stencil: None,
        };
        for input in &plan.inputs {
            kernel.ports.push(Port::Input);
            kernel.input_offsets.push(kernel.staging_per_warp);
            kernel.staging_per_warp += kernel.staging(input);
        }
        let mut accumulators = 0;
        for sink in plan.observing() {
            accumulators += kernel.add_sink(&plan, sink, Port::Series);
        }
        kernel.static_shared += kernel.noted_rows() * (shape.threads + 16) * plan.observed_bytes();
        if kernel.looks_back {
            return Err(Error::OrderedObserver);
        }
        accumulators += kernel.add_scans(&plan.stages);
        for sink in &plan.sinks {
            accumulators += kernel.add_sink(&plan, sink, Port::Result);
        }
        let stored = plan.sinks.iter().flat_map(|sink| sink.terminal.stored());
        let mut runs = plan.inputs.iter().chain(stored).map(|it| layout_of(it).size * shape.items);
        kernel.stages_only_unaligned = !kernel.looks_back
            && plan.loops().next().is_none()
            && runs.all(|run| matches!(run, 1 | 2 | 4 | 8 | 16));
        let ports = kernel.ports.len() as u64;
        Error::unless_within("buffers, results and scans", ports, MOST_PORTS as u64)?;

        let what = "bytes of scanned and reduced values";
        Error::unless_within(what, accumulators as u64, MOST_ACCUMULATOR_BYTES)?;
        Ok(kernel)
    }

    /// The plan that it runs.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether the parameters are too large to pass with the launch, which then passes the address
    /// of a copy in device memory instead.
    pub fn reads_parameters_from_memory(&self) -> bool {
        self.plan.parameters.size as u64 > MOST_PARAMETER_BYTES
    }

    /// The names of its functions, in the order they are launched.
    pub fn entries(&self) -> &'static [&'static str] {
        let finishes = |port: &Port| match port {
            Port::Bins(cell) => cell.scratch_bytes() > 0,
            port => matches!(port, Port::Series(_)),
        };
        if self.ports.iter().any(finishes) { &[Self::MAIN, Self::FINISH] } else { &[Self::MAIN] }
    }

    /// Whether blocks stay to take many tiles, because each has bins of its own to merge.
    pub(crate) fn is_persistent(&self) -> bool {
        self.ports.iter().any(|port| matches!(port, Port::Bins(_)))
    }

    /// How many rows of an observed reduction a block notes before it combines them.
    pub(crate) fn noted_rows(&self) -> usize {
        let row = self.shape.threads * self.plan.observed_bytes().max(1);
        1 << (MOST_NOTED_BYTES / row).clamp(1, 32).ilog2()
    }

    /// The words of a tile's total come in multiples of this. They are read in pairs; and those
    /// that many blocks poll each get a sector of their own, which makes a scan a tenth faster.
    pub(crate) fn node_align(&self) -> usize {
        if self.looks_back { 4 } else { 2 }
    }

    /// A warp's elements, their padding and two words for their alignment, in whole rows of banks.
    fn staging(&self, element: &Type) -> usize {
        let run = layout_of(element).size * self.shape.items;
        let padding = if run.is_power_of_two() { 4 * run } else { 0 };
        if run > MOST_STAGED_BYTES { 0 } else { (32 * run + 32 + padding).next_multiple_of(128) }
    }

    /// Returns the bytes of its scanned and reduced values. A reduction's port is `result`.
    fn add_sink(&mut self, plan: &Plan, sink: &Sink, result: fn(usize) -> Port) -> usize {
        let mut accumulators = self.add_scans(&sink.stages);
        for element in sink.terminal.stored() {
            self.ports.push(Port::Output);
            self.staging_per_warp = self.staging_per_warp.max(self.staging(element));
        }
        if let Terminal::Reduce { value, .. } = &sink.terminal {
            accumulators += layout_of(value).size;
            self.add_tree(result, layout_of(value), 1);
        } else if let Terminal::Pick { store, .. } = &sink.terminal {
            self.ports.extend(store.stored().iter().map(|_| Port::Output));
        } else if let Some(cell) = Cell::of(&sink.terminal) {
            self.ports.push(Port::Bins(cell));
        } else if plan.is_filtered(sink) {
            self.static_shared += 8 * self.shape.threads;
            let mut stages = plan.stages.iter().chain(&sink.stages);
            match stages.rfind(|stage| !matches!(stage, Stage::Map(_) | Stage::Loop(_))) {
                // A scan counts the elements on its way.
                Some(Stage::Scan { .. }) => self.ports.push(Port::Result(0)),
                _ => self.add_tree(Port::Result, Layout::record(&[]), 8),
            }
            self.looks_back = true;
        }
        accumulators
    }

    /// Returns the bytes of their values.
    fn add_scans(&mut self, stages: &[Stage]) -> usize {
        let mut bytes = 0;
        for stage in stages {
            if let Stage::Scan { value, .. } = stage {
                self.looks_back = true;
                self.add_tree(Port::Scan, layout_of(value), 8);
                bytes += layout_of(value).size;
            }
        }
        bytes
    }

    /// A node holds a value, and a count of so many bytes.
    fn add_tree(&mut self, port: fn(usize) -> Port, value: Layout, count: usize) {
        let total = Layout::record(&[value, Layout::scalar(8)]);
        self.static_shared += 32 * total.size + total.align;
        self.ports.push(port(mailbox_words(value.size) + mailbox_words(count)));
    }
}
