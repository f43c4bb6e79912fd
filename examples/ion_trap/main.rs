//! Scans the RF voltage of a linear ion trap, and draws the mass spectrum.
//!
//! A TOML file lists the subsystems, the integrator and the precision: copy `trap.toml`, and give
//! its path. The subsystems are made by name and fused into one step loop while the program runs.
//! Built with the feature `mpi`, it shares the ions among the ranks of `mpirun`.

#[path = "../common/mod.rs"]
mod common;
pub(crate) mod config;
mod crew;
pub(crate) mod parts;
pub(crate) mod scan;

use config::Config;
use crew::Crew;
use parts::Fate;
use scan::{EDGE, Scan};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) const XENON: &str = include_str!("trap.toml");

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    let outcome = match &arguments[..] {
        [] => run(XENON),
        [path] if !path.to_string_lossy().starts_with('-') => std::fs::read_to_string(path)
            .map_err(Into::into)
            .and_then(|text| run(&text))
            .map_err(|error| format!("{}: {error}", path.display()).into()),
        _ => Err("give no argument, or the path of a file like examples/ion_trap/trap.toml".into()),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

#[cfg(not(feature = "mpi"))]
fn run(text: &str) -> Result<()> {
    run_on(&Config::parse(text)?, &gpu_ops::Device::auto()?)
}

#[cfg(feature = "mpi")]
fn run(text: &str) -> Result<()> {
    let config = Config::parse(text)?;
    Ok(gpu_ops::Ranks::run(|ranks| run_on(&config, ranks))?)
}

fn run_on(config: &Config, crew: &impl Crew) -> Result<()> {
    let (ions, steps, began) = (config.ions.count, config.steps(), Instant::now());
    if !crew.speaks() {
        return scan::scan(config, crew, |_| ControlFlow::Continue(())).map(drop);
    }
    let scan = scan::scan(config, crew, common::progress("Scanning", steps))?;
    if let Some(reason) = &scan.unfused {
        eprintln!("Ran the kernel built in, which dispatches on an enum and is slower: {reason}\n");
    }
    eprintln!("{ions} ions, {steps} steps, in {:.2?} on {}\n", began.elapsed(), crew.describe());
    report(&scan);
    Ok(())
}

fn report(scan: &Scan) {
    let [detected, rods, end_caps, trapped] =
        [Fate::Detected, Fate::HitRod, Fate::HitEndCap, Fate::Trapped]
            .map(|fate| scan.outcomes.iter().filter(|it| it.fate == fate).count());
    if detected > 0 {
        common::plot("Ions detected, by mass in daltons", &[&scan.spectrum(144)]);
        println!("    mass  detected  q on leaving  against {EDGE}");
    }
    for species in Vec::from_iter(scan.detected()).chunk_by(|a, b| a.mass == b.mass) {
        let (mass, count) = (species[0].mass, species.len());
        let q = species.iter().map(|it| it.q).sum::<f64>() / count as f64;
        println!("{mass:8.3} {count:9} {q:13.4} {:+13.2}%", 100.0 * (q / EDGE - 1.0));
    }
    let [low, high] = scan.masses;
    println!("\nThe scan covered masses {low:.1} to {high:.1}.");
    println!(
        "{detected} ions were detected, {rods} hit a rod, {end_caps} hit an end cap and {trapped} stayed."
    );
}
