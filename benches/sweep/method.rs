//! How a case is timed and checked. `peers/sweep.cu` does the same.

use crate::operators::Sample;
use std::time::Instant;

/// The bytes of a case's largest buffer, on a GPU and on the host.
#[allow(dead_code, reason = "rayon has no use for it")]
pub const DEVICE_BYTES: usize = 4_000_000_000;
pub const HOST_BYTES: usize = 200_000_000;

/// One row of the sweep, and the most elements that it runs over.
pub struct Case {
    name: String,
    who: &'static str,
    pub most: usize,
}

impl Case {
    /// `None` unless the command line names it, or names nothing.
    pub fn chosen(name: String, who: &'static str, bytes: usize, budget: usize) -> Option<Self> {
        let mut names = std::env::args().skip(1).filter(|name| !name.starts_with("--")).peekable();
        let is_chosen = names.peek().is_none() || names.any(|chosen| chosen == name);
        is_chosen.then_some(Self { name, who, most: budget / bytes.max(4) + 7 })
    }

    /// Prints, for each length, the median time of `run` and a digest of what its last call left.
    /// Every program makes as many calls, so the digests of runs in place agree too.
    pub fn sweep<Data, T, E>(
        &self,
        mut data: Data,
        run: impl Fn(&mut Data, usize) -> Result<T, E>,
        digest: impl Fn(&Data, T) -> Result<u64, E>,
    ) -> Result<(), E> {
        for len in [1, 1003, 30_011, (self.most / 30) | 1, self.most] {
            let runs = match len {
                _ if len == self.most => 7,
                ..=30_011 => 101,
                _ => 21,
            };
            let (mut times, mut last) = (Vec::with_capacity(runs), None);
            for _ in 0..runs {
                let start = Instant::now();
                last = Some(run(&mut data, std::hint::black_box(len))?);
                times.push(start.elapsed());
            }
            times.sort();
            let (time, last) = (times[runs / 2].as_secs_f64() * 1e6, last.expect("it has run"));
            println!("{} {} {len} {time:.3} {:x}", self.name, self.who, digest(&data, last)?);
        }
        Ok(())
    }
}

/// A hash of the bytes of some values, which goes on from `hash`.
pub fn digest_bytes<T: Sample>(values: &[T], hash: u64) -> u64 {
    // SAFETY: a sample is made of numbers, with no padding.
    let bytes: &[u8] =
        unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
    bytes.iter().fold(hash, |hash, &byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into()))
}

/// The parts of an output that are compared.
pub fn ends(len: usize) -> [std::ops::Range<usize>; 2] {
    [0..len.min(4096), len.saturating_sub(4096)..len]
}

pub fn digest<T: Sample>(values: &[T]) -> u64 {
    let len = values.len();
    ends(len).into_iter().fold(len as u64, |hash, end| digest_bytes(&values[end], hash))
}
