//! Runs the scan.

use super::Result;
use super::config::{Config, Precision, Trap};
use super::crew::Crew;
use super::parts::{Fate, HasLeft, Ion, Part};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Steps, Then, Until};
use gpu_ops::{DynSteps, Error, Fused};
use serde::de::DeserializeOwned;
use std::ops::ControlFlow;

/// Where Mathieu's equation with `a = 0` stops being stable.
pub const EDGE: f64 = 0.908;

/// How an ion ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub mass: f64,
    pub fate: Fate,
    /// Mathieu's `q` at that moment.
    pub q: f64,
}

pub struct Scan {
    pub outcomes: Vec<Outcome>,
    /// The masses that are at the edge when the scan begins and ends.
    pub masses: [f64; 2],
    /// Why the subsystems could not be fused, if so.
    pub unfused: Option<Error>,
}

pub fn scan(
    config: &Config,
    crew: &impl Crew,
    progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Scan> {
    match config.precision {
        Precision::F32 => scan_in::<f32>(config, crew, progress),
        Precision::F64 => scan_in::<f64>(config, crew, progress),
    }
}

/// The loop for a machine without NVRTC. Its kernel comes with the program, and so it must look at
/// each part's variant in every step.
pub fn listed<T: Float>(steps: u64, parts: Vec<Part<T>>) -> Fused<Steps<Body<T>>> {
    pipeline![Steps(0..steps, [Until(HasLeft), parts as Vec<Part<T>>])]
}

type Body<T> = Then<Until<HasLeft>, Vec<Part<T>>>;

fn scan_in<T: Float + DeserializeOwned>(
    config: &Config,
    crew: &impl Crew,
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Scan> {
    let (Trap { rods, parts }, steps) = (config.trap::<T>(crew.device())?, config.steps());
    let mut ions = config.cloud::<T>(crew.share(config.ions.count));

    let fused = DynSteps::<Ion<T>>::new(0..steps).fuse(&parts).until(HasLeft).build()?;
    let outcome = fused.simulate_over(crew.split().progress(&mut progress), &mut ions);
    let unfused = match outcome {
        Err(missing @ Error::NoKernel { .. }) => {
            listed(steps, parts).simulate_over(crew.split().progress(progress), &mut ions)?;
            Some(missing)
        }
        other => other.map(|_| None)?,
    };

    let outcome = |Ion { mass, fate, time, .. }: Ion<T>| Outcome {
        mass: mass.to_f64(),
        fate,
        q: rods.q_mass(time) / mass.to_f64(),
    };
    let masses = [0.0, config.duration].map(|time| rods.q_mass(time) / EDGE);
    Ok(Scan { outcomes: crew.gather(ions)?.into_iter().map(outcome).collect(), masses, unfused })
}

impl Scan {
    pub fn detected(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes.iter().filter(|it| it.fate == Fate::Detected)
    }

    /// The ions detected in each bin of the mass that was at the edge then.
    pub fn spectrum(&self, bins: usize) -> Vec<(f64, f64)> {
        let (low, width) = (self.masses[0], (self.masses[1] - self.masses[0]) / bins as f64);
        let mut points =
            Vec::from_iter((0..bins).map(|bin| (low + (bin as f64 + 0.5) * width, 0.0)));
        for it in self.detected() {
            let bin = (it.q * it.mass / EDGE - low) / width;
            points[(bin as usize).min(bins - 1)].1 += 1.0;
        }
        points
    }
}
