//! Runs that are recorded once and replayed.

pub(crate) mod capture;

use crate::cuda::Player;
use crate::{Device, Result};
use std::fmt;

type Script<'a, D, R> = Box<dyn Fn(&mut D) -> Result<R> + Send + 'a>;

/// Some data, and a closure that runs pipelines over it. [`Device::record`] makes one.
///
/// A replay has the effect of calling the closure. The CPU does call it. A GPU records its runs as a
/// CUDA graph, and once two calls in a row have given the same runs, it launches only that graph,
/// until [`data_mut`](Self::data_mut) is used. So the runs must depend on nothing else that changes.
///
/// The closure can run any pipeline on the recording's device, and make buffers of zeros. It cannot
/// wait, or copy to or from the host.
///
/// ```
/// use gpu_ops::{prelude::*, stages::Total};
///
/// let device = Device::auto()?;
/// let mut growth = device.record((device.upload(&[1, 2])?, 2), |(xs, by)| {
///     let by = *by;
///     pipeline![|x: i32, #[param] by: i32| x * by].run_in_place(&mut *xs)?;
///     pipeline![Total].run(&*xs)
/// });
/// assert_eq!(growth.replay()?.get()?, 6);
/// growth.data_mut().1 = 10;
/// assert_eq!(growth.replay()?.get()?, 60);
/// # Ok::<(), gpu_ops::Error>(())
/// ```
#[must_use = "a recording does nothing until it is replayed"]
pub struct Recording<'a, D, R = ()> {
    device: Device,
    data: D,
    script: Script<'a, D, R>,
    output: Option<R>,
    /// The graph of the last call, on a GPU.
    player: Option<Player>,
    /// Whether the data can have changed since that call.
    touched: bool,
}

impl Device {
    /// A [`Recording`] of the runs that `script` makes over `data`, which holds their buffers and
    /// whatever parameters are to change. Nothing runs until the first replay.
    pub fn record<'a, D, R>(
        &self,
        data: D,
        script: impl Fn(&mut D) -> Result<R> + Send + 'a,
    ) -> Recording<'a, D, R> {
        let script = Box::new(script);
        Recording { device: self.clone(), data, script, output: None, player: None, touched: true }
    }
}

impl<D, R> Recording<'_, D, R> {
    /// Queues the runs, and returns what the closure does. Like a run, it does not wait.
    ///
    /// If the closure fails, so does this, and its earlier runs may or may not have been queued.
    pub fn replay(&mut self) -> Result<&R> {
        capture::refuse("replay another")?;
        if self.touched || !self.player.as_ref().is_some_and(Player::is_current) {
            self.call()?;
        }
        if let Some(player) = &self.player {
            let _span = crate::trace::replay();
            player.play()?;
        }
        Ok(self.output.as_ref().expect("the closure has been called"))
    }

    fn call(&mut self) -> Result<()> {
        // Dropping the last output lets this call have its memory.
        self.output = None;
        let mut player = self.player.take().or_else(|| Player::new(&self.device));
        let tape = player.as_mut().map(Player::rewind);
        let (output, tape) = capture::during(tape, || (self.script)(&mut self.data))?;
        if let (Some(player), Some(tape)) = (&mut player, tape) {
            player.load(tape, self.touched)?;
        }
        (self.output, self.player, self.touched) = (Some(output), player, false);
        Ok(())
    }

    /// What the last replay returned, if it succeeded.
    pub fn output(&self) -> Option<&R> {
        self.output.as_ref()
    }

    /// The data, to read.
    pub fn data(&self) -> &D {
        &self.data
    }

    /// The data, to change in any way. The next replay calls the closure again, and updates the
    /// graph where the runs differ.
    pub fn data_mut(&mut self) -> &mut D {
        self.touched = true;
        &mut self.data
    }

    /// Ends the recording, and gives back the data. Replays that are queued still happen.
    pub fn into_data(self) -> D {
        self.data
    }
}

impl<D, R> fmt::Debug for Recording<'_, D, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recording(on {})", self.device)
    }
}
