//! From Rust syntax to the typed IR.
//!
//! `desugar` and `derive` rewrite the syntax; `unit` lists the items in it; `declare` and `check`
//! then turn one item, or one body, into IR when it is first asked for.

mod check;
mod declare;
mod derive;
mod desugar;
mod env;
mod options;
mod report;
mod resolve;
mod types;
mod unit;

pub use check::{NOT_CONSTANT, check_body, start_of};
pub use declare::{declare, enum_tag};
pub use derive::{add_derives, is_generated};
pub use desugar::desugar;
pub use env::Env;
pub use options::{Options, is_gpu_attribute};
pub use report::{Guard, Report, address};
pub use unit::{Outline, Role, Unit, ident_span, is_marked, is_translated, path_key};
