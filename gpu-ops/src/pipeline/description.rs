//! A pipeline as the running program describes it, and the kernels that were built into it.

use super::{Sink, Stage};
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

    fn plan_of<P: Stage<Core: Sink<In>>, In: Value>(&mut self) -> Plan {
        let (input, stages) = (In::describe(&mut self.source), P::describe(&mut self.source));
        P::Core::declare(self);
        Plan::lower(&stages, &input, &mut |op, input| {
            self.outputs.get(&(op.id(), input.id())).cloned()
        })
        .expect("the traits accept only what lowers")
    }
}

/// A pipeline with its input type, for a back end that is not generic.
pub struct Program {
    /// Names the kernel. Types hash their definitions, so equal ids mean equal code.
    pub id: u64,
    embedded: &'static [Embedded],
    plan: fn(&mut Description) -> Plan,
    pub name: fn() -> String,
}

impl Program {
    #[inline]
    pub fn of<P: Stage<Core: Sink<In>>, In: Value>(embedded: &'static [Embedded]) -> Self {
        Self {
            id: const { type_id("", &[P::ID, In::ID]) },
            embedded,
            plan: Description::plan_of::<P, In>,
            name: || format!("`{}` over `{}`", short_name::<P>(), short_name::<In>()),
        }
    }

    pub fn embedded(&self) -> Option<&'static Embedded> {
        self.embedded.iter().find(|embedded| embedded.id == self.id)
    }

    /// The kernel, and the text of its operators.
    pub fn kernel(&self) -> Result<(Kernel, Source)> {
        let mut description = Description::default();
        let kernel = Kernel::new((self.plan)(&mut description)).map_err(Error::past_limit)?;
        Ok((kernel, description.source))
    }
}

/// A kernel that `pipeline!` compiled.
pub struct Embedded {
    /// As in [`Program`].
    pub id: u64,
    /// Machine code for each architecture, oldest first. Like the PTX, it is packed with LZ4.
    pub cubins: &'static [(u32, &'static [u8])],
    /// The PTX of the last of them.
    pub ptx: &'static [u8],
    /// Whether any of them can report a fault.
    pub can_fail: bool,
}

/// A type's name without the modules.
fn short_name<T>() -> String {
    let parts = std::any::type_name::<T>().split_inclusive(['<', '>', '(', ')', '[', ',', ' ']);
    parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
}
