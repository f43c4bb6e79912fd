//! How long the pieces of a run are, and how many lanes take them. Neither changes a result.
//!
//! Times are in milliseconds, for 1 GiB of floats in and out on an H100 with 16 cores.

use super::route::width;
use super::spare::PIECE_BYTES;
use super::{Split, Sums};
use crate::Device;
use crate::pipeline::{Role, Run};

/// A shorter copy does not pay for its calls to the driver and its thread.
const LEAST_PIECE_BYTES: usize = 1 << 20;
/// Nor do a few pieces. A filter over 1.7 MB takes 0.41 in two, and CUB 0.27 in one.
const LEAST_STREAMED_BYTES: usize = 3 * LEAST_PIECE_BYTES;
/// Where nothing is copied: enough to fill a GPU, and enough to be worth the CPU's threads.
const SHORTEST_ON_GPU: usize = 1 << 18;
const SHORTEST_ON_CPU: usize = 1 << 12;
/// Enough that lanes end together, and that progress is smooth.
const PIECES_PER_DEVICE: usize = 32;
/// One uploads, one runs, one downloads and one is spare. From pinned memory: 22.7, and 23.2 with 12.
const FEWEST_LANES: usize = 4;
/// Staging needs cores: 29; 38 with 8 lanes, 28 with 16, and 34 with pieces of 2 MiB.
pub const MOST_LANES: usize = 12;

/// A power of two.
pub fn longest_piece(run: &Run, split: &Split) -> usize {
    let (len, width) = (run.capacity, width(run));
    let on_gpu = split.devices.iter().any(Device::is_gpu);
    let copies = on_gpu && width > 0;
    // Unfinished sums have to be downloaded, which can cost more than streaming saves.
    let streams = copies && Sums::size(run).max(LEAST_STREAMED_BYTES) < len * width;
    let is_wanted =
        split.devices.len() > 1 || split.progress.is_some() || split.piece_len.is_some();
    if !streams && !is_wanted {
        return 1 << usize::MAX.ilog2();
    }

    let (shortest, fitting) = match (copies, on_gpu) {
        (true, _) => (LEAST_PIECE_BYTES / width, PIECE_BYTES / width),
        (false, true) => (SHORTEST_ON_GPU, usize::MAX),
        (false, false) => (SHORTEST_ON_CPU, usize::MAX),
    };
    let even = shortest.max(len / PIECES_PER_DEVICE / split.devices.len());
    1 << split.piece_len.unwrap_or(even).min(fitting).max(1).ilog2()
}

pub fn lanes_per_gpu(run: &Run, devices: &[Device]) -> usize {
    let gpus: Vec<_> = devices.iter().filter_map(Device::queue).collect();
    let columns = run.targets.iter().filter(|target| matches!(target.role, Role::Column { .. }));
    let mut arrays = run.inputs.iter().map(|view| view.address).chain(columns.map(|it| it.address));
    match gpus.first() {
        Some(queue) if arrays.any(|address| !queue.gpu().is_pinned(address)) => {
            (rayon::current_num_threads() * 3 / 4 / gpus.len()).clamp(FEWEST_LANES, MOST_LANES)
        }
        _ => FEWEST_LANES,
    }
}
