//! A single result that lives on a device.

use super::{Memory, Status, host};
use crate::cuda::Slot;
use crate::decoder::decode;
use crate::encoder::Encoder;
use crate::pipeline::Item;
use crate::recording::capture;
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
    /// It is read like a buffer.
    Plain(Memory),
    /// A kernel also posts it to the host.
    Posted(Slot),
}

impl Cell {
    /// Callers must write the value before anything reads it, or record a fault.
    pub fn unwritten(device: &Device, size: usize) -> Result<Arc<Self>> {
        let place = match device.queue() {
            // A graph's ticket is the same at each replay, so a mailbox would not tell them apart.
            Some(queue) if !capture::is_active() => Place::Posted(Slot::new(queue, size)?),
            _ => Place::Plain(Memory::new(device, size, Layout::new::<u8>())?),
        };
        Ok(Self::at(device, place))
    }

    fn at(device: &Device, place: Place) -> Arc<Self> {
        let status = match &place {
            Place::Plain(memory) => memory.status.clone(),
            Place::Posted(_) => Status::new(device),
        };
        Arc::new(Self { device: device.clone(), status, place })
    }

    /// Waits for the value, and fills `bytes`, which must be of its size.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        match &self.place {
            Place::Plain(memory) => {
                assert_eq!(bytes.len(), memory.size());
                // SAFETY: both sides are of that size.
                unsafe { memory.read(memory.address, bytes.len(), bytes.as_mut_ptr()) }
            }
            Place::Posted(slot) => {
                capture::refuse(capture::WAIT)?;
                slot.read(bytes).and_then(|()| self.status.check())
            }
        }
    }

    /// Whether a fault has spoilt the value. Unlike a read, asking does not report that fault.
    pub fn is_spoilt(&self) -> Result<bool> {
        capture::refuse(capture::WAIT)?;
        self.device.settle().map(|()| self.status.fault().is_some())
    }

    pub fn address(&self) -> usize {
        match &self.place {
            Place::Plain(memory) => memory.address,
            Place::Posted(slot) => slot.address,
        }
    }
}

impl<T: Readable> Scalar<T> {
    /// Callers must write the value before anything reads it, or record a fault.
    pub(crate) fn unwritten(device: &Device) -> Result<Self> {
        Ok(Self { cell: Cell::unwritten(device, T::LAYOUT.size)?, value: PhantomData })
    }

    /// Waits for the run that computes the value, and returns it or the run's fault.
    pub fn get(&self) -> Result<T> {
        let mut bytes = SmallVec::<[u8; 64]>::from_elem(0, T::LAYOUT.size);
        self.cell.read(&mut bytes)?;
        Ok(decode(&bytes))
    }

    /// Waits for the value, and copies it to `device`.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let mut bytes = vec![0; T::LAYOUT.size];
        self.cell.read(&mut bytes)?;
        let memory = Memory::new(device, bytes.len(), Layout::new::<u8>())?;
        // SAFETY: the memory is new, and as long as the bytes.
        unsafe { memory.write(memory.address, bytes.len(), true, bytes.as_ptr()) }?;
        Ok(Self { cell: Cell::at(device, Place::Plain(memory)), value: PhantomData })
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
/// `address` must have room for a `T` in the device's layout, which nothing else can read yet.
pub unsafe fn write_result<T: Value>(value: &T, address: usize) {
    let mut encoder = Encoder::default();
    value.encode(&mut encoder);
    let bytes = encoder.bytes();
    // SAFETY: the cell has room for a `T` in the device's layout.
    unsafe { host::<u8>(address).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
}

/// What a [`Scalar`] can hold: an [`Element`], or options and tuples of them.
#[diagnostic::on_unimplemented(
    message = "a reduction cannot return `{Self}`",
    note = "it can return what a buffer holds, or options and tuples of that"
)]
pub trait Readable: Item {}

#[diagnostic::do_not_recommend]
impl<T: Element> Readable for T {}

impl<T: Readable> Readable for Option<T> {}

macro_rules! readable {
    ($($T:ident $i:tt),*) => {
        impl<$($T: Readable),*> Readable for ($($T),*) {}
    };
}

for_each_tuple!(readable);
