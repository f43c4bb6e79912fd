//! A block of elements on its way through a pipeline.

use super::{Items, isa, unwind};
use crate::{Context, Fault};
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::time::Duration;

/// The work of one thread at one time.
///
/// A fault shortens the tile to the elements before it. Later stages still run on those, so the
/// fault that remains is the lowest element's, whichever stage it is in.
pub struct Tile {
    /// Which tile of the run this is.
    pub(crate) number: usize,
    /// Which of the run's threads has it.
    pub(crate) worker: usize,
    /// The position of its first element in the source.
    pub(crate) start: usize,
    /// Its position in the run's buffers, which is lower if the run is a later piece of the source.
    pub(crate) offset: usize,
    /// The step that an observer is looking at, or zero.
    pub(crate) step: Cell<u64>,
    /// Whether its part of the first input is also its destination.
    pub(crate) in_place: Cell<bool>,
    /// How long it has spent on work that only one thread can do at a time.
    pub(super) alone: Cell<Duration>,
    len: Cell<usize>,
    fault: RefCell<Option<Fault>>,
}

impl Tile {
    pub(super) fn new(
        number: usize,
        worker: usize,
        first: usize,
        offset: usize,
        len: usize,
    ) -> Self {
        let (start, len) = (first + offset, Cell::new(len));
        let (step, in_place, alone, fault) = Default::default();
        Self { number, worker, start, offset, step, in_place, alone, len, fault }
    }

    pub(crate) fn into_fault(self) -> Option<Fault> {
        self.fault.into_inner()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len.get()
    }

    /// The length of the tiles before it, of which there must be one.
    pub(super) fn stride(&self) -> usize {
        self.offset / self.number
    }

    /// Writes what `keep` makes of each item, and shortens the tile to as many as were written.
    #[inline(always)]
    pub(crate) fn fill<T, Kept>(
        &self,
        out: &mut [MaybeUninit<Kept>],
        items: impl Items<T>,
        keep: impl Fn(Option<T>) -> Kept,
    ) {
        self.sweep(
            &mut out[..self.len()],
            #[inline(always)]
            move |out| {
                for (position, place) in out.iter_mut().enumerate() {
                    let guard = Shorten(&self.len, position);
                    // SAFETY: `out` is as long as the tile.
                    place.write(keep(unsafe { items.get(position) }));
                    std::mem::forget(guard);
                }
            },
        );
    }

    /// Runs a loop with the widest vectors, and says whether it ended without a fault. `body` must
    /// be `#[inline(always)]`, and take its items through [`get`](Self::get).
    #[inline(always)]
    pub(super) fn sweep<O: ?Sized>(&self, out: &mut O, body: impl FnOnce(&mut O)) -> bool {
        let len = self.len();
        let outcome = unwind::catch(|| isa::widest(out, body));
        let Err(mut fault) = outcome else { return true };
        if self.len() < len {
            fault.index = (self.start + self.len()) as u64;
        }
        self.fail(*fault);
        false
    }

    /// One of `items`. If it panics, the tile ends before it.
    ///
    /// # Safety
    ///
    /// The position must be below the tile's length.
    #[inline(always)]
    pub(super) unsafe fn get<T>(&self, items: &impl Items<T>, position: usize) -> Option<T> {
        let guard = Shorten(&self.len, position);
        // SAFETY: the caller's promise is passed on.
        let item = unsafe { items.get(position) };
        std::mem::forget(guard);
        item
    }

    /// Runs operators outside the loop over elements. It gives `None` if they panic.
    pub(crate) fn attempt<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        unwind::catch(work).map_err(|fault| self.fail(*fault)).ok()
    }

    /// Shortens the tile to the elements before a fault's. Returns whether any are left.
    #[cold]
    pub(super) fn stop_at(&self, fault: &Fault) -> bool {
        let before = (fault.index as usize).saturating_sub(self.start);
        self.len.set(before.min(self.len().saturating_sub(1)));
        self.fail(fault.clone());
        self.len() > 0
    }

    #[cold]
    pub(super) fn fail(&self, fault: Fault) {
        keep_lowest(&mut self.fault.borrow_mut(), fault);
    }
}

pub(super) fn keep_lowest(lowest: &mut Option<Fault>, fault: Fault) {
    if lowest.as_ref().is_none_or(|lowest| fault.index < lowest.index) {
        *lowest = Some(fault);
    }
}

/// What an operator knows at this position in the source.
#[inline(always)]
pub fn context(index: usize) -> Context {
    Context { index: index as u64, ..Context::default() }
}

/// Dropped only by unwinding, so it leaves no code on the path that succeeds.
struct Shorten<'a>(&'a Cell<usize>, usize);

impl Drop for Shorten<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}
