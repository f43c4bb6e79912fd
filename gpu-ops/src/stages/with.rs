//! Using an earlier result without leaving the device.

use crate::cpu::{Items, Tile, Tiling, items};
use crate::data::Readable;
use crate::encoder::Encoder;
use crate::pipeline::{Description, Shape};
use crate::{Scalar, Stage, Value};
use gpu_ops_kernels::{Layout, Source, Type, type_id};

/// Pairs each element with an earlier run's result, which the next operator gets as its second
/// argument. The result stays on the device, and nothing waits for it.
#[derive(Clone, Debug)]
pub struct With<T>(pub Scalar<T>);

// SAFETY: `With<T>` in `stages.cuh` holds the address of a `T`.
unsafe impl<T: Value> Value for With<T> {
    const ID: u64 = type_id("With", &[T::ID]);
    const LAYOUT: Layout = usize::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        Type::named("With", vec![T::describe(source)], Self::LAYOUT)
    }

    fn encode(&self, out: &mut Encoder) {
        out.borrow(self.0.cell());
    }
}

// SAFETY: the operator in `stages.cuh` makes the same pair.
unsafe impl<In: Value, S: Shape, T: Readable> Stage<In, S> for With<T> {
    type Output = (In, T);
    type Shape = S;
    type State = T;

    fn declare(_: &mut Description) {}

    fn prepare(&self, _: &Tiling) -> T {
        self.0.get().expect("a run starts only if what it reads has no fault")
    }

    #[inline(always)]
    fn transform(&self, &value: &T, _: &Tile, input: impl Items<In>) -> impl Items<(In, T)> {
        items(
            #[inline(always)]
            move |i| Some((input(i)?, value)),
        )
    }
}
