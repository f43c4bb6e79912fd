//! Enums, arrays and `Vec`s of operators.

use gpu_ops::ops::Choose;
use gpu_ops::prelude::*;
use gpu_ops::stages::Total;
use gpu_ops::{Context, Error, Operator};
use gpu_ops_suite::{Outcome, on_both_back_ends};

#[gpu_operator]
fn kick<T: Float>(x: T, #[param] by: T) -> T {
    x + by
}

#[gpu_operator]
fn damp<T: Float>(x: T, #[param] keep: T) -> T {
    x * keep
}

#[gpu_operator]
fn mirror<T: Float>(x: T, #[index] i: u64) -> T {
    if i % 2 == 0 { -x } else { x }
}

#[gpu_operator]
fn aperture<T: Float>(x: T, #[param] radii: &[T]) -> T {
    assert!(x.abs() < T::of(1e6), "lost");
    radii.iter().fold(x, |x, radius| x.min(*radius))
}

#[gpu_operator]
#[derive(Clone, Debug)]
enum Part<T: Float> {
    Kick(Kick<T>),
    Damp(Damp<T>),
    Mirror(Mirror),
    Aperture(Aperture<T>),
    Pair([Kick<T>; 2]),
}

pipeline!(Line<T> = <Vec<Part<T>>>);

/// What a part does, written out apart from the operators.
fn reference<T: Float>(part: &Part<T>, x: T, index: usize) -> T {
    match part {
        Part::Kick(it) => x + it.by,
        Part::Damp(it) => x * it.keep,
        Part::Mirror(_) => x * T::of([-1.0, 1.0][index % 2]),
        Part::Aperture(it) => {
            it.radii.iter().copied().chain([x]).reduce(T::min).expect("x is there")
        }
        Part::Pair([a, b]) => x + a.by + b.by,
    }
}

fn random_parts<T: Float>(len: usize, rng: &mut fastrand::Rng) -> Vec<Part<T>> {
    let part = |_| {
        let (kind, radii, value) = (rng.u8(..5), rng.usize(..40), T::of(rng.f64()));
        match kind {
            0 => Part::Kick(Kick { by: value }),
            1 => Part::Damp(Damp { keep: value }),
            2 => Part::Mirror(Mirror),
            3 => Part::Aperture(Aperture {
                radii: (0..radii).map(|_| T::of(rng.f64() * 90.0)).collect(),
            }),
            _ => Part::Pair([Kick { by: value }, Kick { by: T::ONE }]),
        }
    };
    (0..len).map(part).collect()
}

fn in_order<T: Float>(device: &Device) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(5);
    let inputs: Vec<_> = (0..3_001).map(|i| T::of(f64::from(i) / 100.0)).collect();
    // Up to 16 travel with the launch, and more are uploaded.
    for len in [0, 1, 8, 16, 17, 300] {
        let parts = random_parts::<T>(len, &mut rng);
        let expected: Vec<_> = inputs
            .iter()
            .enumerate()
            .map(|(i, x)| parts.iter().fold(*x, |x, part| reference(part, x, i)))
            .collect();
        let line = Line::new(parts);
        assert!(line.is_compiled_for::<T>(), "a list needs no NVRTC when it runs");
        assert_eq!(line.apply(device, &inputs)?, expected, "{len} parts");
    }
    Ok(())
}

fn a_list_applies_its_operators_in_order(device: &Device) -> Outcome {
    in_order::<f32>(device)?;
    in_order::<f64>(device)
}

fn a_fault_names_the_entry_that_failed(device: &Device) -> Outcome {
    let line =
        Line::new(vec![Part::Damp(Damp { keep: 1e3 }), Part::Aperture(Aperture { radii: vec![] })]);
    let Err(Error::Fault(fault)) = line.apply(device, &[1.0_f32, 5e3, 6e3]) else {
        panic!("no fault")
    };
    assert_eq!(
        (fault.operator.as_str(), fault.index, fault.message.as_str()),
        ("aperture", 1, "lost")
    );
    Ok(())
}

#[gpu_operator]
fn region(x: f32) -> usize {
    x as usize / 10
}

fn each_element_can_choose_its_entry(device: &Device) -> Outcome {
    let among = vec![
        Part::Kick(Kick { by: 0.5_f32 }),
        Part::Damp(Damp { keep: 2.0 }),
        Part::Pair([Kick { by: 1.0 }; 2]),
    ];
    let by_region = pipeline![Choose { by: Region, among: among as Vec<Part<f32>> }];
    assert!(by_region.is_compiled_for::<f32>());
    assert_eq!(by_region.apply(device, &[25.0, 3.0, 11.0])?, [27.0, 3.5, 22.0]);
    let Err(Error::Fault(fault)) = by_region.apply(device, &[0.0, 30.0]) else {
        panic!("no fault")
    };
    assert_eq!(
        (fault.index, fault.message.as_str()),
        (1, "index out of bounds: the len is 3 but the index is 3")
    );
    Ok(())
}

#[gpu_operator]
fn turns(
    mut x: f32,
    #[param] ring: &Vec<Part<f32>>,
    #[param] count: u32,
    #[context] context: &mut Context,
) -> f32 {
    for _ in 0..count {
        x = ring.call(x, context);
    }
    x
}

fn lists_nest_in_operators_and_feed_sinks(device: &Device) -> Outcome {
    let ring = vec![Part::Kick(Kick { by: 1.0 }), Part::Damp(Damp { keep: 2.0 })];
    let kicks = [Kick { by: 1.0_f32 }, Kick { by: 2.0 }];
    let total = pipeline![Turns { ring, count: 2 }, kicks as [Kick<f32>; 2], Total];
    assert!(total.is_compiled_for::<f32>());
    assert_eq!(total.apply(device, &[0.0_f32, 1.0])?, 9.0 + 13.0);
    let unbuilt = gpu_ops::Fused::new([vec![kicks; 20], vec![]], &[]);
    assert_eq!(unbuilt.apply(device, &[0.5_f32])?, [60.5]);
    Ok(())
}

on_both_back_ends!(
    a_list_applies_its_operators_in_order,
    a_fault_names_the_entry_that_failed,
    each_element_can_choose_its_entry,
    lists_nest_in_operators_and_feed_sinks
);

#[test]
fn short_lists_run_emulated() {
    let parts = vec![
        Part::Pair([Kick { by: 1.0 }; 2]),
        Part::Mirror(Mirror),
        Part::Aperture(Aperture { radii: vec![3.5, 9.0] }),
    ];
    assert_eq!(gpu_ops_suite::emulate(&[parts], &[1.0_f32, 2.0]), [Ok(-3.0), Ok(3.5)]);
}

#[gpu_operator]
#[derive(Clone, Default, PartialEq)]
struct Weights {
    of: Vec<f32>,
}

#[gpu_operator]
impl Weights {
    fn apply(&self, x: f32) -> f32 {
        if *self == Self::default() { -x } else { x * self.of[0] }
    }
}

#[test]
fn an_operator_with_a_list_has_its_derives() {
    let run = |of| gpu_ops_suite::emulate(&Weights { of }, &[3.0_f32]);
    assert_eq!((run(vec![]), run(vec![2.0])), (vec![Ok(-3.0)], vec![Ok(6.0)]));
}
