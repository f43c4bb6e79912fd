// A filter changes the number of elements.
use gpu_ops::prelude::*;
use gpu_ops::stages::Filter;

fn main() -> gpu_ops::Result<()> {
    let mut xs = Device::cpu().upload(&[1.0_f32])?;
    pipeline![Filter(|x: f32| x > 0.0)].run_in_place(&mut xs)?;
    Ok(())
}
