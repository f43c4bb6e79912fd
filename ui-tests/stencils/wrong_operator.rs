use gpu_ops::prelude::*;
use gpu_ops::stencil::{Field, Neighbours, Stencil};

#[gpu_operator]
fn rises(u: &Neighbours<f32, 1>) -> bool {
    u[1] > u[0]
}

#[gpu_operator]
fn masked(u: &Neighbours<f32, 1>, is_open: bool) -> f32 {
    if is_open { u[-1] } else { u[0] }
}

fn changes_the_type(rod: &mut Field<f32, 1>) -> gpu_ops::Result<()> {
    pipeline![Rises].advance(rod, 1)
}

fn lacks_its_mask(rod: &mut Field<f32, 1>) -> gpu_ops::Result<()> {
    pipeline![Masked].advance(rod, 1)
}

fn main() {}
