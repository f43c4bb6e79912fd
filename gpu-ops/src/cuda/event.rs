//! A point in a stream that other streams can wait for.

use super::driver::Checked;
use super::{Gpu, Stream};
use crate::Result;
use cudarc::driver::{result, sys};

pub struct Event {
    gpu: &'static Gpu,
    pub(super) raw: sys::CUevent,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}
// SAFETY: likewise.
unsafe impl Sync for Event {}

impl Event {
    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        gpu.enter()?;
        let raw = result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING).checked()?;
        Ok(Self { gpu, raw })
    }

    /// Marks the end of all that `stream`, on the same GPU, has been given so far.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both handles are alive.
        unsafe { result::event::record(self.raw, stream.enter()?) }.checked()
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we created it. The driver keeps what waiting streams still need.
        _ = self.gpu.enter().map(|()| unsafe { result::event::destroy(self.raw) });
    }
}
