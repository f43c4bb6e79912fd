//! Makes one recording of those of many pieces, row by row as a split run merges its results.

use super::{Observer, Recording};
use crate::cpu::Tiling;
use crate::data::host;
use crate::pipeline::{Role, Target};
use crate::split::Partial;
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

impl Recording {
    /// Downloads the recording of a piece, which begins `offset` after the source index `first` and
    /// was launched in these `windows`. Its stored elements go straight into `whole`.
    pub(super) fn give_up(
        &self,
        whole: &Self,
        offset: usize,
        first: usize,
        windows: &[Range<u64>],
    ) -> Result<Partial> {
        let (copies, rows) = (self.download()?, self.rows(&self.steps));
        let parts =
            self.tracks.iter().zip(&copies).zip(&whole.tracks).map(|((track, copy), all)| {
                if let Role::Column { element_size, .. } = track.role {
                    for row in 0..rows {
                        let to =
                            host::<u8>(all.rows.address + row * all.size + offset * element_size);
                        // SAFETY: `whole` is on the CPU, and each of its rows has the piece's elements there.
                        unsafe { to.copy_from(host(copy.address + row * track.size), track.size) };
                    }
                    return Vec::new();
                }
                // SAFETY: the rows began as zeros, and unfinished results leave no byte undefined.
                let bytes = unsafe { std::slice::from_raw_parts(host(copy.address), copy.size()) };
                match track.role {
                    Role::Total { .. } => [&(first + offset).to_le_bytes(), bytes].concat(),
                    Role::Bins { word, .. } if track.rows.device.is_gpu() => {
                        let launches = windows.iter().map(|window| self.rows(window));
                        row_by_row(bytes, launches, track.size, word * track.len)
                    }
                    _ => bytes.to_vec(),
                }
            });
        Ok(Partial(parts.collect()))
    }

    /// Fills the rows, given what all the pieces have given up.
    pub(super) fn finish<T>(&self, observer: &dyn Observer<T>, partial: &Partial) -> Result<()> {
        let rows = self.rows(&self.steps);
        for row in 0..rows {
            let time = (self.steps.start / self.period + row as u64 + 1) * self.period;
            let step = time - 1..time;
            let targets = self.targets(&step).zip(&partial.0).map(|(target, bytes)| {
                let (size, index) = (target.unfinished_size(), size_of::<usize>());
                let earlier = (!bytes.is_empty()).then(|| match target.role {
                    Role::Total { .. } => {
                        let records = bytes.chunks(index + rows * size);
                        records
                            .flat_map(|it| [&it[..index], &it[index + row * size..][..size]])
                            .flatten()
                            .copied()
                            .collect()
                    }
                    _ => bytes[row * size..][..size].to_vec(),
                });
                Target { earlier: earlier.map(Arc::new), ..target }
            });
            let (targets, tiling) = (Vec::from_iter(targets), Tiling::merging(self.source_len));
            let whole = tiling.whole();
            observer.prepare(&tiling, &mut targets.iter())?.finish(&whole);
            whole.into_fault().map_or(Ok(()), |fault| Err(Error::Fault(Box::new(fault))))?;
        }
        Ok(())
    }
}

/// A launch on a GPU takes the bins of all its rows for one set, so a row's words lie apart, in
/// runs of `run` bytes. This brings them together.
fn row_by_row(
    bytes: &[u8],
    launches: impl Iterator<Item = usize>,
    row_size: usize,
    run: usize,
) -> Vec<u8> {
    let mut sorted = Vec::with_capacity(bytes.len());
    for rows in launches.filter(|_| run > 0) {
        let launch = &bytes[sorted.len()..][..rows * row_size];
        for row in 0..rows {
            launch.chunks(run).skip(row).step_by(rows).for_each(|words| sorted.extend(words));
        }
    }
    sorted
}
