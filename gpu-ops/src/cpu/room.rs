//! Temporary arrays for a tile.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

const CACHE_LINE: usize = 64;

/// Unwritten room that starts on a cache line where it can. Vector stores then never straddle two
/// lines, and `memcpy` avoids a misalignment that makes it ten times slower on AMD's Zen 3.
pub struct Room<T> {
    values: Box<[MaybeUninit<T>]>,
    skip: usize,
}

impl<T> Room<T> {
    /// Room for at least `len` values.
    #[inline]
    pub fn new(len: usize) -> Self {
        let slack = if len == 0 { 0 } else { CACHE_LINE / size_of::<T>().max(1) };
        let values = Box::<[T]>::new_uninit_slice(len + slack);
        Self { skip: values.as_ptr().align_offset(CACHE_LINE).min(slack), values }
    }
}

impl<T> Deref for Room<T> {
    type Target = [MaybeUninit<T>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // SAFETY: `skip` is within the slack. A check here would be inside every loop.
        unsafe { self.values.get_unchecked(self.skip..) }
    }
}

impl<T> DerefMut for Room<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.values[self.skip..]
    }
}
