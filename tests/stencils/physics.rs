//! The examples, against the solutions of their equations.

#[path = "../../examples/lattice_boltzmann/channel.rs"]
mod channel;
#[path = "../../examples/heat/plate.rs"]
mod plate;

use gpu_ops::Device;
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow::Continue;

on_both_back_ends!(heat_converges_at_second_order, a_channel_settles_to_poiseuille_flow);

fn heat_converges_at_second_order(device: &Device) -> Outcome {
    let error = |side: usize, steps: u64| {
        let mut plate = plate::Plate::new(device, side)?;
        plate.cool(steps, |_| Continue(()))?;
        plate.error()
    };
    // The same time, at half the spacing.
    let (coarse, fine) = (error(31, 25)?, error(63, 100)?);
    assert!(fine < 1e-3 && (3.5..4.5).contains(&(coarse / fine)), "{coarse} and {fine}");
    Ok(())
}

fn a_channel_settles_to_poiseuille_flow(device: &Device) -> Outcome {
    let mut channel = channel::Channel::new(device, 11, 5)?;
    assert!(channel.error()? > 0.9, "the fluid starts at rest");
    channel.flow(channel.settling_steps(), |_| Continue(()))?;
    assert!(channel.error()? < 1e-3, "{}", channel.error()?);
    Ok(())
}
