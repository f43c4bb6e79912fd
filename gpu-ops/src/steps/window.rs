//! One launch of a simulation: some of a loop's steps, in place, with their observations.

use super::observer::Observation;
use super::{Looping, Observer, Recording, take_stream};
use crate::cpu::{Block, Evolved, Items, Lanes, Tile, Tiling};
use crate::pipeline::{Dense, Description, Mode, Nothing, Run, Targets};
use crate::stages::Store;
use crate::{Element, Result, Sink};
use gpu_ops_kernels::streams::observer_stream;
use std::ops::Range;

pub struct Window<'a, T> {
    pub looping: &'a dyn Looping<T>,
    pub observers: &'a [Box<dyn Observer<T> + 'a>],
    /// One for each observer.
    pub recordings: &'a [Recording],
    pub steps: Range<u64>,
}

/// A window under way on the CPU.
pub struct Underway<'a, T: Element> {
    stream: u64,
    /// In order, each with the number of steps since step zero at which it is made.
    observations: Vec<(u64, Box<dyn Observation<T> + 'a>)>,
    store: <Store as Sink<T>>::State,
}

// SAFETY: the targets are those of the observers' sinks, then that of the loop's store.
unsafe impl<'a, T: Element> Sink<T> for Window<'a, T> {
    type Output<M: Mode> = ();
    type Writes = Nothing;
    type State = Underway<'a, T>;

    fn declare(_: &mut Description) {}

    fn open<M: Mode>(&self, run: &mut Run) -> Result<()> {
        run.targets.extend(self.recordings.iter().flat_map(|it| it.targets(&self.steps)));
        Sink::<T>::open::<M>(&Store, run).map(drop)
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
        let (stream, mut observations) = (take_stream(self.looping, tiling), Vec::new());
        for (i, (observer, recording)) in self.observers.iter().zip(self.recordings).enumerate() {
            let period = recording.period;
            for time in
                (self.steps.start / period..self.steps.end / period).map(|n| (n + 1) * period)
            {
                let row: Vec<_> = recording.targets(&(time - 1..time)).collect();
                tiling.set_stream(observer_stream(i));
                observations.push((time, observer.prepare(tiling, &mut row.iter())?));
            }
            targets.take(recording.roles().count()).for_each(drop);
        }
        observations.sort_by_key(|observation| observation.0);
        Ok(Underway { stream, observations, store: Sink::<T>::prepare(&Store, tiling, targets)? })
    }

    fn consume(&self, state: &Self::State, tile: &Tile, input: impl Items<T>) {
        let first = Block::<T, Dense>::collect(tile, input);
        let last = Lanes::evolve(tile, &first, &|lanes| {
            let mut now = self.steps.start;
            for (time, observation) in &state.observations {
                self.looping.advance(lanes, tile, now..*time, state.stream);
                now = *time;
                tile.step.set(now - 1);
                observation.consume(tile, Evolved(&first, lanes));
            }
            self.looping.advance(lanes, tile, now..self.steps.end, state.stream);
        });
        Sink::<T>::consume(&Store, &state.store, tile, Evolved(first, last));
    }

    fn finish(&self, state: Self::State, whole: &Tile) {
        state.observations.into_iter().for_each(|observation| observation.1.finish(whole));
    }
}
