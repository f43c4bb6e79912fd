//! Running totals over tiles, so that scans and filters need one pass.

use super::Tile;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Waking a thread takes longer than a tile, so once one sleeps the others must wait for it, and
/// sleep in turn. That made filters on 16 cores fifty times slower.
const PATIENCE: Duration = Duration::from_millis(20);

/// What a tile tells later ones: the total of its own elements, and then that of all up to its end.
pub(super) struct Link<T> {
    own: OnceLock<T>,
    through: OnceLock<T>,
}

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self { own: OnceLock::new(), through: OnceLock::new() }
    }
}

/// It cannot deadlock: tiles are claimed in order, by threads that are running, and every claimed
/// tile passes a total on, even one that has faulted.
pub struct Relay<T> {
    pub(super) first: T,
    pub(super) links: Box<[Link<T>]>,
}

impl<T: Copy> Relay<T> {
    /// Passes on the tile's `own` total, and returns the total before it. `add` also gets the start
    /// of the tile whose total it adds.
    ///
    /// A tile adds up for itself what the tiles before it have yet to, in the same order, so no
    /// chain of waits forms.
    pub(crate) fn pass(&self, tile: &Tile, own: T, add: impl Fn(T, T, usize) -> T) -> T {
        let (earlier, link) = (&self.links[..tile.number], &self.links[tile.number]);
        _ = link.own.set(own);
        let latest = |(number, link): (usize, &Link<T>)| Some((number + 1, *link.through.get()?));
        let known = earlier.iter().enumerate().rev().find_map(latest);
        let (from, mut before) = known.unwrap_or((0, self.first));
        for (number, link) in earlier.iter().enumerate().skip(from) {
            let start = tile.start - (tile.number - number) * tile.stride();
            before = add(before, *wait_for(|| link.own.get()), start);
        }
        _ = link.through.set(add(before, own, tile.start));
        before
    }

    /// Whether any tile follows this one.
    pub(crate) fn goes_beyond(&self, tile: &Tile) -> bool {
        tile.number + 1 < self.links.len()
    }

    /// The total after the last tile, once all have run.
    pub(crate) fn total(&self) -> T {
        self.links.last().map_or(self.first, |last| *last.through.wait())
    }
}

/// Polls for what another thread is about to give.
pub(super) fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let mut began = None;
    loop {
        for _ in 0..500 {
            match poll() {
                Some(value) => return value,
                None => std::hint::spin_loop(),
            }
        }
        if began.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            std::thread::yield_now();
        } else {
            std::thread::sleep(PATIENCE / 100);
        }
    }
}
