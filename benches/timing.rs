//! What the benchmark and its peer on the CPU share. It is a module of both.

use std::time::Instant;

/// The cells along each side of `cpu-heat`, and the steps of every stencil.
pub const CPU_SIDE: usize = 4096;
pub const STENCIL_STEPS: u64 = 64;

/// Whether the command line asks for `workload`. With no names, it asks for all.
pub fn is_chosen(workload: &str) -> bool {
    let mut names = std::env::args().skip(1).filter(|name| !name.starts_with("--")).peekable();
    names.peek().is_none() || names.any(|name| name == workload)
}

/// Prints the median time of 21 runs, after two warm-ups, and returns what the last one gave.
pub fn time<T, E>(
    workload: &str,
    who: &str,
    mut run: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    run()?;
    let mut last = run()?;
    let mut times = Vec::new();
    for _ in 0..21 {
        let start = Instant::now();
        last = run()?;
        times.push(start.elapsed());
    }
    times.sort();
    println!("{workload} {who} {:.1} us", times[times.len() / 2].as_secs_f64() * 1e6);
    Ok(last)
}

/// The input of the CPU's workloads.
pub fn cpu_input() -> Vec<f32> {
    (0..1 << 26).map(|i| (i % 1013) as f32 / 1013.0 + 0.1).collect()
}
