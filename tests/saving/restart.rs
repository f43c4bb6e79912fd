//! A run that is cancelled, saved and taken up again ends as an unbroken one does.

use gpu_ops::portable::sin;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::{Indices, Steps, Until};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::{ControlFlow, Range};

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Walker {
    escaped: bool,
    x: f64,
    v: f32,
}

#[gpu_operator]
fn release(_: u64, #[rng] rng: &mut Rng) -> Walker {
    Walker { escaped: false, x: rng.uniform(), v: rng.normal() }
}

#[gpu_operator]
fn jostle(walker: &mut Walker, #[step] n: u64, #[rng] rng: &mut Rng) {
    walker.v = 0.9 * walker.v + rng.normal::<f32>() + sin(n as f32);
    walker.x += 0.1 * walker.v as f64;
    walker.escaped = walker.x.abs() > 8.0;
}

#[gpu_operator]
fn has_escaped(walker: Walker) -> bool {
    walker.escaped
}

pipeline!(Walk = <Steps<Body>>);
pipeline!(Body = <Until<HasEscaped>, Jostle>);

fn walk(steps: Range<u64>) -> Walk {
    Walk::new(Steps(steps, Body::new(Until(HasEscaped), Jostle { seed: 4 })))
}

fn a_restart_gives_the_same_bits(device: &Device) -> Outcome {
    let first = || pipeline![Indices { len: 700 }, Release { seed: 4 }];
    let whole = pipeline![Indices { len: 700 }, Release { seed: 4 }, walk(0..1200) as Walk];
    let unbroken = whole.run(device)?.to_vec()?;
    assert!(unbroken.iter().any(|walker| walker.escaped));

    let folder = tempfile::tempdir()?;
    let (path, mut states) = (folder.path().join("walkers.npy"), first().run(device)?);
    walk(0..7).simulate(&mut states)?;
    let (taken, ()) = walk(7..1200).simulate_with(&mut states, |_| ControlFlow::Break(()))?;
    assert!(taken.end < 1200 && states.to_vec()? != unbroken);
    states.save(&path)?;

    // The CPU can take up what a GPU began.
    for device in [device, &Device::cpu()] {
        let mut states = device.load::<Walker>(&path)?;
        walk(taken.end..1200).simulate(&mut states)?;
        assert!(states.to_vec()? == unbroken);
    }
    Ok(())
}

on_both_back_ends!(a_restart_gives_the_same_bits);
