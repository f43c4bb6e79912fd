//! Asynchronous work, against safe Rust that tries to disturb it.

use crate::samples::assert_same;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Plus, Scan, Total};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(a_buffer_in_use_can_be_dropped_or_forgotten, threads_share_a_device);

#[gpu_operator]
fn churn(mut x: u32, #[param] rounds: u32) -> u32 {
    for _ in 0..rounds {
        x = x.wrapping_mul(1_664_525).rotate_left(5) ^ 1;
    }
    x
}

fn a_buffer_in_use_can_be_dropped_or_forgotten(device: &Device) -> Outcome {
    let rounds = if device.is_gpu() { 20_000 } else { 10 };
    let slow = pipeline![Churn { rounds }];
    let input = device.upload(&vec![7; 100_000])?;
    let mut middle = slow.run(&input)?;
    drop(input);
    let output = slow.run(&middle)?;
    std::mem::forget(slow.run(&middle)?);

    // Another thread gets the freed memory, and overwrites what the kernels are reading.
    std::thread::scope(|scope| {
        let other = scope.spawn(|| {
            device.zeros::<u32>(100_000)?;
            middle.copy_from(&vec![0; 100_000])
        });
        other.join().expect("the thread does not panic")
    })?;
    assert_same(&output.to_vec()?, vec![churn(churn(7, rounds), rounds); 100_000]);
    Ok(())
}

fn threads_share_a_device(device: &Device) -> Outcome {
    let work = |id: u64| {
        let pipeline = pipeline![Filter(|x: u64| x > 0), (Scan(Plus), Total)];
        for len in (1..40).map(|i| i * 300) {
            let (sums, total) = pipeline.run(&device.upload(&vec![id; len])?)?;
            assert_eq!(total.get()?, id * len as u64);
            assert_same(&sums.to_vec()?, (1..=len as u64).map(|i| i * id));
        }
        Ok::<_, gpu_ops::Error>(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (1..=6).map(|id| scope.spawn(move || work(id))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("the results are right"))
    })?;
    Ok(())
}
