//! Reductions and scans.

use crate::operators::*;
use crate::{Bench, N, WINDOW, Workload, check_ends, check_near, inputs};
use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Indices, Max, Min, Plus, Scan, Store, Total};

pub const WORKLOADS: &[Workload] = &[
    ("sum", sum),
    ("store+stats", store_and_stats),
    ("scan", scan),
    ("scan-struct", scan_structs),
];

pipeline!(pub ChainSum = <Chain, Total>);

fn sum(bench: &Bench) -> Result<()> {
    let (input, sum) = (bench.input()?, ChainSum::new(chain(), Total));
    check_near(bench.time(|| sum.run(input)?.get())?, MEAN * N as f64);
    Ok(())
}

fn store_and_stats(bench: &Bench) -> Result<()> {
    let (input, mut output) = (bench.input()?, bench.device.zeros(N)?);
    let stats = pipeline![chain() as Chain, (Store, Total, Min, Max)];
    let ((), total, min, max) =
        bench.time_and_wait(|| stats.run_into(input, &mut output)?.to_host())?;
    check_near(total, MEAN * N as f64);
    check_near(min.unwrap_or_default(), 1.0);
    check_near(max.unwrap_or_default(), 7.0);
    check_ends(&output, N, inputs().map(chained))
}

fn scan(bench: &Bench) -> Result<()> {
    let (input, mut output) = (bench.input()?, bench.device.zeros(N)?);
    let scan = pipeline![chain() as Chain, Scan(Plus)];
    bench.time_and_wait(|| scan.run_into(input, &mut output))?;
    check_prefix_sums(&output, N, inputs().map(chained), MEAN * N as f64)
}

/// Checks the first prefix sums against those of `terms`, and the last against `total`.
pub fn check_prefix_sums(
    sums: &Buffer<f32>,
    len: usize,
    terms: impl Iterator<Item = f32>,
    total: f64,
) -> Result<()> {
    let mut sum = 0.0;
    for (got, term) in sums.slice(..WINDOW)?.to_vec()?.into_iter().zip(terms) {
        sum += f64::from(term);
        check_near(got, sum);
    }
    check_near(sums.slice(len - 1..len)?.to_vec()?[0], total);
    Ok(())
}

/// One step of `y = a * y + b`, in two dimensions.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Step {
    a: [f32; 2],
    b: [f32; 2],
}

#[gpu_operator]
fn random_step(i: u64) -> Step {
    Step { a: [uniform(4 * i), uniform(4 * i + 1)], b: [uniform(4 * i + 2), uniform(4 * i + 3)] }
}

#[gpu_operator]
fn compose(s: Step, t: Step) -> Step {
    Step {
        a: [s.a[0] * t.a[0], s.a[1] * t.a[1]],
        b: [s.b[0] * t.a[0] + t.b[0], s.b[1] * t.a[1] + t.b[1]],
    }
}

fn scan_structs(bench: &Bench) -> Result<()> {
    const LEN: usize = N / 4;
    let steps = pipeline![Indices { len: LEN }, RandomStep].run(&bench.device)?;
    let mut walked = bench.device.zeros(LEN)?;
    let walk = pipeline![Scan(Compose)];
    bench.time_and_wait(|| walk.run_into(&steps, &mut walked))?;
    let last = walked.slice(LEN - WINDOW..)?.to_vec()?;
    for (pair, i) in last.windows(2).zip((LEN - WINDOW + 1) as u64..) {
        let expected = compose(pair[0], random_step(i));
        assert!((0..2).all(|k| (pair[1].b[k] - expected.b[k]).abs() < 1e-4), "at {i}");
    }
    Ok(())
}
