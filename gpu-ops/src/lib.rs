//! Plain Rust operators, fused into CUDA kernels by `cargo build`.

// The macros name this crate by an absolute path, here too.
extern crate self as gpu_ops;

mod encoder;
mod operator;
mod value;

pub use operator::{Context, Operator};
pub use value::{Element, Value};

/// What the macros' output uses. Not part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::encoder::Encoder;
    pub use crate::operator::blame;
    pub use gpu_ops_kernels::{Layout, Piece, Source, Type, const_id, type_id};
}
