//! The fuzzer's command line.

use gpu_ops_fuzz::{Error, Mode, build};
use gpu_ops_generator::Plan;
use std::process::{Command, ExitCode};

const USAGE: &str = "usage: gpu-ops-fuzz SEED OPERATORS [emulate] [nvrtc] [gpu]";

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode, Error> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [seed, operators, modes @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let (Ok(seed), Ok(operators)) = (seed.parse(), operators.parse()) else {
        return Err(USAGE.into());
    };
    modes.iter().try_for_each(|mode| mode.parse::<Mode>().map(drop))?;

    let folder = std::env::current_exe()?.with_file_name(format!("fuzz-{seed}-{operators}"));
    let programs = build(Plan { seed, operators }, &folder)?;
    println!("built {} programs in {}", programs.len(), folder.display());
    let mut agrees = true;
    for mode in modes {
        for program in &programs {
            agrees &= Command::new(program).arg(mode).status()?.success();
        }
    }
    Ok(if agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
