use gpu_ops::prelude::*;
use gpu_ops::stencil::Neighbours;

#[gpu_operator]
fn far(u: &Neighbours<f32, 3, 5>) -> f32 {
    u[[5, 0, 0]]
}

pipeline!(TooFar = <Far>);

fn main() {}
