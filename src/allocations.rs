//! Counts heap allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
    static FREED: Cell<usize> = const { Cell::new(0) };
}

/// The system's allocator, with a count for each thread. Make it the `#[global_allocator]`.
pub struct Counting;

impl Counting {
    /// How many allocations this thread has made.
    pub fn so_far(&self) -> usize {
        ALLOCATIONS.get()
    }

    /// Their sizes together.
    pub fn bytes_so_far(&self) -> usize {
        BYTES.get()
    }

    /// The sizes that it has named in freeing memory, together.
    pub fn bytes_freed(&self) -> usize {
        FREED.get()
    }
}

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get().wrapping_add(layout.size()));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        FREED.set(FREED.get().wrapping_add(layout.size()));
        // SAFETY: likewise.
        unsafe { System.dealloc(pointer, layout) }
    }
}
