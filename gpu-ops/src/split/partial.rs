//! The unfinished results of some pieces, and how they are finished.

use super::job::Erased;
use crate::data::{Memory, Status, write_result};
use crate::pipeline::{Part, Role, Run, Target};
use crate::{Device, Result, try_with_capacity};
use std::alloc::Layout;
use std::sync::Arc;

/// Bytes for each target of a run. A reduction has a record for each piece, in any order: its first
/// index and its total. Bins have the sums of all the pieces, or nothing if there were none.
pub struct Partial(pub Vec<Vec<u8>>);

impl Partial {
    pub fn none(targets: &[Target]) -> Self {
        Self(vec![Vec::new(); targets.len()])
    }

    pub fn add(&mut self, targets: &[Target], other: Self) {
        for ((bytes, mut more), target) in self.0.iter_mut().zip(other.0).zip(targets) {
            match target.role {
                _ if bytes.is_empty() => *bytes = more,
                Role::Bins { add, size, .. } => {
                    let row = size * target.row_len;
                    bytes
                        .chunks_mut(row)
                        .zip(more.chunks(row))
                        .for_each(|(sums, more)| add(sums, more));
                }
                Role::Picked => bytes.iter_mut().zip(more).for_each(|(byte, more)| *byte |= more),
                _ => bytes.append(&mut more),
            }
        }
    }

    /// Writes the results of `run`, given those of all `len` elements and what its filters `kept`.
    pub(super) fn finish(
        self,
        pipeline: &Erased,
        run: &mut Run,
        len: usize,
        kept: &[usize],
    ) -> Result<()> {
        for (target, bytes) in run.targets.iter_mut().zip(self.0) {
            target.earlier = (!bytes.is_empty()).then(|| Arc::new(bytes));
        }
        (run.part, run.capacity) = (Part::Merge { len }, 0);
        pipeline.run_on_cpu(run)?;
        let counts = run.targets.iter().filter(|target| matches!(target.role, Role::Kept));
        for (target, kept) in counts.zip(kept) {
            // SAFETY: such a target is a `Scalar<u64>`, which the caller does not have yet.
            unsafe { write_result(&(*kept as u64), target.address) };
        }
        Ok(())
    }
}

/// The unfinished bins of one device. All its lanes add to them, so they are downloaded only once.
pub struct Sums(Vec<Option<Memory>>);

impl Sums {
    pub fn new(device: &Device, run: &Run) -> Result<Self> {
        let zeros = |size| {
            let memory = Memory::new(device, size, Layout::new::<u8>())?;
            // The lanes have queues of their own, which do not wait for this one.
            memory.zero().and_then(|()| device.wait()).map(|()| memory)
        };
        run.targets
            .iter()
            .map(|to| sums_size(to).map(zeros).transpose())
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The bytes that they take for `run`.
    pub fn size(run: &Run) -> usize {
        run.targets.iter().filter_map(sums_size).sum()
    }

    /// What stands for `bins`, the target of this number, in a piece.
    pub fn target(&self, number: usize, bins: &Target) -> Target {
        let sums = self.0[number].as_ref().expect("a divisible run has no other buffers");
        Target::new(sums.address, bins.len, sums.size(), Status::default())
    }

    /// Once the lanes have ended.
    pub fn download(&self) -> Result<Partial> {
        let download = |sums: &Option<Memory>| {
            let Some(sums) = sums else { return Ok(Vec::new()) };
            let mut bytes = try_with_capacity(sums.size())?;
            // SAFETY: `bytes` has room for all the memory, which started as zeros.
            unsafe {
                sums.read(sums.address, sums.size(), bytes.as_mut_ptr())?;
                bytes.set_len(sums.size());
            }
            Ok(bytes)
        };
        self.0.iter().map(download).collect::<Result<_>>().map(Partial)
    }
}

fn sums_size(target: &Target) -> Option<usize> {
    matches!(target.role, Role::Bins { .. } | Role::Picked).then(|| target.unfinished_size())
}
