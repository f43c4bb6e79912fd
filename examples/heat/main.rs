//! A plate cools, and is compared with the analytic solution.
//!
//! `cargo run --release --example heat [cells along a side]`

#[path = "../common/mod.rs"]
mod common;
mod plate;

use gpu_ops::Device;
use plate::Plate;

/// Long enough for the finest ripples to fade.
const TIME: f64 = 0.005;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let side = std::env::args().nth(1).map_or(Ok(512), |text| text.parse()).ok();
    let side = side.filter(|&side| side > 0).ok_or("the side must be a whole number from 1")?;
    let device = Device::auto()?;
    let mut plate = Plate::new(&device, side)?;
    let steps = (TIME / plate.time_step()).round() as u64;

    common::image("At first", &plate.temperature.cells().to_vec()?, side);
    plate.cool(steps, common::progress("Cooling", steps))?;
    common::image(&format!("After {steps} steps"), &plate.temperature.cells().to_vec()?, side);
    println!("On {device}, the largest error is {:.1e}", plate.error()?);
    Ok(())
}
