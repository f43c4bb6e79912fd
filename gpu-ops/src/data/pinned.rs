//! An array on the host that a GPU can copy without staging.

use super::{Memory, host};
use crate::cuda::PinnedBytes;
use crate::{Device, Element, Error, Result, cpu};
use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// A slice in page-locked host memory, which every GPU reads and writes at the full speed of its bus.
///
/// Pinning is slow, and takes the pages from the rest of the system, so it suits arrays that are
/// used many times. Made for the CPU, it is ordinary memory.
///
/// ```
/// use gpu_ops::{Pinned, prelude::*};
///
/// let device = Device::auto()?;
/// let mut samples = Pinned::<f32>::zeros(&device, 1000)?;
/// samples[7] = 3.0;
/// pipeline![|x: f32| x * x].apply_in_place(&device, &mut samples)?;
/// assert_eq!(samples[7], 9.0);
/// # Ok::<(), gpu_ops::Error>(())
/// ```
pub struct Pinned<T> {
    memory: Memory,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Pinned<T> {
    /// A copy of `values`.
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        let memory = unwritten(device, values.len(), Layout::new::<T>())?;
        // SAFETY: the memory is new, and as long as the values.
        unsafe { cpu::copy(values.as_ptr().cast(), host(memory.address), size_of_val(values)) };
        Ok(Self { memory, len: values.len(), element: PhantomData })
    }

    /// `len` zeros. Like [`Device::zeros`], it does not compile unless all bits are valid for `T`.
    pub fn zeros(device: &Device, len: usize) -> Result<Self> {
        const { assert!(T::ANY_BITS, "zero bytes may not be a value of this type: use `from_slice`") };
        let memory = unwritten(device, len, Layout::new::<T>())?;
        memory.zero()?;
        Ok(Self { memory, len, element: PhantomData })
    }
}

fn unwritten(device: &Device, len: usize, element: Layout) -> Result<Memory> {
    let Some(queue) = device.queue() else { return Memory::new(device, len, element) };
    let no_room = Error::OutOfMemory { bytes: len as u128 * element.size() as u128 };
    let size = len.checked_mul(element.size());
    let layout = size.and_then(|size| Layout::from_size_align(size, element.align()).ok());
    let layout = layout.ok_or(no_room)?;
    let bytes = PinnedBytes::new(queue.gpu(), layout.size() + layout.align())?;
    // SAFETY: the bytes have room for the layout once aligned, and live as long as the memory.
    Ok(unsafe { Memory::on_host(bytes.address.next_multiple_of(layout.align()), layout, bytes) })
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements were written when it was made, and no copy outlives its borrow.
        unsafe { std::slice::from_raw_parts(host(self.memory.address), self.len) }
    }
}

impl<T> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and it is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(host(self.memory.address), self.len) }
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned({} of {})", self.len, std::any::type_name::<T>())
    }
}
