//! Tables, and a list of operators from a kernel built in advance.

use crate::operators::*;
use crate::{Bench, N, Workload, check_ends};
use gpu_ops::prelude::*;
use gpu_ops::stages::Indices;
use gpu_ops::{Context, Operator, Result};

pub const WORKLOADS: &[Workload] = &[
    ("poly-f32", poly::<f32>),
    ("poly-f64", poly::<f64>),
    ("lookup", look_up),
    ("enum-list", enum_list),
];

#[gpu_operator]
fn polynomial<T: Float>(x: T, #[param] coefficients: [T; 64]) -> T {
    coefficients.iter().fold(T::ZERO, |y, c| y.mul_add(x, *c))
}

#[gpu_operator]
fn widen<T: Float>(x: f32, #[param] one: T) -> T {
    T::of(x.into()) * one
}

fn poly<T: Float>(bench: &Bench) -> Result<()> {
    let (len, coefficients) =
        (4 * N / size_of::<T>(), std::array::from_fn(|k| T::ONE / T::of(k as f64 + 1.0)));
    let input = pipeline![Widen { one: T::ONE }].run(bench.input()?.slice(..len)?)?;
    let (horner, mut output) = (pipeline![Polynomial { coefficients }], bench.device.zeros(len)?);
    bench.time_and_wait(|| horner.run_into(&input, &mut output))?;
    check_ends(
        &output,
        len,
        (0..len as u64).map(|i| polynomial(widen(uniform(i), T::ONE), coefficients)),
    )
}

#[gpu_operator]
fn random_index(i: u64) -> u32 {
    ((uniform(i) + 1.0) * 128.0) as u32
}

#[gpu_operator]
fn lookup(i: u32, #[param] table: [f32; 256]) -> f32 {
    table[i as usize]
}

fn look_up(bench: &Bench) -> Result<()> {
    let (input, table) = (
        pipeline![Indices { len: N }, RandomIndex].run(&bench.device)?,
        std::array::from_fn(|i| i as f32),
    );
    let (read, mut output) = (pipeline![Lookup { table }], bench.device.zeros(N)?);
    bench.time_and_wait(|| read.run_into(&input, &mut output))?;
    check_ends(&output, N, (0..N as u64).map(|i| random_index(i) as f32))
}

#[gpu_operator]
fn quadrupole(p: &mut Particle, #[param] k: f32) {
    p.vel[0] -= k * p.qm * p.pos[0];
    p.vel[1] += k * p.qm * p.pos[1];
}

#[gpu_operator]
fn endcap(p: &mut Particle, #[param] k: f32) {
    p.vel[2] -= k * p.qm * p.pos[2];
}

#[gpu_operator]
fn drag(p: &mut Particle, #[param] k: f32) {
    p.vel = p.vel.map(|v| v * k);
}

#[gpu_operator]
fn drift(p: &mut Particle, #[param] k: f32) {
    for axis in 0..3 {
        p.pos[axis] += p.vel[axis] * k;
    }
}

#[gpu_operator]
#[derive(Clone, Copy)]
enum Part {
    Quadrupole(Quadrupole),
    Endcap(Endcap),
    Drag(Drag),
    Drift(Drift),
}

#[gpu_operator]
fn trap(
    mut p: Particle,
    #[param] parts: &Vec<Part>,
    #[param] steps: u32,
    #[context] context: &mut Context,
) -> Particle {
    for _ in 0..steps {
        p = parts.call(p, context);
    }
    p
}

fn enum_list(bench: &Bench) -> Result<()> {
    const IONS: usize = 1 << 22;
    let half = |k: f32, cap, drag| {
        [
            Part::Quadrupole(Quadrupole { k }),
            Part::Endcap(Endcap { k: cap }),
            Part::Drag(Drag { k: drag }),
            Part::Drift(Drift { k: 1e-3 }),
        ]
    };
    let (parts, steps) = ([half(1e-3, 2e-3, 0.9999), half(-1e-3, 1e-3, 0.9998)].concat(), 200);
    let (ions, mut output) = (
        Particles::new(Indices { len: IONS }, RandomParticle).run(&bench.device)?,
        bench.device.zeros(IONS)?,
    );
    let advance = pipeline![Trap { parts: parts.clone(), steps }];
    bench.time_and_wait(|| advance.run_into(&ions, &mut output))?;
    check_ends(
        &output,
        IONS,
        (0..IONS as u64).map(|i| trap(random_particle(i), &parts, steps, &mut Context::default())),
    )
}
