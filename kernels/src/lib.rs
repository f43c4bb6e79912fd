//! CUDA skeletons, plans and the kernel compiler behind gpu-ops.
//!
//! A [`Plan`] says what a pipeline does. Its [`Kernel`] gives the CUDA text, which [`Nvrtc`]
//! compiles, and each [`Launch`] of it. Nothing here touches the driver.

mod assemble;
mod compiler;
mod error;
mod exact;
mod fault;
mod kernel;
mod launch;
mod lower;
mod mailbox;
mod plan;
mod source;
pub mod stencil;
pub mod streams;
mod tuning;
mod types;

pub use compiler::{Arch, HEADERS, Image, Nvrtc};
pub use error::Error;
pub use exact::{ExactSum, Term};
pub use fault::{Fault, FaultRecord};
pub use kernel::Kernel;
pub use launch::{Call, Gpu, Grid, Launch, Output, Scratch};
pub use mailbox::{mailbox_words, read_mailbox};
pub use plan::{Loop, Observer, Op, Plan, Sink, Stage, Terminal, Weight};
pub use source::{Piece, Source};
pub use tuning::Shape;
pub use types::{Layout, Type, const_id, type_id};

/// The names that mean something else in a recipe, so that no operator can register under them. The
/// macros and the factory both need them.
pub const RECIPE_KEYWORDS: [&str; 11] = [
    "filter",
    "filter_map",
    "scan",
    "exclusive_scan",
    "reduce",
    "store",
    "pick",
    "sinks",
    "steps",
    "until",
    "every",
];
