//! Data on a device: buffers, their slices and single results.

mod block;
mod buffer;
mod memory;
mod pinned;
mod scalar;
mod slice;
mod status;
mod transfer;

pub use block::Block;
pub use buffer::Buffer;
pub use memory::{Memory, host};
pub use pinned::Pinned;
pub use scalar::{Cell, Place, Readable, Scalar, write_result};
pub use slice::{Slice, SliceMut, View};
pub use status::{FaultLog, Status};
