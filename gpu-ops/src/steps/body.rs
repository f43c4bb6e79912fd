//! What a loop can repeat.

use super::{Observer, Recording};
use crate::pipeline::Description;
use crate::stages::{Map, Then};
use crate::{Context, Operator, Result, Stage, Value, gpu};

/// The core of a stage within [`Steps`](super::Steps) over states of type `T`: an operator, an
/// [`Until`], observers, or a list of them. It receives `In` from the stage before it.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "a step loop cannot repeat `{Self}`",
    note = "a loop holds operators and `Until`, and may end in `Every` or a tuple of them",
    note = "filters, scans and other loops go before or after it"
)]
pub unsafe trait Body<T, In = T>: Sync {
    /// What it passes on.
    type Output;
    /// What its observers record: a `Vec` for each, or `()` if it has none.
    type Records;

    #[doc(hidden)]
    const DRAWS: bool = false;
    #[doc(hidden)]
    const STOPS_AT_RANDOM: bool = false;

    #[doc(hidden)]
    fn declare(description: &mut Description);

    #[doc(hidden)]
    fn streams(&self) -> u64 {
        0
    }

    #[doc(hidden)]
    #[inline(always)]
    fn stops(&self, _state: T, _context: Context) -> bool {
        false
    }

    #[doc(hidden)]
    fn step(&self, x: In, context: &mut Context) -> Self::Output;

    /// One step of a whole body. Returns whether the state runs on.
    #[doc(hidden)]
    #[inline(always)]
    fn take(&self, state: &mut T, mut context: Context) -> bool
    where
        T: Copy + Into<In>,
        Self::Output: Keeps<T>,
    {
        let runs = !self.stops(*state, context);
        if runs {
            *state = self.step((*state).into(), &mut context).state();
        }
        runs
    }

    #[doc(hidden)]
    fn observers<'a>(&'a self, _list: &mut Vec<Box<dyn Observer<T> + 'a>>) {}

    /// Takes a recording for each of its observers, in their order.
    #[doc(hidden)]
    fn records(&self, recordings: &mut std::slice::Iter<Recording>) -> Result<Self::Records>;
}

/// What the operators of a step give, if the loop's state is `T`.
#[diagnostic::on_unimplemented(
    message = "a step must give back the `{T}` that it takes, not `{Self}`",
    note = "convert the state before the loop or after it"
)]
pub trait Keeps<T> {
    fn state(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> Keeps<T> for T {
    #[inline(always)]
    fn state(self) -> T {
        self
    }
}

/// The records of stages that observe nothing.
#[diagnostic::on_unimplemented(
    message = "observers cannot stand here",
    note = "they come last in a loop, as one `Every` or a tuple of them",
    note = "that loop is a pipeline of its own, which `simulate` runs"
)]
pub trait Unobserved {}

#[diagnostic::do_not_recommend]
impl Unobserved for () {}

/// Why a predicate that draws is refused.
pub const RANDOM_STOP: &str = "`Until` cannot draw: let an operator mark the state instead";

/// Within [`Steps`](super::Steps), stops an element once an operator returns `true` for its state.
///
/// It is asked before each step, wherever it is listed. The state is all that an element keeps, so
/// let an operator write there why it stopped. The answer must stay `true` for that state at every
/// later step, and so the operator cannot draw random numbers.
#[gpu(builtin = "Until")]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Until<Predicate>(pub Predicate);

// SAFETY: the plan has it among the loop's predicates.
unsafe impl<T: Value, In, P: Operator<T, Output = bool> + Sync> Body<T, In> for Until<P> {
    type Output = In;
    type Records = ();
    const STOPS_AT_RANDOM: bool = P::DRAWS;

    fn declare(description: &mut Description) {
        description.operator::<P, T>();
    }

    #[inline(always)]
    fn stops(&self, state: T, mut context: Context) -> bool {
        self.0.call(state, &mut context)
    }

    #[inline(always)]
    fn step(&self, x: In, _: &mut Context) -> In {
        x
    }

    fn records(&self, _: &mut std::slice::Iter<Recording>) -> Result<()> {
        Ok(())
    }
}

// SAFETY: the plan has it among the loop's operators.
unsafe impl<T, In: Value, Op: Operator<In> + Sync> Body<T, In> for Map<Op> {
    type Output = Op::Output;
    type Records = ();
    const DRAWS: bool = Op::DRAWS;

    fn declare(description: &mut Description) {
        description.operator::<Op, In>();
    }

    fn streams(&self) -> u64 {
        self.0.streams()
    }

    #[inline(always)]
    fn step(&self, x: In, context: &mut Context) -> Op::Output {
        self.0.call(x, context)
    }

    fn records(&self, _: &mut std::slice::Iter<Recording>) -> Result<()> {
        Ok(())
    }
}

// SAFETY: the plan has the stages of both, in order.
unsafe impl<T: Copy, In, A, B, Middle> Body<T, In> for Then<A, B>
where
    A: Stage<Core: Body<T, In, Output = Middle, Records: Unobserved>> + Sync,
    B: Stage<Core: Body<T, Middle>> + Sync,
{
    type Output = <B::Core as Body<T, Middle>>::Output;
    type Records = <B::Core as Body<T, Middle>>::Records;
    const DRAWS: bool = A::Core::DRAWS || B::Core::DRAWS;
    const STOPS_AT_RANDOM: bool = A::Core::STOPS_AT_RANDOM || B::Core::STOPS_AT_RANDOM;

    fn declare(description: &mut Description) {
        A::Core::declare(description);
        B::Core::declare(description);
    }

    fn streams(&self) -> u64 {
        self.0.core().streams().wrapping_add(self.1.core().streams())
    }

    #[inline(always)]
    fn stops(&self, state: T, context: Context) -> bool {
        self.0.core().stops(state, context) || self.1.core().stops(state, context)
    }

    #[inline(always)]
    fn step(&self, x: In, context: &mut Context) -> Self::Output {
        self.1.core().step(self.0.core().step(x, context), context)
    }

    fn observers<'a>(&'a self, list: &mut Vec<Box<dyn Observer<T> + 'a>>) {
        self.1.core().observers(list);
    }

    fn records(&self, recordings: &mut std::slice::Iter<Recording>) -> Result<Self::Records> {
        self.1.core().records(recordings)
    }
}
