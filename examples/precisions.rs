//! One source for `f32` and `f64`, in generic code too.

use gpu_ops::prelude::*;

#[gpu_operator]
fn relax<T: Float>(x: T, #[param] rate: T) -> T {
    x * (T::of(1.0) - rate)
}

pipeline!(Twice<T> = <Relax<T>, Relax<T>>);

fn run<T: Float>(device: &Device) -> gpu_ops::Result<Vec<T>> {
    let half = Relax { rate: T::of(0.5) };
    Twice::new(half, half).apply(device, &[T::of(8.0)])
}

fn main() -> gpu_ops::Result<()> {
    let device = Device::auto()?;
    println!("{:?} {:?}", run::<f32>(&device)?, run::<f64>(&device)?);
    Ok(())
}
