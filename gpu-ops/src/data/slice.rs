//! Borrowed parts of a buffer.

use super::{Memory, Scalar};
use crate::{Element, Error, Result, try_with_capacity};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

/// A run of elements within one allocation, without their type.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub memory: &'a Memory,
    pub address: usize,
    pub element_size: usize,
    pub capacity: usize,
    /// A count on the device, which shortens the view if it is below the capacity.
    pub limit: Option<&'a Scalar<u64>>,
    /// Whether it has all of its buffer's elements, which after a filter are fewer than fit.
    pub whole: bool,
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn new(
        memory: &'a Memory,
        element_size: usize,
        capacity: usize,
        limit: Option<&'a Scalar<u64>>,
    ) -> Self {
        Self { memory, address: memory.address, element_size, capacity, limit, whole: true }
    }

    /// The same elements with no limit, which takes a wait if there is one.
    #[inline]
    pub fn resolved(self) -> Result<Self> {
        let Some(limit) = self.limit else { return Ok(self) };
        Ok(Self { capacity: self.capacity.min(limit.get()? as usize), limit: None, ..self })
    }

    pub(super) fn range(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let all = self.resolved()?;
        let len = all.capacity;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::OutOfRange { start, end, len });
        }
        let address = all.address + start * all.element_size;
        Ok(Self { address, capacity: end - start, whole: all.whole && end - start == len, ..all })
    }

    pub fn size(&self) -> usize {
        self.capacity * self.element_size
    }

    pub(super) fn debug<T>(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = if self.limit.is_some() { "up to " } else { "" };
        let (element, device) = (std::any::type_name::<T>(), &self.memory.device);
        write!(f, "{name}({bound}{} of {element} on {device})", self.capacity)
    }
}

/// Part of a [`Buffer`](crate::Buffer), to read.
#[derive(Clone, Copy)]
pub struct Slice<'a, T> {
    pub(crate) view: View<'a>,
    element: PhantomData<&'a [T]>,
}

/// Part of a [`Buffer`](crate::Buffer), to write.
pub struct SliceMut<'a, T> {
    pub(crate) view: View<'a>,
    element: PhantomData<&'a mut [T]>,
}

impl<'a, T: Element> Slice<'a, T> {
    pub(super) fn new(view: View<'a>) -> Self {
        Self { view, element: PhantomData }
    }

    /// The number of elements. If a result on the device decides it, this waits for the result,
    /// and after a fault gives zero.
    pub fn len(&self) -> usize {
        // It cannot return a fault, so it leaves that for a read or a pool's shutdown to report.
        if self.view.limit.is_some_and(|limit| limit.cell().is_spoilt().unwrap_or(true)) {
            return 0;
        }
        self.view.resolved().map_or(0, |view| view.capacity)
    }

    /// Whether [`len`](Self::len) is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements in `range`.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.view.range(range).map(Self::new)
    }

    /// The first `count` elements, or all if there are fewer.
    ///
    /// The count stays on the device: a pipeline can run over the slice before it is known.
    pub fn take(&self, count: &'a Scalar<u64>) -> Result<Self> {
        self.view.memory.device.expect_shared(count.device())?;
        Ok(Self::new(View { limit: Some(count), whole: false, ..self.view.resolved()? }))
    }

    /// Waits for the runs that write the buffer, and reports their fault.
    pub fn wait(&self) -> Result<()> {
        self.view.resolved()?.memory.wait()
    }

    /// Downloads the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let view = self.view.resolved()?;
        let mut values = try_with_capacity::<T>(view.capacity)?;
        // SAFETY: the view lies in its memory, and `values` has room for its elements, which are
        // valid since no fault was reported.
        unsafe {
            view.memory.read(view.address, view.size(), values.as_mut_ptr().cast())?;
            values.set_len(view.capacity);
        }
        Ok(values)
    }

    /// Downloads the elements into `values`, which must be equally long.
    pub fn copy_to(&self, values: &mut [T]) -> Result<()> {
        let view = self.view.resolved()?;
        Error::unless_equal_lengths(view.capacity, values.len())?;
        // SAFETY: the view lies in its memory, and is as long as `values`.
        unsafe { view.memory.read(view.address, view.size(), values.as_mut_ptr().cast()) }
    }
}

impl<'a, T: Element> SliceMut<'a, T> {
    pub(super) fn new(view: View<'a>) -> Self {
        Self { view, element: PhantomData }
    }

    /// The same elements, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        Slice::new(self.view)
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((Self::new(self.view.range(..middle)?), Self::new(self.view.range(middle..)?)))
    }

    /// Replaces the elements with `values`, which must be equally long.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        let view = self.view.resolved()?;
        Error::unless_equal_lengths(view.capacity, values.len())?;
        // SAFETY: the view lies in its memory, is borrowed exclusively and is as long as `values`.
        unsafe { view.memory.write(view.address, view.size(), view.whole, values.as_ptr().cast()) }
    }
}

impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.debug::<T>("Slice", f)
    }
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.debug::<T>("SliceMut", f)
    }
}
