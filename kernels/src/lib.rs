//! CUDA skeletons, plans and the kernel compiler behind gpu-ops.

mod source;
mod types;

pub use source::{Piece, Source};
pub use types::{Layout, Type, const_id, type_id};
