//! A grid with its boundaries, and one launch over it.

use super::Stencil;
use crate::{Gpu, Layout};

/// What lies beyond one end of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Boundary` in gpu-ops describes them")]
pub enum Side {
    Constant,
    Clamped,
    Mirrored,
    Periodic,
}

/// One direction of a grid. If one side is periodic, both are.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// Not zero.
    pub len: usize,
    /// How far an operator reads along it: zero if the grid does not have this axis.
    pub radius: usize,
    /// Below the first cell, and above the last.
    pub sides: [Side; 2],
}

impl Axis {
    /// Stands in for an axis that a grid lacks.
    pub const FLAT: Self = Self { len: 1, radius: 0, sides: [Side::Clamped; 2] };

    /// Whether it wraps round.
    pub fn is_periodic(&self) -> bool {
        self.sides[0] == Side::Periodic
    }

    /// The cell that a position stands for, or else the side whose constant it does. On a short
    /// axis a reflection may land beyond the other end, whose rule then applies.
    pub fn source(&self, mut at: isize) -> Result<usize, usize> {
        let last = self.len as isize - 1;
        while !(0..=last).contains(&at) {
            let (side, edge) = if at < 0 { (0, 0) } else { (1, last) };
            at = match self.sides[side] {
                Side::Constant => return Err(side),
                Side::Mirrored if last > 0 => 2 * edge - at,
                Side::Mirrored | Side::Clamped => edge,
                Side::Periodic => at.rem_euclid(last + 1),
            };
        }
        Ok(at as usize)
    }
}

/// Some steps over a whole grid, in one launch.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// z, y and x. A grid of two dimensions lacks y, and one of one lacks z too.
    pub axes: [Axis; 3],
    /// The number of the first step.
    pub step: u64,
    /// How many steps it takes: at least one.
    pub depth: usize,
}

impl Pass {
    /// That of `Pass` in `stencil_cell.cuh`.
    pub(super) fn layout(radius: usize) -> Layout {
        Layout::array(Layout::scalar(8), 3 * (4 + 2 * radius) + 2)
    }

    /// Gives `write` each word of the pass as the device has it, and returns the launch's threads.
    pub fn describe(&self, stencil: &Stencil, gpu: Gpu, mut write: impl FnMut(i64)) -> usize {
        let (tile, lens) = (stencil.tile, self.axes.map(|axis| axis.len));
        let mut owned = [1; 3];
        if stencil.depth > 0 {
            let [rows, columns] = tile.owned(stencil, self.depth);
            let abreast = lens[1].div_ceil(rows) * lens[2].div_ceil(columns);
            let rim = 2 * self.depth * self.axes[0].radius;
            let planes = tile.planes(lens[0], abreast, rim, gpu.multiprocessors as usize);
            owned = [lens[0].div_ceil(lens[0].div_ceil(planes)), rows, columns];
        }
        let mut tiles = 1;
        for (axis, owned) in self.axes.iter().zip(owned) {
            let count = axis.len.div_ceil(owned);
            tiles *= count;
            for word in [axis.len, axis.is_periodic().into(), count, owned] {
                write(word as i64);
            }
            let ghosts = 0..stencil.radius as isize;
            for at in ghosts.clone().map(|k| -1 - k).chain(ghosts.map(|k| axis.len as isize + k)) {
                write(axis.source(at).map_or_else(|side| !(side as i64), |cell| cell as i64));
            }
        }
        write(self.step.cast_signed());
        write(self.depth.min(stencil.depth) as i64);
        if stencil.depth > 0 { tiles * 32 * tile.warps } else { tiles }
    }
}
