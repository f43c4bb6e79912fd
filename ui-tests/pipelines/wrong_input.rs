// A pipeline runs over buffers, or over a device if it makes its own elements.
use gpu_ops::prelude::*;

fn main() -> gpu_ops::Result<()> {
    let halve = pipeline![|x: f32| x / 2.0];
    halve.run(&vec![1.0_f32])?;
    halve.run(&Device::cpu())?;
    Ok(())
}
