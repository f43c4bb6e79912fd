//! Pipelines built at run time: how fast they run, and how long their kernel takes to come.

use crate::operators::{chain, chained};
use crate::{Bench, N, Workload, check_ends, inputs, timing};
use gpu_ops::Result;
use gpu_ops::factory::Recipe;
use gpu_ops::prelude::*;
use gpu_ops_kernels::Nvrtc;
use std::process::Command;
use std::time::Instant;

pub const WORKLOADS: &[Workload] =
    &[("run-time", run_time), ("compile-cold", compile), ("compile-cached", compile)];

const CHAIN: &str = "{ offset = { amount = 3 } }, 'square', { scale = { factor = 0.5 } }, { offset = { amount = -1 } }";

fn run_time(bench: &Bench) -> Result<()> {
    let (input, mut output) = (bench.input()?, bench.device.zeros(N)?);
    let built_in = chain();
    timing::time(bench.name, "pipeline!", || {
        built_in.run_into(input, &mut output).and_then(|()| bench.device.wait())
    })?;

    let mut output = bench.device.zeros(N)?;
    let chosen = Recipe::from_toml(&format!("stages = [{CHAIN}]"))?.build::<f32>()?;
    bench.time_and_wait(|| chosen.run_into(input, &mut output))?;
    check_ends(&output, N, inputs().map(chained))
}

/// The first run of eight stages, in a new process whose disk cache is empty or has their kernel.
fn compile(bench: &Bench) -> Result<()> {
    const CHILD: &str = "GPU_OPS_BENCH_CHILD";
    if std::env::var_os(CHILD).is_some() {
        let (recipe, xs) = (
            Recipe::from_toml(&format!("stages = [{CHAIN}, {CHAIN}]"))?,
            bench.device.upload(&[0.5])?,
        );
        let start = Instant::now();
        let results = recipe.build::<f32>()?.run(&xs)?;
        let ys = results.get::<Buffer<f32>>(0)?.to_vec()?;
        println!("{} gpu-ops {:.1} us", bench.name, start.elapsed().as_secs_f64() * 1e6);
        assert_eq!(ys, [chained(chained(0.5))]);
        return Ok(());
    }
    let nvrtc = Nvrtc::find().expect("this workload needs NVRTC").path().with_file_name("");
    let cache = std::env::temp_dir().join(format!("gpu-ops-bench-{}", std::process::id()));
    std::fs::create_dir(&cache).expect("the folder is new");
    let mut child = Command::new(std::env::current_exe().expect("the program has a path"));
    child.arg(bench.name).env(CHILD, "1").env("XDG_CACHE_HOME", &cache).env("GPU_OPS_NVRTC", nvrtc);
    let runs = if bench.name == "compile-cold" { 1 } else { 2 };
    let outputs: Vec<_> = (0..runs).map(|_| child.output().expect("the program starts")).collect();
    std::fs::remove_dir_all(&cache).expect("the folder is ours");
    let last = &outputs[runs - 1];
    assert!(last.status.success(), "{}", String::from_utf8_lossy(&last.stderr));
    print!("{}", String::from_utf8_lossy(&last.stdout));
    Ok(())
}
