//! The CPU back end: rustc's own compilation of the operators, in vectorised loops over tiles.

mod bins;
mod block;
mod isa;
mod items;
mod lanes;
mod pieces;
mod reduce;
mod relay;
mod room;
mod tile;
mod tiling;
mod unwind;

pub use bins::{Bins, Plain};
pub use block::{Block, present};
pub use isa::widest;
pub use items::{Items, Step, Stepped};
pub use lanes::{Evolved, Lanes};
pub use pieces::{is_divisible, merge_totals, needs_gpu};
pub use reduce::{combine, reduce, reduce_sparse};
pub use relay::Relay;
pub use room::Room;
pub use tile::{Tile, context};
pub use tiling::Tiling;
pub use unwind::{blame, catch};

use crate::pipeline::{Addresses, Load, Run};
use crate::{Fault, Result, Sink};
use items::Loaded;
use rayon::prelude::*;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// Runs a pipeline to its end, and marks its outputs with the fault that spoilt them, if any.
pub fn execute<P: Sink<In>, In: Load>(pipeline: &P, run: &Run) -> Result<()> {
    let _paused = crate::recording::capture::pause_for_cpu()?;
    // Spoilt inputs may be unwritten, so nothing may read them.
    let mut fault = run.inherited_fault();
    if fault.is_none() {
        let element_size = run.inputs.iter().map(|input| input.element_size).sum();
        let tiling = Tiling::new(run.len()?, element_size, run.part, run.parameters.loops());
        let state = pipeline.prepare(&tiling, &mut run.targets.iter())?;
        let mut own = each_tile(run, &tiling, &|tile, columns| {
            pipeline.consume(&state, tile, Loaded(columns));
        });
        if own.is_none() {
            let whole = tiling.whole();
            pipeline.finish(state, &whole);
            own = whole.into_fault();
        }
        fault = own.map(Arc::new);
    }
    run.conclude(fault);
    Ok(())
}

/// Calls `entry` with each tile and the addresses of its inputs. Nothing from here on is generic.
fn each_tile(
    run: &Run,
    tiling: &Tiling,
    entry: &(dyn Fn(&Tile, Addresses) + Sync),
) -> Option<Fault> {
    let (inputs, in_place) = (&run.inputs, run.in_place);
    tiling.for_each(&|tile| {
        let mut columns = Addresses::default();
        for (column, input) in columns.iter_mut().zip(inputs) {
            *column = input.address + tile.offset * input.element_size;
        }
        tile.in_place.set(in_place);
        entry(tile, columns);
    })
}

/// Copies bytes, with all the threads if there are many.
///
/// # Safety
///
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy(from: *const u8, to: *mut u8, size: usize) {
    const SHARE: usize = 1 << 20;
    // SAFETY: the caller vouches for both ranges, and padding may be copied as `MaybeUninit`.
    let (from, to): (&[MaybeUninit<u8>], &mut [_]) = unsafe {
        (
            std::slice::from_raw_parts(from.cast(), size),
            std::slice::from_raw_parts_mut(to.cast(), size),
        )
    };
    if size <= SHARE {
        return to.copy_from_slice(from);
    }
    to.par_chunks_mut(SHARE)
        .zip(from.par_chunks(SHARE))
        .for_each(|(to, from)| to.copy_from_slice(from));
}
