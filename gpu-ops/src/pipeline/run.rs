//! One run of a pipeline, without its types: what both back ends work from.

use super::{Role, Target};
use crate::data::{Block, Cell, Readable, Status, View};
use crate::encoder::Encoder;
use crate::{Buffer, Device, Element, Error, Fault, Result, Scalar};
use smallvec::SmallVec;
use std::sync::Arc;

/// The most buffers in a zip or an unzip.
pub const MAX_ZIP: usize = 8;

/// The most elements in a run. No memory holds more, but a generator can be asked for any number.
const MAX_LEN: usize = 1 << 40;

/// The buffers of a zip or an unzip.
pub type Views<'a> = SmallVec<[View<'a>; MAX_ZIP]>;

/// Where each buffer of a zip or an unzip starts.
pub type Addresses = [usize; MAX_ZIP];

/// The inputs and outputs of a run. Making one for given buffers touches no heap.
pub struct Run<'a> {
    pub(crate) device: &'a Device,
    pub(crate) inputs: Views<'a>,
    /// The length of the inputs, unless `limit` is lower.
    pub(crate) capacity: usize,
    pub(crate) limit: Option<&'a Scalar<u64>>,
    /// The caller's buffers for the store, if it gave any.
    pub(crate) destinations: Views<'a>,
    /// Whether the first input is also the destination.
    pub(crate) in_place: bool,
    /// Whether the destination is a grid to add to, whose length its sink checks.
    pub(crate) adds: bool,
    /// Everything that the sinks write, in their order.
    pub(crate) targets: SmallVec<[Target; 2 * MAX_ZIP]>,
    pub(crate) parameters: Encoder,
    pub(crate) part: Part,
    /// For a run over data on the host: the elements of all the ranks. Its new buffers become `Vec`s.
    pub(crate) source_len: Option<usize>,
    /// The greatest alignment of the elements of its new buffers.
    pub(crate) new_align: usize,
}

/// How a run relates to the one that the caller asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// The elements from `first` on, which are all that lie below one node of the reduction tree.
    /// Its results stay unfinished.
    Piece {
        first: usize,
    },
    /// No elements: it finishes the results of pieces that had `len` together. Only on the CPU.
    Merge {
        len: usize,
    },
}

impl Part {
    /// The source index of the run's first element.
    pub fn first(self) -> usize {
        if let Self::Piece { first } = self { first } else { 0 }
    }

    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Piece { .. })
    }
}

impl<'a> Run<'a> {
    /// A run of nothing, to be filled in where it lies: it is too large to move cheaply.
    #[inline(always)]
    pub(crate) fn empty() -> Self {
        static CPU: Device = Device::cpu();
        Self {
            device: &CPU,
            inputs: Views::new(),
            capacity: 0,
            limit: None,
            destinations: Views::new(),
            in_place: false,
            adds: false,
            targets: SmallVec::new(),
            parameters: Encoder::default(),
            part: Part::Whole,
            source_len: None,
            new_align: 1,
        }
    }

    /// Sets the inputs, of which there is at least one.
    #[inline]
    pub(crate) fn read(&mut self, inputs: &[View<'a>]) {
        let first = inputs[0];
        (self.device, self.capacity, self.limit) =
            (&first.memory.device, first.capacity, first.limit);
        self.inputs.extend_from_slice(inputs);
    }

    /// Makes the first input the destination too.
    #[inline]
    pub(crate) fn write_in_place(&mut self) {
        self.in_place = true;
        self.destinations.push(self.inputs[0]);
    }

    /// Checks that all the data is on one device, and that the buffers are equally long.
    pub(crate) fn settle(&mut self) -> Result<()> {
        if !self.is_on_one_queue() {
            self.choose_queue()?;
        }
        Self::within_limit(self.capacity)?;
        let identity = |limit: Option<&Scalar<u64>>| limit.map(|limit| Arc::as_ptr(limit.cell()));
        let same_limit = |view: &View| identity(view.limit) == identity(self.limit);
        let stored = if self.adds { 0 } else { self.destinations.len() };
        let (inputs, stored_views) = (&self.inputs, &self.destinations[..stored]);
        if inputs.iter().chain(stored_views).all(|view| view.capacity == self.capacity)
            && inputs.iter().all(same_limit)
            && stored_views.iter().all(|view| view.limit.is_none() || same_limit(view))
        {
            return Ok(());
        }

        // Lengths that were decided on the device can only be compared by waiting for them.
        (self.capacity, self.limit) = (self.len()?, None);
        for view in self.inputs.iter_mut().chain(&mut self.destinations[..stored]) {
            *view = view.resolved()?;
            Error::unless_equal_lengths(self.capacity, view.capacity)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn within_limit(len: usize) -> Result<usize> {
        if len > MAX_LEN {
            Err(Error::invalid("a run can have 2^40 elements at most"))
        } else {
            Ok(len)
        }
    }

    /// The number of elements, which takes a wait if the device decides it.
    pub(crate) fn len(&self) -> Result<usize> {
        let limit = self.limit.map_or(Ok(u64::MAX), Scalar::get)?;
        Ok(self.capacity.min(limit as usize))
    }

    /// Whether all the data belongs to the run's own queue. Every launch asks, and chained iterators
    /// would cost it several times as much.
    #[inline(always)]
    pub(crate) fn is_on_one_queue(&self) -> bool {
        let is_here = |view: &View| view.memory.device == *self.device;
        self.inputs.iter().all(is_here)
            && self.destinations.iter().all(is_here)
            && self.limit.is_none_or(|limit| limit.device() == self.device)
            && self.parameters.borrowed().iter().all(|cell| cell.device == *self.device)
            && self.parameters.tables().iter().all(|table| table.device == *self.device)
    }

    fn choose_queue(&mut self) -> Result<()> {
        self.blocks().try_for_each(|block| self.device.expect_shared(&block.device))?;
        self.cells().try_for_each(|cell| self.device.expect_shared(&cell.device))?;
        // Many queues may read one buffer, but what a run writes is its own.
        if let (Some(_), Some(destination)) = (self.inputs.first(), self.destinations.first()) {
            self.device = &destination.memory.device;
        }
        Ok(())
    }

    /// The memory of every buffer and table that the run was given.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        let views = self.inputs.iter().chain(&self.destinations);
        views.map(|view| &view.memory.block).chain(self.parameters.tables())
    }

    /// The single results that the run reads.
    pub(crate) fn cells(&self) -> impl Iterator<Item = &Arc<Cell>> {
        self.limit.map(Scalar::cell).into_iter().chain(self.parameters.borrowed())
    }

    /// The status of everything that the run reads.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Status> {
        let views = self.inputs.iter().chain(self.destinations.iter().filter(|_| self.adds));
        views.map(|view| &view.memory.status).chain(self.cells().map(|cell| &cell.status))
    }

    /// The fault in what the run reads, as far as statuses are up to date.
    pub(crate) fn inherited_fault(&self) -> Option<Arc<Fault>> {
        self.sources().find_map(Status::fault)
    }

    /// Notes that the targets have been written, or spoilt by `fault`.
    pub(crate) fn conclude(&self, fault: Option<Arc<Fault>>) {
        self.targets.iter().for_each(|target| target.status.written(target.whole, fault.as_ref()));
    }

    /// Adds a new buffer to the targets.
    pub(crate) fn new_buffer<T: Element>(&mut self, len: usize) -> Result<Buffer<T>> {
        let buffer = if self.source_len.is_some() {
            Buffer::unwritten_vec(len)
        } else {
            Buffer::unwritten(self.device, len)
        }?;
        self.new_align = self.new_align.max(align_of::<T>());
        self.targets.push(Target::buffer(buffer.view(), true));
        Ok(buffer)
    }

    /// Adds a new single result to the targets.
    pub(crate) fn new_scalar<T: Readable>(&mut self) -> Result<Scalar<T>> {
        let scalar = Scalar::unwritten(self.device)?;
        self.targets.push(Target::result(scalar.cell(), T::LAYOUT.size));
        Ok(scalar)
    }

    /// Says how the target that was added last is made from pieces.
    #[inline]
    pub(crate) fn last_is(&mut self, role: Role) {
        self.targets.last_mut().expect("the sink has added a target").role = role;
    }

    /// Adds the caller's buffers to the targets. A `partial` run may not replace all of them.
    pub(crate) fn use_destinations(&mut self, partial: bool) {
        // `settle` leaves a destination a limit only if it is the run's.
        let fills = |view: &View| !partial && (self.limit.is_none() || view.limit.is_some());
        self.targets.extend(self.destinations.iter().map(|view| Target {
            role: Role::Column { element_size: view.element_size, filtered: partial },
            ..Target::buffer(*view, fills(view))
        }));
    }
}
