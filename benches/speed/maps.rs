//! Pipelines that read each element and write one.

use crate::operators::*;
use crate::{Bench, N, Workload, check_ends, inputs};
use gpu_ops::prelude::*;
use gpu_ops::stages::Indices;
use gpu_ops::{Element, Result};

/// Flips bits of 1 GiB of `[$word; $len]`: first aligned, then between slices at odd offsets.
macro_rules! sizes {
    ($($name:literal: [$word:ident; $len:literal],)*) => {
        &[
            ("chain", chain_stored),
            ("narrow", narrow),
            ("particles", push_particles),
            $(($name, sizes!(@ [$word; $len], 0, 0)), (concat!($name, "-odd"), sizes!(@ [$word; $len], 1, 3)),)*
        ]
    };
    (@ [$word:ident; $len:literal], $from:literal, $to:literal) => {
        |bench| {
            let len = 4 * N / size_of::<[$word; $len]>() - $from;
            let make = pipeline![Indices { len: len + $from }, |i: u64| [noise(i) as $word; $len]];
            let input = make.run(&bench.device)?;
            let mut output = bench.device.zeros(len + $to)?;
            let flip = pipeline![|x: [$word; $len]| x.map(|word| word ^ 5)];
            bench.time_and_wait(|| flip.run_into(input.slice($from..)?, output.slice_mut($to..)?))?;
            let flipped = ($from..$from + len as u64).map(|i| [noise(i) as $word ^ 5; $len]);
            check_after([[0; $len]; $to], &output, flipped)
        }
    };
}

pub const WORKLOADS: &[Workload] = sizes! {
    "size-1": [u8; 1],
    "size-2": [u16; 1],
    "size-3": [u8; 3],
    "size-8": [u64; 1],
    "size-12": [u32; 3],
    "size-17": [u8; 17],
    "size-28": [u32; 7],
    "size-64": [u64; 8],
    "size-127": [u8; 127],
    "size-128": [u32; 32],
};

#[gpu]
fn noise(i: u64) -> u64 {
    i.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 29
}

fn check_after<T: Element + PartialEq + std::fmt::Debug, const K: usize>(
    untouched: [T; K],
    output: &Buffer<T>,
    written: impl DoubleEndedIterator<Item = T>,
) -> Result<()> {
    check_ends(output, output.len(), untouched.into_iter().chain(written))
}

fn chain_stored(bench: &Bench) -> Result<()> {
    let (input, mut output) = (bench.input()?, bench.device.zeros(N)?);
    let chain = chain();
    bench.time_and_wait(|| chain.run_into(input, &mut output))?;
    check_ends(&output, N, inputs().map(chained))
}

#[gpu_operator]
fn gain(x: u8, #[param] gain: f32, #[param] bias: f32) -> u8 {
    (x as f32 * gain + bias) as u8
}

fn narrow(bench: &Bench) -> Result<()> {
    let input = pipeline![Indices { len: 4 * N }, |i: u64| noise(i) as u8].run(&bench.device)?;
    let mut output = bench.device.zeros(4 * N)?;
    let brighten = pipeline![Gain { gain: 1.2, bias: 4.0 }];
    bench.time_and_wait(|| brighten.run_into(&input, &mut output))?;
    check_ends(&output, 4 * N, (0..4 * N as u64).map(|i| gain(noise(i) as u8, 1.2, 4.0)))
}

#[gpu_operator]
fn push(mut p: Particle, #[param] k: f32, #[param] dt: f32) -> Particle {
    for axis in 0..3 {
        p.vel[axis] -= k * p.qm * p.pos[axis] * dt;
        p.pos[axis] += p.vel[axis] * dt;
    }
    p
}

fn push_particles(bench: &Bench) -> Result<()> {
    let mut particles = particles(&bench.device)?;
    let step = pipeline![Push { k: 1.0, dt: 1e-3 }];
    let mut steps = 0;
    bench.time_and_wait(|| {
        steps += 1;
        step.run_in_place(&mut particles)
    })?;
    let pushed = |i| (0..steps).fold(random_particle(i), |p, _| push(p, 1.0, 1e-3));
    check_ends(&particles, PARTICLES, (0..PARTICLES as u64).map(pushed))
}
