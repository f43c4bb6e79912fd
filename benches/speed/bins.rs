//! Histograms and scatter-add.

use crate::operators::*;
use crate::{Bench, N, Workload, check_near};
use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Histogram, ScatterAdd, UnorderedScatterAdd};

pub const WORKLOADS: &[Workload] = &[
    ("histogram", |bench| spread(bench, 256)),
    ("histogram-4096", |bench| spread(bench, 4096)),
    ("histogram-one-bin", one_bin),
    ("scatter-add", |bench| {
        let deposit = pipeline![Deposit, UnorderedScatterAdd { len: CELLS }];
        scatter(bench, |from, grid| deposit.run_into(from, grid))
    }),
    ("scatter-add-exact", |bench| {
        let deposit = pipeline![Deposit, ScatterAdd { len: CELLS }];
        scatter(bench, |from, grid| deposit.run_into(from, grid))
    }),
];

fn histogram(bench: &Bench, chain: Chain, bins: usize) -> Result<Vec<u64>> {
    let input = bench.input()?;
    let histogram = pipeline![chain as Chain, Histogram::new(1.0..7.0, bins)?];
    bench.time_and_wait(|| histogram.run(input))?.to_vec()
}

fn spread(bench: &Bench, bins: usize) -> Result<()> {
    let counts = histogram(bench, chain(), bins)?;
    assert!((N - 100..=N).contains(&(counts.iter().sum::<u64>() as usize)));
    // The lower half of the bins ends at 4, which is where the chain takes this.
    let middle = 10_f64.sqrt() - 3.0;
    check_near(counts[..bins / 2].iter().sum::<u64>() as f64, (middle + 1.0) / 2.0 * N as f64);
    Ok(())
}

fn one_bin(bench: &Bench) -> Result<()> {
    assert_eq!(histogram(bench, chain_of(3.0, 0.0, 2.0), 256)?[256 / 6], N as u64);
    Ok(())
}

#[gpu]
const CELLS: usize = 1 << 20;

#[gpu_operator]
fn deposit(x: f32) -> (u32, f32) {
    (((x + 1.0) * (CELLS / 2) as f32) as u32, x * x)
}

fn scatter(
    bench: &Bench,
    add: impl Fn(gpu_ops::Slice<f32>, &mut Buffer<f32>) -> Result<()>,
) -> Result<()> {
    let (input, mut grid) = (bench.input()?, bench.device.zeros(CELLS)?);
    let mut runs = 0.0;
    bench.time_and_wait(|| {
        runs += 1.0;
        add(input.slice(..N / 4)?, &mut grid)
    })?;
    check_near(grid.to_vec()?.into_iter().map(f64::from).sum::<f64>(), runs * (N / 4) as f64 / 3.0);
    Ok(())
}
