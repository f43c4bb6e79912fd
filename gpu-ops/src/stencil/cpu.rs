//! A pass on the CPU. A thread copies a tile and its rim into its cache, takes all the steps there,
//! each on a smaller box, and writes the last straight to the output.

use super::row::Row;
use crate::cpu::{Room, catch};
use crate::data::host;
use crate::pipeline::Run;
use crate::recording::capture;
use crate::{Element, Fault, Result};
use gpu_ops_kernels::stencil::{Axis, Pass};
use rayon::prelude::*;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

/// The bytes that a tile owns, and those of its rows, by its number of axes. Two copies of a line
/// fit the L1 cache, and of the others most L2 caches.
const TILE_BYTES: [(usize, usize); 3] = [(12 << 10, 12 << 10), (384 << 10, 4096), (512 << 10, 512)];
/// Smaller tiles are not worth another thread.
const FEWEST_CELLS: usize = 1 << 14;
/// A tile's shortest side is so many times its rim, which keeps the work done twice near a tenth.
const SIDE_PER_RIM: usize = 8;
const MOST_DEPTH: usize = 32;

/// Runs the operators over a row.
pub type Update<'a> = &'a (dyn Fn(&Row) + Sync);

/// Cells by their positions along z, y and x, which may lie outside the grid.
type Cuboid = [Range<isize>; 3];

/// Takes up to `pass.depth` steps from the run's inputs to its target, and returns how many.
pub fn execute<T: Element>(
    run: &Run,
    pass: Pass,
    constants: &[[Option<T>; 2]; 3],
    out_size: usize,
    update: Update,
) -> Result<u64> {
    let _paused = capture::pause_for_cpu()?;
    // Spoilt inputs may be unwritten, so nothing may read them, and no later step will.
    if let Some(fault) = run.inherited_fault() {
        run.conclude(Some(fault));
        return Ok(pass.depth as u64);
    }
    let owned = tile_shape(&pass.axes, size_of::<T>());
    let has_rim = |(axis, owned): &(&Axis, usize)| axis.is_periodic() || *owned < axis.len;
    let depths = pass.axes.iter().zip(owned).filter(has_rim);
    let depths = depths.map(|(axis, owned)| (owned / (SIDE_PER_RIM * axis.radius)).max(1));
    let mut sweep = Sweep {
        pass: Pass { depth: depths.fold(pass.depth.min(MOST_DEPTH), usize::min), ..pass },
        owned,
        cells: run.inputs[0].address,
        fixed: run.inputs.get(1).map_or((0, 0), |view| (view.address, view.element_size)),
        out: (run.targets[0].address, out_size),
        constants,
        update,
    };
    let mut fault = sweep.all_tiles();
    // Tiles fail at different steps. Single steps find the earliest, in this pass or a later one.
    if fault.is_some() && sweep.pass.depth > 1 {
        sweep.pass.depth = 1;
        fault = sweep.all_tiles();
    }
    run.conclude(fault.map(Arc::new));
    Ok(sweep.pass.depth as u64)
}

/// The cells that a tile owns along each axis. It changes no result.
fn tile_shape(axes: &[Axis; 3], cell_size: usize) -> [usize; 3] {
    let rank = axes.iter().filter(|axis| axis.radius > 0).count();
    let ((bytes, row_bytes), lens) = (TILE_BYTES[rank - 1], axes.map(|axis| axis.len));
    let wanted = lens.iter().product::<usize>() / (2 * rayon::current_num_threads());
    let cells = (bytes / cell_size).min(wanted.max(FEWEST_CELLS));
    let even = |axis: usize, most: usize| lens[axis].div_ceil(lens[axis].div_ceil(most.max(1)));
    let x = even(
        2,
        (row_bytes / cell_size).min(if rank > 1 { 4 * cells.isqrt() } else { cells }).max(32),
    );
    let y = even(1, (cells / x).isqrt());
    [even(0, cells / x / y), y, x]
}

/// The addresses are those of whole grids, with the sizes of their elements.
struct Sweep<'a, T> {
    pass: Pass,
    owned: [usize; 3],
    cells: usize,
    fixed: (usize, usize),
    out: (usize, usize),
    constants: &'a [[Option<T>; 2]; 3],
    update: Update<'a>,
}

/// One time level of a tile with its rim.
struct Level<'a, T> {
    cells: &'a mut [MaybeUninit<T>],
    origin: [isize; 3],
    strides: [isize; 3],
}

impl<T> Level<'_, T> {
    fn place(&self, at: [isize; 3]) -> usize {
        (0..3).map(|axis| (at[axis] - self.origin[axis]) * self.strides[axis]).sum::<isize>()
            as usize
    }
}

impl<T: Element> Sweep<'_, T> {
    /// Returns the fault of the lowest cell, if the pass has one step, and otherwise any.
    fn all_tiles(&self) -> Option<Fault> {
        let counts = [0, 1, 2].map(|axis| self.pass.axes[axis].len.div_ceil(self.owned[axis]));
        let attempt = |number: usize| {
            let at = [
                number / counts[2] / counts[1],
                number / counts[2] % counts[1],
                number % counts[2],
            ];
            let owned = [0, 1, 2].map(|axis| {
                let start = at[axis] * self.owned[axis];
                start as isize..self.pass.axes[axis].len.min(start + self.owned[axis]) as isize
            });
            let fault = catch(|| self.tile(&owned, usize::MAX)).err()?;
            // Run-time operators each take a whole row, so a later one may fail on a lower cell.
            let lowest = (self.pass.depth == 1).then(|| catch(|| self.tile(&owned, 1)).err());
            Some(*lowest.flatten().unwrap_or(fault))
        };
        let (tiles, index) = (0..counts.iter().product(), |fault: &Fault| fault.index);
        if self.pass.axes.iter().map(|axis| axis.len).product::<usize>() <= FEWEST_CELLS {
            return tiles.filter_map(attempt).min_by_key(index);
        }
        tiles.into_par_iter().filter_map(attempt).min_by_key(index)
    }

    /// The cells that `owned` depends on so many steps earlier. Beyond a boundary that is not
    /// periodic, it reaches only as far as `ghosts` radii.
    fn widened(&self, owned: &Cuboid, steps: usize, ghosts: usize) -> Cuboid {
        [0, 1, 2].map(|i| {
            let axis = &self.pass.axes[i];
            let (rim, beyond) = ((steps * axis.radius) as isize, (ghosts * axis.radius) as isize);
            let (start, end) = (owned[i].start - rim, owned[i].end + rim);
            if axis.is_periodic() {
                start..end
            } else {
                start.max(-beyond)..end.min(axis.len as isize + beyond)
            }
        })
    }

    /// Takes one tile through the pass, in rows of at most `longest` cells.
    fn tile(&self, owned: &Cuboid, longest: usize) {
        let (depth, whole) = (self.pass.depth, self.widened(owned, self.pass.depth, 1));
        let [deep, high, wide] = whole.each_ref().map(ExactSizeIterator::len);
        let wide = wide.next_multiple_of(16);
        let mut room = Room::new(depth.min(2) * deep * high * wide);
        let (origin, strides) =
            (whole.map(|range| range.start), [high * wide, wide, 1].map(|it| it as isize));
        let (first, second) = room.split_at_mut(deep * high * wide);
        let [mut now, mut next] = [first, second].map(|cells| Level { cells, origin, strides });

        self.each_row(&self.widened(owned, depth, 0), usize::MAX, |at, _, index, len| {
            // SAFETY: the row lies in the grid, which nothing writes meanwhile.
            let row = unsafe {
                std::slice::from_raw_parts(host::<MaybeUninit<T>>(self.cells).add(index), len)
            };
            let place = now.place(at);
            now.cells[place..][..len].copy_from_slice(row);
        });
        for left in (0..depth).rev() {
            self.set_ghosts(
                &mut now,
                self.widened(owned, left + 1, 0),
                &self.widened(owned, left + 1, 1),
            );
            self.each_row(&self.widened(owned, left, 0), longest, |at, position, index, len| {
                let place = now.place(at);
                let in_grid = |(address, size): (usize, usize)| host::<u8>(address + index * size);
                (self.update)(&Row {
                    cells: now.cells.as_ptr().wrapping_add(place).cast(),
                    strides: [strides[0], strides[1]],
                    fixed: in_grid(self.fixed),
                    out: if left == 0 {
                        in_grid(self.out)
                    } else {
                        next.cells[place..][..len].as_mut_ptr().cast()
                    },
                    len,
                    position,
                    index,
                    step: self.pass.step + (depth - 1 - left) as u64,
                });
            });
            std::mem::swap(&mut now, &mut next);
        }
    }

    /// Calls `visit` with each run of cells that is consecutive in the grid too: with where it is
    /// in `cuboid`, its position and index in the grid, and its length.
    fn each_row(
        &self,
        [planes, rows, columns]: &Cuboid,
        longest: usize,
        mut visit: impl FnMut([isize; 3], [usize; 3], usize, usize),
    ) {
        let lens = self.pass.axes.map(|axis| axis.len);
        let wrapped = |at: isize, len: usize| {
            if (at as usize) < len { at as usize } else { at.rem_euclid(len as isize) as usize }
        };
        for z in planes.clone() {
            for y in rows.clone() {
                let mut x = columns.start;
                while x < columns.end {
                    let to = [wrapped(z, lens[0]), wrapped(y, lens[1]), wrapped(x, lens[2])];
                    let len = ((columns.end - x) as usize).min(lens[2] - to[2]).min(longest);
                    visit([z, y, x], to, (to[0] * lens[1] + to[1]) * lens[2] + to[2], len);
                    x += len as isize;
                }
            }
        }
    }

    /// Grows the cells that are `known` to those that are `wanted`, by the rules of the boundaries.
    /// The last axis comes first, so that an earlier one's constant takes the corners.
    fn set_ghosts(&self, level: &mut Level<T>, mut known: Cuboid, wanted: &Cuboid) {
        for axis in (0..3).rev() {
            let ghosts =
                (wanted[axis].start..known[axis].start).chain(known[axis].end..wanted[axis].end);
            for ghost in ghosts {
                let source = self.pass.axes[axis].source(ghost);
                let mut face = known.clone();
                face[axis] = ghost..ghost + 1;
                let [planes, rows, columns] = face;
                for (z, y) in planes.flat_map(|z| rows.clone().map(move |y| (z, y))) {
                    let (to, len) = (level.place([z, y, columns.start]), columns.len());
                    match source {
                        Ok(cell) => {
                            let from = to
                                .wrapping_add_signed((cell as isize - ghost) * level.strides[axis]);
                            level.cells.copy_within(from..from + len, to);
                        }
                        Err(side) => {
                            let constant =
                                self.constants[axis][side].expect("the side is constant");
                            level.cells[to..][..len].fill(MaybeUninit::new(constant));
                        }
                    }
                }
            }
            known[axis] = wanted[axis].clone();
        }
    }
}
