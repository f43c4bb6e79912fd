//! Runs a stencil's passes, on either back end.

use super::cpu::{self, Update};
use super::field::Cells;
use super::{Input, Readable, State};
use crate::data::View;
use crate::device::Backend;
use crate::encoder::Encoder;
use crate::pipeline::{Program, Run};
use crate::recording::capture;
use crate::steps::{Progress, in_slices};
use crate::{Buffer, Element, Error, Result};
use gpu_ops_kernels::stencil::Pass;
use std::ops::Range;

/// A run with progress starts with about so many updates of a cell.
const FIRST_SLICE: usize = 1 << 24;

/// The operators of a stencil, without their types.
pub struct Rule<'a> {
    pub program: Program<'a>,
    pub encode: &'a dyn Fn(&mut Encoder),
    pub update: Update<'a>,
}

impl Rule<'_> {
    /// Takes `steps`, and returns the range of those that `progress` let it take.
    ///
    /// # Safety
    ///
    /// The operators must take `In`, and give its cells.
    pub unsafe fn advance<In: Input>(
        &self,
        mut state: impl State<In>,
        steps: u64,
        progress: Option<Progress>,
    ) -> Result<Range<u64>> {
        // The field counts its steps on the host, so a recording cannot skip this call.
        capture::with_tape(|tape| tape.has_changed = true);
        let (cells, fixed) = state.parts();
        let end = cells.step.checked_add(steps);
        let steps =
            cells.step..end.ok_or_else(|| Error::invalid("the step's number would overflow"))?;
        let Some(progress) = progress else {
            return self.advance_to(cells, fixed, In::RADIUS, steps.end).map(|()| steps);
        };
        let first = (FIRST_SLICE / cells.now.len().max(1 << 10)).max(1) as u64;
        in_slices(steps, first, progress, |slice| {
            self.advance_to(cells, fixed, In::RADIUS, slice.end)?;
            cells.now.wait()
        })
    }

    /// What the operators give for each cell.
    ///
    /// # Safety
    ///
    /// They must take `In`, and give `Out`.
    pub unsafe fn evaluate<In: Input, Out: Element>(
        &self,
        field: impl Readable<In>,
    ) -> Result<Buffer<Out>> {
        let (cells, fixed) = field.parts();
        let mut run = Run::empty();
        self.begin(cells, fixed, &mut run)?;
        let out = run.new_buffer(run.capacity)?;
        self.pass(cells, &mut run, In::RADIUS, 1, size_of::<Out>())?;
        Ok(out)
    }

    fn advance_to<T: Element>(
        &self,
        cells: &mut Cells<T>,
        fixed: Option<View>,
        radius: usize,
        end: u64,
    ) -> Result<()> {
        // A mistake is reported even if there is no step to take.
        self.begin(cells, fixed, &mut Run::empty())?;
        while cells.step < end {
            let mut next = match cells.next.take() {
                Some(next) => next,
                None => {
                    Buffer::unwritten(cells.now.device(), cells.now.view().resolved()?.capacity)?
                }
            };
            let mut run = Run::empty();
            self.begin(cells, fixed, &mut run)?;
            run.destinations.push(next.view().resolved()?);
            run.use_destinations(false);
            let taken = self.pass(cells, &mut run, radius, end - cells.step, size_of::<T>())?;
            drop(run);
            std::mem::swap(&mut cells.now, &mut next);
            (cells.next, cells.step) = (Some(next), cells.step + taken);
        }
        Ok(())
    }

    /// Gives a run its inputs and the operators' values, and checks them.
    fn begin<'a, T: Element>(
        &self,
        cells: &'a Cells<T>,
        fixed: Option<View<'a>>,
        run: &mut Run<'a>,
    ) -> Result<()> {
        run.read(&[cells.now.view().resolved()?]);
        run.inputs.extend(fixed.map(View::resolved).transpose()?);
        (self.encode)(&mut run.parameters);
        run.settle()
    }

    /// Writes the run's target, at most `steps` later. Returns how many it took.
    fn pass<T: Element>(
        &self,
        cells: &Cells<T>,
        run: &mut Run,
        radius: usize,
        steps: u64,
        out_size: usize,
    ) -> Result<u64> {
        if run.capacity == 0 {
            return Ok(steps);
        }
        let _span = crate::trace::run(&self.program, run);
        let depth = usize::try_from(steps).unwrap_or(usize::MAX);
        let mut pass = Pass { axes: cells.axes(radius), step: cells.step, depth };
        let Backend::Cuda(queue) = &run.device.0 else {
            return cpu::execute(run, pass, &cells.constants(), out_size, self.update);
        };

        let (kernel, gpu) = (&queue.gpu().module(&self.program)?.kernel, queue.gpu().limits);
        let stencil = kernel.stencil().expect("the traits accept only stencils");
        pass.depth = depth.min(stencil.depth());
        let out = &mut run.parameters;
        run.capacity = pass.describe(stencil, gpu, |word| out.scalar(&word.to_le_bytes()));
        for constant in cells.constants().as_flattened() {
            out.record(T::LAYOUT, |out| constant.iter().for_each(|value| value.encode(out)));
        }
        out.pad_to(kernel.plan().parameters.size);
        queue.execute(&self.program, run).map(|()| pass.depth as u64)
    }
}
