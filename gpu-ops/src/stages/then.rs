//! One stage after another.

use crate::cpu::{Items, Tile, Tiling};
use crate::gpu;
use crate::pipeline::{Description, Generator, Mode, Run, Shape, Targets};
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

        #[inline(always)]
        fn call(&self, x: In, context: &mut Context) -> B::Output {
            self.1.call(self.0.call(x, context), context)
        }
    }
}

impl<A: Generator, B> Generator for Then<A, B> {
    fn count(&self) -> usize {
        self.0.count()
    }
}

// SAFETY: the plan has the stages of both, in order.
unsafe impl<In, S: Shape, A, B> Stage<In, S> for Then<A, B>
where
    A: Stage<In, S>,
    B: Stage<A::Output, A::Shape>,
{
    type Output = B::Output;
    type Shape = B::Shape;
    type State = (A::State, B::State);

    fn declare(description: &mut Description) {
        A::declare(description);
        B::declare(description);
    }

    fn prepare(&self, tiling: &Tiling) -> Self::State {
        (self.0.prepare(tiling), self.1.prepare(tiling))
    }

    #[inline(always)]
    fn transform(
        &self,
        state: &Self::State,
        tile: &Tile,
        input: impl Items<In>,
    ) -> impl Items<B::Output> {
        self.1.transform(&state.1, tile, self.0.transform(&state.0, tile, input))
    }
}

// SAFETY: likewise, and only the second has targets.
unsafe impl<In, S: Shape, A, B> Sink<In, S> for Then<A, B>
where
    A: Stage<In, S>,
    B: Sink<A::Output, A::Shape>,
{
    type Output<M: Mode> = B::Output<M>;
    type Writes = B::Writes;
    type State = (A::State, B::State);

    fn declare(description: &mut Description) {
        A::declare(description);
        B::declare(description);
    }

    #[inline]
    fn open<M: Mode>(&self, run: &mut Run) -> Result<B::Output<M>> {
        self.1.open::<M>(run)
    }

    fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
        Ok((self.0.prepare(tiling), self.1.prepare(tiling, targets)?))
    }

    #[inline(always)]
    fn consume(&self, state: &Self::State, tile: &Tile, input: impl Items<In>) {
        self.1.consume(&state.1, tile, self.0.transform(&state.0, tile, input));
    }

    fn finish(&self, state: Self::State, whole: &Tile) {
        self.1.finish(state.1, whole);
    }
}
