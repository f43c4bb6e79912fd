//! A closure of `pipeline!`, as an operator.

use crate::encoder::Encoder;
use crate::{Context, Elementwise, Operator, Value};
use gpu_ops_kernels::streams::DRAWING;
use gpu_ops_kernels::{Layout, Source, Type};
use std::marker::PhantomData;

/// On the device this is just `P`, the struct of the closure's `#[param]`s.
pub struct Closure<P, In, F, const STREAMS: u64 = 0> {
    params: P,
    body: F,
    input: PhantomData<fn(In)>,
}

impl<P, In, F, const STREAMS: u64> Closure<P, In, F, STREAMS> {
    /// # Safety
    ///
    /// The CUDA text of `P` must be an operator that takes `In` and returns what `body` does.
    pub unsafe fn new(params: P, body: F) -> Self {
        Self { params, body, input: PhantomData }
    }
}

impl<P: Clone, In, F: Clone, const STREAMS: u64> Clone for Closure<P, In, F, STREAMS> {
    fn clone(&self) -> Self {
        Self { params: self.params.clone(), body: self.body.clone(), input: PhantomData }
    }
}

impl<P: Copy, In, F: Copy, const STREAMS: u64> Copy for Closure<P, In, F, STREAMS> {}

// SAFETY: everything is `P`'s.
unsafe impl<P: Value, In, F, const STREAMS: u64> Value for Closure<P, In, F, STREAMS> {
    const ID: u64 = P::ID;
    const LAYOUT: Layout = P::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        P::describe(source)
    }

    #[inline]
    fn encode(&self, out: &mut Encoder) {
        self.params.encode(out);
    }
}

// SAFETY: the caller of `new` has promised this.
unsafe impl<P: Value, In, Out: Value, F: Fn(&P, In, &mut Context) -> Out, const STREAMS: u64>
    Operator<In> for Closure<P, In, F, STREAMS>
{
    type Output = Out;
    const DRAWS: bool = STREAMS & DRAWING != 0;

    #[inline(always)]
    fn call(&self, x: In, context: &mut Context) -> Out {
        (self.body)(&self.params, x, context)
    }

    #[inline(always)]
    fn streams(&self) -> u64 {
        STREAMS
    }
}

impl<P, In, F, const STREAMS: u64> Elementwise for Closure<P, In, F, STREAMS> {}
