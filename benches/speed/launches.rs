//! What a launch costs when there is little to do.

use crate::operators::*;
use crate::sums::ChainSum;
use crate::{Bench, Workload, check_near, inputs};
use gpu_ops::prelude::*;
use gpu_ops::stages::Total;
use gpu_ops::{Pool, Result};
use gpu_ops_suite::Counting;
use std::time::Instant;

/// This runs first of all, so that no kernel has run before it.
pub const FIRST: &[Workload] = &[("first-call", first_call)];

/// These run last, as the peers' do.
pub const WORKLOADS: &[Workload] = &[
    ("allocations", allocations),
    ("launch*1000", launches),
    ("replay*1000", replays),
    ("replay-changed*1000", changed_replays),
    ("small-sum*1000", small_sums),
    ("lease*1000", leases),
];

const SMALL: usize = 4096;

fn small_buffers(device: &Device) -> Result<[Buffer<f32>; 2]> {
    let buffers = [device.upload(&inputs().take(SMALL).collect::<Vec<_>>())?, device.zeros(SMALL)?];
    device.wait().map(|()| buffers)
}

fn first_call(bench: &Bench) -> Result<()> {
    let [input, mut output] = small_buffers(&bench.device)?;
    let start = Instant::now();
    chain().run_into(&input, &mut output)?;
    output.wait()?;
    println!("first-call gpu-ops {:.1} us", start.elapsed().as_secs_f64() * 1e6);
    assert!(output.to_vec()?.into_iter().eq(inputs().take(SMALL).map(chained)));
    Ok(())
}

/// Each launch reads what the one before it wrote.
fn thousand_launches([a, b]: &mut [Buffer<f32>; 2]) -> Result<()> {
    let step = chain_of(0.1, 0.5, -1.0);
    for _ in 0..500 {
        step.run_into(&*a, &mut *b)?;
        step.run_into(&*b, &mut *a)?;
    }
    Ok(())
}

fn launches(bench: &Bench) -> Result<()> {
    let mut buffers = small_buffers(&bench.device)?;
    bench.time_and_wait(|| thousand_launches(&mut buffers))?;
    check_settled(&buffers[0])
}

fn check_settled(buffer: &Buffer<f32>) -> Result<()> {
    let fixed_point = 0.9 - 2.8_f64.sqrt();
    buffer.to_vec()?.into_iter().for_each(|x| check_near(x, fixed_point));
    Ok(())
}

fn replays(bench: &Bench) -> Result<()> {
    let mut recording = bench.device.record(small_buffers(&bench.device)?, thousand_launches);
    bench.time_and_wait(|| recording.replay().copied())?;
    check_settled(&recording.data()[0])
}

/// One more launch comes first, and its parameter is new at each replay.
fn changed_replays(bench: &Bench) -> Result<()> {
    let mut recording =
        bench.device.record((small_buffers(&bench.device)?, 0.1), |(buffers, add)| {
            chain_of(*add, 0.5, -1.0).run_in_place(&mut buffers[0])?;
            thousand_launches(buffers)
        });
    bench.time_and_wait(|| {
        recording.data_mut().1 += 0.01;
        recording.replay().copied()
    })?;
    check_settled(&recording.data().0[0])
}

fn leases(bench: &Bench) -> Result<()> {
    let pool = Pool::new(std::slice::from_ref(&bench.device))?;
    bench.time(|| (0..1000).try_for_each(|_| std::hint::black_box(pool.lease()).map(drop)))?;
    assert_eq!(pool.queue_count(), 1);
    pool.shutdown()
}

fn small_sums(bench: &Bench) -> Result<()> {
    let ([input, _], sum) = (small_buffers(&bench.device)?, ChainSum::new(chain(), Total));
    let last = bench.time(|| (0..1000).try_fold(0.0, |_, _| sum.run(&input)?.get()))?;
    check_near(last, inputs().take(SMALL).map(chained).map(f64::from).sum());
    Ok(())
}

fn allocations(bench: &Bench) -> Result<()> {
    let mut buffers = small_buffers(&bench.device)?;
    thousand_launches(&mut buffers)?;
    let before = ALLOCATOR.so_far();
    thousand_launches(&mut buffers)?;
    println!("allocations gpu-ops {} calls", ALLOCATOR.so_far() - before);
    Ok(())
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;
