//! Support code for the tests, examples and benchmarks.

mod allocations;
mod emulate;
mod harness;

pub use allocations::Counting;
pub use emulate::emulate;
pub use harness::{Outcome, alone, gpu};

/// Runs the examples in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/tutorial.md")]
    mod tutorial {}
    #[doc = include_str!("../docs/from-cuda.md")]
    mod from_cuda {}
    #[doc = include_str!("../docs/devices.md")]
    mod devices {}
    #[doc = include_str!("../docs/language.md")]
    mod language {}
    #[doc = include_str!("../docs/tables.md")]
    mod tables {}
    #[doc = include_str!("../docs/random.md")]
    mod random {}
    #[doc = include_str!("../docs/saving.md")]
    mod saving {}
    #[doc = include_str!("../docs/pipelines.md")]
    mod pipelines {}
    #[doc = include_str!("../docs/runtime-pipelines.md")]
    mod runtime_pipelines {}
    #[doc = include_str!("../docs/simulations.md")]
    mod simulations {}
    #[doc = include_str!("../docs/stencils.md")]
    mod stencils {}
    #[doc = include_str!("../docs/scaling.md")]
    mod scaling {}
}
