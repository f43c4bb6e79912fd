//! A stream, and the memory operations that it orders.

use super::driver::Checked;
use super::{Event, Gpu};
use crate::{Error, Result};
use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{CudaStream, result};
use std::alloc::Layout;
use std::sync::Arc;

/// Dropping one of our own waits for its work.
pub struct Stream {
    pub gpu: &'static Gpu,
    raw: sys::CUstream,
    /// The user's stream, if `raw` is not our own.
    lender: Option<Arc<CudaStream>>,
}

// SAFETY: the driver lets any thread use a stream, once the context is current on it.
unsafe impl Send for Stream {}
// SAFETY: likewise.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        gpu.enter()?;
        let raw = result::stream::create(result::stream::StreamKind::NonBlocking).checked()?;
        Ok(Self { gpu, raw, lender: None })
    }

    /// A user's stream for a queue of ours, in its own context.
    pub fn adopt(stream: &Arc<CudaStream>) -> Result<Self> {
        /// `CU_STREAM_PER_THREAD`.
        const PER_THREAD: usize = 2;
        let (raw, context) = (stream.cu_stream(), stream.context());
        if raw.addr() == PER_THREAD {
            return Err(Error::invalid(
                "the per-thread stream is a different one on each thread: use `new_stream`",
            ));
        }
        Gpu::count()?;
        // SAFETY: a `CudaContext` keeps its context valid.
        let gpu = unsafe { Gpu::in_context(context.ordinal(), context.cu_ctx(), context.clone()) }?;
        Ok(Self { gpu, raw, lender: Some(stream.clone()) })
    }

    /// A user's stream, if it is in the context of `gpu`.
    pub fn borrowed(gpu: &'static Gpu, stream: &Arc<CudaStream>) -> Option<Self> {
        let (raw, lender) = (stream.cu_stream(), Some(stream.clone()));
        (stream.context().cu_ctx() == gpu.context).then(|| Self { gpu, raw, lender })
    }

    /// Makes the context current on this thread, and returns the stream.
    #[inline]
    pub fn enter(&self) -> Result<sys::CUstream> {
        self.gpu.enter().map(|()| self.raw)
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream lives as long as `self`.
        unsafe { result::stream::synchronize(self.enter()?) }.checked()
    }

    pub fn is_idle(&self) -> Result<bool> {
        // SAFETY: the stream lives as long as `self`.
        match unsafe { sys::cuStreamQuery(self.enter()?) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            outcome => outcome.checked().map(|()| true),
        }
    }

    /// Makes later work wait for what the event last recorded, on any GPU.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive. The event may be destroyed before it is reached.
        unsafe { sys::cuStreamWaitEvent(self.enter()?, event.raw, 0) }.checked()
    }

    /// Makes later work wait for all that `other` has been given so far.
    pub fn follow(&self, other: &Self) -> Result<()> {
        if (self.gpu.context, self.raw) == (other.gpu.context, other.raw) {
            return Ok(());
        }
        let event = Event::new(other.gpu)?;
        event.record(other)?;
        self.wait_for(&event)
    }

    /// `follow`, where memory depends on it. Waiting fails only once the context is lost, and then
    /// nothing runs.
    pub fn follow_or_wait(&self, other: &Self) {
        _ = self.follow(other).or_else(|_| other.wait());
    }

    /// Memory for the work queued from now on. Its size must not be zero.
    pub fn allocate(&self, layout: Layout) -> Result<usize> {
        // SAFETY: the stream lives as long as `self`.
        unsafe { self.gpu.heap.allocate(self.enter()?, layout) }
    }

    /// Frees memory once the work queued so far is done.
    ///
    /// # Safety
    ///
    /// `address` must come from `allocate` on this GPU, and no other work may use it.
    pub unsafe fn free(&self, address: usize) {
        // This fails only once the context is lost, which the next call that can will report.
        // SAFETY: the caller vouches for the address, and the stream orders the work that uses it.
        _ = self.enter().map(|stream| unsafe { self.gpu.heap.free(stream, address) });
    }

    /// Queues a copy to this stream's GPU from any.
    ///
    /// # Safety
    ///
    /// Both ranges must be valid and apart, and this stream must order the other uses of both.
    pub unsafe fn copy(&self, source: &Gpu, from: usize, to: usize, size: usize) -> Result<()> {
        let (from, to, stream) = (from as u64, to as u64, self.enter()?);
        // SAFETY: the caller vouches for the ranges.
        unsafe { sys::cuMemcpyPeerAsync(to, self.gpu.context, from, source.context, size, stream) }
            .checked()
    }

    /// # Safety
    ///
    /// The bytes must be the caller's to write.
    pub unsafe fn zero(&self, address: usize, size: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { result::memset_d8_async(address as u64, 0, size, self.enter()?) }.checked()
    }

    /// # Safety
    ///
    /// Both ranges must be valid, and the device's the caller's to write.
    pub unsafe fn upload(&self, from: *const u8, address: usize, size: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and the copy ends before we return.
        unsafe { self.start_upload(from.expose_provenance(), address, size) }?;
        self.wait()
    }

    /// # Safety
    ///
    /// Both ranges must be valid, and the host's the caller's to write.
    pub unsafe fn download(&self, address: usize, to: *mut u8, size: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges, and the copy ends before we return.
        unsafe { self.start_download(address, to.expose_provenance(), size) }?;
        self.wait()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.lender.is_none() && self.wait().is_ok() {
            // SAFETY: we created it, and nothing can name it now.
            _ = unsafe { result::stream::destroy(self.raw) };
        }
    }
}
