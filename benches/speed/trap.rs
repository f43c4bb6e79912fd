//! Ions that pass through eight subsystems at each of a thousand steps.

use crate::operators::uniform;
use crate::timing::{is_chosen, time};
use crate::{Bench, Workload, check_near};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Every, Histogram, Steps, Total};
use gpu_ops::{DynSteps, Result, compose};
use std::hint::black_box;

pub const WORKLOADS: &[Workload] =
    &[("trap", trap), ("trap+energy", trap_and_energy), ("trap+histogram", trap_and_histogram)];

const IONS: usize = 1 << 22;
const STEPS: u64 = 1000;

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Ion {
    pos: [f32; 3],
    vel: [f32; 3],
    qm: f32,
}

#[gpu_operator]
fn quadrupole(mut ion: Ion, #[param] k: f32) -> Ion {
    ion.vel[0] -= k * ion.qm * ion.pos[0];
    ion.vel[1] += k * ion.qm * ion.pos[1];
    ion
}

#[gpu_operator]
fn endcap(mut ion: Ion, #[param] k: f32) -> Ion {
    ion.vel[2] -= k * ion.qm * ion.pos[2];
    ion
}

#[gpu_operator]
fn drag(ion: Ion, #[param] k: f32) -> Ion {
    Ion { vel: ion.vel.map(|v| v * k), ..ion }
}

#[gpu_operator]
fn drift(mut ion: Ion, #[param] k: f32) -> Ion {
    for axis in 0..3 {
        ion.pos[axis] += ion.vel[axis] * k;
    }
    ion
}

#[gpu_operator]
fn energy(ion: Ion) -> f32 {
    ion.vel[0] * ion.vel[0] + ion.vel[1] * ion.vel[1] + ion.vel[2] * ion.vel[2]
}

#[gpu_operator]
#[derive(Clone, Copy)]
enum Subsystem {
    Quadrupole(Quadrupole),
    Endcap(Endcap),
    Drag(Drag),
    Drift(Drift),
}

const HALVES: [[f32; 4]; 2] = [[1e-3, 2e-3, 0.9999, 1e-3], [-1e-3, 1e-3, 0.9998, 1e-3]];

fn subsystems() -> Vec<Subsystem> {
    let half = |[a, b, c, d]: [f32; 4]| {
        [
            Subsystem::Quadrupole(Quadrupole { k: a }),
            Subsystem::Endcap(Endcap { k: b }),
            Subsystem::Drag(Drag { k: c }),
            Subsystem::Drift(Drift { k: d }),
        ]
    };
    black_box(HALVES.into_iter().flat_map(half).collect())
}

pipeline!(Half = <Quadrupole, Endcap, Drag, Drift>);
pipeline!(Trap = <Steps<[Half; 2]>>);

fn halves() -> [Half; 2] {
    let half = |[a, b, c, d]: [f32; 4]| {
        Half::new(Quadrupole { k: a }, Endcap { k: b }, Drag { k: c }, Drift { k: d })
    };
    black_box(HALVES.map(half))
}

fn ions(len: usize) -> Vec<Ion> {
    let ion = |i| {
        let [x, y, z, u, v, w, qm] = std::array::from_fn(|field| uniform(7 * i + field as u64));
        Ion { pos: [x, y, z], vel: [u, v, w], qm }
    };
    (0..len as u64).map(ion).collect()
}

/// Times `run` on ions that evolve on, and then returns what it gives for fresh ones.
fn timed<T>(
    name: &str,
    device: &Device,
    len: usize,
    run: impl Fn(&mut Buffer<Ion>) -> Result<T>,
) -> Result<(Vec<Ion>, T)> {
    let first = ions(len);
    let mut states = device.upload(&first)?;
    time(name, "gpu-ops", || run(&mut states))?;
    states.copy_from(&first)?;
    let (seen, last) = (run(&mut states)?, states.to_vec()?);
    let step = |ion, [a, b, c, d]: [f32; 4]| drift(drag(endcap(quadrupole(ion, a), b), c), d);
    for i in (0..len).step_by(len / 100).chain([len - 1]) {
        assert_eq!(last[i], (0..STEPS).flat_map(|_| HALVES).fold(first[i], step));
    }
    Ok((last, seen))
}

fn trap(bench: &Bench) -> Result<()> {
    let trap = DynSteps::new(0..STEPS).fuse(&subsystems()).build()?;
    timed(bench.name, &bench.device, IONS, |ions| trap.simulate(ions)).map(drop)
}

fn trap_and_energy(bench: &Bench) -> Result<()> {
    let trap =
        DynSteps::new(0..STEPS).fuse(&subsystems()).every(1, compose(Energy, Total)).build()?;
    let energies = |ions: &mut Buffer<Ion>| trap.simulate(ions)?[0].get::<Scalar<f32>>(0);
    let (last, seen) = timed(bench.name, &bench.device, IONS, energies)?;
    let expected = last.into_iter().map(|ion| f64::from(energy(ion))).sum();
    check_near(seen[STEPS as usize - 1], expected);
    Ok(())
}

/// The spectrum of the energy, at every tenth step.
fn trap_and_histogram(bench: &Bench) -> Result<()> {
    let spectrum = Histogram::new(0.0..16.0, 256)?;
    let trap = pipeline![Steps(
        0..STEPS,
        [halves() as [Half; 2], Every(10, [Energy, spectrum as Histogram<f32>]),]
    )];
    let (last, seen) = timed(bench.name, &bench.device, IONS, |ions| trap.simulate(ions))?;
    let lowest = last.into_iter().filter(|&ion| energy(ion) < 1.0 / 16.0).count();
    assert_eq!(seen[99][0], lowest as u64);
    Ok(())
}

pub fn on_cpu() -> Result<()> {
    if is_chosen("cpu-trap") {
        let trap = Trap::new(Steps(0..STEPS, halves()));
        timed("cpu-trap", &Device::cpu(), 1 << 14, |ions| trap.simulate(ions))?;
    }
    if is_chosen("cpu-trap-run-time") {
        let trap = DynSteps::new(0..STEPS).fuse(&subsystems()).build()?;
        timed("cpu-trap-run-time", &Device::cpu(), 1 << 14, |ions| trap.simulate(ions))?;
    }
    Ok(())
}
