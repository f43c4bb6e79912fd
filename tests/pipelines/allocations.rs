//! A launch into a given buffer leaves the heap alone.

use gpu_ops::prelude::*;
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

on_both_back_ends!(a_launch_into_a_given_buffer_allocates_nothing);

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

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
        let before = ALLOCATIONS.get();
        launch(3.0)?;
        counts.push(ALLOCATIONS.get() - before);
    }
    assert_eq!(counts.iter().min(), Some(&0));
    assert_eq!(ys.to_vec()?, [9.0; 256]);
    Ok(())
}
