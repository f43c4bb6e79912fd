//! The elements of a tile, computed on demand.
//!
//! These are named types because a closure's type repeats the types that it captures: a chain of
//! closures would double in size, for rustc, with every stage.

use super::{Tile, context};
use crate::Context;
use crate::pipeline::{Addresses, Load};
use std::marker::PhantomData;

/// Each stage wraps the items before it, so a run of operators compiles to one loop.
pub trait Items<T> {
    /// The element at a position in the tile, or `None` where a filter has dropped it.
    ///
    /// # Safety
    ///
    /// The position must be below the tile's length.
    unsafe fn get(&self, position: usize) -> Option<T>;
}

/// A tile's part of each input buffer.
pub(super) struct Loaded(pub Addresses);

impl<T: Load> Items<T> for Loaded {
    #[inline(always)]
    unsafe fn get(&self, position: usize) -> Option<T> {
        // SAFETY: each column holds the tile's elements.
        Some(unsafe { T::load(&self.0, position) })
    }
}

/// What a stage does to one element.
pub trait Step<In, Out> {
    fn step(&self, x: In, context: &mut Context) -> Option<Out>;
}

/// Items, after a [`Step`].
pub struct Stepped<'a, I, In, S> {
    input: I,
    step: &'a S,
    /// That of the tile's first element.
    first: Context,
    item: PhantomData<In>,
}

impl<'a, I, In, S> Stepped<'a, I, In, S> {
    #[inline(always)]
    pub fn new(tile: &Tile, input: I, step: &'a S) -> Self {
        let first = Context { step: tile.step.get(), ..context(tile.start) };
        Self { input, step, first, item: PhantomData }
    }

    /// For a step that may draw random numbers.
    #[inline(always)]
    pub fn with_stream(self, stream: u64) -> Self {
        Self { first: Context { stream, ..self.first }, ..self }
    }
}

impl<I: Items<In>, In, Out, S: Step<In, Out>> Items<Out> for Stepped<'_, I, In, S> {
    #[inline(always)]
    unsafe fn get(&self, position: usize) -> Option<Out> {
        let index = self.first.index + position as u64;
        let mut context = Context { index, in_loop: false, ..self.first };
        // SAFETY: the caller's promise is passed on.
        self.step.step(unsafe { self.input.get(position) }?, &mut context)
    }
}
