// A reduction must fit the elements.
use gpu_ops::prelude::*;
use gpu_ops::stages::{AnyTrue, Reduce};

#[gpu_operator]
fn halve(x: f32) -> f32 {
    x / 2.0
}

#[gpu_operator]
fn union(a: u32, b: u32) -> u32 {
    a | b
}

pipeline!(Wrong = <Halve, Reduce<Union>>);

fn main() -> gpu_ops::Result<()> {
    let xs = Device::cpu().upload(&[1.0_f32])?;
    pipeline![AnyTrue].run(&xs)?;
    Ok(())
}
