//! What a pipeline does, in the one form that every kernel is assembled from.

use crate::{Layout, Type};

/// `inputs -> stages -> sinks`: one pass over the data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    /// The element types of the buffers read. The first stage receives `Unit` for none, the element
    /// for one, and a `Tuple` for more.
    pub inputs: Vec<Type>,
    /// Applied in order.
    pub stages: Vec<Stage>,
    /// Each receives what the last stage gives.
    pub sinks: Vec<Sink>,
    /// The bytes that hold every operator's parameters.
    pub parameters: Layout,
}

/// An operator, and where its value lies in the parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    /// The type for which `Operator_call` is specialised.
    pub ty: Type,
    /// In bytes.
    pub offset: usize,
}

/// A step between the inputs and a sink. An element keeps its source index through all of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Replaces each element with the operator's output.
    Map(Op),
    /// Keeps, in order, the elements for which the operator returns `true`.
    Filter(Op),
    /// Keeps, in order, the values of the operator's `Some` outputs.
    FilterMap(Op),
    /// Replaces each element with the combination of those up to it.
    Scan {
        /// The type of the elements.
        value: Type,
        /// An associative operator from `Tuple<value, value>` to `value`.
        combine: Op,
        /// Makes the scan exclusive: the offset in the parameters of the value that comes first.
        initial: Option<usize>,
    },
    /// Takes each element through a range of steps.
    Loop(Loop),
}

/// A step loop. Only one that is all of its plan can have observers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// The type of the elements, before and after each step.
    pub state: Type,
    /// The offset in the parameters of the first step and the end, each a `u64`.
    pub steps: usize,
    /// Asked before each step. An element stops once any returns `true`.
    pub until: Vec<Op>,
    /// The operators of one step, in order.
    pub body: Vec<Op>,
    /// Their outputs come before those of the plan's own sinks.
    pub observers: Vec<Observer>,
}

/// Sinks that a loop feeds every so many steps. Their outputs have a row for each time, and start
/// as zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Observer {
    /// The offset in the parameters of the period, a `u64` that is not zero.
    pub period: usize,
    /// Each receives the states.
    pub sinks: Vec<Sink>,
}

/// One destination of a pipeline, with the stages that it alone sees.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sink {
    /// Applied after the plan's own.
    pub stages: Vec<Stage>,
    /// What becomes of the elements.
    pub terminal: Terminal,
}

/// What a sink does with its elements. Each variant says which [`Output`](crate::Output)s it takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Terminal {
    /// Writes one buffer. After a filter a second output follows: a `u64` result that counts the
    /// elements kept, of which those beyond the buffer's length are not written.
    Store(Type),
    /// Writes each field of a `Tuple` to a buffer of its own; after a filter, the count follows.
    Unzip(Vec<Type>),
    /// Writes chosen elements to their places in a buffer, or a `Tuple`'s fields in one each.
    Pick {
        /// What a store of all the elements would be.
        store: Box<Terminal>,
        /// The offset in the parameters of the `Pick`.
        chosen: usize,
    },
    /// Writes one result.
    ///
    /// Elements combine in a perfect binary tree over their source indices: a node is
    /// `combine(left, right)`, or the one child that is present. `combine` sees as its index the
    /// last index below its node that is within the source.
    Reduce {
        /// The type of the elements.
        value: Type,
        /// An associative operator from `Tuple<value, value>` to `value`.
        combine: Op,
        /// Makes the result from `Option<value>`, which is `None` if no element arrived.
        finish: Op,
    },
    /// Takes unsigned bin numbers, and fills a `u64` buffer with how often each came. A bin beyond
    /// the buffer is a fault.
    Count,
    /// Takes `Tuple<bin, weight>`, or an array of them, and adds each weight to its place in a
    /// buffer. A bin beyond the buffer is a fault.
    ScatterAdd {
        /// The type of the weights and the buffer.
        weight: Weight,
        /// Whether each place becomes the exact sum of its old value and its weights, rounded once;
        /// an integer that does not fit is a fault. Otherwise floats add in any order and integers
        /// wrap.
        exact: bool,
    },
}

/// The numbers that can be added to bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants are Rust's own types")]
pub enum Weight {
    F32,
    F64,
    I32,
    I64,
    U32,
    U64,
}

impl Weight {
    /// The weight that `ty` is, if it is one.
    pub fn of(ty: &Type) -> Option<Self> {
        let name = ty.to_string();
        [Self::F32, Self::F64, Self::I32, Self::I64, Self::U32, Self::U64]
            .into_iter()
            .find(|weight| weight.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U32 => "u32",
            Self::U64 => "u64",
        }
    }

    pub(crate) fn size(self) -> usize {
        match self {
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 => 8,
        }
    }

    /// The 32-bit words of one exact sum: room for 2^64 of the largest weight, in units of the
    /// smallest, and for floats a word that notes infinities and NaN.
    pub(crate) const fn exact_words(self) -> usize {
        match self {
            Self::F32 => 12,
            Self::F64 => 69,
            Self::I32 | Self::U32 => 4,
            Self::I64 | Self::U64 => 5,
        }
    }
}

impl Plan {
    /// Whether a filter comes before `sink`, so that how many elements reach it is not known ahead.
    pub fn is_filtered(&self, sink: &Sink) -> bool {
        let filters = |stage: &Stage| matches!(stage, Stage::Filter(_) | Stage::FilterMap(_));
        self.stages.iter().chain(&sink.stages).any(filters)
    }

    /// Every stage outside the observers.
    pub(crate) fn all_stages(&self) -> impl Iterator<Item = &Stage> {
        self.stages.iter().chain(self.sinks.iter().flat_map(|sink| &sink.stages))
    }

    pub(crate) fn loops(&self) -> impl Iterator<Item = &Loop> {
        self.all_stages()
            .filter_map(|stage| if let Stage::Loop(it) = stage { Some(it) } else { None })
    }

    /// The sinks of the observers.
    pub(crate) fn observing(&self) -> impl Iterator<Item = &Sink> {
        self.loops().flat_map(|it| &it.observers).flat_map(|observer| &observer.sinks)
    }

    /// The bytes of one total and its flag, for each of the observers' reductions.
    pub(crate) fn observed_bytes(&self) -> usize {
        let total = |sink: &Sink| match &sink.terminal {
            Terminal::Reduce { value, .. } => layout_of(value).size + 1,
            _ => 0,
        };
        self.observing().map(total).sum()
    }
}

impl Terminal {
    /// The element types of the buffers that it fills in order.
    pub(crate) fn stored(&self) -> &[Type] {
        match self {
            Self::Store(element) => std::slice::from_ref(element),
            Self::Unzip(elements) => elements,
            _ => &[],
        }
    }
}

/// The layout of a type that values have.
pub(crate) fn layout_of(ty: &Type) -> Layout {
    match ty {
        Type::Named { layout, .. } => *layout,
        Type::Const(_) => Layout::record(&[]),
    }
}
