//! Step loops, and what they observe on the way.

mod body;
mod merge;
mod observer;
mod pace;
mod recording;
mod simulate;
mod spread;
mod window;

pub use body::{Body, RANDOM_STOP, Until};
pub use observer::{Every, Observer, Watch};
pub use pace::{Progress, in_slices};
pub use recording::{Recording, Rows};
pub use simulate::{Simulation, simulate};
pub use spread::simulate_over;

use crate::cpu::{Block, Evolved, Items, Lanes, Tile, Tiling};
use crate::encoder::Encoder;
use crate::pipeline::{Description, Item, Shape, Transform};
use crate::{Context, Result, Stage, Value, gpu};
use body::{Keeps, Unobserved};
use gpu_ops_kernels::streams::loop_streams;
use gpu_ops_kernels::{Layout, Source, Type};
use std::ops::Range;

/// Takes each element through a range of steps, with its state in registers.
///
/// A step is a list of operators that gives back the type it takes. They can read the step's number
/// as `#[step] n: u64`. The list may also hold an [`Until`], and end in observers: see [`Every`].
///
/// Only the state passes from step to step. So a run of `0..100` and then one of `100..300` give the
/// same bits as one of `0..300`, random numbers included. Loops do not nest.
///
/// ```
/// use gpu_ops::prelude::*;
/// use gpu_ops::stages::{Steps, Until};
///
/// let collatz = pipeline![Steps(0..1000, [
///     Until(|x: [u64; 2]| x[0] == 1),
///     |x: [u64; 2], #[step] n: u64| [if x[0] % 2 == 0 { x[0] / 2 } else { 3 * x[0] + 1 }, n + 1],
/// ])];
/// assert_eq!(collatz.apply(&Device::auto()?, &[[6, 0], [27, 0]])?, [[1, 8], [1, 111]]);
/// # Ok::<(), gpu_ops::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Steps<B>(pub Range<u64>, pub B);

/// What a [`Steps`] is on the device.
#[gpu(builtin = "Steps")]
pub struct Bounded<B>([u64; 2], B);

gpu_ops_macros::translate!(
    pub type Steps<B> = Bounded<B>;
);

// SAFETY: it is encoded as a `Bounded`.
unsafe impl<B: Value> Value for Steps<B> {
    const ID: u64 = Bounded::<B>::ID;
    const LAYOUT: Layout = Bounded::<B>::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        Bounded::<B>::describe(source)
    }

    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out| {
            out.steps(&self.0);
            self.1.encode(out);
        });
    }
}

/// A loop over states of type `T`, whatever its body: all that the CPU and `simulate` need of it.
pub trait Looping<T>: Sync {
    fn steps(&self) -> Range<u64>;

    /// How far one step advances the stream of random numbers.
    fn streams(&self) -> u64;

    /// Takes the states that still run through `steps`.
    fn advance(&self, lanes: &mut Lanes<T>, tile: &Tile, steps: Range<u64>, stream: u64);

    fn observers(&self) -> Vec<Box<dyn Observer<T> + '_>>;
}

/// Gives a loop its stream of random numbers.
pub fn take_stream<T>(looping: &dyn Looping<T>, tiling: &Tiling) -> u64 {
    tiling.take_streams(loop_streams(looping.streams()))
}

/// Takes a block through all of a loop's steps.
pub fn evolve<T: Copy, S: Shape>(
    looping: &dyn Looping<T>,
    stream: u64,
    tile: &Tile,
    first: &Block<T, S>,
) -> Lanes<T> {
    Lanes::evolve(tile, first, &|lanes| looping.advance(lanes, tile, looping.steps(), stream))
}

/// The states that take their steps side by side, until the last of them stops.
const ABREAST: usize = 64;

impl<T: Item, B: Stage<Core: Body<T, Output: Keeps<T>>> + Sync> Looping<T> for Steps<B> {
    fn steps(&self) -> Range<u64> {
        self.0.clone()
    }

    fn streams(&self) -> u64 {
        self.1.core().streams()
    }

    fn advance(&self, lanes: &mut Lanes<T>, tile: &Tile, steps: Range<u64>, stream: u64) {
        const { assert!(!B::Core::STOPS_AT_RANDOM, "{}", RANDOM_STOP) };
        let (start, len) = (tile.start, tile.len());
        lanes.sweep(
            self.1.core(),
            #[inline(always)]
            move |body, sweep| {
                for first in (0..len).step_by(ABREAST) {
                    let (part, mut step) = (first..len.min(first + ABREAST), steps.start);
                    // The steps are written out, because a loop around a long body stays a loop.
                    macro_rules! take {
                        ($first:expr, $($i:literal)*) => {{
                            let first = $first;
                            step += [$($i),*].len() as u64;
                            sweep.pass(part.clone(), #[inline(always)] |x, lane| {
                                let context = Context::for_step((start + lane) as u64, first, stream);
                                $(body.take(x, Context { step: first + $i, ..context }))&&*
                            })
                        }};
                    }
                    let mut any_runs = true;
                    while any_runs && step < steps.end {
                        // Four steps share a block of random numbers, which is then computed once.
                        let whole =
                            const { B::Core::DRAWS } && step % 4 == 0 && steps.end - step >= 4;
                        any_runs =
                            if whole { take!(step / 4 * 4, 0 1 2 3) } else { take!(step, 0) };
                    }
                }
            },
        );
    }

    fn observers(&self) -> Vec<Box<dyn Observer<T> + '_>> {
        let mut list = Vec::new();
        self.1.core().observers(&mut list);
        list
    }
}

// SAFETY: it does what `Stage::Loop` does.
unsafe impl<T: Item, S: Shape, B> Transform<T, S> for Steps<B>
where
    B: Stage<Core: Body<T, Output: Keeps<T>, Records: Unobserved>> + Sync,
{
    type Output = T;
    type Shape = S;
    type State = u64;

    fn declare(description: &mut Description) {
        B::Core::declare(description);
    }

    fn prepare(&self, tiling: &Tiling) -> Result<u64> {
        Ok(take_stream(self, tiling))
    }

    #[inline(always)]
    fn transform(&self, stream: &u64, tile: &Tile, input: impl Items<T>) -> impl Items<T> {
        let first = Block::<T, S>::collect(tile, input);
        let last = evolve(self, *stream, tile, &first);
        Evolved(first, last)
    }
}
