// The first stage takes one argument from each buffer.
use gpu_ops::prelude::*;

fn main() -> gpu_ops::Result<()> {
    let xs = Device::cpu().upload(&[1.0_f32])?;
    pipeline![|a: f32, b: f32| a + b].run((&xs, &xs, &xs))?;
    Ok(())
}
