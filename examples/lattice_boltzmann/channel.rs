//! A fluid that a uniform force drives between two walls, on the D2Q9 lattice.

use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops::stencil::{Boundary, Field, Neighbours, Stencil};
use std::ops::ControlFlow;

/// The relaxation time, 1/2 + sqrt(3/16). With it the walls lie exactly halfway between two cells.
const TAU: f32 = 0.933_012_7;
const VISCOSITY: f32 = (TAU - 0.5) / 3.0;
/// In the middle of the channel, in cells per step. It must be well below the speed of sound, 0.58.
pub const TOP_SPEED: f32 = 0.05;

/// How much of the fluid at a cell moves in each direction.
#[gpu]
type Populations = [f32; 9];

/// The directions, as `[y, x]`.
#[gpu]
const DIRECTIONS: [[isize; 2]; 9] =
    [[0, 0], [0, 1], [1, 0], [0, -1], [-1, 0], [1, 1], [1, -1], [-1, -1], [-1, 1]];
#[gpu]
const OPPOSITES: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
#[gpu]
const WEIGHTS: [f32; 9] = {
    let (side, corner) = (1.0 / 9.0, 1.0 / 36.0);
    [4.0 / 9.0, side, side, side, side, corner, corner, corner, corner]
};

/// The density, and the momentum along y and x.
#[gpu]
fn moments(f: &Populations) -> [f32; 3] {
    let mut sums = [0.0; 3];
    for i in 0..9 {
        let [y, x] = DIRECTIONS[i];
        sums = [sums[0] + f[i], sums[1] + y as f32 * f[i], sums[2] + x as f32 * f[i]];
    }
    sums
}

/// Each population arrives from the neighbour behind it.
#[gpu_operator]
fn stream(around: &Neighbours<Populations, 2>, is_solid: bool) -> (Populations, bool) {
    let arriving = |i: usize| around[DIRECTIONS[i].map(|offset| -offset)][i];
    (std::array::from_fn(arriving), is_solid)
}

/// The fluid relaxes towards equilibrium and is pushed along x. A solid sends back what reaches it.
#[gpu_operator]
fn collide(f: Populations, is_solid: bool, #[param] rate: f32, #[param] force: f32) -> Populations {
    let [density, across, along] = moments(&f);
    let (v, u) = (across / density, along / density);
    let mut next = [0.0; 9];
    for i in 0..9 {
        let (y, x) = (DIRECTIONS[i][0] as f32, DIRECTIONS[i][1] as f32);
        let c = 3.0 * (y * v + x * u);
        let equilibrium = WEIGHTS[i] * density * (1.0 + c + 0.5 * c * c - 1.5 * (v * v + u * u));
        let relaxed = f[i] + rate * (equilibrium - f[i]) + 3.0 * WEIGHTS[i] * x * force;
        next[i] = if is_solid { f[OPPOSITES[i]] } else { relaxed };
    }
    next
}

/// The velocity along x, halfway through the push.
#[gpu_operator]
fn speed(f: Populations, is_solid: bool, #[param] force: f32) -> f32 {
    let [density, _, along] = moments(&f);
    if is_solid { 0.0 } else { (along + 0.5 * force) / density }
}

pub struct Channel {
    fluid: Field<Populations, 2>,
    is_solid: Buffer<bool>,
    width: usize,
}

impl Channel {
    /// Fluid at rest in `width` rows, with a solid row on either side. Its ends are joined.
    pub fn new(device: &Device, width: usize, length: usize) -> Result<Self> {
        let (shape, ends) = ([width + 2, length], [0, width + 1]);
        let fluid = Field::from_fn(device, shape, Boundary::Periodic, |_| WEIGHTS)?;
        let mask = Field::from_fn(device, shape, Boundary::Periodic, |[y, _]| ends.contains(&y))?;
        Ok(Self { fluid, is_solid: mask.into_cells(), width })
    }

    fn force(&self) -> f32 {
        8.0 * VISCOSITY * TOP_SPEED / (self.width as f32).powi(2)
    }

    /// The steps in which momentum diffuses across the channel, and so the flow settles.
    pub fn settling_steps(&self) -> u64 {
        ((self.width as f32).powi(2) / VISCOSITY) as u64
    }

    pub fn flow(&mut self, steps: u64, progress: impl FnMut(u64) -> ControlFlow<()>) -> Result<()> {
        let step = pipeline![Stream, Collide { rate: 1.0 / TAU, force: self.force() }];
        step.advance_with((&mut self.fluid, &self.is_solid), steps, progress).map(drop)
    }

    /// The speed at each cell, row by row.
    pub fn speeds(&self) -> Result<Vec<f32>> {
        let speeds = pipeline![Stream, Speed { force: self.force() }];
        speeds.evaluate((&self.fluid, &self.is_solid))?.to_vec()
    }

    /// Poiseuille's parabola at a row, which is zero in the walls.
    pub fn exact(&self, row: usize) -> f32 {
        let y = (row as f32 - 0.5) / self.width as f32;
        (4.0 * TOP_SPEED * y * (1.0 - y)).max(0.0)
    }

    /// The largest difference from the parabola, over the top speed.
    pub fn error(&self) -> Result<f32> {
        let (speeds, length) = (self.speeds()?.into_iter().enumerate(), self.fluid.shape()[1]);
        let errors = speeds.map(|(i, speed)| (speed - self.exact(i / length)).abs() / TOP_SPEED);
        Ok(errors.max_by(f32::total_cmp).unwrap_or(0.0))
    }
}
