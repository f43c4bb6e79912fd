//! The interface of a stage that maps one value to another.

use crate::Value;

/// What a stage knows besides its input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    /// The element's position in the whole source.
    pub index: u64,
    /// The step of the enclosing step loop, or zero.
    pub step: u64,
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

    /// Runs the operator on the host.
    fn call(&self, x: In, context: &mut Context) -> Self::Output;
}
