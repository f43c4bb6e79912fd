//! A block of elements on its way through a pipeline.

use super::{Items, isa, unwind};
use crate::{Context, Fault};
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;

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
        Self { number, worker, start, offset, step: Cell::new(0), len, fault: RefCell::new(None) }
    }

    pub(crate) fn into_fault(self) -> Option<Fault> {
        self.fault.into_inner()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len.get()
    }

    /// Writes what `keep` makes of each item, and shortens the tile to as many as were written.
    #[inline(always)]
    pub(crate) fn fill<T, Kept>(
        &self,
        out: &mut [MaybeUninit<Kept>],
        items: impl Items<T>,
        keep: impl Fn(Option<T>) -> Kept,
    ) {
        let out = &mut out[..self.len()];
        let len = &self.len;
        let outcome = unwind::catch(|| {
            isa::widest(
                out,
                #[inline(always)]
                move |out| {
                    let mut progress = Progress { done: 0, len };
                    while progress.done < out.len() {
                        // SAFETY: `out` is as long as the tile.
                        out[progress.done].write(keep(unsafe { items.get(progress.done) }));
                        progress.done += 1;
                    }
                },
            );
        });
        if let Err(fault) = outcome {
            self.fail(Fault { index: (self.start + self.len()) as u64, ..*fault });
        }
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

/// A loop counter that is stored however the loop ends.
struct Progress<'a> {
    done: usize,
    len: &'a Cell<usize>,
}

impl Drop for Progress<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.len.set(self.done);
    }
}
