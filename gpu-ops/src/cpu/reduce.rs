//! Combines a tile's elements, in the order that both back ends share.

use super::{Block, Items, Room, Tile, context, isa, present};
use crate::pipeline::Shape;
use crate::stages::is_exact;
use crate::{Operator, Value};

/// The total of a tile's items, as [`tree`] would give it.
#[inline(always)]
pub fn reduce<T: Value + Copy, S: Shape, Op: Operator<(T, T), Output = T>>(
    tile: &Tile,
    items: impl Items<T>,
    op: &Op,
) -> Option<T> {
    if const { is_exact::<Op, T>() } {
        in_order(tile, items, op)
    } else if const { size_of::<T>() > 8 && !S::SPARSE } {
        by_fours(tile, items, op)
    } else {
        Block::<T, S>::collect(tile, items).reduce(tile, op)
    }
}

/// Where grouping cannot matter, the compiler vectorises a plain loop best.
#[inline(always)]
fn in_order<T: Copy>(
    tile: &Tile,
    items: impl Items<T>,
    op: &impl Operator<(T, T), Output = T>,
) -> Option<T> {
    let (start, len, mut result) = (tile.start, tile.len(), None);
    tile.sweep(
        &mut result,
        #[inline(always)]
        move |result| {
            let mut positions = 0..len;
            let mut total = loop {
                let Some(position) = positions.next() else { return };
                // SAFETY: the position is within the tile.
                if let Some(first) = unsafe { tile.get(&items, position) } {
                    break first;
                }
            };
            for position in positions {
                // SAFETY: likewise.
                if let Some(x) = unsafe { tile.get(&items, position) } {
                    total = op.call((total, x), &mut context(start + position));
                }
            }
            *result = Some(total);
        },
    );
    result
}

/// Wide values are slow to store and to gather into vectors, so the lowest two levels of the tree
/// are combined in registers.
#[inline(always)]
fn by_fours<T: Copy>(
    tile: &Tile,
    items: impl Items<T>,
    op: &impl Operator<(T, T), Output = T>,
) -> Option<T> {
    let (start, items) = (tile.start, &items);
    let mut nodes = Room::new(tile.len().div_ceil(4));
    loop {
        let len = tile.len();
        let nodes = &mut nodes[..len.div_ceil(4)];
        let is_whole = tile.sweep(
            nodes,
            #[inline(always)]
            move |nodes| {
                macro_rules! node {
                    (leaf $at:expr) => {
                        // SAFETY: every position below is under `len`.
                        present(unsafe { tile.get(items, $at) })
                    };
                    ($left:expr, $right:expr, $last:expr) => {
                        op.call(($left, $right), &mut context(start + $last))
                    };
                }
                let (whole, rest) = nodes.split_at_mut(len / 4);
                for (j, node) in whole.iter_mut().enumerate() {
                    let left = node!(node!(leaf 4 * j), node!(leaf 4 * j + 1), 4 * j + 1);
                    let right = node!(node!(leaf 4 * j + 2), node!(leaf 4 * j + 3), 4 * j + 3);
                    node.write(node!(left, right, 4 * j + 3));
                }
                // For up to three, the tree is a fold.
                let mut total = None;
                for at in len / 4 * 4..len {
                    total = combine(op, total, Some(node!(leaf at)), start + at);
                }
                if let ([node], Some(total)) = (rest, total) {
                    node.write(total);
                }
            },
        );
        if is_whole {
            // SAFETY: every node has just been written.
            return reduce_dense(tile, unsafe { nodes.assume_init_ref() }, 4, op);
        }
        // Combining the elements before one that failed may fail too, which is then the lower fault.
        if tile.len() == len {
            return None;
        }
    }
}

/// Combines `nodes`, each of which stands for `span` elements, in the order of [`tree`].
#[inline(always)]
pub(super) fn reduce_dense<T: Copy>(
    tile: &Tile,
    nodes: &[T],
    span: usize,
    op: &impl Operator<(T, T), Output = T>,
) -> Option<T> {
    tree(
        tile,
        nodes,
        span,
        #[inline(always)]
        |a, b, index| op.call((a, b), &mut context(index)),
    )
}

/// Combines two values, of which an absent one passes the other through.
#[inline(always)]
pub fn combine<T>(
    op: &impl Operator<(T, T), Output = T>,
    left: Option<T>,
    right: Option<T>,
    index: usize,
) -> Option<T> {
    match (left, right) {
        (Some(a), Some(b)) => Some(op.call((a, b), &mut context(index))),
        (only, None) | (None, only) => only,
    }
}

/// Like [`reduce_dense`], with gaps.
#[inline(always)]
pub fn reduce_sparse<T: Copy>(
    tile: &Tile,
    nodes: &[Option<T>],
    span: usize,
    op: &impl Operator<(T, T), Output = T>,
) -> Option<T> {
    tree(
        tile,
        nodes,
        span,
        #[inline(always)]
        |a, b, index| combine(op, a, b, index),
    )?
}

/// The reduction tree that both back ends share: neighbours pair up, level by level, and an odd
/// node at the end moves up unchanged. `join` also gets the last position below its node.
#[inline(always)]
fn tree<N: Copy>(
    tile: &Tile,
    leaves: &[N],
    mut span: usize,
    join: impl Fn(N, N, usize) -> N,
) -> Option<N> {
    let (start, len) = (tile.start, tile.len());
    if leaves.len() < 2 {
        return leaves.first().copied();
    }
    // Each level is half the last, rounded up.
    let mut room = Room::<N>::new(leaves.len() + usize::BITS as usize);
    tile.attempt(|| {
        let (mut level, mut room) = (leaves, &mut *room);
        while level.len() > 1 {
            let (above, rest) = room.split_at_mut(level.len().div_ceil(2));
            let ((pairs, odd), join) = (level.as_chunks::<2>(), &join);
            isa::widest(
                above,
                #[inline(always)]
                move |above| {
                    for (j, (node, &[a, b])) in above.iter_mut().zip(pairs).enumerate() {
                        node.write(join(a, b, start + len.min((2 * j + 2) * span) - 1));
                    }
                },
            );
            if let [last] = *odd {
                above[pairs.len()].write(last);
            }
            // SAFETY: there is a node for each pair and for the odd one, all just written.
            level = unsafe { above.assume_init_ref() };
            (room, span) = (rest, 2 * span);
        }
        level.first().copied()
    })?
}
