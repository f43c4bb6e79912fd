//! Pipelines over host data: streamed, and spread over pools. On both back ends.

mod arrays;
mod control;
mod loops;
mod merging;
#[allow(dead_code, reason = "it is shared with other tests")]
#[path = "../pipelines/samples.rs"]
mod samples;
mod stores;
mod walk;

use gpu_ops::{Device, Pool, Split};
use gpu_ops_suite::Outcome;

/// Calls `check` with many ways to cut and spread a run, and the length of the input to use.
fn for_each_split(
    device: &Device,
    mut check: impl FnMut(Split, usize) -> gpu_ops::Result<()>,
) -> Outcome {
    let thrice = Pool::with_repeats(&[device.clone(), device.clone(), device.clone()])?;
    let mixed = Pool::with_repeats(&[device.clone(), Device::cpu()])?;
    for (len, piece_len) in [(0, 1), (1, 1), (37, 1), (1000, 100), (4096, 512), (20_001, 4096)] {
        for split in [Split::over(device), Split::over(&thrice), Split::over(&mixed)] {
            println!("{len} elements in pieces of {piece_len}, by {split:?}");
            check(split.piece_len(piece_len), len)?;
        }
    }
    // A GPU has three ways for its data: mapped, staged in one piece, and staged in many.
    let lens: &[usize] = if device.is_gpu() { &[1000, 100_001, 3_000_001] } else { &[30_001] };
    for &len in lens {
        for split in [Split::over(device), Split::over(&thrice)] {
            println!("{len} elements, by {split:?}");
            check(split, samples::long(len))?;
        }
    }
    Ok(())
}

/// The sum of the one reduction tree: the left half of each node is a power of two long.
fn pairwise(values: &[f32]) -> f32 {
    match values {
        [] => 0.0,
        [only] => *only,
        _ => {
            let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
            pairwise(left) + pairwise(right)
        }
    }
}
