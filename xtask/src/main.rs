//! The commands for working on gpu-ops. `cargo xtask` lists them.

mod build_times;
mod bundle;
mod install;
mod shell;

use gpu_ops_kernels::{Error, Nvrtc};
use shell::{Result, cargo, run};
use std::env;
use std::process::{Command, ExitCode};

const USAGE: &str = "\
Usage: cargo xtask <command>

  demo [arguments]     scan an ion trap, and draw its mass spectrum
  test [arguments]     run the tests; on a machine with a GPU, add `-- --include-ignored`
  bench [workloads]    time gpu-ops and its peers on this machine
  build-times          time a clean build of the first example, a rebuild, and many operators
  bundle               fill target/bundle/ with the tests and benchmarks, for a machine without Rust
  check-install        run the README's program in a new crate, from the packages and from git
  nvrtc                print where NVRTC is

Each fetches NVIDIA's NVRTC package with pip if it finds none.";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let task: fn(&[String]) -> Result = match arguments.as_slice() {
        [name, ..] if name == "demo" => demo,
        [name, ..] if name == "test" => test,
        [name, ..] if name == "bench" => bundle::bench,
        [name] if name == "build-times" => |_| build_times::measure(),
        [name] if name == "bundle" => |_| bundle::fill(),
        [name] if name == "check-install" => |_| install::check(),
        [name] if name == "nvrtc" => |_| print_nvrtc(),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match fetch_nvrtc().and_then(|()| task(&arguments[1..])) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn demo(arguments: &[String]) -> Result {
    run(cargo("run").args(["--release", "--example", "ion_trap", "--"]).args(arguments))
}

fn test(arguments: &[String]) -> Result {
    // The suite turns on every feature but `mpi`, which needs an MPI library.
    run(cargo("test").arg("--workspace").args(arguments))
}

fn print_nvrtc() -> Result {
    println!("{}", Nvrtc::find()?.path().display());
    Ok(())
}

/// Installs NVRTC into the user's cache, unless there is one or the user has said where it is.
fn fetch_nvrtc() -> Result {
    if let (Err(Error::NvrtcMissing { searched }), Some(folder)) =
        (Nvrtc::find(), Nvrtc::install_folder())
        && searched.iter().any(|place| place.starts_with(&folder))
    {
        eprintln!("Fetching {} into {}", Nvrtc::PACKAGE, folder.display());
        let pip = ["-m", "pip", "install", "--no-deps", "--upgrade", "--only-binary=:all:"];
        run(Command::new("python3").args(pip).arg(Nvrtc::PACKAGE).arg("--target").arg(folder))?;
    }
    Nvrtc::find()?;
    Ok(())
}
