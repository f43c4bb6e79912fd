// Precisions never convert by themselves, within a pipeline or from a buffer.
use gpu_ops::prelude::*;

#[gpu_operator]
fn halve(x: f32) -> f32 {
    x / 2.0
}

#[gpu_operator]
fn third(x: f64) -> f64 {
    x / 3.0
}

pipeline!(Mixed = <Halve, Third>);

fn main() -> gpu_ops::Result<()> {
    let xs = Device::cpu().upload(&[1.0_f32])?;
    pipeline![Third].run(&xs)?;
    Ok(())
}
