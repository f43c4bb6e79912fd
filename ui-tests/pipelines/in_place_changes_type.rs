// An in-place run keeps the type.
use gpu_ops::prelude::*;

fn main() -> gpu_ops::Result<()> {
    let mut xs = Device::cpu().upload(&[1.0_f32])?;
    pipeline![|x: f32| x as u8].run_in_place(&mut xs)?;
    Ok(())
}
