//! A random walk with an observer of every kind. The tests of ranks use it too.

use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::{
    ArgMax, Every, Histogram, Moments, Pick, ScatterAdd, Steps, Store, Total, Until,
};
use gpu_ops::{Result, Split};
use std::ops::Range;

#[gpu_operator]
pub fn wander(x: f32, #[rng] rng: &mut Rng) -> f32 {
    x + rng.normal::<f32>()
}

/// What the observers see of all the states, as text, and their snapshots of these.
pub type Seen = (String, Vec<Vec<f32>>);

/// Walks `states`, which are some of `total`, through `steps`: over a split, or else in a buffer.
pub fn walk(
    on: Result<Split, &Device>,
    states: &mut [f32],
    total: usize,
    steps: Range<u64>,
) -> Result<(Range<u64>, Seen)> {
    let pick = Pick::new((0..total as u64).rev().step_by(total / 5 + 1))?;
    let walk = pipeline![Steps(
        steps,
        [
            Until(|x: f32| x.abs() > 9.0),
            Wander { seed: 3 },
            (
                Every(1, (Total, ArgMax, Moments)),
                Every(3, Histogram::new(-4.0_f32..4.0, 6)?),
                Every(2, [|x: f32, #[index] i: u64| (i % 3, x), ScatterAdd { len: 3 }]),
                Every(5, pick as Pick),
                Every(7, Store),
            ),
        ]
    )];
    let (taken, (totals, counts, sums, paths, snapshots)) = match on {
        Ok(split) => walk.simulate_over(split, states)?,
        Err(device) => {
            let mut buffer = device.upload(states)?;
            let outcome =
                walk.simulate_with(&mut buffer, |_| std::ops::ControlFlow::Continue(()))?;
            buffer.copy_to(states)?;
            outcome
        }
    };
    // The text of a float has all its bits, and makes NaN equal itself.
    Ok((taken, (format!("{:?}", (totals, counts, sums, paths)), snapshots)))
}
