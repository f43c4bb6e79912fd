//! Who does the scan: one device, or the ranks of an MPI job.

use gpu_ops::{Device, Element, Result, Split};
use std::ops::Range;

pub trait Crew {
    /// Where this process works.
    fn device(&self) -> &Device;
    fn split(&self) -> Split<'_>;
    /// This process's part of `len` ions.
    fn share(&self, len: usize) -> Range<usize>;
    /// Whether this process reports for all.
    fn speaks(&self) -> bool;
    /// Gives the one that speaks everybody's values, and the others none.
    fn gather<T: Element>(&self, values: Vec<T>) -> Result<Vec<T>>;
    fn describe(&self) -> String;
}

impl Crew for Device {
    fn device(&self) -> &Device {
        self
    }

    fn split(&self) -> Split<'_> {
        Split::over(self)
    }

    fn share(&self, len: usize) -> Range<usize> {
        0..len
    }

    fn speaks(&self) -> bool {
        true
    }

    fn gather<T: Element>(&self, values: Vec<T>) -> Result<Vec<T>> {
        Ok(values)
    }

    fn describe(&self) -> String {
        self.to_string()
    }
}

#[cfg(feature = "mpi")]
impl Crew for gpu_ops::Ranks {
    fn device(&self) -> &Device {
        self.device()
    }

    fn split(&self) -> Split<'_> {
        Split::over(self)
    }

    fn share(&self, len: usize) -> Range<usize> {
        self.share(len)
    }

    fn speaks(&self) -> bool {
        self.rank() == 0
    }

    fn gather<T: Element>(&self, values: Vec<T>) -> Result<Vec<T>> {
        Ok(self.gather(&values)?.unwrap_or_default())
    }

    fn describe(&self) -> String {
        format!("{} as rank {} of {}", self.device(), self.rank(), self.count())
    }
}
