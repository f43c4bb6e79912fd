//! Finds the period of a pendulum at many amplitudes, and compares it with the exact one.
//!
//! Each pendulum adapts its own step, by the embedded pair of Dormand and Prince, and stops as it
//! passes the bottom. Those that start near the top take the longest.

mod common;

use gpu_ops::portable::sin;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Count, Every, Filter, Linspace, Steps, Until};
use std::f64::consts::{PI, TAU};
use std::ops::ControlFlow;
use std::time::Instant;

/// No pendulum needs as many.
const MOST_STEPS: u64 = 300;
const PERIOD_OF_COUNTS: u64 = 5;

/// Its units make the period of small swings 2π.
#[gpu]
#[derive(Clone, Copy, Debug)]
pub struct Pendulum {
    /// The angle from which it was let go.
    pub amplitude: f64,
    /// The angle, and its rate of change.
    y: [f64; 2],
    /// Once it has stopped, a quarter of the period.
    pub time: f64,
    /// The length of the next step to try.
    h: f64,
    /// Why it stopped, if it has.
    pub fate: Fate,
}

/// What has become of a pendulum.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// It is still on its way.
    Falling,
    /// It has reached the bottom.
    Arrived,
    /// No step is short enough for the tolerance.
    Stalled,
}

/// The weights of the earlier slopes in each stage. The last stage is the solution of order five.
#[gpu]
const STAGES: [[f64; 6]; 7] = [
    [0.0; 6],
    [1.0 / 5.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    [3.0 / 40.0, 9.0 / 40.0, 0.0, 0.0, 0.0, 0.0],
    [44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0, 0.0, 0.0, 0.0],
    [19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0, 0.0, 0.0],
    [9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0, 0.0],
    [35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];

/// The difference between the solutions of orders five and four.
#[gpu]
const ERROR: [f64; 7] = [
    71.0 / 57600.0,
    0.0,
    -71.0 / 16695.0,
    71.0 / 1920.0,
    -17253.0 / 339200.0,
    22.0 / 525.0,
    -1.0 / 40.0,
];

/// The state after a time `h`, and an estimate of its error.
#[gpu]
fn dormand_prince(start: [f64; 2], h: f64) -> ([f64; 2], f64) {
    let (mut y, mut slopes, mut error) = (start, [[0.0; 2]; 7], [0.0; 2]);
    for stage in 0..7 {
        y = start;
        for earlier in 0..stage {
            y = [0, 1].map(|i| y[i] + h * STAGES[stage][earlier] * slopes[earlier][i]);
        }
        slopes[stage] = [y[1], -sin(y[0])];
        error = [0, 1].map(|i| error[i] + h * ERROR[stage] * slopes[stage][i]);
    }
    (y, error[0].abs().max(error[1].abs()))
}

/// Tries a step, keeps it if it is accurate enough, and picks the next.
#[gpu_operator]
fn try_step(pendulum: &mut Pendulum, #[param] tolerance: f64) {
    let (y, error) = dormand_prince(pendulum.y, pendulum.h);
    let allowed = tolerance * pendulum.amplitude;
    if error <= allowed {
        (pendulum.y, pendulum.time) = (y, pendulum.time + pendulum.h);
    }
    // The error goes as the fifth power of the step. The fourth root is nearly as good, and exact
    // on every device.
    let h = pendulum.h.abs() * (0.8 * (allowed / error).sqrt().sqrt()).clamp(0.2, 4.0);
    // Newton's method takes over for the last steps, which may go back.
    let to_bottom = -pendulum.y[0] / pendulum.y[1];
    pendulum.h = if to_bottom.abs() < h { to_bottom } else { h };
    if to_bottom.abs() < 1e-13 {
        pendulum.fate = Fate::Arrived;
    } else if h < 1e-14 {
        pendulum.fate = Fate::Stalled;
    }
}

#[gpu_operator]
fn release(amplitude: f64) -> Pendulum {
    Pendulum { amplitude, y: [amplitude, 0.0], time: 0.0, h: 0.01, fate: Fate::Falling }
}

#[gpu_operator]
fn has_stopped(pendulum: Pendulum) -> bool {
    pendulum.fate != Fate::Falling
}

/// Lets `count` pendulums fall. It also returns how many had stopped, every few steps.
pub fn sweep(
    device: &Device,
    count: usize,
    tolerance: f64,
    progress: impl FnMut(u64) -> ControlFlow<()>,
) -> gpu_ops::Result<(Vec<Pendulum>, Vec<u64>)> {
    let mut pendulums =
        pipeline![Linspace::<f64>::new(0.01, PI - 0.001, count), Release].run(device)?;
    let fall = pipeline![Steps(
        0..MOST_STEPS,
        [
            Until(HasStopped),
            TryStep { tolerance },
            Every(PERIOD_OF_COUNTS, [Filter(HasStopped), Count]),
        ]
    )];
    let (_, stopped) = fall.simulate_with(&mut pendulums, progress)?;
    Ok((pendulums.to_vec()?, stopped))
}

/// The period is an elliptic integral, which Gauss wrote as an arithmetic-geometric mean.
pub fn exact_period(amplitude: f64) -> f64 {
    let means = |(a, b): (f64, f64), _| ((a + b) / 2.0, (a * b).sqrt());
    TAU / (0..10).fold((1.0, (amplitude / 2.0).cos()), means).0
}

fn main() -> gpu_ops::Result<()> {
    let device = Device::auto()?;
    let (count, began) = (if device.is_gpu() { 1 << 22 } else { 1 << 17 }, Instant::now());
    let (pendulums, stopped) =
        sweep(&device, count, 1e-11, common::progress("Falling", MOST_STEPS))?;
    println!("{count} pendulums, in {:.2?} on {device}\n", began.elapsed());

    let periods = pendulums.iter().step_by(count / 512).map(|it| (it.amplitude, 4.0 * it.time));
    common::plot("The period, against the amplitude", &[&Vec::from_iter(periods)]);
    let steps = (1..).map(|row| (row * PERIOD_OF_COUNTS) as f64);
    let share = steps.zip(stopped).map(|(steps, stopped)| (steps, stopped as f64 / count as f64));
    common::plot("The share that has stopped, against the steps tried", &[&Vec::from_iter(share)]);

    let arrived = || pendulums.iter().filter(|it| it.fate == Fate::Arrived);
    let error = |it: &Pendulum| (4.0 * it.time / exact_period(it.amplitude) - 1.0).abs();
    let worst = arrived().map(error).fold(0.0, f64::max);
    println!(
        "{} arrived. The largest relative error of a period is {worst:.1e}.",
        arrived().count()
    );
    Ok(())
}
