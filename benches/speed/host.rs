//! Pipelines from host memory into host memory.

use crate::operators::*;
use crate::{Bench, N, Workload, inputs, timing};
use gpu_ops::portable::{exp, sin};
use gpu_ops::prelude::*;
use gpu_ops::stages::Steps;
use gpu_ops::{Pinned, Result};

macro_rules! workloads {
    ($($bits:literal)*) => {
        &[
            ("host", ordinary),
            ("host-pinned", pinned),
            ("host-small*1000", small),
            $(
                (concat!("host-2^", $bits, "-chain"), |bench| both(bench, 1 << $bits, CHAIN, chained)),
                (concat!("host-2^", $bits, "-wave"), |bench| both(bench, 1 << $bits, WAVE, wave)),
                (concat!("host-2^", $bits, "-loop"), |bench| both(bench, 1 << $bits, ORBIT, orbit)),
            )*
        ]
    };
}

pub const WORKLOADS: &[Workload] = workloads!(12 16 20 26);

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
    bench.time(|| {
        (0..1000).try_for_each(|_| chain().apply_into(&bench.device, &input, &mut output))
    })?;
    check(&input, &output, chained);
    Ok(())
}

#[gpu_operator]
fn wave(x: f32) -> f32 {
    sin(exp(x))
}

#[gpu_operator]
fn logistic(x: f32) -> f32 {
    3.7 * x.abs() * (1.0 - x.abs())
}

fn orbit(x: f32) -> f32 {
    (0..100).fold(x, |x, _| logistic(x))
}

type Apply = fn(&Device, &[f32], &mut [f32]) -> Result<()>;

const CHAIN: Apply = |device, input, output| chain().apply_into(device, input, output);
const WAVE: Apply = |device, input, output| pipeline![Wave].apply_into(device, input, output);
const ORBIT: Apply =
    |device, input, output| pipeline![Steps(0..100, [Logistic])].apply_into(device, input, output);

/// Times a GPU, and as its peer our own CPU back end, to show which suits such data on the host.
fn both(bench: &Bench, len: usize, apply: Apply, expected: fn(f32) -> f32) -> Result<()> {
    let (input, mut output) = (Vec::from_iter(inputs().take(len)), vec![0.0; len]);
    for (who, device) in [("gpu-ops", &bench.device), ("cpu", &Device::cpu())] {
        output.fill(f32::NAN);
        timing::time(bench.name, who, || apply(device, &input, &mut output))?;
        check(&input[..4096], &output, expected);
    }
    Ok(())
}
