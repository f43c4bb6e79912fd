//! Flow through a channel by the lattice Boltzmann method, compared with Poiseuille's parabola.
//!
//! `cargo run --release --example lattice_boltzmann [cells across the channel]`

mod channel;
#[path = "../common/mod.rs"]
mod common;

use channel::Channel;
use gpu_ops::Device;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let width = std::env::args().nth(1).map_or(Ok(48), |text| text.parse::<u16>()).ok();
    let width = width.filter(|&width| width > 0).ok_or("the width must be from 1 to 65535")?;
    let (device, length) = (Device::auto()?, 4 * usize::from(width));
    let mut channel = Channel::new(&device, width.into(), length)?;
    let steps = channel.settling_steps();
    channel.flow(steps, common::progress("Flowing", steps))?;

    let speeds = channel.speeds()?;
    common::image(&format!("The speed after {steps} steps"), &speeds, length);
    let profile = |speed: &dyn Fn(usize) -> f32| {
        Vec::from_iter((0..speeds.len() / length).map(|row| (row as f64, speed(row).into())))
    };
    let (found, exact) = (profile(&|row| speeds[row * length]), profile(&|row| channel.exact(row)));
    common::plot("The speed across the channel, and Poiseuille's", &[&found, &exact]);
    println!("On {device}, the largest error is {:.3}% of the top speed", 100.0 * channel.error()?);
    Ok(())
}
