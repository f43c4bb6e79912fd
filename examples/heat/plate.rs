//! The heat equation on the unit square, whose edges are held at zero.

use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops::stencil::{Boundary, Field, Neighbours, Stencil};
use std::f64::consts::PI;
use std::ops::ControlFlow;

/// The first temperature is a sum of sines: the amplitude of each, and its half waves along y and x.
const MODES: [(f64, [f64; 2]); 3] = [(1.0, [1.0, 1.0]), (0.8, [2.0, 3.0]), (0.6, [7.0, 5.0])];
/// The time step over the square of the cells' spacing. Above a quarter the scheme is unstable.
const RATE: f64 = 0.2;

#[gpu_operator]
fn diffuse(u: &Neighbours<f32, 2>, #[param] rate: f32) -> f32 {
    let around = u[[-1, 0]] + u[[1, 0]] + u[[0, -1]] + u[[0, 1]];
    u.centre() + rate * (around - 4.0 * u.centre())
}

/// `side` by `side` cells. The edges are one spacing beyond the outermost.
pub struct Plate {
    pub side: usize,
    pub temperature: Field<f32, 2>,
}

impl Plate {
    pub fn new(device: &Device, side: usize) -> Result<Self> {
        let first = |cell| exact(side, cell, 0.0) as f32;
        let temperature = Field::from_fn(device, [side; 2], Boundary::Constant(0.0), first)?;
        Ok(Self { side, temperature })
    }

    pub fn time_step(&self) -> f64 {
        RATE / ((self.side + 1) as f64).powi(2)
    }

    pub fn cool(&mut self, steps: u64, progress: impl FnMut(u64) -> ControlFlow<()>) -> Result<()> {
        let heat = pipeline![Diffuse { rate: RATE as f32 }];
        heat.advance_with(&mut self.temperature, steps, progress).map(drop)
    }

    /// The largest difference from the analytic solution.
    pub fn error(&self) -> Result<f64> {
        let (side, time) = (self.side, self.temperature.step() as f64 * self.time_step());
        let cells = self.temperature.cells().to_vec()?.into_iter().enumerate();
        let errors =
            cells.map(|(i, u)| (f64::from(u) - exact(side, [i / side, i % side], time)).abs());
        Ok(errors.max_by(f64::total_cmp).unwrap_or(0.0))
    }
}

/// Each sine decays at its own rate.
fn exact(side: usize, cell: [usize; 2], time: f64) -> f64 {
    let [y, x] = cell.map(|i| PI * (i + 1) as f64 / (side + 1) as f64);
    let mode = |&(amplitude, [m, n]): &(f64, [f64; 2])| {
        amplitude * (m * y).sin() * (n * x).sin() * (-PI * PI * (m * m + n * n) * time).exp()
    };
    MODES.iter().map(mode).sum()
}
