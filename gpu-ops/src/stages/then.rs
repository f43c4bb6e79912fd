//! One stage after another.

use crate::cpu::{Items, Tile, Tiling};
use crate::gpu;
use crate::pipeline::{Description, Generator, Mode, Run, Shape, Targets, Transform};
use crate::{Result, Sink, Stage};

pub use operator::Then;

#[gpu]
mod operator {
    use gpu_ops::{Context, Operator};

    /// `A`, then `B`. `pipeline!` builds its list of stages out of these.
    #[gpu(builtin = "Then")]
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Then<A, B>(pub A, pub B);

    // SAFETY: the device runs the translation of this impl.
    unsafe impl<In, A: Operator<In>, B: Operator<A::Output>> Operator<In> for Then<A, B> {
        type Output = B::Output;
        const DRAWS: bool = A::DRAWS || B::DRAWS;

        #[inline(always)]
        fn call(&self, x: In, context: &mut Context) -> B::Output {
            self.1.call(self.0.call(x, context), context)
        }

        #[inline(always)]
        fn streams(&self) -> u64 {
            self.0.streams().wrapping_add(self.1.streams())
        }
    }
}

impl<A: Stage<Core: Generator>, B> Generator for Then<A, B> {
    fn count(&self) -> usize {
        self.0.core().count()
    }
}

// SAFETY: the plan has the stages of both, in order.
unsafe impl<In, S: Shape, A, B, Middle, After: Shape> Transform<In, S> for Then<A, B>
where
    A: Stage<Core: Transform<In, S, Output = Middle, Shape = After>> + Sync,
    B: Stage<Core: Transform<Middle, After>> + Sync,
{
    type Output = <B::Core as Transform<Middle, After>>::Output;
    type Shape = <B::Core as Transform<Middle, After>>::Shape;
    type State =
        (<A::Core as Transform<In, S>>::State, <B::Core as Transform<Middle, After>>::State);

    fn declare(description: &mut Description) {
        A::Core::declare(description);
        B::Core::declare(description);
    }

    fn prepare(&self, tiling: &Tiling) -> Result<Self::State> {
        Ok((self.0.core().prepare(tiling)?, self.1.core().prepare(tiling)?))
    }

    #[inline(always)]
    fn transform(
        &self,
        state: &Self::State,
        tile: &Tile,
        input: impl Items<In>,
    ) -> impl Items<Self::Output> {
        self.1.core().transform(&state.1, tile, self.0.core().transform(&state.0, tile, input))
    }
}

// SAFETY: likewise, and only the second has targets.
unsafe impl<In, S: Shape, A, B, First, Rest> Sink<In, S> for Then<A, B>
where
    A: Stage<Core = First> + Sync,
    B: Stage<Core = Rest> + Sync,
    First: Transform<In, S>,
    Rest: Sink<First::Output, First::Shape>,
{
    type Output<M: Mode> = Rest::Output<M>;
    type Writes = Rest::Writes;
    type State = (First::State, Rest::State);

    fn declare(description: &mut Description) {
        First::declare(description);
        Rest::declare(description);
    }

    #[inline]
    fn open<M: Mode>(&self, run: &mut Run) -> Result<Rest::Output<M>> {
        self.1.core().open::<M>(run)
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
        Ok((self.0.core().prepare(tiling)?, self.1.core().prepare(tiling, targets)?))
    }

    #[inline(always)]
    fn consume(&self, state: &Self::State, tile: &Tile, input: impl Items<In>) {
        self.1.core().consume(&state.1, tile, self.0.core().transform(&state.0, tile, input));
    }

    fn finish(&self, state: Self::State, whole: &Tile) {
        self.1.core().finish(state.1, whole);
    }
}
