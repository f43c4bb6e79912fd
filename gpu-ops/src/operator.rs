//! The interface of a stage that maps one value to another.

use crate::Value;
use gpu_ops_kernels::streams::first_in_loop;

/// What a stage knows besides its input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    /// The element's position in the whole source.
    pub index: u64,
    /// The step of the enclosing step loop, or zero.
    pub step: u64,
    /// `step / 4`, in a loop. Compilers cannot tell from the steps that four in a row share it.
    #[doc(hidden)]
    pub group: u64,
    /// Which random numbers the next operator gets.
    #[doc(hidden)]
    pub stream: u64,
    /// Whether `step` counts the steps of a loop.
    #[doc(hidden)]
    pub in_loop: bool,
}

impl Context {
    /// For one step of a loop whose own stream is `before`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn for_step(index: u64, step: u64, before: u64) -> Self {
        Self { index, step, group: step / 4, stream: first_in_loop(before), in_loop: true }
    }
}

/// A function of one `In` that runs on both back ends. `#[gpu_operator]` implements it.
///
/// An operator of several inputs takes them as a tuple.
///
/// # Safety
///
/// The CUDA text from [`Value::describe`] must specialise `Operator_call` for `In`, and return a
/// valid `Output`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator that takes `{In}`",
    label = "this stage receives `{In}`"
)]
pub unsafe trait Operator<In>: Value {
    /// What the operator returns.
    type Output: Value;

    /// Whether it draws random numbers in straight-line code, so that four steps in a row can share
    /// the generator's work.
    #[doc(hidden)]
    const DRAWS: bool = false;

    /// Runs the operator on the host.
    fn call(&self, x: In, context: &mut Context) -> Self::Output;

    /// How far `call` advances the context's stream of random numbers.
    #[doc(hidden)]
    #[inline(always)]
    fn streams(&self) -> u64 {
        0
    }
}
