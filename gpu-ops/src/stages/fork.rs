//! A tuple of sinks is a sink: each gets every element.

use crate::cpu::{Block, Items, Tile, Tiling};
use crate::pipeline::{And, Description, Item, Mode, Run, Shape, Targets};
use crate::{Result, Sink, Stage};

/// What the sinks in a tuple of [`Sink::Writes`] write between them.
pub trait Together {
    type All;
}

impl<A> Together for (A,) {
    type All = A;
}

macro_rules! fork {
    (A 0, $($T:ident $i:tt),*) => {
        impl<A, $($T),*> Together for (A, $($T),*)
        where
            ($($T,)*): Together,
            A: And<<($($T,)*) as Together>::All>,
        {
            type All = A::Both;
        }

        fork!(@sink A 0, $($T $i),*);
    };
    (@sink $($T:ident $i:tt),*) => {
        own_core!(<$($T: Stage),*> ($($T),*));

        // SAFETY: the plan has the sinks of each, in order.
        unsafe impl<In: Item, S: Shape, $($T: Stage<Core: Sink<In, S>> + Sync),*> Sink<In, S> for ($($T),*)
        where
            ($(<$T::Core as Sink<In, S>>::Writes),*): Together,
        {
            type Output<M: Mode> = ($(<$T::Core as Sink<In, S>>::Output<M>),*);
            type Writes = <($(<$T::Core as Sink<In, S>>::Writes),*) as Together>::All;
            type State = ($(<$T::Core as Sink<In, S>>::State),*);

            fn declare(description: &mut Description) {
                $(<$T::Core as Sink<In, S>>::declare(description);)*
            }

            fn open<M: Mode>(&self, run: &mut Run) -> Result<Self::Output<M>> {
                Ok(($(self.$i.core().open::<M>(run)?),*))
            }

            fn prepare(&self, tiling: &Tiling, targets: &mut Targets) -> Result<Self::State> {
                Ok(($(self.$i.core().prepare(tiling, targets)?),*))
            }

            #[inline(always)]
            fn consume(&self, state: &Self::State, tile: &Tile, input: impl Items<In>) {
                let block = Block::<In, S>::collect(tile, input);
                $(self.$i.core().consume(&state.$i, tile, &block);)*
            }

            fn finish(&self, state: Self::State, whole: &Tile) {
                $(self.$i.core().finish(state.$i, whole);)*
            }
        }
    };
}

for_each_tuple!(fork);
