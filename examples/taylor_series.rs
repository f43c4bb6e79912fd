//! One program with a constant table, in the precision that its argument names: `f32` or `f64`.

use gpu_ops::prelude::*;
use gpu_ops::stages::{Linspace, Max};

/// How far a polynomial is from `exp`. The highest power's coefficient is first.
#[gpu_operator]
fn series_error<T: Float>(x: T, #[param] coefficients: &[T; 20]) -> T {
    let series = coefficients.iter().fold(T::ZERO, |y, c| y.mul_add(x, *c));
    (series - x.exp()).abs()
}

pipeline!(WorstError<T> = <Linspace<T>, SeriesError<T>, Max>);

/// How far the Taylor series of `exp` strays from it between -1 and 1.
fn worst_error<T: Float>(device: &Device) -> gpu_ops::Result<String> {
    let factorial = |n: usize| (1..=n).map(|k| k as f64).product::<f64>();
    let coefficients = std::array::from_fn(|i| T::of(1.0 / factorial(19 - i)));
    let xs = Linspace::new(-T::ONE, T::ONE, 1_000_000);
    let worst = WorstError::new(xs, SeriesError { coefficients }, Max).run(device)?;
    Ok(format!("{:?}", worst.get()?.expect("the range has points")))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::auto()?;
    let worst = match std::env::args().nth(1).as_deref() {
        None | Some("f32") => worst_error::<f32>(&device)?,
        Some("f64") => worst_error::<f64>(&device)?,
        Some(other) => return Err(format!("the precision is f32 or f64, not {other}").into()),
    };
    println!("The series is within {worst} of exp.");
    Ok(())
}
