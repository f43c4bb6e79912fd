//! What `pipeline!` expands to, apart from the kernels.

use super::{Dense, Embedded, Pipeline, Shape, Sink, Stage};
use crate::Value;
use std::marker::PhantomData;

/// Makes `$name` behave in every way as the stages `$body`, which `$get` finds in `$this`.
///
/// `sink` is for a type that can only end a pipeline. Its errors then name it, not its parts.
#[doc(hidden)]
#[macro_export]
macro_rules! __forward {
    (stage [$($generics:tt)*] $name:ty = $body:ty, |$this:ident| $get:expr) => {
        $crate::__forward!(@sink [] [$($generics)*] $name = $body, |$this| $get);

        // SAFETY: it is its body, on both back ends.
        unsafe impl<__In, $($generics)*> $crate::Operator<__In> for $name
        where
            $body: $crate::Operator<__In>,
        {
            type Output = <$body as $crate::Operator<__In>>::Output;

            #[inline(always)]
            fn call(&self, x: __In, context: &mut $crate::Context) -> Self::Output {
                let $this = self;
                $crate::Operator::call($get, x, context)
            }
        }

        // SAFETY: likewise.
        unsafe impl<__In, __S: $crate::traits::Shape, $($generics)*> $crate::Stage<__In, __S> for $name
        where
            $body: $crate::Stage<__In, __S>,
        {
            type Output = <$body as $crate::Stage<__In, __S>>::Output;
            type Shape = <$body as $crate::Stage<__In, __S>>::Shape;
            type State = <$body as $crate::Stage<__In, __S>>::State;

            fn declare(description: &mut $crate::__private::Description) {
                <$body as $crate::Stage<__In, __S>>::declare(description);
            }

            fn prepare(&self, tiling: &$crate::__private::Tiling) -> Self::State {
                let $this = self;
                <$body as $crate::Stage<__In, __S>>::prepare($get, tiling)
            }

            #[inline(always)]
            fn transform(
                &self,
                state: &Self::State,
                tile: &$crate::__private::Tile,
                input: impl $crate::__private::Items<__In>,
            ) -> impl $crate::__private::Items<Self::Output> {
                let $this = self;
                <$body as $crate::Stage<__In, __S>>::transform($get, state, tile, input)
            }
        }

        // The lifetime keeps rustc from refusing a bound that is simply false.
        impl<$($generics)*> $crate::traits::Generator for $name
        where
            for<'__a> $body: $crate::traits::Generator,
        {
            fn count(&self) -> usize {
                let $this = self;
                $crate::traits::Generator::count($get)
            }
        }
    };
    (sink $($rest:tt)*) => {
        $crate::__forward!(@sink [#[diagnostic::do_not_recommend]] $($rest)*);
    };
    (@sink [$(#[$hint:meta])*] [$($generics:tt)*] $name:ty = $body:ty, |$this:ident| $get:expr) => {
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

        $(#[$hint])*
        // SAFETY: likewise.
        unsafe impl<__In, __S: $crate::traits::Shape, $($generics)*> $crate::Sink<__In, __S> for $name
        where
            $body: $crate::Sink<__In, __S>,
        {
            type Output<__M: $crate::__private::Mode> = <$body as $crate::Sink<__In, __S>>::Output<__M>;
            type Writes = <$body as $crate::Sink<__In, __S>>::Writes;
            type State = <$body as $crate::Sink<__In, __S>>::State;

            fn declare(description: &mut $crate::__private::Description) {
                <$body as $crate::Sink<__In, __S>>::declare(description);
            }

            #[inline]
            fn open<__M: $crate::__private::Mode>(
                &self,
                run: &mut $crate::__private::Run,
            ) -> $crate::Result<Self::Output<__M>> {
                let $this = self;
                <$body as $crate::Sink<__In, __S>>::open::<__M>($get, run)
            }

            fn prepare(
                &self,
                tiling: &$crate::__private::Tiling,
                targets: &mut $crate::__private::Targets,
            ) -> $crate::Result<Self::State> {
                let $this = self;
                <$body as $crate::Sink<__In, __S>>::prepare($get, tiling, targets)
            }

            #[inline(always)]
            fn consume(
                &self,
                state: &Self::State,
                tile: &$crate::__private::Tile,
                input: impl $crate::__private::Items<__In>,
            ) {
                let $this = self;
                <$body as $crate::Sink<__In, __S>>::consume($get, state, tile, input);
            }

            fn finish(&self, state: Self::State, whole: &$crate::__private::Tile) {
                let $this = self;
                <$body as $crate::Sink<__In, __S>>::finish($get, state, whole);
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

impl<Stages> Fused<Stages> {
    #[doc(hidden)]
    pub const fn new(stages: Stages, kernels: &'static [Embedded]) -> Self {
        Self { stages, kernels }
    }
}

__forward!(stage [Stages: Value] Fused<Stages> = Stages, |this| &this.stages);

impl<Stages: Value> Pipeline for Fused<Stages> {
    fn kernels(&self) -> &'static [Embedded] {
        self.kernels
    }
}

/// Checks a pipeline one stage at a time, so that a mismatch is one error, at that stage.
pub struct Flow<In, S = Dense>(PhantomData<(In, S)>);

impl<In, S: Shape> Flow<In, S> {
    /// Before the first stage.
    pub const NEW: Self = Self(PhantomData);

    /// After one more stage.
    pub const fn then<Next: Stage<In, S>>(self) -> Flow<Next::Output, Next::Shape> {
        Flow::NEW
    }

    /// Checks the last stage.
    pub const fn end<Last: Sink<In, S>>(self) {}
}
