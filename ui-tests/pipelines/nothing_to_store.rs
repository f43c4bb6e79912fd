// A buffer cannot hold an `Option`, and a reduction fills no buffer.
use gpu_ops::prelude::*;
use gpu_ops::stages::Total;

fn main() -> gpu_ops::Result<()> {
    let xs = Device::cpu().upload(&[1.0_f32])?;
    let mut ys = Device::cpu().upload(&[0.0_f32])?;
    pipeline![|x: f32| Some(x)].run(&xs)?;
    pipeline![Total].run_into(&xs, &mut ys)?;
    Ok(())
}
