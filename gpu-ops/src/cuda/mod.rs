//! The CUDA back end.
//!
//! All data belongs to one queue, whose stream orders every use of it and then its free. Rust's
//! borrows order the calls, so no kernel can race another or outlive its memory. `guests` extends
//! that order to work on other queues.

mod driver;
mod event;
mod gpu;
mod graph;
mod guests;
mod heap;
mod launch;
mod ledger;
mod module;
mod pinned;
mod player;
mod queue;
mod slots;
mod storage;
mod stream;
mod tape;

pub use event::Event;
pub use gpu::Gpu;
pub use guests::Readers;
pub use pinned::PinnedBytes;
pub use player::Player;
pub use queue::Queue;
pub use slots::Slot;
pub use stream::Stream;
pub use tape::Tape;
