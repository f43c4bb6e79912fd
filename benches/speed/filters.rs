//! Filters, each of which brings its count to the host.

use crate::operators::*;
use crate::sums::check_prefix_sums;
use crate::{Bench, N, Workload, check_ends, check_near, inputs};
use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Plus, Scan};

pub const WORKLOADS: &[Workload] = &[
    ("filter", |bench| filter(bench, 0.5)),
    ("filter-1%", |bench| filter(bench, 0.01)),
    ("filter-99%", |bench| filter(bench, 0.99)),
    ("filter-struct", filter_structs),
    ("filter+scan", filter_and_scan),
];

fn filter(bench: &Bench, share: f32) -> Result<()> {
    let (input, mut output) = (bench.input()?, bench.device.zeros(N)?);
    let limit = chained(1.0 - 2.0 * share);
    let roots = pipeline![chain() as Chain, Filter(Above { limit }), |x: f32| x.sqrt()];
    let kept = bench.time_and_wait(|| roots.run_into(input, &mut output)?.get())?;
    check_near(kept as f64, f64::from(share) * N as f64);
    check_ends(&output, kept as usize, inputs().map(chained).filter(|&x| x > limit).map(f32::sqrt))
}

fn filter_structs(bench: &Bench) -> Result<()> {
    let (input, mut output) = (particles(&bench.device)?, bench.device.zeros(PARTICLES)?);
    let on_the_right = pipeline![Filter(|p: Particle| p.pos[0] > 0.0)];
    let kept = bench.time_and_wait(|| on_the_right.run_into(&input, &mut output)?.get())?;
    check_near(kept as f64, 0.5 * PARTICLES as f64);
    let expected = (0..PARTICLES as u64).map(random_particle).filter(|p| p.pos[0] > 0.0);
    check_ends(&output, kept as usize, expected)
}

fn filter_and_scan(bench: &Bench) -> Result<()> {
    let (input, mut output) = (bench.input()?, bench.device.zeros(N)?);
    let sums = pipeline![chain() as Chain, Filter(Above { limit: 3.5 }), Scan(Plus)];
    let kept = bench.time_and_wait(|| sums.run_into(input, &mut output)?.get())?;
    let terms = inputs().map(chained).filter(|&x| x > 3.5);
    check_prefix_sums(&output, kept as usize, terms, 31.0 / 12.0 * N as f64)
}
