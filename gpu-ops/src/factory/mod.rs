//! Operators by name, and pipelines from TOML or JSON. It needs the `factory` feature.
//!
//! `#[gpu_operator(register)]` puts an operator in the registry, from any linked crate. A [`Recipe`]
//! names stages and their parameters, and builds a [`DynPipeline`](crate::DynPipeline).

mod assembly;
mod forms;
mod loops;
mod parameters;
mod recipe;
mod registry;
mod stencil;
mod stock;
mod unique;

pub use parameters::{ByName, Configurable, Parameter, create};
pub use recipe::Recipe;
pub use registry::{Listing, Signature, operators};

/// What the macros' output uses. Not part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use super::forms::{Inapplicable, Probe};
    pub use super::parameters::{Parameters, unknown};
    pub use super::registry::Registration;
    pub use crate::pipeline::short_name;
    pub use inventory::submit;
    pub use serde::de::DeserializeOwned;
    pub use serde_value::Value;
}

/// Why a stage cannot be made. The recipe adds which stage it is.
type Outcome<T> = Result<T, String>;
