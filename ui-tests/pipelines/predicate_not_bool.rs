// A predicate returns `bool`.
use gpu_ops::prelude::*;
use gpu_ops::stages::Filter;

fn main() -> gpu_ops::Result<()> {
    let xs = Device::cpu().upload(&[1.0_f32])?;
    pipeline![Filter(|x: f32| x - 1.0)].run(&xs)?;
    Ok(())
}
