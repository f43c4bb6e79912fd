//! Results that a kernel posts straight to host memory.
//!
//! Each 64-bit word holds four bytes of the result under its launch's ticket. A word arrives whole,
//! so the kernel needs no fence, and nothing is cleared between launches.

use std::sync::atomic::{AtomicU64, Ordering};

/// The words that carry a value of `size` bytes.
pub const fn mailbox_words(size: usize) -> usize {
    size.div_ceil(4)
}

/// Fills `result` and returns `true` if all of it has arrived from the launch that had `ticket`.
///
/// Only the result is then known to be complete: the kernel may still be running.
#[inline]
pub fn read_mailbox(mailbox: &[AtomicU64], ticket: u32, result: &mut [u8]) -> bool {
    let words = &mailbox[..mailbox_words(result.len())];
    result.chunks_mut(4).zip(words).all(|(bytes, word)| {
        let word = word.load(Ordering::Acquire);
        bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
        word >> 32 == u64::from(ticket)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_read_only_when_every_word_has_the_ticket() {
        let mailbox = [AtomicU64::new(7 << 32 | 0x0403_0201), AtomicU64::new(6 << 32)];
        let mut result = [0; 5];
        assert!(!read_mailbox(&mailbox, 7, &mut result));
        mailbox[1].store(7 << 32 | 5, Ordering::Relaxed);
        assert!(read_mailbox(&mailbox, 7, &mut result));
        assert_eq!(result, [1, 2, 3, 4, 5]);
    }
}
