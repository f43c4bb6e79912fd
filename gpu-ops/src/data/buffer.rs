//! An array that lives on a device.

use super::{Memory, Scalar, Slice, SliceMut, View, host};
use crate::{Device, Element, Result};
use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

/// An array on a [`Device`].
///
/// Runs that use a buffer return before they finish; reading it waits for them. If an operator
/// panicked in any run that the contents depend on, every read returns that [`Fault`], until the
/// whole buffer is overwritten.
///
/// [`Fault`]: crate::Fault
pub struct Buffer<T> {
    pub(super) memory: Memory,
    pub(super) capacity: usize,
    /// How many elements a filter kept. Those after them are unwritten.
    pub(super) kept: Option<Scalar<u64>>,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub(crate) fn memory(&self) -> &Memory {
        &self.memory
    }
}

impl<T: Element> Buffer<T> {
    /// Callers must write the elements before anything reads them, or record a fault.
    pub(crate) fn unwritten(device: &Device, capacity: usize) -> Result<Self> {
        Ok(Self::over(Memory::new(device, capacity, Layout::new::<T>())?, capacity))
    }

    /// Like [`unwritten`](Self::unwritten) on the CPU, but [`into_vec`](Self::into_vec) copies nothing.
    pub(crate) fn unwritten_vec(capacity: usize) -> Result<Self> {
        Ok(Self::over(Memory::aligned(&Device::cpu(), capacity, Layout::new::<T>(), 1)?, capacity))
    }

    /// `memory` must have room for the elements.
    pub(crate) fn over(memory: Memory, capacity: usize) -> Self {
        // Naming the constant runs the checks in it.
        let _ = T::ANY_BITS;
        const { assert!(size_of::<T>() > 0, "a buffer cannot hold a type of no size") };
        Self { memory, capacity, kept: None, element: PhantomData }
    }

    pub(crate) fn limited(self, kept: Option<Scalar<u64>>) -> Self {
        Self { kept, ..self }
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(&self.memory, size_of::<T>(), self.capacity, self.kept.as_ref())
    }

    /// The device that holds the buffer.
    pub fn device(&self) -> &Device {
        &self.memory.device
    }

    /// The number of elements. For a filter's output it waits for the count, which after a fault
    /// is zero.
    pub fn len(&self) -> usize {
        self.as_slice().len()
    }

    /// Whether [`len`](Self::len) is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All the elements.
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice::new(self.view())
    }

    /// All the elements, for writing.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut::new(self.view())
    }

    /// The elements in `range`.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        self.as_slice().slice(range)
    }

    /// The elements in `range`, for writing.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        Ok(SliceMut::new(self.view().range(range)?))
    }

    /// The first `count` elements, or all if there are fewer. See [`Slice::take`].
    pub fn take<'a>(&'a self, count: &'a Scalar<u64>) -> Result<Slice<'a, T>> {
        self.as_slice().take(count)
    }

    /// Waits for the runs that write the buffer, and reports their fault.
    pub fn wait(&self) -> Result<()> {
        self.as_slice().wait()
    }

    /// Downloads the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_slice().to_vec()
    }

    /// Like [`to_vec`](Self::to_vec), but a result of `apply` gives up its memory instead of a copy.
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        let len = self.wait().map(|()| self.len())?;
        if !Arc::get_mut(&mut self.memory.block).is_some_and(|block| block.give_up(align_of::<T>()))
        {
            return self.to_vec();
        }
        // A move leaves a filter's output less capacity than its memory has.
        let room = self.memory.size() / size_of::<T>();
        // SAFETY: it was allocated with the layout of `room` elements, of which `len` are written.
        let mut values = unsafe { Vec::from_raw_parts(host(self.memory.address), len, room) };
        values.shrink_to_fit();
        Ok(values)
    }

    /// Downloads the elements into `values`, which must be equally long.
    pub fn copy_to(&self, values: &mut [T]) -> Result<()> {
        self.as_slice().copy_to(values)
    }

    /// Replaces the elements with `values`, which must be equally long.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        self.as_slice_mut().copy_from(values)
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().debug::<T>("Buffer", f)
    }
}
