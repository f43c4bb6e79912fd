//! A grid of cells with its boundaries.

use crate::{Buffer, Device, Element, Error, Result, SliceMut, try_with_capacity};
use gpu_ops_kernels::stencil::{Axis, Side};

/// With several axes, kernels count the cells of each, and the bytes of a row, in 32 bits.
const MOST_ALONG_AXIS: usize = 1 << 30;

/// What an operator reads beyond one end of an axis. The examples show the cells `a b c` and the
/// two places before them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Boundary<T> {
    /// A fixed value: `k k | a b c`. Where constants meet at a corner, the earlier axis's holds.
    Constant(T),
    /// The nearest cell: `a a | a b c`. Nothing diffuses through it.
    Clamped,
    /// The reflection about the last cell: `c b | a b c`.
    Mirrored,
    /// The other end: `b c | a b c`.
    Periodic,
}

/// A grid on a device, with one to three axes, that a [`Stencil`](super::Stencil) steps through time.
///
/// The last axis varies fastest. From its first step on, it holds a second copy of its cells.
#[derive(Debug)]
pub struct Field<T: Element, const RANK: usize> {
    pub(super) cells: Cells<T>,
    shape: [usize; RANK],
}

/// A field without its rank. The axes are z, y and x.
#[derive(Debug)]
pub struct Cells<T: Element> {
    pub(super) now: Buffer<T>,
    pub(super) next: Option<Buffer<T>>,
    pub(super) step: u64,
    /// The length and the boundaries of each axis that the field has.
    axes: [Option<(usize, [Boundary<T>; 2])>; 3],
}

impl<T: Element, const RANK: usize> Field<T, RANK> {
    /// Which of z, y and x its axes are.
    const PLACES: &[usize] = match RANK {
        1 => &[2],
        2 => &[0, 2],
        3 => &[0, 1, 2],
        _ => panic!("a field has one to three axes"),
    };

    /// Takes over a buffer, which must have exactly the cells of `shape`. `boundary` is on every side.
    pub fn new(cells: Buffer<T>, shape: [usize; RANK], boundary: Boundary<T>) -> Result<Self> {
        Error::unless_equal_lengths(Self::count(shape)?, cells.view().resolved()?.capacity)?;
        let mut axes = [None; 3];
        for (&place, len) in Self::PLACES.iter().zip(shape) {
            axes[place] = Some((len, [boundary; 2]));
        }
        Ok(Self { cells: Cells { now: cells, next: None, step: 0, axes }, shape })
    }

    /// A field whose cells are what `cell` gives for their positions.
    pub fn from_fn(
        device: &Device,
        shape: [usize; RANK],
        boundary: Boundary<T>,
        mut cell: impl FnMut([usize; RANK]) -> T,
    ) -> Result<Self> {
        let count = Self::count(shape)?;
        let (mut values, mut position) = (try_with_capacity(count)?, [0; RANK]);
        for _ in 0..count {
            values.push(cell(position));
            for axis in (0..RANK).rev() {
                position[axis] += 1;
                if position[axis] < shape[axis] {
                    break;
                }
                position[axis] = 0;
            }
        }
        Self::new(device.upload(&values)?, shape, boundary)
    }

    fn count(shape: [usize; RANK]) -> Result<usize> {
        let row = shape.last().map_or(0, |len| len.saturating_mul(size_of::<T>()));
        if RANK > 1 && shape.into_iter().chain([row]).any(|len| len > MOST_ALONG_AXIS) {
            let limit = "an axis has at most 2^30 cells, and a row at most 1 GiB";
            return Err(Error::invalid(format!(
                "a field cannot have the shape {shape:?}: {limit}"
            )));
        }
        let count = shape.into_iter().try_fold(1, usize::checked_mul);
        count.ok_or_else(|| Error::invalid(format!("the shape {shape:?} has too many cells")))
    }

    /// Sets what lies before the first cell of an axis, and after its last. It can change between
    /// steps, at no cost.
    pub fn set_boundaries(
        &mut self,
        axis: usize,
        low: Boundary<T>,
        high: Boundary<T>,
    ) -> Result<()> {
        let Some(&place) = Self::PLACES.get(axis) else {
            return Err(Error::invalid(format!("a field of rank {RANK} has no axis {axis}")));
        };
        if matches!(low, Boundary::Periodic) != matches!(high, Boundary::Periodic) {
            return Err(Error::invalid(format!("axis {axis} cannot be periodic on one side only")));
        }
        self.cells.axes[place] = Some((self.shape[axis], [low, high]));
        Ok(())
    }

    /// The number of cells along each axis.
    pub fn shape(&self) -> [usize; RANK] {
        self.shape
    }

    /// The number that the next step will have. It starts at zero.
    pub fn step(&self) -> u64 {
        self.cells.step
    }

    /// Sets the number of the next step, as when restarting from a checkpoint.
    pub fn set_step(&mut self, step: u64) {
        self.cells.step = step;
    }

    /// The cells, to download, to save or to run a pipeline over.
    pub fn cells(&self) -> &Buffer<T> {
        &self.cells.now
    }

    /// The cells, to overwrite or to run a pipeline on in place.
    pub fn cells_mut(&mut self) -> SliceMut<'_, T> {
        self.cells.now.as_slice_mut()
    }

    /// The cells, which may be in another allocation than the one that the field was given.
    pub fn into_cells(self) -> Buffer<T> {
        self.cells.now
    }
}

impl<T: Element> Cells<T> {
    /// Its axes, for a stencil of this radius.
    pub(super) fn axes(&self, radius: usize) -> [Axis; 3] {
        let side = |boundary| match boundary {
            Boundary::Constant(_) => Side::Constant,
            Boundary::Clamped => Side::Clamped,
            Boundary::Mirrored => Side::Mirrored,
            Boundary::Periodic => Side::Periodic,
        };
        self.axes.map(|axis| {
            axis.map_or(Axis::FLAT, |(len, sides)| Axis { len, radius, sides: sides.map(side) })
        })
    }

    /// The value on each side of each axis, where that is constant.
    pub(super) fn constants(&self) -> [[Option<T>; 2]; 3] {
        let value = |boundary| if let Boundary::Constant(it) = boundary { Some(it) } else { None };
        self.axes.map(|axis| axis.map_or([None; 2], |(_, sides)| sides.map(value)))
    }
}
