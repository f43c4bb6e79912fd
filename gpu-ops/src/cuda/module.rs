//! Gets a pipeline's kernel onto a GPU: the one built in, or else one compiled now.

use super::Gpu;
use super::driver::Checked;
use crate::pipeline::{Embedded, Program};
use crate::{Error, Result};
use cudarc::driver::sys::CUfunction_attribute as Attribute;
use cudarc::driver::{result, sys};
use gpu_ops_kernels::stencil::Stencil;
use gpu_ops_kernels::{Arch, Kernel, Nvrtc};
use std::ffi::CString;

/// A loaded kernel. Its module is never unloaded.
pub struct Module {
    pub kernel: Kernel,
    /// One for each of the kernel's entries.
    pub functions: Vec<sys::CUfunction>,
    pub can_fail: bool,
    /// Whether it may start before the kernel ahead of it has ended.
    pub overlaps: bool,
}

// SAFETY: the driver lets any thread launch a function.
unsafe impl Send for Module {}
// SAFETY: likewise.
unsafe impl Sync for Module {}

/// Each kernel is loaded once.
impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// A cubin or PTX.
struct Code<'a> {
    bytes: &'a [u8],
    arch: Arch,
    can_fail: bool,
}

impl Module {
    pub fn load(gpu: &Gpu, program: &Program) -> Result<Self> {
        let (kernel, source) = program.kernel()?;
        let why = match program.embedded().map(|embedded| Self::embedded(gpu, &kernel, embedded)) {
            Some(Ok(module)) => return Ok(module),
            Some(Err(error)) => format!("the one built in does not load on {gpu} ({error})"),
            None => "none is built in".to_owned(),
        };

        let no_kernel = |error: &dyn std::fmt::Display| Error::NoKernel {
            pipeline: (program.name)(),
            reason: format!("{why}, and compiling one failed: {error}"),
        };
        let text = kernel.cuda(&source);
        let image = Nvrtc::find().and_then(|nvrtc| nvrtc.compile_for(&text, gpu.arch));
        let image = image.map_err(|error| no_kernel(&error))?;
        let bytes = if image.arch.runs_on(gpu.arch) { &image.cubin } else { image.ptx.as_bytes() };
        let code = Code { bytes, arch: image.arch, can_fail: image.can_fail() };
        Self::new(gpu, &kernel, &code).map_err(|error| no_kernel(&error))
    }

    fn embedded(gpu: &Gpu, kernel: &Kernel, embedded: &Embedded) -> Result<Self> {
        let newest = embedded.images.iter().rfind(|image| Arch(image.0) <= gpu.arch);
        let too_old = || Error::invalid(format!("GPU_OPS_ARCH did not list {}", gpu.arch));
        let &(arch, cubin, ptx) = newest.ok_or_else(too_old)?;
        let load = |packed| {
            let bytes = &lz4_flex::block::decompress_size_prepended(packed)
                .map_err(|error| Error::invalid(format!("it is damaged: {error}")))?;
            Self::new(gpu, kernel, &Code { bytes, arch: Arch(arch), can_fail: embedded.can_fail })
        };
        if !Arch(arch).runs_on(gpu.arch) {
            return load(ptx);
        }
        load(cubin).or_else(|error| load(ptx).map_err(|_| error))
    }

    fn new(gpu: &Gpu, kernel: &Kernel, code: &Code) -> Result<Self> {
        gpu.enter()?;
        // A cubin must be aligned, and PTX must end in a NUL.
        let mut image = vec![0_u64; code.bytes.len() / 8 + 1];
        // SAFETY: `image` has room for the bytes, which NVRTC made.
        let module = unsafe {
            image.as_mut_ptr().cast::<u8>().copy_from(code.bytes.as_ptr(), code.bytes.len());
            result::module::load_data(image.as_ptr().cast()).checked()?
        };
        let function = |name: &&str| {
            let name = CString::new(*name).expect("an entry's name has no NUL");
            // SAFETY: the module is loaded, and the function comes from it.
            unsafe {
                use result::function::{get_function_attribute, set_function_attribute};
                let function = result::module::get_function(module, name)?;
                let fixed = get_function_attribute(
                    function,
                    Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                )?;
                let dynamic = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                set_function_attribute(
                    function,
                    dynamic,
                    gpu.limits.shared_per_block as i32 - fixed,
                )?;
                Ok(function)
            }
        };
        let functions =
            kernel.entries().iter().map(function).collect::<Result<_, _>>().checked()?;
        let (can_fail, overlaps) = (code.can_fail, code.arch.can_overlap());
        let mut kernel = kernel.clone();
        if kernel.stencil().is_some() {
            let (name, mut size) = (Stencil::DEPTH_SYMBOL.as_ptr(), 0);
            // SAFETY: the module is loaded, and the address is optional.
            unsafe { sys::cuModuleGetGlobal_v2(std::ptr::null_mut(), &raw mut size, module, name) }
                .checked()?;
            kernel.deepen(size - 1, gpu.limits);
        }
        Ok(Self { kernel, functions, can_fail, overlaps })
    }
}
