// No run can write a buffer that it also reads, except in place.
use gpu_ops::prelude::*;

fn main() -> gpu_ops::Result<()> {
    let mut xs = Device::cpu().upload(&[1.0_f32])?;
    pipeline![|x: f32| x / 2.0].run_into(&xs, &mut xs)?;
    Ok(())
}
