use gpu_ops::prelude::*;
use gpu_ops::stencil::{Field, Neighbours, Stencil};

#[gpu_operator]
fn drift(u: &Neighbours<f32, 2>) -> f32 {
    u[[0, -1]]
}

fn wrong_rank(cube: &mut Field<f32, 3>) -> gpu_ops::Result<()> {
    pipeline![Drift].advance(cube, 1)
}

fn no_shape(cells: &mut Buffer<f32>) -> gpu_ops::Result<()> {
    pipeline![Drift].advance(cells, 1)
}

fn main() {}
