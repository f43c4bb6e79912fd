//! The system that these tests simulate, and a plain loop to compare with.

use fastrand::Rng;
use gpu_ops::prelude::*;
use std::ops::Range;

/// It has padding, and fields of three sizes.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bob {
    pub angle: f64,
    pub speed: f32,
    pub fate: Fate,
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Swinging,
    OverLeft,
    OverRight,
}

/// Gravity, and a push that changes with time.
#[gpu_operator(register)]
pub fn pull(bob: Bob, #[step] n: u64, #[param] push: f32) -> Bob {
    let angle = bob.angle as f32;
    let force = angle * angle * angle / 6.0 - angle + push * ((n % 7) as f32 - 3.0);
    Bob { speed: bob.speed + 0.05 * force, ..bob }
}

#[gpu_operator(register)]
pub fn swing(bob: Bob) -> Bob {
    let angle = bob.angle + 0.05 * f64::from(bob.speed);
    let fate = match angle {
        ..-2.0 => Fate::OverLeft,
        2.0.. => Fate::OverRight,
        _ => Fate::Swinging,
    };
    Bob { angle, fate, ..bob }
}

#[gpu_operator(register)]
pub fn is_over(bob: Bob) -> bool {
    bob.fate != Fate::Swinging
}

#[gpu_operator(register)]
pub fn speed(bob: Bob) -> f32 {
    bob.speed
}

pub const PUSH: f32 = 0.25;
pub const LENGTHS: [usize; 6] = [0, 1, 33, 1024, 1025, 35_003];

pub fn bobs(len: usize) -> Vec<Bob> {
    let mut rng = Rng::with_seed(len as u64);
    let bob =
        |_| Bob { angle: rng.f64() - 0.5, speed: 4.0 * rng.f32() - 2.0, fate: Fate::Swinging };
    (0..len).map(bob).collect()
}

/// The states after each of the steps.
pub fn history(first: &[Bob], steps: Range<u64>) -> Vec<Vec<Bob>> {
    let mut bobs = first.to_vec();
    let step = |n| {
        let swinging = bobs.iter_mut().filter(|bob| bob.fate == Fate::Swinging);
        swinging.for_each(|bob| *bob = swing(pull(*bob, n, PUSH)));
        bobs.clone()
    };
    steps.map(step).collect()
}

pub fn after(first: &[Bob], steps: Range<u64>) -> Vec<Bob> {
    history(first, steps).pop().unwrap_or(first.to_vec())
}

/// The sum in the order that reductions promise.
pub fn tree_sum(values: &[f32]) -> f32 {
    if values.len() <= 1 {
        return values.first().copied().unwrap_or(0.0);
    }
    let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
    tree_sum(left) + tree_sum(right)
}

pub fn speeds(bobs: &[Bob]) -> Vec<f32> {
    bobs.iter().map(|bob| bob.speed).collect()
}
