use gpu_ops::prelude::*;

#[gpu_operator(register)]
fn filter(x: f32) -> f32 {
    x
}

fn main() {}
