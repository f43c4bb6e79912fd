//! Each distribution against its theory, and every back end against the host.

use crate::assert_unrelated;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::Indices;
use gpu_ops_suite::{Outcome, emulate, on_both_back_ends};
use std::f64::consts::{PI, SQRT_2, TAU};

const COUNT: usize = 30_000;

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Sample<T> {
    uniform: T,
    normals: [T; 3],
    exponential: T,
    in_plane: [T; 2],
    in_space: [T; 3],
    die: u8,
    signed: i32,
    large: u64,
    any: i64,
}

/// The unused parameter chooses the precision.
#[gpu_operator(name = Draw)]
fn sample<T: Float>(_: u64, #[param] _like: T, #[rng] rng: &mut Rng) -> Sample<T> {
    Sample {
        uniform: rng.uniform(),
        normals: [rng.normal(), rng.normal(), rng.normal()],
        exponential: rng.exponential(),
        in_plane: rng.direction_2d::<T>().to_array(),
        in_space: rng.direction::<T>().to_array(),
        die: rng.range(1..=6),
        signed: rng.range(-1_500_000_000..1_500_000_000),
        large: rng.range(5..3 << 62),
        any: rng.range(i64::MIN..=i64::MAX),
    }
}

pipeline!(Samples<T> = <Indices, Draw<T>>);

fn on_the_host<T: Float>(count: usize) -> Vec<Sample<T>> {
    (0..count as u64).map(|index| sample(index, T::ZERO, &mut Rng::new(11, index))).collect()
}

fn give_the_same_bits(device: &Device) -> Outcome {
    fn check<T: Float>(device: &Device) -> Outcome {
        let samples = Samples::new(Indices { len: COUNT }, Draw { _like: T::ZERO, seed: 11 });
        assert!(samples.run(device)?.to_vec()? == on_the_host(COUNT));
        Ok(())
    }
    check::<f32>(device)?;
    check::<f64>(device)
}

#[test]
fn their_cuda_gives_the_same_bits_on_the_host() {
    fn check<T: Float>() {
        let found = emulate(&Draw { _like: T::ZERO, seed: 11 }, &[0; 500]);
        assert!(found.into_iter().flatten().eq(on_the_host(500)));
    }
    check::<f32>();
    check::<f64>();
}

/// The Kolmogorov-Smirnov test, which chance fails once in 10,000 times.
#[track_caller]
fn assert_uniform(values: impl Iterator<Item = f64>) {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    assert!(values.iter().all(|x| (0.0..=1.0).contains(x)));
    let gaps = values.iter().enumerate().map(|(i, x)| (x - (i as f64 + 0.5) / count).abs());
    let statistic = gaps.fold(0.0, f64::max) * count.sqrt();
    assert!(statistic < 2.23, "{statistic}");
}

fn follow_their_theory<T: Float>() {
    let all = on_the_host::<T>(COUNT);
    let each = |f: fn(&Sample<T>) -> T| all.iter().map(move |sample| f(sample).to_f64());
    assert_uniform(each(|it| it.uniform));
    assert_uniform(each(|it| it.exponential).map(|x| (-x).exp()));
    for i in 0..3 {
        assert_uniform(all.iter().map(|it| 0.5 * libm::erfc(it.normals[i].to_f64() / SQRT_2)));
        // By Archimedes, each component is uniform.
        assert_uniform(all.iter().map(|it| (it.in_space[i].to_f64() + 1.0) / 2.0));
    }
    let turn = |angle: f64| (angle + PI).clamp(0.0, TAU) / TAU;
    assert_uniform(each(|it| it.in_plane[0].atan2(it.in_plane[1])).map(turn));
    assert_uniform(each(|it| it.normals[0].atan2(it.normals[1])).map(turn));
    let is_unit =
        |v: &[T]| (v.iter().map(|&x| x * x).sum::<T>() - T::ONE).abs() < T::of(4.0) * T::EPSILON;
    assert!(all.iter().all(|it| is_unit(&it.in_plane) && is_unit(&it.in_space)));

    assert_uniform(all.iter().map(|it| f64::from(it.signed) / 3e9 + 0.5));
    assert_uniform(all.iter().map(|it| it.large as f64 / (3_u64 << 62) as f64));
    assert_uniform(all.iter().map(|it| it.any as f64 / 2_f64.powi(64) + 0.5));
    // A shortcut would favour some remainders by half.
    let thirds = all.iter().filter(|it| it.large % 3 == 2).count();
    assert!(thirds.abs_diff(COUNT / 3) < 330, "{thirds}");
    let faces = [1, 2, 3, 4, 5, 6].map(|face| all.iter().filter(|it| it.die == face).count());
    assert_eq!(faces.iter().sum::<usize>(), COUNT);
    assert!(faces.iter().all(|count| count.abs_diff(COUNT / 6) < 260), "{faces:?}");

    let row = |pair: &[Sample<T>]| {
        let ([a, b, c], next) = (pair[0].normals, pair[1]);
        [a, b, c, pair[0].uniform, pair[0].exponential, next.normals[0], next.uniform]
            .map(T::to_f32)
    };
    assert_unrelated(&Vec::from_iter(all.chunks(2).map(row)));
}

#[test]
fn singles_follow_their_theory() {
    follow_their_theory::<f32>();
}

#[test]
fn doubles_follow_their_theory() {
    follow_their_theory::<f64>();
}

/// Box and Muller's formula, with std's functions.
#[test]
fn normals_are_accurate() {
    for index in 0..5000 {
        let (mut rng, mut bits) = (Rng::new(1, index), Rng::new(1, index));
        let (a, b) = (bits.next_u64(), bits.next_u64());
        let radius = (-2.0 * ((a as f64 + 0.5) / 2_f64.powi(64)).ln()).sqrt();
        let angle = (b << 1) as i64 as f64 / 2_f64.powi(64) * PI + PI * (b >> 63) as f64;
        for expected in [radius * angle.sin(), radius * angle.cos()] {
            assert!((rng.normal::<f64>() - expected).abs() < 1e-14, "at {index}");
        }
    }
}

on_both_back_ends!(give_the_same_bits);
