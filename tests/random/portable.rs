//! The portable functions: their accuracy, and that every back end gives the same bits.

use gpu_ops::portable::{cos, exp, ln, sin};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Indices, Reduce};
use gpu_ops_suite::{Outcome, emulate, on_both_back_ends};

#[gpu_operator]
fn all_four<T: Float>(x: T) -> [T; 4] {
    [exp(x), ln(x), sin(x), gpu_ops::portable::cos(x)]
}

/// Special values, random bit patterns, and the ranges where the functions are most used.
fn arguments<T: Float>(count: usize, from_bits: fn(u64) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(1);
    let tiny = [T::ZERO, T::ZERO.next_up(), T::MIN_POSITIVE];
    let special = tiny.into_iter().chain([T::ONE, T::MAX, T::INFINITY, T::NAN]);
    let mut all = Vec::from_iter(special.flat_map(|x| [x, -x]));
    for _ in 0..count {
        all.extend(
            [2.0, 110.0, 760.0, 1e6, 5e14].map(|size| T::of(size * (2.0 * rng.f64() - 1.0))),
        );
        all.extend([from_bits(rng.u64(..)), T::FRAC_PI_2 * T::of(rng.u32(..600_000).into())]);
    }
    all
}

fn singles(count: usize) -> Vec<f32> {
    arguments(count, |bits| f32::from_bits(bits as u32))
}

fn doubles(count: usize) -> Vec<f64> {
    arguments(count, f64::from_bits)
}

#[track_caller]
fn assert_as_on_the_host<T: Float>(xs: &[T], found: &[[T; 4]]) {
    let bits = |y: T| (!y.is_nan()).then(|| y.to_f64().to_bits());
    assert_eq!(xs.len(), found.len());
    for (&x, ys) in xs.iter().zip(found) {
        assert_eq!(ys.map(bits), all_four(x).map(bits), "at {x:?}");
    }
}

fn give_the_same_bits(device: &Device) -> Outcome {
    let (singles, doubles) = (singles(5000), doubles(5000));
    assert_as_on_the_host(&singles, &pipeline![|x: f32| all_four(x)].apply(device, &singles)?);
    assert_as_on_the_host(&doubles, &pipeline![|x: f64| all_four(x)].apply(device, &doubles)?);
    Ok(())
}

#[test]
fn their_cuda_gives_the_same_bits_on_the_host() {
    fn check<T: Float>(xs: &[T]) {
        let found = emulate(&AllFour, xs).into_iter().map(|ys| ys.expect("nothing panics"));
        assert_as_on_the_host(xs, &Vec::from_iter(found));
    }
    check(&singles(500));
    check(&doubles(500));
}

/// What std gives in double precision, but for angles that are refused.
#[gpu]
fn reference<T: Float>(x: T, largest_angle: f64) -> [f64; 4] {
    let x = x.to_f64();
    let angle = if x.abs() < largest_angle { x } else { f64::NAN };
    [x.exp(), x.ln(), angle.sin(), angle.cos()]
}

/// The error in units of the last place. Infinities, NaN and the sign must be right.
#[gpu]
fn error<T: Float>(found: T, exact: f64) -> f64 {
    let rounded = T::of(exact);
    if rounded.is_nan() {
        return if found.is_nan() { 0.0 } else { f64::INFINITY };
    }
    if found.is_nan() || found.is_sign_negative() != rounded.is_sign_negative() {
        return f64::INFINITY;
    }
    if rounded.is_infinite() {
        return if found == rounded { 0.0 } else { f64::INFINITY };
    }
    (found.to_f64() - exact).abs() / (rounded.abs().next_up() - rounded.abs()).to_f64()
}

#[gpu]
fn errors<T: Float>(x: T, largest_angle: f64) -> [f64; 4] {
    let (found, exact) = (all_four(x), reference(x, largest_angle));
    std::array::from_fn(|i| error(found[i], exact[i]))
}

#[gpu_operator]
fn worse(a: [f64; 4], b: [f64; 4]) -> [f64; 4] {
    std::array::from_fn(|i| a[i].max(b[i]))
}

#[track_caller]
fn assert_within(worst: Option<[f64; 4]>, bounds: [f64; 4]) {
    println!("exp, ln, sin and cos are within {worst:.3?} units");
    assert!(worst.is_some_and(|worst| worse(worst, bounds) == bounds), "{worst:?}");
}

/// A GPU tries every `f32`.
fn singles_are_accurate(device: &Device) -> Outcome {
    let stride: u64 = if device.is_gpu() { 1 } else { 20_011 };
    let sweep = pipeline![
        Indices { len: (1 << 32) / stride as usize },
        |i: u64, #[param] stride: u64| errors(f32::from_bits((i * stride) as u32), 1_048_576.0),
        Reduce(Worse),
    ];
    assert_within(sweep.run(device)?.get()?, [1.0, 1.0, 2.0, 2.0]);
    Ok(())
}

#[test]
fn doubles_are_accurate() {
    let each = doubles(30_000).into_iter().map(|x| errors(x, 2_f64.powi(49)));
    assert_within(each.reduce(worse), [1.0, 1.0, 2.0, 2.0]);
}

#[test]
fn exact_values_are_exact() {
    assert_eq!([exp(0.0), ln(1.0), sin(0.0), cos(0.0)], [1.0_f32, 0.0, 0.0, 1.0]);
    assert_eq!([exp(0.0), ln(1.0), sin(0.0), cos(0.0)], [1.0_f64, 0.0, 0.0, 1.0]);
}

on_both_back_ends!(give_the_same_bits, singles_are_accurate);
