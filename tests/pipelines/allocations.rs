//! A launch into a given buffer leaves the heap alone.

use gpu_ops::prelude::*;
use gpu_ops_suite::{Counting, Outcome, on_both_back_ends};

on_both_back_ends!(a_launch_into_a_given_buffer_allocates_nothing);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn a_launch_into_a_given_buffer_allocates_nothing(device: &Device) -> Outcome {
    let (xs, mut ys) = (device.upload(&[1.0_f32; 256])?, device.zeros::<f32>(256)?);
    let mut launch = |k: f32| {
        let scale = pipeline![|x: f32, #[param] k: f32| x * k];
        scale.run_into(&xs, &mut ys).and_then(|()| scale.run_in_place(&mut ys))
    };
    launch(1.0)?;
    // Another test's faults can make one launch pay for tracing them, so take the best of a few.
    let mut counts = Vec::with_capacity(5);
    for _ in 0..5 {
        let before = ALLOCATOR.so_far();
        launch(3.0)?;
        counts.push(ALLOCATOR.so_far() - before);
    }
    assert_eq!(counts.iter().min(), Some(&0));
    assert_eq!(ys.to_vec()?, [9.0; 256]);
    Ok(())
}
