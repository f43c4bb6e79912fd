//! A recipe as a stencil.

use super::Recipe;
use super::assembly::{Assembly, Place};
use super::forms::{Made, Request, Role};
use super::registry;
use crate::dynamic::erased::Stream;
use crate::pipeline::Dense;
use crate::stencil::{DynStencil, Input};
use crate::{Error, Result};
use serde_value::Value;

impl Recipe {
    /// The stencil whose first stage takes `In`, which is [`Neighbours`](crate::stencil::Neighbours)
    /// or a pair of those and fixed data. Any further stages take and give a cell.
    pub fn build_stencil<In: Input>(&self) -> Result<DynStencil<In>> {
        if self.0.is_empty() {
            return Err(Error::invalid("a recipe needs at least one stage"));
        }
        let (mut assembly, mut links) = (Assembly::of::<f32>(), Vec::new());
        for (stage, number) in self.0.iter().zip(1..) {
            let (place, name, parameters) = assembly.enter(stage, &Place::default(), number)?;
            let (role, stream) = match number {
                1 => (Role::Stencil, Stream::of::<In, Dense>()),
                _ => (Role::AfterStencil, Stream::of::<In::Cell, Dense>()),
            };
            let request = Request { parameters, first: &Value::Unit, filtered: false };
            let made =
                registry::find(name, role, stream, &[]).and_then(|form| (form.make)(&request));
            match made.map_err(|reason| place.refuse(reason))? {
                Made::Link(link) => links.push(link),
                _ => unreachable!("the forms of these roles make links"),
            }
        }
        // SAFETY: the registry found each form by its role and its element type.
        Ok(unsafe { DynStencil::of(links) })
    }
}
