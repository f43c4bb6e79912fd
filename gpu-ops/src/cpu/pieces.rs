//! The host's part in a split run: whether it can be split, and the top of the reduction tree.

use super::{Tiling, combine};
use crate::decoder::decode;
use crate::encoder::Encoder;
use crate::pipeline::Run;
use crate::{Device, Operator, Result, Sink, Value};

/// Whether every stage and sink can work in pieces, which they say as they prepare to merge them.
pub fn is_divisible<P: Sink<In>, In>(pipeline: &P, run: &Run) -> Result<bool> {
    let tiling = Tiling::merging(0);
    pipeline.prepare(&tiling, &mut run.targets.iter())?;
    Ok(tiling.is_divisible(&run.targets))
}

/// Whether an operator holds a table on a GPU, so that the host cannot call it.
pub fn needs_gpu<Op: Value>(op: &Op) -> bool {
    let mut parameters = Encoder::default();
    op.encode(&mut parameters);
    parameters.devices().any(Device::is_gpu)
}

/// Combines the totals of pieces that have `len` elements together.
///
/// Each of the `records` is the index of a piece's first element, then its total.
pub fn merge_totals<T: Value>(
    op: &impl Operator<(T, T), Output = T>,
    records: &[u8],
    len: usize,
) -> Option<T> {
    subtree(op, &in_order(records, Option::<T>::LAYOUT.size), len)
}

fn in_order(records: &[u8], size: usize) -> Vec<(usize, &[u8])> {
    let records = records.chunks(size_of::<usize>() + size);
    let mut pieces: Vec<(usize, _)> =
        records.map(|record| (decode(record), &record[size_of::<usize>()..])).collect();
    pieces.sort_unstable_by_key(|piece| piece.0);
    pieces
}

fn subtree<T: Value>(
    op: &impl Operator<(T, T), Output = T>,
    pieces: &[(usize, &[u8])],
    len: usize,
) -> Option<T> {
    let [(first, _), .., (last, _)] = *pieces else { return decode(pieces.first()?.1) };
    // The lowest node above them all divides them at the highest bit in which they differ.
    let half = 1 << (first ^ last).ilog2();
    let middle = last / half * half;
    let (left, right) = pieces.split_at(pieces.partition_point(|piece| piece.0 < middle));
    combine(op, subtree(op, left, len), subtree(op, right, len), len.min(middle + half) - 1)
}
