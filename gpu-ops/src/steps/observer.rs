//! Sinks within a loop. Each observation is a run of the sink, whose targets are one row of a
//! recording.

use super::{Body, Recording};
use crate::cpu::{Block, Evolved, Lanes, Tile, Tiling};
use crate::pipeline::{Dense, Description, Item, New, Run, Targets};
use crate::{Context, Result, Sink, Stage, ToHost, gpu};

/// Ends the list of a [`Steps`](super::Steps), and gives the states to a sink every so many steps.
///
/// It observes after each step `n` for which `n + 1` is a multiple of the period, so a restart keeps
/// the rhythm. Elements that have stopped are observed too. The sink can be anything that ends a
/// pipeline, except a scan, a store after a filter, or a loop that draws. A tuple of `Every` has
/// several periods.
///
/// [`Pipeline::simulate`](crate::Pipeline::simulate) returns a `Vec` of the sink's results.
#[gpu(builtin = "Every")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Every<S>(pub u64, pub S);

/// An [`Every`] or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    note = "within a loop, a sink is written `Every(period, sink)`"
)]
pub trait Observes {}

impl<S> Observes for Every<S> {}

// SAFETY: the plan has it among the loop's observers.
unsafe impl<T: Item + 'static, S> Body<T> for Every<S>
where
    S: Stage<Core: Sink<T, Output<New>: ToHost>> + Sync,
{
    type Output = T;
    type Records = Vec<<<S::Core as Sink<T>>::Output<New> as ToHost>::Host>;

    fn declare(description: &mut Description) {
        S::Core::declare(description);
    }

    #[inline(always)]
    fn step(&self, x: T, _: &mut Context) -> T {
        x
    }

    fn observers<'a>(&'a self, list: &mut Vec<Box<dyn Observer<T> + 'a>>) {
        list.push(Box::new(Watch(self.0, self.1.core())));
    }

    fn records(&self, recordings: &mut std::slice::Iter<Recording>) -> Result<Self::Records> {
        let recording = recordings.next().expect("each observer has a recording");
        recording.read(|run| self.1.core().open::<New>(run))?.map(ToHost::to_host)
    }
}

macro_rules! several {
    ($($E:ident $i:tt),*) => {
        impl<$($E),*> Observes for ($($E),*) {}

        // SAFETY: the plan has the observers of each, in order.
        unsafe impl<T, $($E: Stage<Core: Observes + Body<T>> + Sync),*> Body<T> for ($($E),*) {
            type Output = T;
            type Records = ($(<$E::Core as Body<T>>::Records),*);

            fn declare(description: &mut Description) {
                $(<$E::Core as Body<T>>::declare(description);)*
            }

            #[inline(always)]
            fn step(&self, x: T, _: &mut Context) -> T {
                x
            }

            fn observers<'a>(&'a self, list: &mut Vec<Box<dyn Observer<T> + 'a>>) {
                $(self.$i.core().observers(list);)*
            }

            fn records(&self, recordings: &mut std::slice::Iter<Recording>) -> Result<Self::Records> {
                Ok(($(self.$i.core().records(recordings)?),*))
            }
        }
    };
}

for_each_tuple!(several);

/// A sink of `T` with its period, as an object.
pub trait Observer<T>: Sync {
    fn period(&self) -> u64;
    /// Adds the targets of one observation.
    fn open(&self, run: &mut Run) -> Result<()>;
    fn prepare(&self, tiling: &Tiling, row: &mut Targets) -> Result<Box<dyn Observation<T> + '_>>;
}

/// One observation under way on the CPU.
pub trait Observation<T>: Sync {
    fn consume(&self, tile: &Tile, states: Evolved<&Block<T, Dense>, &Lanes<T>>);
    fn finish(self: Box<Self>, whole: &Tile);
}

/// A period and the core of a sink.
pub struct Watch<'a, Core>(pub u64, pub &'a Core);

impl<T: Item + 'static, Core: Sink<T>> Observer<T> for Watch<'_, Core> {
    fn period(&self) -> u64 {
        self.0
    }

    fn open(&self, run: &mut Run) -> Result<()> {
        self.1.open::<New>(run).map(drop)
    }

    fn prepare(&self, tiling: &Tiling, row: &mut Targets) -> Result<Box<dyn Observation<T> + '_>> {
        Ok(Box::new((self.1, self.1.prepare(tiling, row)?)))
    }
}

impl<T: Item, Core: Sink<T>> Observation<T> for (&Core, Core::State) {
    fn consume(&self, tile: &Tile, states: Evolved<&Block<T, Dense>, &Lanes<T>>) {
        self.0.consume(&self.1, tile, states);
    }

    fn finish(self: Box<Self>, whole: &Tile) {
        self.0.finish(self.1, whole);
    }
}
