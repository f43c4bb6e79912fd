//! Storing a few chosen elements.

use crate::cpu::{Block, Items, Tile, Tiling, present};
use crate::data::host;
use crate::encoder::Encoder;
use crate::pipeline::{
    Addresses, Dense, Description, Mode, Nothing, Role, Run, Storable, Targets, claim_target,
};
use crate::{Error, Result, Sink, Value, gpu};
use gpu_ops_kernels::{Layout, Source, Type};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// Stores the elements at chosen positions of the input, in the order of the choice.
///
/// As an observer, `Every(k, pick)`, it records their trajectories. No filter can come before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pick {
    /// Each position with its place in the output, by position.
    sorted: Arc<[(u64, u32)]>,
}

impl Pick {
    /// It fails if a position comes twice. A run fails if one is beyond its input.
    pub fn new(positions: impl IntoIterator<Item = u64>) -> Result<Self> {
        let mut sorted: Vec<_> = positions.into_iter().take(MOST + 1).zip(0..).collect();
        if sorted.len() > MOST {
            return Err(Error::invalid(format!("`Pick` takes {MOST} positions at most")));
        }
        sorted.sort_unstable();
        if let Some([(twice, _), _]) = sorted.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(Error::invalid(format!("`Pick` is given position {twice} twice")));
        }
        Ok(Self { sorted: sorted.into() })
    }

    fn within(&self, tile: &Tile) -> &[(u64, u32)] {
        let before = |end: usize| self.sorted.partition_point(|chosen| chosen.0 < end as u64);
        &self.sorted[before(tile.start)..before(tile.start + tile.len())]
    }
}

/// The positions are uploaded for each launch.
const MOST: usize = 1 << 20;

/// What a [`Pick`] is on the device: how many are chosen, and the address of their list.
#[gpu(builtin = "Pick")]
pub struct Chosen(usize, usize);

gpu_ops_macros::translate!(
    pub type Pick = Chosen;
);

// SAFETY: it is encoded as a `Chosen`.
unsafe impl Value for Pick {
    const ID: u64 = Chosen::ID;
    const LAYOUT: Layout = Chosen::LAYOUT;

    fn describe(source: &mut Source) -> Type {
        Chosen::describe(source)
    }

    fn encode(&self, out: &mut Encoder) {
        out.record(Self::LAYOUT, |out| {
            self.sorted.len().encode(out);
            let list = |out: &mut Encoder| self.sorted.iter().for_each(|it| it.encode(out));
            out.elsewhere(<(u64, u32)>::LAYOUT.align, list);
        });
    }
}

// SAFETY: the targets are those of `Terminal::Pick`, and each place gets its element.
unsafe impl<T: Storable> Sink<T> for Pick {
    type Output<M: Mode> = T::Buffers;
    type Writes = Nothing;
    type State = Addresses;

    fn declare(_: &mut Description) {}

    fn open<M: Mode>(&self, run: &mut Run) -> Result<T::Buffers> {
        let len = run.source_len.map_or_else(|| run.len(), Ok)?;
        if let Some((last, _)) = self.sorted.last().filter(|last| last.0 >= len as u64) {
            let reason = format!("`Pick` asks for position {last}, but there are {len} elements");
            return Err(Error::invalid(reason));
        }
        let buffers = T::allocate(run, self.sorted.len(), false)?;
        run.targets.iter_mut().rev().take(T::COLUMNS).for_each(|it| it.role = Role::Picked);
        Ok(buffers)
    }

    fn prepare(&self, _: &Tiling, targets: &mut Targets) -> Result<Addresses> {
        let mut columns = Addresses::default();
        for column in &mut columns[..T::COLUMNS] {
            let target = claim_target(targets);
            *column = target.address;
            if let Some(picked) = &target.earlier {
                // SAFETY: a merge has the target to itself, and its pieces have filled every place.
                unsafe {
                    host::<u8>(*column).copy_from(picked.as_ptr(), target.size.min(picked.len()))
                };
            }
        }
        Ok(columns)
    }

    #[inline(always)]
    fn consume(&self, columns: &Addresses, tile: &Tile, input: impl Items<T>) {
        if self.within(tile).is_empty() {
            // The operators before it can still fail.
            return tile.fill(&mut vec![MaybeUninit::uninit(); tile.len()], input, drop);
        }
        let block = Block::<T, Dense>::collect(tile, input);
        for &(position, place) in self.within(tile) {
            let value = present(block.at(position as usize - tile.start));
            // SAFETY: the columns have a place for each position, which only this tile holds.
            unsafe { value.write_bytes(columns, place as usize) };
        }
    }
}
