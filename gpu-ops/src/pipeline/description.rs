//! A pipeline as the running program describes it, and the kernels that were built into it.

use super::{Sink, Stage};
use crate::steps::Simulation;
use crate::{Error, Operator, Result, Value};
use gpu_ops_kernels::{Kernel, Plan, Source, Type, type_id};
use std::collections::HashMap;

/// The CUDA text of a pipeline's operators, and what each returns.
#[derive(Default)]
pub struct Description {
    source: Source,
    /// By the ids of the operator and its input.
    outputs: HashMap<(u64, u64), Type>,
}

impl Description {
    pub(crate) fn operator<O: Operator<In>, In: Value>(&mut self) {
        let output = O::Output::describe(&mut self.source);
        self.outputs.insert((O::ID, In::ID), output);
    }

    pub(crate) fn value<T: Value>(&mut self) -> Type {
        T::describe(&mut self.source)
    }

    pub(crate) fn types<P: Value, In: Value>(&mut self) -> (Type, Type) {
        (self.value::<P>(), self.value::<In>())
    }
}

/// A pipeline with its input type, for a back end that is not generic.
pub struct Program<'a> {
    /// Names the kernel. Types hash their definitions, so equal ids mean equal code.
    pub id: u64,
    pub embedded: &'static [Embedded],
    /// Gives the types of the stages and of the input.
    pub describe: &'a (dyn Fn(&mut Description) -> (Type, Type) + Sync),
    pub name: &'a (dyn Fn() -> String + Sync),
}

impl<'a> Program<'a> {
    #[inline]
    pub fn of<P: Stage<Core: Sink<In>> + 'a, In: Value + 'a>(
        embedded: &'static [Embedded],
    ) -> Self {
        Self::new::<P, In>(embedded, &|description| {
            P::Core::declare(description);
            description.types::<P, In>()
        })
    }

    pub fn of_loop<P: Stage<Core: Simulation<T>> + 'a, T: Value + 'a>(
        embedded: &'static [Embedded],
    ) -> Self {
        Self::new::<P, T>(embedded, &|description| {
            P::Core::declare(description);
            description.types::<P, T>()
        })
    }

    #[inline]
    pub fn new<P: Value + 'a, In: Value + 'a>(
        embedded: &'static [Embedded],
        describe: &'a (dyn Fn(&mut Description) -> (Type, Type) + Sync),
    ) -> Self {
        Self {
            id: const { type_id("", &[P::ID, In::ID]) },
            embedded,
            describe,
            name: &|| format!("`{}` over `{}`", short_name::<P>(), short_name::<In>()),
        }
    }

    pub fn embedded(&self) -> Option<&'static Embedded> {
        self.embedded.iter().find(|embedded| embedded.id == self.id)
    }

    /// The kernel, and the text of its operators.
    pub fn kernel(&self) -> Result<(Kernel, Source)> {
        let mut description = Description::default();
        let (stages, input) = (self.describe)(&mut description);
        let mut output_of =
            |op: &Type, input: &Type| description.outputs.get(&(op.id(), input.id())).cloned();
        let plan = Plan::lower(&stages, &input, &mut output_of)
            .expect("the traits accept only what lowers");
        Ok((Kernel::new(plan).map_err(Error::past_limit)?, description.source))
    }

    pub fn cuda(&self) -> Result<String> {
        self.kernel().map(|(kernel, source)| kernel.cuda(&source))
    }
}

/// A kernel that `pipeline!` compiled.
pub struct Embedded {
    /// As in `Program`.
    pub id: u64,
    /// Each architecture, oldest first, with its cubin and its PTX packed by LZ4.
    pub images: &'static [(u32, &'static [u8], &'static [u8])],
    /// Whether any of them can report a fault.
    pub can_fail: bool,
}

/// A type's name without the modules.
pub fn short_name<T>() -> String {
    let parts = std::any::type_name::<T>().split_inclusive(['<', '>', '(', ')', '[', ',', ' ']);
    parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
}
