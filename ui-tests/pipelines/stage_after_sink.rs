// A sink ends its pipeline.
use gpu_ops::prelude::*;
use gpu_ops::stages::Total;

#[gpu_operator]
fn halve(x: f32) -> f32 {
    x / 2.0
}

pipeline!(HalfTotal = <Halve, Total, Halve>);

fn main() {}
