//! How the stages of a pipeline get random numbers of their own.
//!
//! A `Context` holds a *stream*, which is part of the generator's key. It is the sum of what the
//! earlier operators add to it, so it does not depend on how they are grouped into chains and lists.
//! Each kind of operator counts in its own bits.

/// What an operator with `#[rng]` adds.
pub const DRAWING: u64 = 1;

/// What an operator with `#[context]` adds. It may call others any number of times, so they count
/// on from its stream times [`SCATTER`].
pub const NESTING: u64 = 1 << 20;

/// What a step loop adds, if its body has streams.
pub const LOOPING: u64 = 1 << 40;

/// An odd factor that takes small numbers far apart.
pub const SCATTER: u64 = 0xd134_2543_de82_ef95;

/// What a step loop adds, given what its body does.
#[inline(always)]
pub const fn loop_streams(body: u64) -> u64 {
    if body == 0 { 0 } else { LOOPING }
}

/// The stream with which each step of a loop starts, as `for_step` in `core.cuh` has it.
///
/// It depends only on how many such loops came before. So a run that is restarted, without the
/// stages that made its first state, draws the same numbers.
#[inline(always)]
pub const fn first_in_loop(before: u64) -> u64 {
    (before / LOOPING + 1).wrapping_mul(SCATTER)
}

/// The stream with which the sink of a loop's `n`th observer starts.
pub const fn observer_stream(n: usize) -> u64 {
    (n as u64 + 1) << 56
}
