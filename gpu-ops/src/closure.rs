//! A closure of `pipeline!`, as an operator.

use crate::encoder::Encoder;
use crate::{Context, Elementwise, Operator, Value};
use gpu_ops_kernels::{Layout, Source, Type};
use std::marker::PhantomData;

/// On the device this is just `P`, the struct of the closure's `#[param]`s.
pub struct Closure<P, In, F> {
    params: P,
    body: F,
    input: PhantomData<fn(In)>,
}

impl<P, In, F> Closure<P, In, F> {
    /// # Safety
    ///
    /// The CUDA text of `P` must be an operator that takes `In` and returns what `body` does.
    pub unsafe fn new(params: P, body: F) -> Self {
        Self { params, body, input: PhantomData }
    }
}

impl<P: Clone, In, F: Clone> Clone for Closure<P, In, F> {
    fn clone(&self) -> Self {
        Self { params: self.params.clone(), body: self.body.clone(), input: PhantomData }
    }
}

impl<P: Copy, In, F: Copy> Copy for Closure<P, In, F> {}

// SAFETY: everything is `P`'s.
unsafe impl<P: Value, In, F> Value for Closure<P, In, F> {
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
unsafe impl<P: Value, In, Out: Value, F: Fn(&P, In, &mut Context) -> Out> Operator<In>
    for Closure<P, In, F>
{
    type Output = Out;

    #[inline(always)]
    fn call(&self, x: In, context: &mut Context) -> Out {
        (self.body)(&self.params, x, context)
    }
}

impl<P, In, F> Elementwise for Closure<P, In, F> {}
