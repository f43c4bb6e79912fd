//! How a stencil divides its work. Times are per step, in microseconds on an H100, for `f32`.

use super::{MOST_RADIUS, Stencil};
use crate::Type;
use crate::plan::layout_of;

/// `ALIGNED_CELLS` in `stencil_tile.cuh`.
const ALIGNED_CELLS: usize = 4;
/// The most shared memory that a block has on any GPU, and what it has on every one.
const MOST_SHARED: usize = 227 << 10;
pub const SURE_SHARED: usize = 64 << 10;

/// The part of a plane that one block holds.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    /// Of one lane.
    pub columns: usize,
    /// Of one warp.
    pub rows: usize,
    pub warps: usize,
    /// The time levels that it has registers for.
    pub depth: usize,
    /// How many planes are fetched ahead: at most four.
    pub ahead: usize,
    /// The blocks that the compiler must leave registers for on one multiprocessor.
    pub resident: usize,
}

impl Tile {
    /// For a stencil that is too large to sweep.
    pub const NONE: Self = Self { columns: 1, rows: 1, warps: 8, depth: 0, ahead: 1, resident: 1 };

    /// The first of the shapes for its rank that fits.
    pub fn of(stencil: &Stencil) -> Self {
        let words = |ty: &Type| layout_of(ty).size.div_ceil(4);
        let (cell, radius) = (words(&stencil.cell).max(words(&stencil.out)), stencil.radius);
        let within = |budget: usize| 1 << (budget / cell).max(1).ilog2();
        // The registers that each cell of a lane keeps for each level.
        let kept = radius * (2 * cell + stencil.fixed.as_ref().map_or(0, words));
        let line = Self { warps: 1, ..Self::NONE };
        let shapes = match stencil.rank {
            1 => vec![Self { columns: within(16), depth: 16, resident: 16, ..line }],
            // Five points on 8192²: 30.8; 35.9 with 8 columns, and 33.4 with 12 levels.
            // D2Q9 on 4096²: 202; 228 with 2 columns and 3 levels.
            2 => {
                let columns = within(4);
                let depth = (72 / (columns * kept)).max((128 / (columns * kept)).min(4)).min(8);
                let resident = match columns * (kept * depth + 2 * cell) {
                    ..=72 => 16,
                    73..=90 => 12,
                    _ => 8,
                };
                vec![Self { columns, depth, ahead: if cell > 4 { 3 } else { 4 }, resident, ..line }]
            }
            // Seven points on 512³: 189; 203 with 8 warps of 4 by 4 cells, and 204 of 2 by 8.
            _ => {
                let (columns, rows) = (within(8) / within(4), within(4));
                let depth = (64 / (columns * rows * kept)).clamp(1, 4);
                let plane = Self { columns, rows, warps: 16, depth, ahead: 2, resident: 1 };
                vec![plane, Self { ahead: 1, ..plane }, Self { warps: 8, ahead: 1, ..plane }]
            }
        };
        let shallower = |tile: Self| {
            let most = if stencil.out == stencil.cell { tile.depth } else { tile.depth.min(1) };
            (1..=most).rev().map(move |depth| Self { depth, ..tile })
        };
        shapes.into_iter().flat_map(shallower).find(|tile| tile.fits(stencil)).unwrap_or(Self::NONE)
    }

    /// Whether it has room, and owns enough of its cells: half, or 3/4 of each axis to go deeper.
    fn fits(&self, stencil: &Stencil) -> bool {
        const { assert!(MOST_RADIUS[2] * 4 * 2 <= 32, "each ghost of a warp's rows takes a lane") };
        let ([high, wide], [rows, columns]) =
            (self.owned(stencil, 0), self.owned(stencil, self.depth));
        let is_thrifty = match self.depth {
            1 => 2 * rows * columns >= high * wide,
            _ => 4 * rows >= 3 * high && 4 * columns >= 3 * wide,
        };
        is_thrifty && self.shared(stencil, self.depth) <= MOST_SHARED
    }

    /// The rows and columns that it writes in a pass of `depth` steps.
    pub fn owned(&self, stencil: &Stencil, depth: usize) -> [usize; 2] {
        let rim = depth * stencil.radius;
        let rows =
            if stencil.rank == 3 { (self.warps * self.rows).saturating_sub(2 * rim) } else { 1 };
        [rows, (32 * self.columns).saturating_sub(2 * rim.next_multiple_of(ALIGNED_CELLS))]
    }

    /// The bytes of `Shared` and `Edges` in `stencil.cuh`, which checks that this is enough.
    pub fn shared(&self, stencil: &Stencil, depth: usize) -> usize {
        let line = |ty: &Type| 32 * self.columns * layout_of(ty).size;
        let (cells, height) = (line(&stencil.cell), self.warps * self.rows);
        let fetched = self.ahead * height * (cells + stencil.fixed.as_ref().map_or(0, line));
        let (constant_rows, edges) = match (stencil.rank, stencil.radius) {
            (3, radius) => (2, (2 * radius + 1) * self.warps * self.rows.min(2 * radius)),
            _ => (0, 0),
        };
        let scratch_row = (cells + 2 * layout_of(&stencil.cell).size).next_multiple_of(16);
        let scratch = (height + constant_rows) * scratch_row;
        fetched + 16 + height * line(&stencil.out) + scratch + depth * edges * cells
    }

    /// How many planes a block should write, if `abreast` tiles cover one.
    ///
    /// Each block also reads `rim` planes in vain, which favours few blocks; but the last ones leave
    /// the GPU half empty while they run, which favours short ones. Five points on 8192² take 35.0
    /// in one wave, 30.8 in three and 32.6 in six.
    pub fn planes(&self, len: usize, abreast: usize, rim: usize, multiprocessors: usize) -> usize {
        let slots = multiprocessors * self.resident;
        let balanced = (2 * len * abreast / slots * (rim + 2)).isqrt();
        let one_wave = len.div_ceil((slots / abreast).max(1));
        if 3 * balanced > 2 * one_wave || balanced == 0 { one_wave } else { balanced }
    }
}
