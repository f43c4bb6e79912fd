//! Run-time pipelines over data on the host.

use super::erased::Part;
use super::{DynPipeline, Observations, Results};
use crate::pipeline::{Given, Item, Load, Mode, New};
use crate::split::{self, HostArrayMut, HostData, HostDestination, HostInput};
use crate::steps::simulate_over;
use crate::{Buffer, Element, Result, Split};
use std::ops::Range;

impl<In: Load + Item + 'static> DynPipeline<In> {
    /// As [`Pipeline::apply`](crate::Pipeline::apply). It returns the first sink's buffer, which
    /// must hold `Out`.
    pub fn apply<'a, Out: Element>(
        &self,
        on: impl Into<Split<'a>>,
        input: impl HostInput<Self, Item = In>,
    ) -> Result<Vec<Out>> {
        self.apply_all(on, input)?.take::<Buffer<Out>>(0)?.into_vec()
    }

    /// Like [`apply`](Self::apply), but returns the result of every sink, on the CPU.
    pub fn apply_all<'a>(
        &self,
        on: impl Into<Split<'a>>,
        input: impl HostInput<Self, Item = In>,
    ) -> Result<Results> {
        self.execute_on_host::<New>(&mut on.into(), &input.lend(self))
    }

    /// As [`Pipeline::apply_into`](crate::Pipeline::apply_into). The results are on the CPU.
    pub fn apply_into<'a, D: HostDestination<Item: 'static>>(
        &self,
        on: impl Into<Split<'a>>,
        input: impl HostInput<Self, Item = In>,
        destination: D,
    ) -> Result<Results> {
        let adds = self.only_writer::<D::Item>()?.adds;
        let run = |data: &HostData| self.execute_on_host::<Given>(&mut on.into(), data);
        input.lend(self).storing_into(destination, adds, run)
    }

    /// As [`Pipeline::apply_in_place`](crate::Pipeline::apply_in_place). The results are on the CPU.
    pub fn apply_in_place<'a, A: HostArrayMut<Element = In> + ?Sized>(
        &self,
        on: impl Into<Split<'a>>,
        array: &mut A,
    ) -> Result<Results> {
        self.replaces::<In>()?;
        HostData::in_place(array, |data| self.execute_on_host::<Given>(&mut on.into(), data))
    }

    fn execute_on_host<M: Mode>(&self, split: &mut Split, data: &HostData) -> Result<Results> {
        self.refuse_observers()?;
        let encode = |out: &mut _| self.chain.encode(out);
        self.with_program(|program| {
            split::execute::<_, In, M>(&self.chain, program, &encode, split, data)
        })
    }
}

impl<In: Element> DynPipeline<In> {
    /// As [`Pipeline::simulate_over`](crate::Pipeline::simulate_over).
    pub fn simulate_over<'a>(
        &self,
        on: impl Into<Split<'a>>,
        states: &mut (impl HostArrayMut<Element = In> + ?Sized),
    ) -> Result<(Range<u64>, Vec<Observations>)> {
        let (looping, encode) = (self.only_loop()?, |out: &mut _| self.chain.encode(out));
        let (taken, recordings) = HostData::in_place(states, |data| {
            self.with_program(|program| {
                simulate_over(looping, program, &encode, &mut on.into(), data)
            })
        })?;
        Ok((taken, looping.records(&recordings)?))
    }
}
