//! The forms that an operator can take, its types at the boundary, and the stock operators.

use crate::check::Runner;
use gpu_ops::ops;
use gpu_ops::prelude::*;
use gpu_ops::stages::Then;
use gpu_ops::vector::Vec3;
use gpu_ops_suite::Outcome;
use std::f32::consts::PI;

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Mixed {
    tag: u8,
    value: f64,
    count: u16,
    flag: bool,
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Far = 300,
    Near = -2,
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Idle,
    Hit(Mixed, Kind),
    Wide { total: u128, letter: char },
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
struct Nested<T, const N: usize> {
    first: u8,
    events: [T; N],
}

#[gpu]
type Batch = Nested<Event, 2>;

#[gpu]
#[derive(Clone, Copy)]
struct Empty;

/// Its parameters have no layout in common with C++.
#[gpu_operator]
fn revise(
    batch: &mut Batch,
    #[param] _nothing: Empty,
    #[param] extra: (u8, Option<f64>),
    #[param] idle: &Event,
) {
    batch.first += extra.0;
    for event in &mut batch.events {
        match event {
            Event::Idle => *event = *idle,
            Event::Hit(mixed, kind) => {
                *mixed = Mixed {
                    value: mixed.value + extra.1.unwrap_or(0.0),
                    flag: !mixed.flag,
                    ..*mixed
                };
                *kind = if *kind == Kind::Far { Kind::Near } else { Kind::Far };
            }
            Event::Wide { total, .. } => *total *= 3,
        }
    }
}

fn structs_and_enums_cross_the_boundary(runner: &Runner) -> Outcome {
    let hit = Event::Hit(Mixed { tag: 9, value: 0.5, count: 65_000, flag: false }, Kind::Far);
    let wide = Event::Wide { total: 1 << 100, letter: 'λ' };
    let inputs = [[hit, wide], [Event::Idle, hit]].map(|events| Nested { first: 1, events });
    let mut expected = inputs;
    expected.iter_mut().for_each(|batch| revise(batch, Empty, (2, Some(0.25)), &wide));
    assert_eq!(
        runner.run(Revise { _nothing: Empty, extra: (2, Some(0.25)), idle: wide }, &inputs)?,
        expected
    );
    Ok(())
}

#[gpu]
const TAPS: [f32; 2] = [0.25, 0.75];

#[gpu_operator]
struct Chirp {
    rate: f32,
}

#[gpu_operator]
impl Chirp {
    fn new(turns: f32) -> Self {
        Self { rate: 2.0 * PI * turns }
    }

    #[gpu(host)]
    fn label(&self) -> String {
        format!("{:.0}", self.rate)
    }

    fn apply(&self, x: f32, #[index] i: usize) -> f32 {
        x * TAPS[i % 2] + self.rate * i as f32
    }
}

fn a_struct_is_an_operator_and_sees_the_index(runner: &Runner) -> Outcome {
    let chirp = Chirp::new(0.5);
    assert_eq!(chirp.label(), "3");
    assert_eq!(runner.run(chirp, &[4.0, 4.0, 8.0])?, [1.0, 3.0 + PI, 2.0 + PI * 2.0]);
    Ok(())
}

mod first {
    #[gpu_ops::gpu]
    pub fn step(x: i32) -> i32 {
        x + 1
    }
}

#[gpu]
mod second {
    pub fn step(x: i32) -> i32 {
        x * 10
    }

    pub trait Triple {
        fn triple(self) -> Self;
    }
    impl Triple for i32 {
        fn triple(self) -> i32 {
            self * 3
        }
    }

    /// The translator has a type of this name built in.
    pub struct Complex(pub i32);
}
use second::{Complex, step as other_step};

#[gpu_operator(name = Steps)]
fn double(new: i32) -> i32 {
    use second::Triple;
    self::Complex(other_step(first::step(new)).triple()).0
}

fn names_resolve_as_in_rust(runner: &Runner) -> Outcome {
    runner.check(Steps, |x| (x + 1) * 30, &[0, -4], 0.0)
}

#[gpu_operator(fast_math)]
fn fast_residual(x: f32) -> f32 {
    x * x - 1.0
}

#[gpu_operator]
fn exact_residual(x: f32) -> f32 {
    x * x - 1.0
}

#[gpu_operator(fast_math)]
fn fast_wave<T: Float>(x: T) -> T {
    let mut sum = x.exp() / (x.sqrt() + T::ONE);
    sum += x.sin() * x.ln();
    sum
}

fn fast_math_leaves_its_neighbours_exact(runner: &Runner) -> Outcome {
    // The square of this loses its last bits unless it is fused with the subtraction.
    let x = 1.0 + 3.0 / 8192.0;
    let (fused, exact) = (f32::mul_add(x, x, -1.0), x * x - 1.0);
    let is_cpu = matches!(runner, Runner::On(device) if !device.is_gpu());
    let difference =
        ops::SumOf(FastResidual, ops::Scaled { operator: ExactResidual, factor: -1.0_f32 });
    assert_ne!(fused, exact);
    assert_eq!(runner.run(difference, &[x])?, [if is_cpu { 0.0 } else { fused - exact }]);
    runner.check(FastWave, fast_wave::<f32>, &[0.5, 1.5, 3.0], 64.0)?;
    runner.check(FastWave, fast_wave::<f64>, &[0.5, 1.5, 3.0], 16.0)
}

#[gpu_operator(unsafe(
    cuda = "return T(x + shift) * N; // the host's body differs, to tell them apart"
))]
fn escape<T: Float, const N: usize>(x: T, #[param] shift: T, #[param] _marker: [u8; N]) -> T {
    vec![x, shift].into_iter().sum()
}

fn an_operator_can_bring_its_own_cuda(runner: &Runner) -> Outcome {
    let is_cpu = matches!(runner, Runner::On(device) if !device.is_gpu());
    assert_eq!(
        runner.run(Escape { shift: 0.5, _marker: [0; 3] }, &[1.0_f64])?,
        [if is_cpu { 1.5 } else { 4.5 }]
    );
    Ok(())
}

fn stock_operators_compute_what_they_say(runner: &Runner) -> Outcome {
    let inputs = [-3.7_f32, -0.5, 0.0, 0.6, 2.5, 300.0];
    let arithmetic = Then(
        Then(ops::Offset { amount: 1.0 }, ops::Square),
        Then(ops::Scale { factor: 3.0 }, ops::Divide { divisor: 7.0 }),
    );
    runner.check(arithmetic, |x: f32| (x + 1.0) * (x + 1.0) * 3.0 / 7.0, &inputs, 0.0)?;
    let narrow = Then(
        Then(ops::Negate, ops::Clamp { min: -2.0, max: 3.0 }),
        Then(ops::Round, Then(ops::ToI8, ops::ToU32)),
    );
    runner.check(narrow, |x: f32| (-x).clamp(-2.0, 3.0).round() as i8 as u32, &inputs, 0.0)?;
    let functions = ops::ProductOf(
        Then(ops::Abs, ops::Power { exponent: 1.5 }),
        ops::SumOf(ops::Cos, Then(ops::Tanh, ops::Exp)),
    );
    runner.check(
        functions,
        |x: f32| x.abs().powf(1.5) * (x.cos() + x.tanh().exp()),
        &inputs[1..],
        16.0,
    )?;
    let shifted = runner
        .run(Then(ops::Offset { amount: Vec3::splat(1_u8) }, ops::Square), &[Vec3::new(1, 2, 3)])?;
    assert_eq!(shifted, [Vec3::new(4, 9, 16)]);
    Ok(())
}

fn buffers_hold_halves_and_complex_numbers(runner: &Runner) -> Outcome {
    let (z, h) = (num_complex::Complex::new(1.0_f64, 2.0), half::f16::from_f32(1.001));
    assert_eq!(runner.run(Then(ops::Scale { factor: z }, ops::Negate), &[z])?, [-(z * z)]);
    assert_eq!(runner.run(ops::Square, &[h])?, [h * h]);
    assert_eq!(runner.run(ops::Square, &[half::bf16::MAX])?, [half::bf16::INFINITY]);
    Ok(())
}

crate::on_every_runner!(
    structs_and_enums_cross_the_boundary,
    a_struct_is_an_operator_and_sees_the_index,
    names_resolve_as_in_rust,
    fast_math_leaves_its_neighbours_exact,
    an_operator_can_bring_its_own_cuda,
    stock_operators_compute_what_they_say,
    buffers_hold_halves_and_complex_numbers,
);

#[test]
fn vectors_convert_to_and_from_other_crates() {
    let ours = Vec3::new(1.0_f32, 2.0, 3.0);
    assert_eq!(glam::Vec3A::from(ours), glam::vec3a(1.0, 2.0, 3.0));
    assert_eq!(Vec3::from(glam::dvec3(1.0, 2.0, 3.0)), ours.cast());
    assert_eq!(nalgebra::Vector3::from(ours).z, 3.0);
    assert_eq!(Vec3::from(nalgebra::Vector3::new(1.0, 2.0, 3.0)), ours);
}
