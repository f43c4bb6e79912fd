//! What `pipeline!` expands to, apart from the kernels.

use super::{Dense, Embedded, Pipeline, Shape, Sink, Stage, Transform};
use crate::stages::Then;
use std::marker::PhantomData;

/// Makes `$name` behave in every way as the stages `$body`, which `$get` finds in `$this`.
#[doc(hidden)]
#[macro_export]
macro_rules! __forward {
    (@value [$($generics:tt)*] $name:ty = $body:ty, |$this:ident| $get:expr) => {
        // SAFETY: it is its body, on both back ends.
        unsafe impl<$($generics)*> $crate::Value for $name {
            const ID: u64 = <$body as $crate::Value>::ID;
            const LAYOUT: $crate::__private::Layout = <$body as $crate::Value>::LAYOUT;

            fn describe(source: &mut $crate::__private::Source) -> $crate::__private::Type {
                <$body as $crate::Value>::describe(source)
            }

            #[inline]
            fn encode(&self, out: &mut $crate::__private::Encoder) {
                let $this = self;
                <$body as $crate::Value>::encode($get, out);
            }
        }
    };
    ([$($generics:tt)*] $name:ty = $body:ty, |$this:ident| $get:expr) => {
        $crate::__forward!(@value [$($generics)*] $name = $body, |$this| $get);

        // SAFETY: it is its body, on both back ends.
        unsafe impl<$($generics)*> $crate::Stage for $name {
            type Core = <$body as $crate::Stage>::Core;

            #[inline(always)]
            fn core(&self) -> &Self::Core {
                let $this = self;
                <$body as $crate::Stage>::core($get)
            }
        }

        #[diagnostic::do_not_recommend]
        // SAFETY: likewise.
        unsafe impl<__In, $($generics)*> $crate::Operator<__In> for $name
        where
            $body: $crate::Operator<__In>,
        {
            type Output = <$body as $crate::Operator<__In>>::Output;
            const DRAWS: bool = <$body as $crate::Operator<__In>>::DRAWS;

            #[inline(always)]
            fn call(&self, x: __In, context: &mut $crate::Context) -> Self::Output {
                let $this = self;
                <$body as $crate::Operator<__In>>::call($get, x, context)
            }

            #[inline(always)]
            fn streams(&self) -> u64 {
                let $this = self;
                <$body as $crate::Operator<__In>>::streams($get)
            }
        }
    };
}

/// The pipeline that `pipeline![..]` makes of its `Stages`.
#[derive(Clone, Copy)]
#[must_use = "a pipeline does nothing until it is run"]
pub struct Fused<Stages> {
    stages: Stages,
    kernels: &'static [Embedded],
}

impl<Stages: Stage> Fused<Stages> {
    #[doc(hidden)]
    pub const fn new(stages: Stages, kernels: &'static [Embedded]) -> Self {
        Self { stages, kernels }
    }
}

__forward!([Stages: Stage] Fused<Stages> = Stages, |this| &this.stages);

impl<Stages: Stage> Pipeline for Fused<Stages> {
    fn kernels(&self) -> &'static [Embedded] {
        self.kernels
    }
}

/// `first`, then `second`, for values whose types `pipeline!` cannot see. Calls nest.
///
/// A GPU compiles the kernel at its first use, so it needs NVRTC.
///
/// ```
/// use gpu_ops::stages::{Map, Total};
/// use gpu_ops::{Operator, compose, ops::Square, prelude::*};
///
/// fn total_of<Op: Operator<f32, Output = f32> + Sync>(op: Op, xs: &Buffer<f32>) -> gpu_ops::Result<f32> {
///     compose(Map(op), Total).run(xs)?.get()
/// }
///
/// assert_eq!(total_of(Square, &Device::auto()?.upload(&[3.0, 4.0])?)?, 25.0);
/// # Ok::<(), gpu_ops::Error>(())
/// ```
pub fn compose<A: Stage, B: Stage>(first: A, second: B) -> Fused<Then<A, B>> {
    Fused::new(Then(first, second), &[])
}

/// Checks a pipeline one stage at a time, so that a mismatch is one error, at that stage.
pub struct Flow<In, S = Dense>(PhantomData<(In, S)>);

impl<In, S: Shape> Flow<In, S> {
    /// Before the first stage.
    pub const NEW: Self = Self(PhantomData);

    /// After one more stage.
    pub const fn then<Next: Stage<Core = C>, C: Transform<In, S>>(
        self,
    ) -> Flow<C::Output, C::Shape> {
        Flow::NEW
    }

    /// Checks the last stage.
    pub const fn end<Last: Stage<Core = C>, C: Sink<In, S>>(self) {}
}
