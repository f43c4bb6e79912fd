//! The tests and benchmarks, as files that run on a machine without Rust.

use crate::shell::{Result, cargo, executables, root, run, target};
use gpu_ops_kernels::Arch;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const MOST_BYTES: u64 = 40 << 20;
/// These tests run cargo or a C++ compiler on the sources.
const NEED_THE_SOURCES: [&str; 2] = ["ui", "builds"];

/// Fills `target/bundle/`.
pub fn fill() -> Result {
    // One architecture keeps the bundle small. Newer GPUs use its PTX.
    let arch = env::var("GPU_OPS_ARCH").unwrap_or_else(|_| Arch(90).to_string());
    let bundle = emptied(target("bundle"))?;
    let mut tests = cargo("test");
    tests.env("GPU_OPS_ARCH", &arch).args(["--no-run", "--test", "*"]);
    for (name, file) in executables(&mut tests, &[])? {
        if !NEED_THE_SOURCES.contains(&&*name) {
            strip(&file, &bundle.join("tests").join(name))?;
        }
    }
    pack(&bundle, &["tests"])?;
    fs::copy(root().join("xtask/run-tests"), bundle.join("run-tests"))?;
    add_benchmarks(&bundle, Some(&arch))?;
    pack(&bundle, &["benches", "peers"])?;
    // The sweep is large, and seldom run.
    for name in
        ["benches/sweep", "benches/sweep-rayon", "peers/sweep-toolkit", "peers/sweep-newest"]
    {
        if bundle.join(name).exists() {
            run(Command::new("gzip").arg(bundle.join(name)))?;
        }
    }

    let bytes = size(&bundle)?;
    println!("{} holds {:.1} MiB", bundle.display(), bytes as f64 / f64::from(1 << 20));
    if bytes > MOST_BYTES {
        return Err("that is over 40 MiB: list fewer architectures in GPU_OPS_ARCH".into());
    }
    Ok(())
}

/// Builds the benchmarks, and runs them here.
pub fn bench(arguments: &[String]) -> Result {
    let folder = emptied(target("bench"))?;
    add_benchmarks(&folder, None)?;
    run(Command::new(folder.join("run-bench")).args(arguments))
}

fn add_benchmarks(bundle: &Path, arch: Option<&str>) -> Result {
    // gpu-ops is built as by default, and its peer on the CPU as well as it can be.
    for bench in ["speed", "rayon", "sweep", "sweep-rayon"] {
        let flags: &[&str] = if bench.ends_with("rayon") { &["-Ctarget-cpu=native"] } else { &[] };
        let mut build = cargo("rustc");
        build.envs(arch.map(|arch| ("GPU_OPS_ARCH", arch))).args(["--release", "--bench", bench]);
        for (name, file) in executables(&mut build, flags)? {
            strip(&file, &bundle.join("benches").join(name))?;
        }
    }
    fs::copy(root().join("benches/run-bench"), bundle.join("run-bench"))?;
    fs::copy(root().join("benches/sweep.py"), bundle.join("sweep.py"))?;

    let (sources, built, peers) =
        (root().join("benches/peers"), target("peers"), bundle.join("peers"));
    copy_files(&sources, &peers)?;
    if Command::new("nvcc").arg("--version").output().is_err() {
        eprintln!("nvcc is not on PATH, so run-bench will compile the peers where it runs");
        return Ok(());
    }
    let newest = Arch::configured()?.into_iter().max().filter(|_| arch.is_some());
    let arch = newest.map_or_else(|| "native".to_owned(), |arch| arch.to_string());
    let built = built.join(&arch);
    run(Command::new(sources.join("build")).arg(&built).arg(arch))?;
    copy_files(&built, &peers)
}

/// Replaces some folders with an archive, named after the first.
fn pack(bundle: &Path, folders: &[&str]) -> Result {
    let mut tar = Command::new("tar");
    // The programs have much of their code in common, which a long window finds.
    tar.current_dir(bundle).env("XZ_OPT", "--lzma2=preset=1,dict=64M");
    run(tar.args(["--remove-files", "-cJf", &format!("{}.tar.xz", folders[0])]).args(folders))
}

fn emptied(folder: PathBuf) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    for part in ["tests", "benches", "peers"] {
        fs::create_dir_all(folder.join(part))?;
    }
    Ok(folder)
}

fn strip(from: &Path, to: &Path) -> Result {
    run(Command::new("strip").arg("-o").arg(to).arg(from))
}

fn copy_files(from: &Path, to: &Path) -> Result {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn size(path: &Path) -> Result<u64> {
    if path.is_dir() {
        fs::read_dir(path)?.map(|entry| size(&entry?.path())).sum()
    } else {
        Ok(path.metadata()?.len())
    }
}
