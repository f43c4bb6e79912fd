//! Times every workload through the public interface, and checks its result.
//!
//! The arguments name the workloads to run. `run-bench` runs this beside the peers.

mod bins;
mod cpu;
mod factory;
mod filters;
mod host;
mod language;
mod launches;
mod maps;
mod operators;
mod paths;
mod stencils;
mod sums;
mod tables;
#[path = "../timing.rs"]
mod timing;
mod trap;

use gpu_ops::prelude::*;
use gpu_ops::stages::Indices;
use gpu_ops::{Element, Result};
use operators::{Uniform, uniform};
use std::cell::OnceCell;
use std::fmt::Debug;

/// The floats of a large workload: 1 GiB.
const N: usize = 1 << 28;
/// How many elements at each end of a buffer are compared with a loop on the host.
const WINDOW: usize = 100_000;

type Workload = (&'static str, fn(&Bench) -> Result<()>);

/// What a workload on the GPU runs with.
struct Bench {
    name: &'static str,
    device: Device,
    /// `N` values of [`uniform`], made when first needed.
    input: OnceCell<Buffer<f32>>,
}

impl Bench {
    fn input(&self) -> Result<&Buffer<f32>> {
        if let Some(input) = self.input.get() {
            return Ok(input);
        }
        let input = pipeline![Indices { len: N }, Uniform].run(&self.device)?;
        Ok(self.input.get_or_init(|| input))
    }

    /// Times a run that waits for its own results.
    fn time<T>(&self, run: impl FnMut() -> Result<T>) -> Result<T> {
        self.device.wait()?;
        timing::time(self.name, "gpu-ops", run)
    }

    /// Times a run and the wait for the device.
    fn time_and_wait<T>(&self, mut run: impl FnMut() -> Result<T>) -> Result<T> {
        self.time(|| run().and_then(|result| self.device.wait().map(|()| result)))
    }
}

/// The input, on the host.
fn inputs() -> impl DoubleEndedIterator<Item = f32> {
    (0..N as u64).map(uniform)
}

/// Checks both ends of the first `len` elements of `buffer`.
fn check_ends<T>(
    buffer: &Buffer<T>,
    len: usize,
    expected: impl DoubleEndedIterator<Item = T>,
) -> Result<()>
where
    T: Element + PartialEq + Debug,
{
    let mut expected = expected;
    for got in buffer.slice(..WINDOW)?.to_vec()? {
        assert_eq!(Some(got), expected.next());
    }
    for got in buffer.slice(len - WINDOW..len)?.to_vec()?.into_iter().rev() {
        assert_eq!(Some(got), expected.next_back());
    }
    Ok(())
}

/// Compares with what the input's distribution predicts, as the peers do.
#[track_caller]
fn check_near(got: impl Into<f64>, expected: f64) {
    let got = got.into();
    assert!((got / expected - 1.0).abs() < 2e-3, "{got} is not near {expected}");
}

fn main() -> Result<()> {
    let groups = [
        launches::FIRST,
        maps::WORKLOADS,
        sums::WORKLOADS,
        filters::WORKLOADS,
        bins::WORKLOADS,
        language::WORKLOADS,
        tables::WORKLOADS,
        factory::WORKLOADS,
        paths::WORKLOADS,
        trap::WORKLOADS,
        host::WORKLOADS,
        stencils::WORKLOADS,
        launches::WORKLOADS,
    ];
    let chosen: Vec<_> =
        groups.into_iter().flatten().filter(|(name, _)| timing::is_chosen(name)).collect();
    cpu::run()?;
    trap::on_cpu()?;
    stencils::on_cpu()?;
    if !chosen.is_empty() {
        let mut bench = Bench { name: "", device: Device::cuda(0)?, input: OnceCell::new() };
        for (name, workload) in chosen {
            bench.name = name;
            workload(&bench)?;
        }
    }
    Ok(())
}
