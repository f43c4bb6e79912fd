//! Runs a loop in place, as many short launches.

use super::body::Keeps;
use super::pace::in_slices;
use super::window::Window;
use super::{Body, Looping, Observer, Progress, Recording, Steps};
use crate::data::View;
use crate::encoder::Encoder;
use crate::pipeline::{Description, Given, InPlace, Part, Program, Role, Run, execute};
use crate::{Device, Element, Result, Stage};
use std::ops::Range;

/// The core of a pipeline that is one [`Steps`] over states of type `T`.
///
/// # Safety
///
/// Only gpu-ops implements it.
#[diagnostic::on_unimplemented(
    message = "only a pipeline that is one `Steps` can be simulated",
    note = "run the stages before and after the loop as pipelines of their own"
)]
pub unsafe trait Simulation<T>: Looping<T> {
    /// What its observers record: a `Vec` for each, or `()` if it has none.
    type Records;

    #[doc(hidden)]
    fn declare(description: &mut Description);

    #[doc(hidden)]
    fn records(&self, recordings: &[Recording]) -> Result<Self::Records>;
}

// SAFETY: it lowers to a `Stage::Loop` and a store.
unsafe impl<T: Element, B> Simulation<T> for Steps<B>
where
    B: Stage<Core: Body<T, Output: Keeps<T>>> + Sync,
{
    type Records = <B::Core as Body<T>>::Records;

    fn declare(description: &mut Description) {
        B::Core::declare(description);
    }

    fn records(&self, recordings: &[Recording]) -> Result<Self::Records> {
        self.1.core().records(&mut recordings.iter())
    }
}

/// Steps of one state in the first slice: for a cheap body, about 0.1 ms of a GPU or of a core.
const FIRST_WORK: [u64; 2] = [1 << 16, 1 << 26];
/// Fewer states than these leave a CPU or a GPU partly idle, so they take no less time.
const FILLING: [usize; 2] = [1 << 8, 1 << 17];

/// An observer's reductions keep a total for each tile and row: a launch has about 32 MiB of them.
const MOST_TOTALLED_BYTES: usize = 1 << 32;
/// The bins of all its rows should fit in a block's shared memory.
const MOST_BIN_BYTES: usize = 24 << 10;
/// The CPU prepares every observation of a launch before it starts.
const MOST_ROWS: usize = 4096;

/// Takes `states` through the loop, which is all of the pipeline that `program` names and `encode`
/// writes. Returns the steps that were taken, and a recording for each observer.
pub fn simulate<T: Element>(
    looping: &dyn Looping<T>,
    program: &Program,
    encode: &dyn Fn(&mut Encoder),
    states: impl InPlace<Item = T, Element = T>,
    progress: Progress,
) -> Result<(Range<u64>, Vec<Recording>)> {
    let mut all = Run::empty();
    states.begin(&mut all);
    let (states, course) = (all.inputs[0].resolved()?, Course::new(looping, program, encode));
    let (device, len) = (&states.memory.device, states.capacity);
    let mut recordings = course.recordings(device, len, len, Part::Whole)?;
    let taken = in_slices(course.steps.clone(), first_slice(device, len), progress, |slice| {
        course.take(states, Part::Whole, &recordings, &slice, &mut drop)
    })?;
    recordings.iter_mut().for_each(|recording| recording.steps = taken.clone());
    Ok((taken, recordings))
}

/// A loop, ready to take any states through any of its steps.
pub(super) struct Course<'a, T> {
    looping: &'a dyn Looping<T>,
    program: &'a Program<'a>,
    parameters: Encoder,
    pub observers: Vec<Box<dyn Observer<T> + 'a>>,
    pub steps: Range<u64>,
}

impl<'a, T: Element> Course<'a, T> {
    pub fn new(
        looping: &'a dyn Looping<T>,
        program: &'a Program,
        encode: &dyn Fn(&mut Encoder),
    ) -> Self {
        let (Range { start, end }, mut parameters) = (looping.steps(), Encoder::default());
        encode(&mut parameters);
        Self {
            looping,
            program,
            parameters,
            observers: looping.observers(),
            steps: start..end.max(start),
        }
    }

    /// One for each observer, of `len` states among `source_len`.
    pub fn recordings(
        &self,
        device: &Device,
        len: usize,
        source_len: usize,
        part: Part,
    ) -> Result<Vec<Recording>> {
        let recording = |observer| {
            Recording::new(observer, device, (len, source_len), part, self.steps.clone())
        };
        self.observers.iter().map(|observer| recording(&**observer)).collect()
    }

    /// Takes `states` through `slice`, and waits. It tells `launched` the steps of each launch.
    pub fn take(
        &self,
        states: View,
        part: Part,
        recordings: &[Recording],
        slice: &Range<u64>,
        launched: &mut dyn FnMut(Range<u64>),
    ) -> Result<()> {
        // A kernel counts its steps in 32 bits.
        let longest =
            recordings.iter().map(|it| longest_window(it, states.capacity).min(i32::MAX as u64));
        let length = longest.min().unwrap_or(u64::MAX);
        for start in slice.clone().step_by(length as usize) {
            let steps = start..slice.end.min(start.saturating_add(length));
            let mut run = Run::empty();
            run.read(&[states]);
            run.write_in_place();
            (run.parameters, run.part) = (self.parameters.clone(), part);
            run.parameters.replace_first_steps(&steps);
            launched(steps.clone());
            let window =
                Window { looping: self.looping, observers: &self.observers, recordings, steps };
            execute::<_, T, Given>(&window, self.program, &mut run)?;
        }
        states.memory.wait()
    }
}

/// The steps in the first slice, for `len` states.
pub(super) fn first_slice(device: &Device, len: usize) -> u64 {
    let kind = usize::from(device.is_gpu());
    (FIRST_WORK[kind] / len.max(FILLING[kind]) as u64).max(1)
}

/// The most steps that one launch should take, for this observer's sake.
fn longest_window(recording: &Recording, len: usize) -> u64 {
    let (mut totalled, mut bins) = (0, 0);
    for (role, elements) in recording.roles() {
        match role {
            Role::Total { size } => totalled += size * len / 2,
            Role::Bins { size, .. } => bins += size * elements / 2,
            _ => {}
        }
    }
    let rows = (MOST_TOTALLED_BYTES / totalled.max(1)).min(MOST_BIN_BYTES / bins.max(1));
    recording.period.saturating_mul(rows.clamp(1, MOST_ROWS) as u64)
}
