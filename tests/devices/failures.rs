//! A broken machine gives a clear error, and the program goes on.

use crate::slow::*;
use gpu_ops::__private::Embedded;
use gpu_ops::prelude::*;
use gpu_ops::{Error, Fused, compose};
use gpu_ops_kernels::Nvrtc;
use gpu_ops_suite::{Outcome, alone, gpu, on_both_back_ends};
use std::process::Command;
use tempfile::TempDir;

on_both_back_ends!(an_unwritable_cache_only_costs_time);

/// A new folder that holds the C `source` as a shared library.
pub fn compile_library(name: &str, source: &str) -> Result<TempDir, Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("source.c"), source)?;
    let arguments = ["-shared", "-fPIC", "source.c", "-o", name];
    assert!(Command::new("cc").current_dir(&folder).args(arguments).status()?.success());
    Ok(folder)
}

pub fn folder_text(folder: &TempDir) -> &str {
    folder.path().to_str().expect("the temporary folder's name is text")
}

/// Checks a program whose driver is the one in `folder`.
fn assert_no_driver(folder: &TempDir, cause: &str) -> Outcome {
    alone(&[("LD_LIBRARY_PATH", folder_text(folder)), ("GPU_OPS_REQUIRE_GPU", "0")], || {
        let error = Device::cuda(0).unwrap_err();
        assert!(matches!(&error, Error::NoDriver { reason } if reason.contains(cause)), "{error}");
        assert_eq!(gpu_ops::Pool::all()?.devices(), [Device::cpu()]);
        assert_eq!(Shares::new(Share).apply(&Device::auto()?, &[3_u32])?, [40]);
        Ok(())
    })
    .map(drop)
}

/// A driver whose `cuInit` returns `status`.
fn driver(status: u32, version: u32) -> Result<TempDir, Box<dyn std::error::Error>> {
    let source = format!(
        "int cuInit(unsigned flags) {{ return {status}; }}
         int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}"
    );
    let folder = compile_library("libcuda.so.1", &source)?;
    std::os::unix::fs::symlink("libcuda.so.1", folder.path().join("libcuda.so"))?;
    Ok(folder)
}

#[test]
fn a_driver_that_cannot_be_loaded_leaves_the_cpu() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("libcuda.so.1"), "")?;
    assert_no_driver(&folder, "libcuda.so.1")
}

#[test]
fn a_driver_that_is_too_old_leaves_the_cpu() -> Outcome {
    assert_no_driver(&driver(0, 11_080)?, "it is for CUDA 11.8, and 12.1 is the oldest supported")
}

#[test]
fn a_driver_that_does_not_start_leaves_the_cpu() -> Outcome {
    assert_no_driver(&driver(803, 13_000)?, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH")
}

fn an_unwritable_cache_only_costs_time(device: &Device) -> Outcome {
    // Not even root can make a folder inside a file.
    let file = tempfile::NamedTempFile::new()?;
    let cache = file.path().to_string_lossy();
    // NVRTC may itself be in the usual cache.
    let nvrtc = Nvrtc::find().ok().and_then(|nvrtc| nvrtc.path().parent()?.to_str());
    alone(&[("XDG_CACHE_HOME", &cache), ("GPU_OPS_NVRTC", nvrtc.unwrap_or_default())], || {
        assert_eq!(compose(Share, Share).apply(device, &[3_u32])?, [3]);
        Ok(())
    })
    .map(drop)
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_gpu_is_an_error_until_memory_is_dropped() -> Outcome {
    // Two of these do not fit, and one leaves room for the other tests.
    let (a, b) = (gpu().new_queue()?, gpu().new_queue()?);
    let size = a.memory()?.total / 20 * 11;
    let first = a.zeros::<u8>(size)?;
    assert_eq!(b.zeros::<u8>(size).unwrap_err(), Error::OutOfMemory { bytes: size as u128 });
    assert_all(&slow(&b).run(&filled(&b, 7)?)?, slowly(&b, 7));
    stall(&a)?;
    drop(first);
    assert_eq!(b.zeros::<u8>(size)?.slice(size - 1..)?.to_vec()?, [0]);
    // Its shutdown hands the memory back to the driver.
    Ok(gpu_ops::Pool::new(&[b])?.shutdown()?)
}

type Image = (u32, &'static [u8], &'static [u8]);

/// Runs `Shares` with its built-in image changed. Tests of it take away NVRTC, which would step in.
fn run_with_image(change: impl Fn(Image) -> Image) -> gpu_ops::Result<Vec<u32>> {
    let Embedded { id, images, can_fail } = Shares::new(Share).kernels()[0];
    let images = Vec::from_iter(images.iter().copied().map(change)).leak();
    Fused::new(Share, vec![Embedded { id, images, can_fail }].leak()).apply(&gpu(), &[3_u32])
}

/// Four zeros, and sixteen letters, as LZ4 packs them.
const JUNK: [&[u8]; 2] = [b"\x04\0\0\0\x40\0\0\0\0", b"\x10\0\0\0\xf0\x01not a kernel, no"];

#[test]
#[ignore = "needs a GPU"]
fn the_embedded_ptx_runs_where_the_cubin_does_not_load() -> Outcome {
    alone(&[("GPU_OPS_NVRTC", "/nonexistent")], || {
        assert_eq!(run_with_image(|(arch, _, ptx)| (arch, JUNK[0], ptx))?, [40]);
        Ok(())
    })
    .map(drop)
}

#[test]
#[ignore = "needs a GPU"]
fn a_corrupt_kernel_is_an_error_and_the_gpu_goes_on() -> Outcome {
    alone(&[("GPU_OPS_NVRTC", "/nonexistent")], || {
        for junk in [JUNK[0], JUNK[1], &JUNK[1][..9]] {
            let error = run_with_image(|(arch, ..)| (arch, junk, junk)).unwrap_err();
            assert!(error.to_string().contains("the one built in does not load"), "{error}");
        }
        // The cubin alone will do, so PTX that is newer than the driver does no harm.
        assert_eq!(run_with_image(|(arch, cubin, _)| (arch, cubin, JUNK[1]))?, [40]);
        Ok(())
    })
    .map(drop)
}
