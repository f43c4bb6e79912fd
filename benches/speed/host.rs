//! Pipelines from host memory into host memory.

use crate::operators::*;
use crate::{Bench, N, Workload, inputs, timing};
use gpu_ops::prelude::*;
use gpu_ops::{Pinned, Result};

pub const WORKLOADS: &[Workload] = &[
    ("host", ordinary),
    ("host-pinned", pinned),
    ("host-small*1000", small),
    ("host-or-cpu", |bench| [12, 16, 20, 26].into_iter().try_for_each(|bits| choice(bench, bits))),
];

fn check(input: &[f32], output: &[f32], expected: fn(f32) -> f32) {
    assert!(input.iter().zip(output).all(|(&x, &y)| expected(x) == y));
}

fn ordinary(bench: &Bench) -> Result<()> {
    let (input, mut output) = (Vec::from_iter(inputs()), vec![0.0; N]);
    bench.time(|| chain().apply_into(&bench.device, &input, &mut output))?;
    check(&input, &output, chained);
    Ok(())
}

fn pinned(bench: &Bench) -> Result<()> {
    let input = Pinned::from_slice(&bench.device, &Vec::from_iter(inputs()))?;
    let mut output = Pinned::zeros(&bench.device, N)?;
    bench.time(|| chain().apply_into(&bench.device, &input, &mut output))?;
    check(&input, &output, chained);
    Ok(())
}

fn small(bench: &Bench) -> Result<()> {
    let (input, mut output) = (Vec::from_iter(inputs().take(4096)), vec![0.0; 4096]);
    bench.time(|| (0..1000).try_for_each(|_| chain().apply_into(&bench.device, &input, &mut output)))?;
    check(&input, &output, chained);
    Ok(())
}

/// The arithmetic of `rounds` multiplies and adds.
#[gpu_operator]
fn iterate(x: f32, #[param] rounds: u32) -> f32 {
    let mut y = x;
    for _ in 0..rounds {
        y = y * 0.5 + x;
    }
    y
}

#[gpu_operator]
fn wave(x: f32) -> f32 {
    gpu_ops::portable::sin(gpu_ops::portable::exp(x))
}

/// Times both back ends on operators of three costs, to show which suits host data of `2^bits` floats.
fn choice(bench: &Bench, bits: u32) -> Result<()> {
    let len = 1 << bits;
    let (input, mut output) = (Vec::from_iter(inputs().take(len)), vec![0.0; len]);
    macro_rules! compare {
        ($($cost:literal: $pipeline:expr, $expected:expr;)*) => {$(
            for (who, device) in [("gpu-ops", &bench.device), ("cpu", &Device::cpu())] {
                output.fill(f32::NAN);
                let row = format!("{}-2^{bits}-{}", bench.name, $cost);
                timing::time(&row, who, || $pipeline.apply_into(device, &input, &mut output))?;
                check(&input[..4096], &output, $expected);
            }
        )*};
    }
    compare! {
        "chain": chain(), chained;
        "wave": pipeline![Wave], wave;
        "loop": pipeline![Iterate { rounds: 100 }], |x| iterate(x, 100);
    }
    Ok(())
}
