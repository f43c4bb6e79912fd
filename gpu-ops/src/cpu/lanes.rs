//! A tile's states while a loop steps them.

use super::{Block, Items, Tile, isa, unwind};
use crate::pipeline::Shape;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The longest tile of a pipeline that has a loop.
pub const LANES: usize = 256;
/// The words in a row. The spare ones keep the rows out of each other's cache sets.
const ROW: usize = LANES + 16;
/// The compiler would not keep a larger state in registers, so it is left whole.
const MOST_SPLIT_BYTES: usize = 256;

#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it is reached through pointers")] [u8; 64]);

/// The states, cut into words. A row holds the same word of every state, so that a loop over the
/// states vectorises with no shuffling. A row of flags comes first, for those that still run.
pub struct Lanes<T> {
    lines: Box<[MaybeUninit<Line>]>,
    state: PhantomData<T>,
}

/// The [`Lanes`], within a loop that is compiled for this processor.
pub struct Sweep<'a, T>(&'a mut [MaybeUninit<Line>], PhantomData<T>);

impl<T: Copy> Lanes<T> {
    const WORD: usize = match (size_of::<T>(), align_of::<T>()) {
        (size, _) if size > MOST_SPLIT_BYTES => size,
        (_, 8..) => 8,
        (_, align) => align,
    };
    const FLAGS: usize = ROW * size_of::<u32>();

    /// Gives the tile's items to `work`. If that panics, it starts again with those before the
    /// culprit, so that the fault which remains is the lowest element's.
    pub fn evolve<S: Shape>(tile: &Tile, first: &Block<T, S>, work: &dyn Fn(&mut Self)) -> Self {
        assert!(tile.len() <= LANES, "a pipeline with a loop has short tiles");
        let lines = Box::new_uninit_slice((Self::FLAGS + ROW * size_of::<T>()).div_ceil(64));
        let mut lanes = Self { lines, state: PhantomData };
        loop {
            let mut sweep = Sweep(&mut lanes.lines, PhantomData);
            for lane in 0..LANES {
                let state = first.at(lane);
                sweep.set_running(lane, state.is_some());
                sweep.write(lane, state.map_or(MaybeUninit::uninit(), MaybeUninit::new));
            }
            match unwind::catch(|| work(&mut lanes)) {
                Err(fault) if tile.stop_at(&fault) => {}
                _ => return lanes,
            }
        }
    }

    /// Runs `work` on the loop's `body` with the widest vectors. It must be `#[inline(always)]`.
    #[inline(always)]
    pub fn sweep<B>(&mut self, body: &B, work: impl FnOnce(&B, &mut Sweep<T>)) {
        isa::widest_with(
            body,
            &mut *self.lines,
            #[inline(always)]
            |body, lines| work(body, &mut Sweep(lines, PhantomData)),
        );
    }

    /// Where the word of a state lies that starts at `byte` of it.
    #[inline(always)]
    fn offset(lane: usize, byte: usize) -> usize {
        Self::FLAGS + byte * ROW + lane * Self::WORD
    }

    /// # Safety
    ///
    /// The lines must be those of a `Lanes<T>`, and `lane` below [`LANES`].
    #[inline(always)]
    unsafe fn read(lines: &[MaybeUninit<Line>], lane: usize) -> MaybeUninit<T> {
        let mut state = MaybeUninit::<T>::uninit();
        let (from, to) = (lines.as_ptr().cast::<u8>(), state.as_mut_ptr().cast::<u8>());
        for word in 0..size_of::<T>() / Self::WORD {
            let byte = word * Self::WORD;
            // SAFETY: there is a row for each word, with room for the lane.
            unsafe {
                to.add(byte)
                    .copy_from_nonoverlapping(from.add(Self::offset(lane, byte)), Self::WORD)
            };
        }
        state
    }
}

impl<T: Copy> Sweep<'_, T> {
    /// Gives `step` each running state of `part` and its lane; it returns whether that runs on.
    /// Returns whether any does.
    #[inline(always)]
    pub fn pass(&mut self, part: Range<usize>, step: impl Fn(&mut T, usize) -> bool) -> bool {
        let mut any = 0;
        for lane in part.start..part.end.min(LANES) {
            // SAFETY: the lane is below `LANES`, and `evolve` has set every flag.
            let (mut state, ran) =
                unsafe { (Lanes::<T>::read(self.0, lane), self.flags().add(lane).read() != 0) };
            // SAFETY: only a lane with a state runs.
            let runs = ran && step(unsafe { state.assume_init_mut() }, lane);
            self.write(lane, state);
            self.set_running(lane, runs);
            any |= u32::from(runs);
        }
        any != 0
    }

    #[inline(always)]
    fn flags(&mut self) -> *mut u32 {
        self.0.as_mut_ptr().cast()
    }

    #[inline(always)]
    fn set_running(&mut self, lane: usize, runs: bool) {
        // SAFETY: the flags come first, and both callers stay below `LANES`.
        unsafe { self.flags().add(lane).write(runs.into()) };
    }

    #[inline(always)]
    fn write(&mut self, lane: usize, state: MaybeUninit<T>) {
        let (from, to) = (state.as_ptr().cast::<u8>(), self.0.as_mut_ptr().cast::<u8>());
        for word in 0..size_of::<T>() / Lanes::<T>::WORD {
            let byte = word * Lanes::<T>::WORD;
            // SAFETY: there is a row for each word, and both callers stay below `LANES`.
            unsafe {
                let to = to.add(Lanes::<T>::offset(lane, byte));
                to.copy_from_nonoverlapping(from.add(byte), Lanes::<T>::WORD);
            }
        }
    }
}

/// The states of some [`Lanes`], with the gaps of the block that they evolved from.
pub struct Evolved<B, L>(pub B, pub L);

impl<T: Copy, B: Items<T>, L: std::borrow::Borrow<Lanes<T>>> Items<T> for Evolved<B, L> {
    #[inline(always)]
    unsafe fn get(&self, position: usize) -> Option<T> {
        // SAFETY: the position is within the tile, and where the block has a state so has the lane.
        unsafe {
            self.0.get(position)?;
            Some(Lanes::<T>::read(&self.1.borrow().lines, position).assume_init())
        }
    }
}
