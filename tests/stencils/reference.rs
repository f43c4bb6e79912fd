//! One step at a time, one cell at a time, and random grids to compare that on.

use gpu_ops::stencil::{Boundary, Field};
use gpu_ops::{Device, Element, Result};
use std::fmt::Debug;

/// A grid on the host.
#[derive(Clone, Debug)]
pub struct Grid<T, const RANK: usize> {
    pub shape: [usize; RANK],
    pub sides: [[Boundary<T>; 2]; RANK],
    pub step: u64,
    pub cells: Vec<T>,
}

/// A cell of a grid, as an operator sees it.
pub struct Site<'a, T, const RANK: usize> {
    grid: &'a Grid<T, RANK>,
    pub position: [usize; RANK],
    pub index: usize,
    pub step: u64,
}

impl<T: Copy, const RANK: usize> Site<'_, T, RANK> {
    pub fn at(&self, offsets: [isize; RANK]) -> T {
        let mut index = 0;
        for (axis, offset) in offsets.into_iter().enumerate() {
            let (len, mut at) =
                (self.grid.shape[axis] as isize, self.position[axis] as isize + offset);
            while at < 0 || at >= len {
                at = match self.grid.sides[axis][usize::from(at > 0)] {
                    Boundary::Constant(value) => return value,
                    Boundary::Periodic => at - at.signum() * len,
                    Boundary::Mirrored if at < 0 && len > 1 => -at,
                    Boundary::Mirrored if len > 1 => 2 * (len - 1) - at,
                    _ => at.clamp(0, len - 1),
                };
            }
            index = index * len + at;
        }
        self.grid.cells[index as usize]
    }
}

impl<T: Element + PartialEq + Debug, const RANK: usize> Grid<T, RANK> {
    /// Random cells, with a random boundary on each side.
    pub fn random(shape: [usize; RANK], rng: &mut fastrand::Rng, value: fn(u32) -> T) -> Self {
        let side = |rng: &mut fastrand::Rng| {
            [Boundary::Constant(value(rng.u32(..))), Boundary::Clamped, Boundary::Mirrored]
                [rng.usize(..3)]
        };
        let sides = shape.map(|_| match rng.usize(..4) {
            0 => [Boundary::Periodic; 2],
            _ => [side(rng), side(rng)],
        });
        let cells = (0..shape.iter().product()).map(|_| value(rng.u32(..))).collect();
        Self { shape, sides, step: rng.u64(..1 << 40), cells }
    }

    pub fn upload(&self, device: &Device) -> Result<Field<T, RANK>> {
        let mut field = Field::new(device.upload(&self.cells)?, self.shape, Boundary::Clamped)?;
        for (axis, [low, high]) in self.sides.into_iter().enumerate() {
            field.set_boundaries(axis, low, high)?;
        }
        field.set_step(self.step);
        Ok(field)
    }

    pub fn map<Out>(&self, rule: impl Fn(&Site<T, RANK>) -> Out) -> Vec<Out> {
        let site = |index: usize| {
            let below = |axis: usize| self.shape[axis + 1..].iter().product::<usize>();
            let position = std::array::from_fn(|axis| index / below(axis) % self.shape[axis]);
            Site { grid: self, position, index, step: self.step }
        };
        (0..self.cells.len()).map(|index| rule(&site(index))).collect()
    }

    pub fn advance(&mut self, steps: u64, rule: impl Fn(&Site<T, RANK>) -> T) {
        for _ in 0..steps {
            (self.cells, self.step) = (self.map(&rule), self.step + 1);
        }
    }

    #[track_caller]
    pub fn check(&self, field: &Field<T, RANK>) -> Result<()> {
        let found = field.cells().to_vec()?;
        assert_eq!((field.step(), found.len()), (self.step, self.cells.len()));
        let wrong = found.iter().zip(&self.cells).position(|(found, expected)| found != expected);
        assert_eq!(
            wrong, None,
            "the first wrong cell, of {:?} within {:?}",
            self.shape, self.sides
        );
        Ok(())
    }
}

/// Whether `GPU_OPS_BRIEF_TESTS` asks for few cases, as a race checker needs.
pub fn is_brief() -> bool {
    std::env::var_os("GPU_OPS_BRIEF_TESTS").is_some()
}
