//! What the lanes of a run share: whose turn it is, and how far they have come.

use super::cut::Cut;
use crate::{Error, Result, lock};
use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

/// Hands out pieces in order, so every piece before one that fails has a lane already. The lowest
/// fault is therefore found, and no lane waits for a piece that nobody will run.
pub struct Order {
    state: Mutex<State>,
    placed: Condvar,
}

struct State {
    pieces: Cut,
    stopped: bool,
    failure: Option<Error>,
    /// The source index of the first piece.
    first: usize,
    /// The source index up to which filtered elements have their places,
    placed: usize,
    /// and how many each filtered store has kept up to there.
    kept: Vec<usize>,
}

impl Order {
    pub fn new(pieces: Cut, filtered_stores: usize) -> Self {
        let (placed, kept) = (pieces.rest.start, vec![0; filtered_stores]);
        let state = State { pieces, stopped: false, failure: None, first: placed, placed, kept };
        Self { state: Mutex::new(state), placed: Condvar::new() }
    }

    /// How many pieces are left, if that is below `most`.
    pub fn pieces_up_to(&self, most: usize) -> usize {
        lock(&self.state).pieces.clone().take(most).count()
    }

    pub fn claim(&self) -> Option<Range<usize>> {
        let mut state = lock(&self.state);
        if state.stopped { None } else { state.pieces.next() }
    }

    /// Takes how many elements each filtered store kept of `piece`, and waits to say where they go.
    /// It gives `None` if the run has failed.
    pub fn place(&self, piece: &Range<usize>, kept: &[usize]) -> Option<Vec<usize>> {
        if kept.is_empty() {
            return Some(Vec::new());
        }
        let waits = |state: &mut State| state.placed != piece.start && state.failure.is_none();
        let state = self.placed.wait_while(lock(&self.state), waits);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        let starts = state.failure.is_none().then(|| state.kept.clone())?;
        state.kept.iter_mut().zip(kept).for_each(|(total, more)| *total += more);
        state.placed = piece.end;
        self.placed.notify_all();
        Some(starts)
    }

    pub fn is_stopped(&self) -> bool {
        lock(&self.state).stopped
    }

    /// Lets the pieces under way end, and hands out no more.
    pub fn stop(&self) {
        lock(&self.state).stopped = true;
    }

    pub fn fail(&self, error: Error) {
        let mut state = lock(&self.state);
        state.failure = Some(match state.failure.take() {
            Some(earlier) => earlier.or_lower(error),
            None => error,
        });
        state.stopped = true;
        self.placed.notify_all();
    }

    /// How many elements each filtered store has kept, once all the lanes have ended.
    pub fn outcome(self) -> Result<Vec<usize>> {
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        match state.failure {
            Some(error) => Err(error),
            None if !state.pieces.rest.is_empty() => {
                Err(Error::Stopped { done: (state.pieces.rest.start - state.first) as u64 })
            }
            None => Ok(state.kept),
        }
    }
}
