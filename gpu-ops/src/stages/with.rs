//! Using an earlier result without leaving the device.

use crate::cpu::{Items, Step, Stepped, Tile, Tiling};
use crate::data::Readable;
use crate::encoder::Encoder;
use crate::pipeline::{Description, Shape, Transform};
use crate::{Context, Result, Scalar, Value, gpu};
use gpu_ops_kernels::{Layout, Source, Type};

/// Pairs each element with an earlier run's result, which the next operator gets as its second
/// argument. The result stays on the device, and nothing waits for it.
#[derive(Clone, Debug)]
pub struct With<T>(pub Scalar<T>);

/// What a [`With`] is on the device. The empty array only names the type.
#[gpu(builtin = "With")]
pub struct Address<T>(usize, [T; 0]);

gpu_ops_macros::translate!(
    pub type With<T> = Address<T>;
);

// SAFETY: it is encoded as its `Address`.
unsafe impl<T: Value> Value for With<T> {
    const ID: u64 = Address::<T>::ID;
    const LAYOUT: Layout = Address::<T>::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        Address::<T>::describe(source)
    }

    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out| out.borrow(self.0.cell()));
    }
}

// SAFETY: the operator in `stages.cuh` makes the same pair.
unsafe impl<In: Value, S: Shape, T: Readable> Transform<In, S> for With<T> {
    type Output = (In, T);
    type Shape = S;
    type State = Paired<T>;

    fn declare(_: &mut Description) {}

    fn prepare(&self, _: &Tiling) -> Result<Paired<T>> {
        self.0.get().map(Paired)
    }

    #[inline(always)]
    fn transform(
        &self,
        value: &Paired<T>,
        tile: &Tile,
        input: impl Items<In>,
    ) -> impl Items<(In, T)> {
        Stepped::new(tile, input, value)
    }
}

/// The result, once the CPU has read it.
pub struct Paired<T>(T);

impl<In, T: Copy> Step<In, (In, T)> for Paired<T> {
    #[inline(always)]
    fn step(&self, x: In, _: &mut Context) -> Option<(In, T)> {
        Some((x, self.0))
    }
}
