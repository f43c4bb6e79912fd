//! Places for single results, which are reused and so cost no call to the driver.
//!
//! A kernel writes a result twice: to device memory for later kernels, and to a mailbox in pinned
//! host memory. Polling that is several microseconds quicker than a copy and a wait.

use super::storage::{Mapped, Reserve};
use super::{Queue, Stream};
use crate::{Error, Result, lock};
use gpu_ops_kernels::{mailbox_words, read_mailbox};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// Its mailbox fills a cache line.
const SMALLEST: usize = 32;
/// Pinning memory takes about a millisecond, so it is done for many slots at once.
const BATCH_BYTES: usize = 16 << 10;
/// Polls between checks that the kernel has not crashed: about a millisecond, since a check delays
/// the answer by microseconds.
const POLLS: usize = 1 << 15;

/// A device address and its mailbox, which in truth live only as long as their [`Slots`].
type Place = (usize, &'static [AtomicU64]);

/// The places of one queue.
#[derive(Default)]
pub struct Slots {
    /// By size.
    free: BTreeMap<usize, Vec<Place>>,
    batches: Vec<(Reserve, Mapped)>,
}

impl Slots {
    /// The free places that hold `size` bytes, of which there is at least one.
    pub fn stocked(&mut self, stream: &Arc<Stream>, size: usize) -> Result<&mut Vec<Place>> {
        let size = size.next_power_of_two().max(SMALLEST);
        let free = self.free.entry(size).or_default();
        if free.is_empty() {
            let (count, words) = (BATCH_BYTES.div_ceil(size), mailbox_words(size));
            let (mut values, mapped) =
                (Reserve::new(stream), Mapped::zeros(stream.gpu, count * words)?);
            let first = values.at_least((count * size) as u64)? as usize;
            // SAFETY: the words stay in place until the queue is dropped, and each `Slot` holds it.
            let mailboxes = unsafe { &*std::ptr::from_ref::<[AtomicU64]>(&mapped) };
            free.extend((first..).step_by(size).zip(mailboxes.chunks(words)));
            self.batches.push((values, mapped));
        }
        Ok(free)
    }
}

/// The place of one result.
///
/// It can be reused while kernels that name it are still queued: the stream runs those first, and
/// what they post carries an older ticket.
pub struct Slot {
    pub address: usize,
    mailbox: &'static [AtomicU64],
    /// That of the launch that writes it.
    ticket: AtomicU32,
    queue: Arc<Queue>,
}

impl Slot {
    pub fn new(queue: &Arc<Queue>, size: usize) -> Result<Self> {
        let place = lock(&queue.slots).stocked(&queue.stream, size)?.pop();
        let (address, mailbox) = place.expect("it was just stocked");
        // Tickets wrap around, so one from long ago could pass for the next.
        mailbox[..mailbox_words(size)].iter().for_each(|word| word.store(0, Relaxed));
        Ok(Self { address, mailbox, ticket: AtomicU32::new(0), queue: queue.clone() })
    }

    /// Notes which launch writes the result, and returns the address of the mailbox.
    pub(super) fn expect(&self, ticket: u32) -> usize {
        self.ticket.store(ticket, Relaxed);
        self.mailbox.as_ptr().expose_provenance()
    }

    /// Waits for the result, and for its status to be up to date.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.queue.settle()?;
        let ticket = self.ticket.load(Relaxed);
        let mut idle = false;
        loop {
            for _ in 0..POLLS {
                if read_mailbox(self.mailbox, ticket, bytes) {
                    return Ok(());
                }
                std::hint::spin_loop();
            }
            if idle {
                return Err(Error::invalid("a kernel ended without posting its result"));
            }
            idle = self.queue.stream.is_idle()?;
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let size = 4 * self.mailbox.len();
        lock(&self.queue.slots).free.entry(size).or_default().push((self.address, self.mailbox));
    }
}
