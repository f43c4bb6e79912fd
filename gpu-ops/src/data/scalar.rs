//! A single result that lives on a device.

use super::{Memory, Status, host};
use crate::cuda::Slot;
use crate::device::Backend;
use crate::encoder::Encoder;
use crate::pipeline::Item;
use crate::{Device, Element, Result, Value};
use smallvec::SmallVec;
use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// The result of a reduction, or the count of a filter. It never changes, and clones share it.
///
/// [`get`](Self::get) brings it to the host. A later pipeline can also use it where it is, with no
/// wait: as an argument through [`With`](crate::stages::With), or as a length through
/// [`Buffer::take`](crate::Buffer::take).
#[derive(Clone)]
pub struct Scalar<T> {
    cell: Arc<Cell>,
    value: PhantomData<T>,
}

/// Room for one value, in the device's layout on both back ends.
pub struct Cell {
    pub device: Device,
    pub status: Status,
    pub place: Place,
}

pub enum Place {
    Cpu(Memory),
    Gpu(Slot),
}

impl Cell {
    pub fn address(&self) -> usize {
        match &self.place {
            Place::Cpu(memory) => memory.address,
            Place::Gpu(slot) => slot.address,
        }
    }
}

impl<T: Readable> Scalar<T> {
    /// Callers must write the value before anything reads it, or record a fault.
    pub(crate) fn unwritten(device: &Device) -> Result<Self> {
        let size = T::LAYOUT.size;
        let place = match device.0 {
            Backend::Cpu => Place::Cpu(Memory::new(device, size, Layout::new::<u8>())?),
            Backend::Cuda(gpu) => Place::Gpu(Slot::new(gpu, size)?),
        };
        let cell = Cell { device: device.clone(), status: Status::default(), place };
        Ok(Self { cell: Arc::new(cell), value: PhantomData })
    }

    /// Waits for the run that computes the value, and returns it or the run's fault.
    pub fn get(&self) -> Result<T> {
        let mut posted = SmallVec::<[u8; 64]>::new();
        let bytes = match &self.cell.place {
            Place::Cpu(memory) => host(memory.address),
            Place::Gpu(slot) => {
                posted.resize(T::LAYOUT.size, 0);
                slot.read(&mut posted)?;
                posted.as_mut_ptr()
            }
        };
        self.cell.status.check()?;
        // SAFETY: the run had no fault, so it wrote a `T`.
        Ok(unsafe { T::decode(bytes) })
    }
}

impl<T> Scalar<T> {
    /// The device that holds the value.
    pub fn device(&self) -> &Device {
        &self.cell.device
    }

    pub(crate) fn cell(&self) -> &Arc<Cell> {
        &self.cell
    }
}

impl<T> fmt::Debug for Scalar<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Scalar({} on {})", std::any::type_name::<T>(), self.device())
    }
}

/// Writes a result of the CPU.
///
/// # Safety
///
/// `address` must be that of a `Scalar<T>` on the CPU that nothing else can read yet.
pub unsafe fn write_result<T: Value>(value: &T, address: usize) {
    let mut encoder = Encoder::default();
    value.encode(&mut encoder);
    let bytes = encoder.bytes();
    // SAFETY: the cell has room for a `T` in the device's layout.
    unsafe { host::<u8>(address).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
}

/// What a [`Scalar`] can hold: an [`Element`], or options and tuples of them.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a reduction cannot return `{Self}`",
    note = "it can return what a buffer holds, or options and tuples of that"
)]
pub unsafe trait Readable: Item {
    /// `bytes` must point to a value in the device's layout, aligned or not.
    #[doc(hidden)]
    unsafe fn decode(bytes: *const u8) -> Self;
}

// SAFETY: an element has the same layout on both sides.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Readable for T {
    unsafe fn decode(bytes: *const u8) -> T {
        // SAFETY: the caller vouches for the value.
        unsafe { bytes.cast::<T>().read_unaligned() }
    }
}

/// Decodes the field of a record that follows `offset`, and moves `offset` past it.
///
/// # Safety
///
/// That field must be a `T`.
unsafe fn field<T: Readable>(record: *const u8, offset: &mut usize) -> T {
    let start = offset.next_multiple_of(T::LAYOUT.align);
    *offset = start + T::LAYOUT.size;
    // SAFETY: the caller vouches for the field.
    unsafe { T::decode(record.add(start)) }
}

// SAFETY: on the device an option is a tag byte, then a value that is valid if the tag is not zero.
unsafe impl<T: Readable> Readable for Option<T> {
    unsafe fn decode(bytes: *const u8) -> Self {
        // SAFETY: as above.
        unsafe { (*bytes != 0).then(|| field(bytes, &mut 1)) }
    }
}

macro_rules! readable {
    ($($T:ident $i:tt),*) => {
        // SAFETY: on the device a tuple is a record of its fields, in order.
        unsafe impl<$($T: Readable),*> Readable for ($($T),*) {
            unsafe fn decode(bytes: *const u8) -> Self {
                let mut offset = 0;
                // SAFETY: as above.
                unsafe { ($(field::<$T>(bytes, &mut offset)),*) }
            }
        }
    };
}

for_each_tuple!(readable);
