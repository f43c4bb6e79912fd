//! Sharing contexts, streams and memory with code that uses [`cudarc`]. Nothing here copies.
//!
//! | To | Use |
//! |---|---|
//! | Run on your context and stream | [`Device::from_cudarc`] |
//! | Turn a `CudaSlice` into a buffer | [`Device::adopt`] |
//! | Run over a `CudaSlice` that you keep | [`Device::borrow_cudarc`], [`Device::borrow_cudarc_mut`] |
//! | Give a buffer to your kernels | [`Slice::lend`], [`SliceMut::lend_mut`] |
//!
//! Where the two sides have different streams, events order them. Loans are closures, because a
//! guard could be forgotten, and its end would then not be ordered.

/// The version of cudarc that this crate uses.
pub use cudarc;

use crate::cuda::{Queue, Stream};
use crate::data::{Block, Memory, Status, View};
use crate::device::Backend;
use crate::{Buffer, Device, Element, Error, Result, Slice, SliceMut};
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
};
use std::alloc::Layout;
use std::sync::Arc;

impl Device {
    /// A queue that is `stream`, so that our work and yours run in the order given.
    ///
    /// The stream's context is kept until the process ends. If it is the primary one, as from
    /// `CudaContext::new`, the device shares memory with [`Device::cuda`].
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        Ok(Self(Backend::Cuda(Queue::on(Stream::adopt(stream)?)?), None))
    }

    /// Takes over `slice`, which must be in this device's context, as a buffer.
    pub fn adopt<T: Element>(&self, mut slice: CudaSlice<T>) -> Result<Buffer<T>> {
        let (stream, len) = (slice.stream().clone(), slice.len());
        let address = slice.device_ptr_mut(&stream).0;
        let turn = Turn::ours(self, &stream)?;
        // SAFETY: the buffer owns the slice, which is freed after the turn has ended.
        Ok(unsafe { self.foreign_buffer(address, len, (turn, slice)) })
    }

    /// Calls `body` with the elements of `view`, for pipelines to read.
    pub fn borrow_cudarc<T: Element, R>(
        &self,
        view: CudaView<'_, T>,
        body: impl FnOnce(Slice<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let (address, _tracked) = view.device_ptr(view.stream());
        let _turn = Turn::ours(self, view.stream())?;
        // SAFETY: the view is borrowed until the turn ends, and is only read.
        body(unsafe { self.foreign_buffer(address, view.len(), ()) }.as_slice())
    }

    /// Calls `body` with the elements of `view`, for pipelines to write.
    ///
    /// A `CudaSlice` cannot carry a fault. So if a kernel can have failed, this waits, and returns it.
    pub fn borrow_cudarc_mut<T: Element, R>(
        &self,
        mut view: CudaViewMut<'_, T>,
        body: impl FnOnce(SliceMut<'_, T>) -> Result<R>,
    ) -> Result<R> {
        let (stream, len) = (view.stream().clone(), view.len());
        let (address, _tracked) = view.device_ptr_mut(&stream);
        let _turn = Turn::ours(self, &stream)?;
        // SAFETY: the view is borrowed exclusively until the turn ends.
        let mut buffer = unsafe { self.foreign_buffer(address, len, ()) };
        let output = body(buffer.as_slice_mut())?;
        buffer.memory().check().map(|()| output)
    }

    /// # Safety
    ///
    /// `len` elements at `address` must be this queue's to use, for all the work on the buffer.
    unsafe fn foreign_buffer<T: Element>(
        &self,
        address: u64,
        len: usize,
        lender: impl Send + Sync + 'static,
    ) -> Buffer<T> {
        expect_any_bits::<T>();
        let layout = Layout::array::<T>(len).expect("the elements are in memory");
        // SAFETY: the caller vouches for the memory.
        let block = Arc::new(unsafe { Block::borrowed(self, address as usize, layout, lender) });
        Buffer::over(Memory { block, status: Status::new(self) }, len)
    }
}

impl<T: Element> Slice<'_, T> {
    /// Calls `body` with the elements, for work on `stream` to read. It returns their fault instead,
    /// if they have one, and waits only if a kernel can have failed.
    pub fn lend<R>(
        &self,
        stream: &Arc<CudaStream>,
        body: impl FnOnce(CudaView<'_, T>) -> R,
    ) -> Result<R> {
        Ok(body(Loan::new(self.view, stream)?.slice().as_view()))
    }
}

impl<T: Element> SliceMut<'_, T> {
    /// Like [`Slice::lend`], for work that also writes the elements.
    pub fn lend_mut<R>(
        &mut self,
        stream: &Arc<CudaStream>,
        body: impl FnOnce(CudaViewMut<'_, T>) -> R,
    ) -> Result<R> {
        expect_any_bits::<T>();
        Ok(body(Loan::new(self.view, stream)?.slice().as_view_mut()))
    }
}

fn expect_any_bits<T: Element>() {
    const { assert!(T::ANY_BITS, "other code may write bits that are not a value of this type") };
}

/// A time in which one stream uses the memory of another: after that one's earlier work, and before
/// its later work.
struct Turn {
    guest: Arc<Stream>,
    owner: Arc<Stream>,
}

impl Turn {
    fn ours(device: &Device, theirs: &Arc<CudaStream>) -> Result<Self> {
        let [guest, owner] = streams(device, theirs)?;
        guest.follow(&owner).map(|()| Self { guest, owner })
    }

    fn theirs(device: &Device, theirs: &Arc<CudaStream>) -> Result<Self> {
        let [owner, guest] = streams(device, theirs)?;
        guest.follow(&owner).map(|()| Self { guest, owner })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.owner.follow_or_wait(&self.guest);
    }
}

/// Ours and theirs.
fn streams(device: &Device, theirs: &Arc<CudaStream>) -> Result<[Arc<Stream>; 2]> {
    crate::recording::capture::refuse("share memory with cudarc: `adopt` it first")?;
    let pair = device.queue().and_then(|queue| {
        Some([queue.stream.clone(), Arc::new(Stream::borrowed(queue.gpu(), theirs)?)])
    });
    pair.ok_or_else(|| Error::DeviceMismatch {
        expected: device.to_string(),
        found: format!("a cudarc context of its own, on GPU {}", theirs.context().ordinal()),
    })
}

/// Our memory as a `CudaSlice`, which never frees it.
struct Loan<T> {
    slice: Option<CudaSlice<T>>,
    _turn: Turn,
}

impl<T> Loan<T> {
    fn new(view: View, stream: &Arc<CudaStream>) -> Result<Self> {
        let view = view.resolved()?;
        view.memory.check()?;
        let _turn = Turn::theirs(&view.memory.device, stream)?;
        // SAFETY: the view holds that many elements in the stream's context, and outlives the loan.
        let slice = unsafe { stream.upgrade_device_ptr(view.address as u64, view.capacity) };
        Ok(Self { slice: Some(slice), _turn })
    }

    fn slice(&mut self) -> &mut CudaSlice<T> {
        self.slice.as_mut().expect("only `drop` takes it")
    }
}

impl<T> Drop for Loan<T> {
    fn drop(&mut self) {
        // This also makes its stream wait for the other streams on which cudarc has seen it used.
        self.slice.take().map(CudaSlice::leak);
    }
}
