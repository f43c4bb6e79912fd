//! The queues and the pinned memory of lanes, which take milliseconds to make and so are kept.

use crate::cuda::PinnedBytes;
use crate::{Device, Lease, Pool, Result, lock};
use std::sync::Mutex;

/// The most that a piece reads, and the most that it writes.
pub const PIECE_BYTES: usize = 4 << 20;
/// For aligning each of a run's buffers.
const SLACK: usize = 16 << 10;

/// A queue for a lane, on the same GPU as `device`.
pub fn lease(device: &Device) -> Result<Lease<'static>> {
    static POOLS: Mutex<Vec<&'static Pool>> = Mutex::new(Vec::new());
    let mut pools = lock(&POOLS);
    let pool = match pools.iter().find(|pool| pool.devices()[0].shares_memory_with(device)) {
        Some(&pool) => pool,
        None => *pools.push_mut(Box::leak(Box::new(Pool::new(&[device.new_queue()?])?))),
    };
    drop(pools);
    pool.lease()
}

/// Blocks of pinned memory, all of one size.
pub struct Shelf {
    pub size: usize,
    /// The free ones, and how many more may be made.
    blocks: Mutex<(Vec<PinnedBytes>, usize)>,
}

// Together they stay under 256 MiB, however many threads and GPUs there are.
pub static SMALL: Shelf = Shelf::new(256 << 10, 64);
pub static LARGE: Shelf = Shelf::new(PIECE_BYTES, 56);

impl Shelf {
    const fn new(size: usize, most: usize) -> Self {
        Self { size: size + SLACK, blocks: Mutex::new((Vec::new(), most)) }
    }

    /// A block, unless all are in use or no more memory can be pinned. The driver's own, slower
    /// staging then serves.
    pub fn take(&'static self, device: &Device) -> Option<Staging> {
        let mut blocks = lock(&self.blocks);
        let block = blocks.0.pop().or_else(|| {
            let left = blocks.1.checked_sub(1)?;
            PinnedBytes::new(device.queue()?.gpu(), self.size).ok().inspect(|_| blocks.1 = left)
        })?;
        Some(Staging { address: block.address, block: Some(block), shelf: self })
    }
}

/// A block that goes back to its shelf. No copy or kernel may still be using it then.
pub struct Staging {
    pub address: usize,
    block: Option<PinnedBytes>,
    shelf: &'static Shelf,
}

impl Drop for Staging {
    fn drop(&mut self) {
        lock(&self.shelf.blocks).0.extend(self.block.take());
    }
}
