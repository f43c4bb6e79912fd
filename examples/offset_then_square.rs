//! Two operators, fused into one kernel.

use gpu_ops::prelude::*;

/// Also defines `pub struct Offset { pub amount: f32 }`.
#[gpu_operator]
pub fn offset(x: f32, #[param] amount: f32) -> f32 {
    x + amount
}

/// Also defines `pub struct Square;`.
#[gpu_operator]
pub fn square<T: Float>(x: T) -> T {
    x * x
}

pipeline!(pub OffsetThenSquare = <Offset, Square>);

fn main() -> gpu_ops::Result<()> {
    let device = Device::auto()?;
    let p = OffsetThenSquare::new(Offset { amount: 3.0 }, Square);
    let ys: Vec<f32> = p.apply(&device, &[1.0, 2.0])?; // host in, host out

    let mut xs: Buffer<f32> = device.upload(&ys)?; // stays on the device
    p.run_in_place(&mut xs)?;
    let k = 0.5; // an expression, capturing `k`
    let halves = pipeline![Square, |x: f32, #[param] k: f32| x * k].run(&xs)?;
    println!("{:?}", halves.to_vec()?);
    Ok(())
}
