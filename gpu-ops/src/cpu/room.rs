//! Temporary arrays for a tile.

use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

const CACHE_LINE: usize = 64;
/// What a thread keeps for its next tiles.
const MOST_SPARES: usize = 8;
const LARGEST_SPARE: usize = 256 << 10;

type Bytes = Vec<MaybeUninit<u8>>;

thread_local! {
    /// The latest is the likeliest to be in the cache. The allocator would give large ones back to
    /// the system between tiles.
    static SPARES: RefCell<Vec<Bytes>> = const { RefCell::new(Vec::new()) };
}

/// Unwritten room that starts on a cache line. Vector stores then never straddle two lines, and
/// `memcpy` avoids a misalignment that makes it ten times slower on AMD's Zen 3.
pub struct Room<T> {
    values: NonNull<[MaybeUninit<T>]>,
    /// Its capacity holds the values.
    bytes: Bytes,
}

impl<T> Room<T> {
    /// Room for `len` values.
    #[inline]
    pub fn new(len: usize) -> Self {
        let (mut bytes, mut first) = (Bytes::new(), NonNull::dangling());
        if len > 0 {
            let align = align_of::<T>().max(CACHE_LINE);
            bytes = take(len.saturating_mul(size_of::<T>()).saturating_add(align));
            let start = bytes.as_mut_ptr();
            let skip = start.addr().wrapping_neg() % align;
            // SAFETY: there are `align` bytes to spare, and an allocation is not null.
            first = unsafe { NonNull::new_unchecked(start.add(skip).cast()) };
        }
        Self { values: NonNull::slice_from_raw_parts(first, len), bytes }
    }
}

fn take(size: usize) -> Bytes {
    let spare = SPARES.try_with(|spares| spares.borrow_mut().pop()).ok().flatten();
    spare.filter(|spare| spare.capacity() >= size).unwrap_or_else(|| Bytes::with_capacity(size))
}

fn give_back(bytes: Bytes) {
    _ = SPARES.try_with(|spares| {
        let mut spares = spares.borrow_mut();
        if spares.len() < MOST_SPARES && bytes.capacity() <= LARGEST_SPARE {
            spares.push(bytes);
        }
    });
}

impl<T> Drop for Room<T> {
    #[inline]
    fn drop(&mut self) {
        if self.bytes.capacity() > 0 {
            give_back(std::mem::take(&mut self.bytes));
        }
    }
}

impl<T> Deref for Room<T> {
    type Target = [MaybeUninit<T>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // SAFETY: the values lie, aligned, in bytes that nothing else uses.
        unsafe { self.values.as_ref() }
    }
}

impl<T> DerefMut for Room<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        // SAFETY: likewise.
        unsafe { self.values.as_mut() }
    }
}
