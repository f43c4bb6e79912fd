//! Finding NVIDIA's driver, and its errors.
//!
//! cudarc panics if the library or a symbol is missing, so nothing may call it before [`start`] has
//! succeeded. Only its thin layer is used: its safe one costs heap allocations and events per launch.

use crate::{Error, Result};
use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use std::sync::OnceLock;

const LIBRARY: &str = "libcuda.so.1";
/// Parameters of more than 4 KiB came with 12.1, which has every other call that we make.
const OLDEST_VERSION: i32 = 12_010;

/// Starts the driver, once, and returns how many GPUs it sees.
pub fn start() -> Result<usize> {
    static COUNT: OnceLock<Result<usize, String>> = OnceLock::new();
    COUNT.get_or_init(count_gpus).clone().map_err(|reason| Error::NoDriver { reason })
}

fn count_gpus() -> Result<usize, String> {
    // SAFETY: the driver's initialisers are sound to run. It is never unloaded.
    let library = unsafe { libloading::Library::new(LIBRARY) };
    std::mem::forget(library.map_err(|error| match std::error::Error::source(&error) {
        Some(cause) => cause.to_string(),
        None => format!("cannot load {LIBRARY}"),
    })?);

    // The toolkit's stub library has no texts for its errors, so only codes are shown here.
    let refused = |DriverError(code)| format!("it did not start ({code:?})");
    match result::init() {
        Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => return Ok(0),
        outcome => outcome.map_err(refused)?,
    }
    let mut version = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&raw mut version) }.result().map_err(refused)?;
    if version < OLDEST_VERSION {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(format!("it is for CUDA {major}.{minor}, and 12.1 is the oldest supported"));
    }
    Ok(result::device::get_count().map_err(refused)? as usize)
}

/// A function that our bindings lack, if the driver has it.
///
/// # Safety
///
/// `F` must be its type, and [`start`] must have succeeded.
pub unsafe fn function<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the library is loaded already and for good, and the caller vouches for the type.
    unsafe { Some(*libloading::Library::new(LIBRARY).ok()?.get(name).ok()?) }
}

/// Converts the driver's errors. It is not `From`, which would make cudarc part of our interface.
pub trait Checked<T> {
    fn checked(self) -> Result<T>;
}

impl<T> Checked<T> for Result<T, DriverError> {
    #[inline]
    fn checked(self) -> Result<T> {
        self.map_err(|error| {
            let text = error.error_string().map(|text| text.to_string_lossy()).unwrap_or_default();
            Error::Driver { code: error.0 as u32, message: format!("{:?}: {text}", error.0) }
        })
    }
}

impl Checked<()> for CUresult {
    #[inline]
    fn checked(self) -> Result<()> {
        self.result().checked()
    }
}
