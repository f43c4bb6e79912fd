//! Cuts a run into tiles, and shares them among threads.

use super::lanes::LANES;
use super::tile::keep_lowest;
use super::{Relay, Tile};
use crate::pipeline::{Part, Role, Target};
use crate::{Fault, Result, lock, try_with_capacity};
use rayon::prelude::*;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

/// A tile's input takes at most this much, so that it and its temporaries stay in the L1 cache.
const TILE_BYTES: usize = 16 << 10;
const LONGEST_TILE: usize = 4096;
/// Short inputs get short tiles, so that slow operators still spread over the threads.
const SHORTEST_TILE: usize = 256;
/// In a step loop, two vectors are work enough.
const SHORTEST_LOOPING_TILE: usize = 32;
const WANTED_TILES: usize = 64;
/// Waking rayon's threads takes tens of microseconds.
const WORTH_THREADS: Duration = Duration::from_micros(50);
/// Even the cheapest operator is worth threads from this length on.
const SURELY_WORTH_THREADS: usize = 1 << 19;
/// Long runs of tiles for one thread keep its prefetcher busy.
const LONGEST_BATCH: usize = 64;

/// How a run is cut up. It depends on the input alone, never on the number of threads.
pub struct Tiling {
    pub(crate) len: usize,
    /// A power of two.
    pub(crate) tile_len: usize,
    pub(crate) tiles: usize,
    /// Whether tiles wait for their predecessors.
    relayed: AtomicBool,
    /// The stream of random numbers of the next stage to be prepared.
    stream: AtomicU64,
    /// Whether a stage cannot be run in pieces.
    indivisible: AtomicBool,
    pub(crate) part: Part,
    /// Whether the pipeline has a step loop.
    loops: bool,
}

impl Tiling {
    pub(super) fn new(len: usize, element_size: usize, part: Part, loops: bool) -> Self {
        let (shortest, longest) = match loops {
            true => (SHORTEST_LOOPING_TILE, LANES),
            false => (SHORTEST_TILE, LONGEST_TILE),
        };
        let fitting = (TILE_BYTES / element_size.max(1)).clamp(1, longest);
        let tile_len = 1 << fitting.min((len / WANTED_TILES).max(shortest)).ilog2();
        let (relayed, stream, indivisible) = Default::default();
        Self {
            len,
            tile_len,
            tiles: len.div_ceil(tile_len),
            relayed,
            stream,
            indivisible,
            part,
            loops,
        }
    }

    /// No elements, for merging pieces that had `len`.
    pub(crate) fn merging(len: usize) -> Self {
        Self::new(0, 0, Part::Merge { len }, false)
    }

    /// Whether the stages that have been prepared for merging, and their targets, can work in pieces.
    pub(crate) fn is_divisible(&self, targets: &[Target]) -> bool {
        !self.indivisible.load(Relaxed)
            && targets.iter().all(|target| !matches!(target.role, Role::Whole))
    }

    /// All the elements, for finishing the results.
    pub(crate) fn whole(&self) -> Tile {
        let len = if let Part::Merge { len } = self.part { len } else { self.len };
        Tile::new(0, 0, self.part.first(), 0, len)
    }

    /// The stream of a stage that advances it by `streams`. Stages are prepared in order.
    pub(crate) fn take_streams(&self, streams: u64) -> u64 {
        self.stream.fetch_add(streams, Relaxed)
    }

    /// Makes the next stage's stream independent of those before it.
    pub(crate) fn set_stream(&self, stream: u64) {
        self.stream.store(stream, Relaxed);
    }

    /// Whether a stage that has been prepared needs the tiles in order.
    pub(crate) fn is_relayed(&self) -> bool {
        self.relayed.load(Relaxed)
    }

    /// A place for one value from each tile.
    pub(crate) fn slots<T: Default>(&self) -> Result<Box<[T]>> {
        let mut slots = try_with_capacity(self.tiles)?;
        slots.resize_with(self.tiles, T::default);
        Ok(slots.into())
    }

    /// A running total that starts as `first`.
    pub(crate) fn relay<T>(&self, first: T) -> Result<Relay<T>> {
        self.relayed.store(true, Relaxed);
        Ok(Relay { first, links: self.slots()? })
    }

    /// Notes that the run cannot be cut into pieces that run apart.
    pub(crate) fn keep_whole(&self) {
        self.indivisible.store(true, Relaxed);
    }

    /// Runs `work` on each tile, and returns the lowest fault. Tiles past a fault may be skipped.
    pub(super) fn for_each(&self, work: &(dyn Fn(&Tile) + Sync)) -> Option<Fault> {
        let lowest = Mutex::new(None);
        let next = AtomicUsize::new(0);
        let run = |number: usize, worker: usize| {
            let offset = number * self.tile_len;
            let len = self.tile_len.min(self.len - offset);
            let tile = Tile::new(number, worker, self.part.first(), offset, len);
            work(&tile);
            let alone = tile.alone.get();
            if let Some(fault) = tile.into_fault() {
                // Tiles are claimed in order, so every earlier one has a thread already.
                next.fetch_max(self.tiles, Relaxed);
                keep_lowest(&mut lock(&lowest), fault);
            }
            alone
        };
        // Gives `None` once no tiles are left, or else the time that these spent alone.
        let claim = |worker: usize, batch: usize| {
            let first = next.fetch_add(batch, Relaxed);
            let tiles = first..self.tiles.min(first + batch);
            let alone: Duration = tiles.map(|number| run(number, worker)).sum();
            (first + batch < self.tiles).then_some(alone)
        };
        // The first tile is cold, so it takes several to tell a cheap operator's pace.
        let proves_slow = || {
            let (began, mut done, mut alone) = (Instant::now(), 0, Duration::ZERO);
            while let Some(more) = claim(0, done + 1) {
                (done, alone) = (2 * done + 1, alone + more);
                let shareable = began.elapsed().saturating_sub(2 * alone);
                if shareable > WORTH_THREADS / 16 {
                    return shareable / done as u32 * (self.tiles - done) as u32 > WORTH_THREADS;
                }
            }
            false
        };

        if self.tiles > 1 && (self.len >= SURELY_WORTH_THREADS || self.loops || proves_slow()) {
            let workers = rayon::current_num_threads();
            let longest = if self.is_relayed() { 1 } else { LONGEST_BATCH };
            let batch = (self.tiles / workers / 16).clamp(1, longest);
            let work = |id| while claim(id, batch).is_some() {};
            (0..workers).into_par_iter().with_max_len(1).for_each(work);
        } else {
            claim(0, self.tiles);
        }
        lock(&lowest).take()
    }
}
