//! Places for single results, which are reused and so cost no call to the driver.
//!
//! A kernel writes a result twice: to device memory for later kernels, and to a mailbox in pinned
//! host memory. Polling that is several microseconds quicker than a copy and a wait.

use super::stream::Stream;
use super::{Gpu, lock};
use crate::{Error, Result};
use gpu_ops_kernels::{mailbox_words, read_mailbox};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// Its mailbox fills a cache line.
const SMALLEST: usize = 32;
/// Pinning memory takes about a millisecond, so it is done for many slots at once.
const BATCH_BYTES: usize = 16 << 10;
/// Polls between checks that the kernel has not crashed: about a millisecond, since a check delays
/// the answer by microseconds.
const POLLS: usize = 1 << 15;

/// A device address and its mailbox. Neither is ever freed.
type Place = (usize, &'static [AtomicU64]);

/// The free places, by size.
#[derive(Default)]
pub struct Slots(BTreeMap<usize, Vec<Place>>);

impl Slots {
    /// The free places that hold `size` bytes, of which there is at least one.
    pub fn stocked(&mut self, stream: &Stream, size: usize) -> Result<&mut Vec<Place>> {
        let size = size.next_power_of_two().max(SMALLEST);
        let free = self.0.entry(size).or_default();
        if free.is_empty() {
            let (count, words) = (BATCH_BYTES.div_ceil(size), mailbox_words(size));
            let first = stream.allocate_zeros(count * size)?;
            let mailboxes = stream.mapped_zeros(count * words)?;
            free.extend((first..).step_by(size).zip(mailboxes.chunks(words)));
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
    gpu: &'static Gpu,
}

impl Slot {
    pub fn new(gpu: &'static Gpu, size: usize) -> Result<Self> {
        let place = lock(&gpu.slots).stocked(&gpu.stream, size)?.pop();
        let (address, mailbox) = place.expect("it was just stocked");
        // Tickets wrap around, so one from long ago could pass for the next.
        mailbox[..mailbox_words(size)].iter().for_each(|word| word.store(0, Relaxed));
        Ok(Self { address, mailbox, ticket: AtomicU32::new(0), gpu })
    }

    /// Notes which launch writes the result, and returns the address of the mailbox.
    pub(super) fn expect(&self, ticket: u32) -> usize {
        self.ticket.store(ticket, Relaxed);
        self.mailbox.as_ptr().expose_provenance()
    }

    /// Waits for the result, and for its status to be up to date.
    pub fn read(&self, bytes: &mut [u8]) -> Result<()> {
        lock(&self.gpu.queue).ledger.settle(&self.gpu.stream)?;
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
            idle = self.gpu.stream.is_idle()?;
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let size = 4 * self.mailbox.len();
        lock(&self.gpu.slots).0.entry(size).or_default().push((self.address, self.mailbox));
    }
}
