//! Stencils: operators that read a cell's neighbours, stepped through time over a whole grid.
//!
//! ```
//! use gpu_ops::prelude::*;
//! use gpu_ops::stencil::{Boundary, Field, Neighbours, Stencil};
//!
//! #[gpu_operator]
//! fn diffuse(u: &Neighbours<f32, 1>, #[param] rate: f32) -> f32 {
//!     u[0] + rate * (u[-1] - 2.0 * u[0] + u[1])
//! }
//!
//! # fn main() -> gpu_ops::Result<()> {
//! let cells = Device::auto()?.upload(&[0.0, 0.0, 16.0, 0.0, 0.0])?;
//! let mut rod = Field::new(cells, [5], Boundary::Constant(0.0))?;
//! pipeline![Diffuse { rate: 0.25 }].advance(&mut rod, 2)?;
//! assert_eq!(rod.cells().to_vec()?, [1.0, 4.0, 6.0, 4.0, 1.0]);
//! # Ok(()) }
//! ```

mod cpu;
pub(crate) mod dynamic;
mod field;
mod neighbours;
mod operand;
mod row;
mod rule;

pub use dynamic::DynStencil;
pub use field::{Boundary, Field};
pub use neighbours::{Input, Neighbours};
pub use operand::{Readable, State};

use crate::pipeline::{Program, Transform};
use crate::{Buffer, Element, Operator, Pipeline, Result};
use rule::Rule;
use std::ops::{ControlFlow, Range};

/// The methods of a pipeline of operators whose first takes [`Neighbours`].
///
/// As with any run, a GPU returns once the work is queued, and a panic in an operator is returned by
/// the next read of the cells. It is that of the lowest cell in the earliest step that had any.
pub trait Stencil: Pipeline + Sync {
    /// Takes `steps` steps, in each of which every cell becomes what the operators give for its old
    /// neighbours. `state` is `&mut field`, or `(&mut field, &fixed)` with one value for each cell.
    ///
    /// Several steps are taken in each pass over memory, with the same result as one at a time.
    fn advance<In: Input>(&self, state: impl State<In>, steps: u64) -> Result<()>
    where
        Self: Operator<In, Output = In::Cell>,
        Self::Core: Transform<In>,
    {
        // SAFETY: the bounds say what the operators take and give.
        with_rule(self, |rule| unsafe { rule.advance(state, steps, None) }).map(drop)
    }

    /// Like [`advance`](Self::advance), but tells `progress` how many steps are done, several times
    /// a second, and stops if that says so. It waits for the steps, so it returns their fault itself,
    /// or else the range of those that it took.
    fn advance_with<In: Input>(
        &self,
        state: impl State<In>,
        steps: u64,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<Range<u64>>
    where
        Self: Operator<In, Output = In::Cell>,
        Self::Core: Transform<In>,
    {
        // SAFETY: as above.
        with_rule(self, |rule| unsafe { rule.advance(state, steps, Some(&mut progress)) })
    }

    /// What the operators give for each cell, of any type: a gradient, for example. `field` is
    /// `&field` or `(&field, &fixed)`, and stays as it is.
    fn evaluate<In: Input, Out: Element>(&self, field: impl Readable<In>) -> Result<Buffer<Out>>
    where
        Self: Operator<In, Output = Out>,
        Self::Core: Transform<In>,
    {
        // SAFETY: as above.
        with_rule(self, |rule| unsafe { rule.evaluate(field) })
    }
}

impl<P: Pipeline + Sync> Stencil for P {}

fn with_rule<P, In: Input, R>(pipeline: &P, then: impl FnOnce(&Rule) -> R) -> R
where
    P: Pipeline<Core: Transform<In>> + Operator<In, Output: Element> + Sync,
{
    then(&Rule {
        program: Program::new::<P, In>(pipeline.kernels(), &|description| {
            P::Core::declare(description);
            description.types::<P, In>()
        }),
        encode: &|out| pipeline.encode(out),
        // SAFETY: a rule is run only over `In`, into cells of the operator's output.
        update: &|row| unsafe { row.update(pipeline) },
    })
}
