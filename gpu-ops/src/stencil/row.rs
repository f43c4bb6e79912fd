//! The CPU's inner loop: consecutive cells, at one step.

use super::Input;
use crate::cpu::widest;
use crate::{Context, Element, Operator};
use std::mem::MaybeUninit;

/// Cells to update, each of which has valid cells within the stencil's radius.
#[derive(Clone, Copy)]
pub struct Row {
    pub cells: *const u8,
    /// In cells, to the neighbours along z and y.
    pub strides: [isize; 2],
    pub fixed: *const u8,
    /// Room for the results, which nothing else uses.
    pub out: *mut u8,
    pub len: usize,
    /// Of the first cell in the grid: along z, y and x, and in all.
    pub position: [usize; 3],
    pub index: usize,
    pub step: u64,
}

impl Row {
    /// Writes what `operator` gives for each cell.
    ///
    /// # Safety
    ///
    /// The row must be of the operator's types.
    #[inline(always)]
    pub unsafe fn update<In: Input, Op: Operator<In, Output: Element>>(&self, operator: &Op) {
        let row = *self;
        // SAFETY: the caller vouches for the types, and the row for the cells.
        unsafe {
            self.fill(
                0,
                operator,
                #[inline(always)]
                move |_, x| In::new(row, x),
            );
        }
    }

    /// Replaces each result with what `operator` gives for it. The operators before it advanced the
    /// stream of random numbers by `streams`.
    ///
    /// # Safety
    ///
    /// The results must have been written, as `T`s.
    #[inline(always)]
    pub unsafe fn follow<T: Element>(&self, streams: u64, operator: &impl Operator<T, Output = T>) {
        // SAFETY: the caller vouches for the results.
        unsafe {
            self.fill(
                streams,
                operator,
                #[inline(always)]
                |old, _| old.assume_init(),
            )
        };
    }

    /// # Safety
    ///
    /// The results must be of the operator's output type.
    #[inline(always)]
    unsafe fn fill<In, Op: Operator<In>>(
        &self,
        streams: u64,
        operator: &Op,
        input: impl Fn(&MaybeUninit<Op::Output>, usize) -> In,
    ) {
        let mut first = Context::for_step(self.index as u64, self.step, 0);
        first.stream = first.stream.wrapping_add(streams);
        // SAFETY: the row has this room to itself.
        let out = unsafe { std::slice::from_raw_parts_mut(self.out.cast(), self.len) };
        widest(
            out,
            #[inline(always)]
            move |out: &mut [MaybeUninit<Op::Output>]| {
                for (x, place) in out.iter_mut().enumerate() {
                    let mut context =
                        Context { index: first.index.wrapping_add(x as u64), ..first };
                    place.write(operator.call(input(place, x), &mut context));
                }
            },
        );
    }
}
