//! From CUDA text to machine code: finding NVRTC, calling it, and remembering what it made.

mod arch;
mod cache;
mod divergence;
mod library;
mod probe;
mod search;

use crate::Error;
pub use arch::Arch;
use cache::{Cache, Key};
use library::Library;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, panic, thread};

/// The name and text of each header that a kernel can include.
pub const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

const OPTIONS: [&str; 5] = [
    "-std=c++20",
    "--device-int128",
    // Rust never fuses a multiply and an add.
    "--fmad=false",
    // NVRTC would take a generic lambda for host code.
    "-default-device",
    // Warnings about generated code only bury the errors.
    "--disable-warnings",
];

/// A kernel compiled for one architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// What it was compiled for.
    pub arch: Arch,
    /// Machine code, for GPUs that [`Arch::runs_on`] accepts.
    pub cubin: Vec<u8>,
    /// Text that the driver can compile for any GPU from `arch` up. It has no final NUL.
    pub ptx: String,
}

impl Image {
    /// Whether the kernel can write a fault record: the optimiser drops that code if it cannot.
    pub fn can_fail(&self) -> bool {
        self.ptx.contains("gpu_ops_report")
    }
}

/// NVIDIA's compiler library. It is loaded when the cache first misses.
#[derive(Debug)]
pub struct Nvrtc {
    path: PathBuf,
    library: OnceLock<Result<Library, Error>>,
}

impl Nvrtc {
    /// The pip requirement that provides NVRTC.
    pub const PACKAGE: &str = "nvidia-cuda-nvrtc==13.0.*";

    /// The first NVRTC in [`Self::folders`]. A failure is not remembered.
    pub fn find() -> Result<&'static Self, Error> {
        static FOUND: OnceLock<Nvrtc> = OnceLock::new();
        if let Some(found) = FOUND.get() {
            return Ok(found);
        }
        let searched = Self::folders();
        let path = searched.iter().find_map(|folder| search::library_in(folder, "libnvrtc.so"));
        let path = path.ok_or(Error::NvrtcMissing { searched })?;
        Ok(FOUND.get_or_init(|| Self { path, library: OnceLock::new() }))
    }

    /// Where NVRTC is looked for, in order, whether these folders exist or not. If `GPU_OPS_NVRTC`
    /// is set, that is the only one.
    pub fn folders() -> Vec<PathBuf> {
        search::folders()
    }

    /// The folder in the user's cache where `pip install --target` puts NVRTC for us to find.
    pub fn install_folder() -> Option<PathBuf> {
        search::install_folder()
    }

    /// The library's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Compiles `text` for the newest architecture, up to `gpu`, that this NVRTC knows.
    pub fn compile_for(&self, text: &str, gpu: Arch) -> Result<Image, Error> {
        // Asking NVRTC what it knows would load it, which takes longer than all of a hit.
        if let Some(image) = Cache::of_user().and_then(|cache| cache.get(self.key(text, gpu), gpu))
        {
            return Ok(image);
        }
        let known = self.library()?.archs().into_iter().filter(|&arch| arch <= gpu).max();
        self.compile(text, known.unwrap_or(gpu))
    }

    /// Compiles `text`, unless the disk cache has the result.
    pub fn compile(&self, text: &str, arch: Arch) -> Result<Image, Error> {
        let cache = Cache::of_user();
        let key = self.key(text, arch);
        if let Some(image) = cache.as_ref().and_then(|cache| cache.get(key, arch)) {
            return Ok(image);
        }
        let ptx_of = |probe: &str| Ok(self.library()?.compile(probe, arch)?.ptx);
        let text = &(probe::macros(text, ptx_of)? + text);
        let mut image = self.library()?.compile(text, arch)?;
        if divergence::indexes_parameters_by_thread(&image.ptx) {
            image = self.library()?.compile(&[divergence::THROUGH_CACHE, text].concat(), arch)?;
        }
        if let Some(cache) = cache {
            // A cache that cannot be written only costs time.
            _ = cache.put(key, &image);
        }
        Ok(image)
    }

    /// Compiles `text` for all of `archs` at once.
    pub fn compile_all(&self, text: &str, archs: &[Arch]) -> Result<Vec<Image>, Error> {
        thread::scope(|scope| {
            let jobs: Vec<_> =
                archs.iter().map(|&arch| scope.spawn(move || self.compile(text, arch))).collect();
            jobs.into_iter()
                .map(|job| job.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect()
        })
    }

    fn library(&self) -> Result<&Library, Error> {
        self.library.get_or_init(|| Library::load(&self.path)).as_ref().map_err(Error::clone)
    }

    /// Covers all that affects the code. The library's size and date stand for its version, so
    /// that a hit need not load it.
    fn key(&self, text: &str, arch: Arch) -> Key {
        let file = fs::metadata(&self.path).ok().map(|file| (file.len(), file.modified().ok()));
        Key::of(&(env!("CARGO_PKG_VERSION"), &self.path, file, OPTIONS, HEADERS, text, arch))
    }
}
