//! A stencil whose operators are chosen while the program runs.

use super::row::Row;
use super::rule::Rule;
use super::{Input, Readable, State};
use crate::dynamic::erased::{Erased, Part};
use crate::dynamic::{MAX_DYN_STAGES, Record, too_many_stages};
use crate::pipeline::{Description, Program, short_name};
use crate::stages::Map;
use crate::{Buffer, Element, Operator, Result};
use gpu_ops_kernels::type_id;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};

/// A stencil over `In`, whose operators are not part of its type. Its methods are those of
/// [`Stencil`](super::Stencil).
///
/// A GPU runs it as one kernel, like a `pipeline!`, which NVRTC compiles at its first use.
///
/// ```
/// use gpu_ops::stencil::{Boundary, DynStencil, Field, Neighbours};
/// use gpu_ops::{ops::Square, prelude::*};
///
/// #[gpu_operator]
/// fn drift(u: &Neighbours<f32, 1>) -> f32 { u[-1] }
///
/// # fn main() -> gpu_ops::Result<()> {
/// let mut ring = Field::new(Device::auto()?.upload(&[1.0, 2.0, 3.0])?, [3], Boundary::Periodic)?;
/// DynStencil::new(Drift).then(Square).advance(&mut ring, 1)?;
/// assert_eq!(ring.cells().to_vec()?, [9.0, 1.0, 4.0]);
/// # Ok(()) }
/// ```
#[must_use = "a stencil does nothing until it is run"]
pub struct DynStencil<In> {
    links: Vec<Box<dyn Link>>,
    input: PhantomData<fn(In)>,
}

/// One operator of a stencil.
pub trait Link: Part {
    fn streams(&self) -> u64;

    /// # Safety
    ///
    /// As for [`Row::update`] if it is the first, and otherwise [`Row::follow`].
    unsafe fn run(&self, row: &Row, streams: u64);
}

/// Marks the operator that reads the neighbours, or one that takes the result of the one before.
struct First;
struct Later;

impl<In: Input, Op: Operator<In, Output: Element> + Send + Sync> Link
    for Erased<Map<Op>, In, First>
{
    fn streams(&self) -> u64 {
        self.stage.0.streams()
    }

    unsafe fn run(&self, row: &Row, _: u64) {
        // SAFETY: the caller vouches for the row.
        unsafe { row.update(&self.stage.0) }
    }
}

impl<T: Element, Op: Operator<T, Output = T> + Send + Sync> Link for Erased<Map<Op>, T, Later> {
    fn streams(&self) -> u64 {
        self.stage.0.streams()
    }

    unsafe fn run(&self, row: &Row, streams: u64) {
        // SAFETY: likewise.
        unsafe { row.follow(streams, &self.stage.0) }
    }
}

/// An operator that gives a cell for its neighbours.
pub fn first<In: Input, Op>(op: Op) -> Box<dyn Link>
where
    Op: Operator<In, Output = In::Cell> + Send + Sync + 'static,
{
    Box::new(Erased::<_, In, First>::new(Map(op), Description::operator::<Op, In>))
}

/// An operator that gives a cell for a cell.
pub fn later<T: Element, Op: Operator<T, Output = T> + Send + Sync + 'static>(
    op: Op,
) -> Box<dyn Link> {
    Box::new(Erased::<_, T, Later>::new(Map(op), Description::operator::<Op, T>))
}

impl<In: Input> DynStencil<In> {
    /// The stencil of one operator.
    pub fn new(op: impl Operator<In, Output = In::Cell> + Send + Sync + 'static) -> Self {
        // SAFETY: it was made for `In`.
        unsafe { Self::of(vec![first(op)]) }
    }

    /// # Safety
    ///
    /// The first link must be a [`first`] of `In`, and each other a [`later`] of its cells.
    pub(crate) unsafe fn of(links: Vec<Box<dyn Link>>) -> Self {
        Self { links, input: PhantomData }
    }

    /// Adds an operator that each new cell goes through, in the same step.
    pub fn then(
        mut self,
        op: impl Operator<In::Cell, Output = In::Cell> + Send + Sync + 'static,
    ) -> Self {
        self.links.push(later(op));
        self
    }

    /// As [`Stencil::advance`](super::Stencil::advance).
    pub fn advance(&self, state: impl State<In>, steps: u64) -> Result<()> {
        // SAFETY: the links take `In`, and give its cells.
        self.with_rule(|rule| unsafe { rule.advance(state, steps, None) }).map(drop)
    }

    /// As [`Stencil::advance_with`](super::Stencil::advance_with).
    pub fn advance_with(
        &self,
        state: impl State<In>,
        steps: u64,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<Range<u64>> {
        // SAFETY: as above.
        self.with_rule(|rule| unsafe { rule.advance(state, steps, Some(&mut progress)) })
    }

    /// As [`Stencil::evaluate`](super::Stencil::evaluate).
    pub fn evaluate(&self, field: impl Readable<In>) -> Result<Buffer<In::Cell>> {
        // SAFETY: as above.
        self.with_rule(|rule| unsafe { rule.evaluate(field) })
    }

    fn with_rule<R>(&self, then: impl FnOnce(&Rule) -> Result<R>) -> Result<R> {
        if self.links.len() > MAX_DYN_STAGES {
            return Err(too_many_stages());
        }
        let chain = Record("Then", None, self.links.iter().map(|link| &**link as _).collect());
        then(&Rule {
            program: Program {
                id: type_id("", &[chain.id(), In::ID]),
                embedded: &[],
                describe: &|description| (chain.describe(description), description.value::<In>()),
                name: &|| format!("a run-time stencil over `{}`", short_name::<In>()),
            },
            encode: &|out| chain.encode(out),
            update: &|row| {
                self.links.iter().fold(0, |streams: u64, link| {
                    // SAFETY: a rule is run only over `In`, and the first link writes the results.
                    unsafe { link.run(row, streams) };
                    streams.wrapping_add(link.streams())
                });
            },
        })
    }
}

impl<In> fmt::Debug for DynStencil<In> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynStencil({} operators over {})", self.links.len(), short_name::<In>())
    }
}
