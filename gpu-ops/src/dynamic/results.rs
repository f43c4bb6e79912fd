//! What a run-time pipeline returns.

use crate::pipeline::short_name;
use crate::steps::Rows;
use crate::{Error, Result, ToHost, lock};
use smallvec::SmallVec;
use std::any::Any;
use std::fmt;
use std::sync::Mutex;

/// The result of each sink of a [`DynPipeline`](super::DynPipeline), in the order written.
///
/// Each has the type that it would have from `pipeline!`: `Buffer<f32>` for a store of `f32`,
/// `Scalar<Option<f32>>` for their minimum, `()` for a store into a given buffer.
#[derive(Default)]
pub struct Results(SmallVec<[Entry; 4]>);

struct Entry {
    /// `None` once taken.
    value: Option<Box<dyn Any + Send>>,
    name: fn() -> String,
}

impl Results {
    pub(super) fn push<R: Send + 'static>(&mut self, result: R) {
        self.0.push(Entry { value: Some(Box::new(result)), name: short_name::<R> });
    }

    /// The number of sinks.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The result of this sink, which must be an `R`.
    pub fn get<R: 'static>(&self, sink: usize) -> Result<&R> {
        let refusal = |why: String| {
            Error::invalid(format!("result {sink} is {why}, not a `{}`", short_name::<R>()))
        };
        let entry = self
            .0
            .get(sink)
            .ok_or_else(|| refusal(format!("beyond the {} there are", self.count())))?;
        let value = entry.value.as_ref().ok_or_else(|| refusal("already taken".to_owned()))?;
        value.downcast_ref().ok_or_else(|| refusal(format!("a `{}`", (entry.name)())))
    }

    /// Like [`get`](Self::get), but moves the result out.
    pub fn take<R: 'static>(&mut self, sink: usize) -> Result<R> {
        self.get::<R>(sink)?;
        let value = self.0[sink].value.take().and_then(|value| value.downcast().ok());
        Ok(*value.expect("`get` has found it"))
    }
}

impl fmt::Debug for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(|entry| (entry.name)()).collect();
        write!(f, "Results({})", names.join(", "))
    }
}

/// What one observer of a run-time loop saw.
pub struct Observations(Mutex<Rows<Results>>);

impl Observations {
    pub(super) fn new(rows: Rows<Results>) -> Self {
        Self(Mutex::new(rows))
    }

    /// The value that one of the observer's sinks had at each observation. `R` is the type of its
    /// result, as in [`Results::get`].
    pub fn get<R: ToHost + 'static>(&self, sink: usize) -> Result<Vec<R::Host>> {
        lock(&self.0).map(|results| results.get::<R>(sink)?.to_host())
    }
}

impl fmt::Debug for Observations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Observations({} rows)", lock(&self.0).count)
    }
}
