//! The threads of lanes.

use crate::{Device, Error, Result};
use rayon::ThreadPoolBuilder;
use std::fmt::Display;
use std::panic::resume_unwind;
use std::thread::{Builder, Scope, ScopedJoinHandle};

/// A lane that runs beside the calling thread.
pub struct LaneThread<'scope, R>(ScopedJoinHandle<'scope, R>);

impl<'scope, R: Send + 'scope> LaneThread<'scope, R> {
    /// Starts `work`, which runs pipelines on `device`.
    pub fn spawn(
        scope: &'scope Scope<'scope, '_>,
        device: &Device,
        work: impl FnOnce() -> R + Send + 'scope,
    ) -> Result<Self> {
        // One of rayon's threads takes no jobs while it waits for a lane. All the others may be
        // waiting likewise, so a lane on the CPU cannot count on them.
        let needs_workers = !device.is_gpu() && rayon::current_thread_index().is_some();
        let workers = || ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
        let workers = needs_workers.then(workers).transpose().map_err(cannot_start)?;
        let lane = move || match workers {
            Some(workers) => workers.install(work),
            None => work(),
        };
        let thread = Builder::new().name("gpu-ops lane".into()).spawn_scoped(scope, lane);
        thread.map(Self).map_err(cannot_start)
    }

    /// Waits for its result, or passes its panic on.
    pub fn join(self) -> R {
        self.0.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}

fn cannot_start(error: impl Display) -> Error {
    Error::invalid(format!("cannot start a thread: {error}"))
}
