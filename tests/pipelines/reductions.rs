//! Reductions, alone and several at once.

use crate::samples::{Matrix, Multiply, assert_same, for_each_input, multiply, values};
use gpu_ops::prelude::*;
use gpu_ops::stages::{
    AllTrue, AnyTrue, ArgMax, ArgMin, Count, Filter, Max, Min, Moments, Reduce, ReduceThen, Store,
    Total, TotalF64,
};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    float_sums_have_the_bits_of_one_tree,
    matrix_products_keep_their_order,
    several_sinks_share_one_pass,
    sinks_run_beside_a_store_in_place,
    empty_input_gives_what_rust_gives,
    extremes_skip_nan_and_take_the_first_tie,
    moments_survive_a_large_offset,
    a_last_operator_finishes_a_reduction,
);

/// The documented order, written top down: split at the largest power of two below the length.
fn pairwise<T: Copy + std::ops::Add<Output = T>>(values: &[Option<T>]) -> Option<T> {
    if values.len() <= 1 {
        return *values.first()?;
    }
    let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
    match (pairwise(left), pairwise(right)) {
        (Some(left), Some(right)) => Some(left + right),
        (left, right) => left.or(right),
    }
}

fn float_sums_have_the_bits_of_one_tree(device: &Device) -> Outcome {
    let sums = pipeline![(Total, TotalF64, [Filter(|x: f32| x > -3.0), Total])];
    for_each_input::<f32>(device, |host, input| {
        let (all, wide, some) = sums.run(input)?.to_host()?;
        let sum = |keep: fn(&f32) -> bool| {
            pairwise(&Vec::from_iter(host.iter().map(|&x| Some(x).filter(keep)))).unwrap_or(0.0)
        };
        assert_eq!(all.to_bits(), sum(|_| true).to_bits());
        assert_eq!(some.to_bits(), sum(|&x| x > -3.0).to_bits());
        let widened = Vec::from_iter(host.iter().map(|&x| Some(f64::from(x))));
        assert_eq!(wide.to_bits(), pairwise(&widened).unwrap_or(0.0).to_bits());
        Ok(())
    })
}

fn matrix_products_keep_their_order(device: &Device) -> Outcome {
    let products =
        pipeline![(Reduce(Multiply), [Filter(|m: Matrix| m.0[1] < 30), Reduce(Multiply)])];
    for_each_input::<Matrix>(device, |host, input| {
        let all = host.iter().copied();
        let expected = (all.clone().reduce(multiply), all.filter(|m| m.0[1] < 30).reduce(multiply));
        assert_eq!(products.run(input)?.to_host()?, expected);
        Ok(())
    })
}

fn several_sinks_share_one_pass(device: &Device) -> Outcome {
    let summary = pipeline![
        |x: i32| x + 1,
        (
            Store,
            (Min, Max, ArgMin, ArgMax),
            [|x: i32| x as i64 * x as i64, Total],
            [Filter(|x: i32| x > 500), Count],
            [|x: i32| x != 1000, (AnyTrue, AllTrue)],
        ),
    ];
    for_each_input::<i32>(device, |host, input| {
        let xs: Vec<_> = host.iter().map(|x| x + 1).collect();
        let (stored, extremes, squares, large, (any, all)) = summary.run(input)?.to_host()?;
        let (min, max) = (xs.iter().copied().min(), xs.iter().copied().max());
        let place = |x: Option<i32>| (0..).zip(xs.iter().copied()).find(|pair| Some(pair.1) == x);
        assert_eq!(extremes, (min, max, place(min), place(max)));
        assert_eq!(squares, xs.iter().map(|&x| i64::from(x).pow(2)).sum::<i64>());
        assert_eq!(large, xs.iter().filter(|&&x| x > 500).count() as u64);
        assert_eq!((any, all), (xs.iter().any(|&x| x != 1000), xs.iter().all(|&x| x != 1000)));
        assert_same(&stored, xs);
        Ok(())
    })
}

fn sinks_run_beside_a_store_in_place(device: &Device) -> Outcome {
    let host = values::<i32>(50_001, 9);
    let mut buffer = device.upload(&host)?;
    let pipeline = pipeline![(|x: i32| 2 * x, Total)];
    let ((), before) = pipeline.run_in_place(&mut buffer)?;
    assert_eq!(before.get()?, host.iter().sum::<i32>());
    assert_same(&buffer.to_vec()?, host.iter().map(|x| 2 * x));
    Ok(())
}

fn empty_input_gives_what_rust_gives(device: &Device) -> Outcome {
    let summary = pipeline![
        Filter(|x: f64| x > 0.0),
        (Total, Count, Min, ArgMax, Moments, [|x: f64| x > 1.0, (AnyTrue, AllTrue)]),
    ];
    for input in [&[][..], &[-1.0; 5000]] {
        let (total, count, min, arg_max, moments, (any, all)) = summary.apply(device, input)?;
        assert_eq!((total, count, min, arg_max, any, all), (0.0, 0, None, None, false, true));
        assert_eq!(moments.count(), 0);
        assert!(moments.mean().is_nan() && moments.variance().is_nan());
    }
    Ok(())
}

fn extremes_skip_nan_and_take_the_first_tie(device: &Device) -> Outcome {
    let extremes = pipeline![(Min, Max, ArgMin, ArgMax, Total)];
    let mut input = vec![f32::NAN; 20_000];
    let (min, .., arg_max, _) = extremes.apply(device, &input)?;
    assert!(min.is_some_and(f32::is_nan) && arg_max.is_some_and(|(i, x)| i == 0 && x.is_nan()));

    (input[7], input[9000], input[9001], input[19_999]) = (2.0, -1.0, 2.0, -1.0);
    let (min, max, arg_min, arg_max, total) = extremes.apply(device, &input)?;
    assert_eq!((min, max), (Some(-1.0), Some(2.0)));
    assert_eq!((arg_min, arg_max), (Some((9000, -1.0)), Some((7, 2.0))));
    assert!(total.is_nan());
    Ok(())
}

fn moments_survive_a_large_offset(device: &Device) -> Outcome {
    // The sum of the squares would lose every digit of this variance.
    let n = 100_003.0;
    let input: Vec<_> = (0..n as u32).map(|i| 1e12 + f64::from(i * 7 % n as u32)).collect();
    let moments = pipeline![Moments].apply(device, &input)?;
    assert_eq!(moments.count(), n as u64);
    assert!((moments.mean() - (1e12 + (n - 1.0) / 2.0)).abs() < 1e-3);
    assert!((moments.variance() / ((n * n - 1.0) / 12.0) - 1.0).abs() < 1e-8);
    assert!((moments.sample_variance() / (n * (n + 1.0) / 12.0) - 1.0).abs() < 1e-8);
    Ok(())
}

fn a_last_operator_finishes_a_reduction(device: &Device) -> Outcome {
    let centre = pipeline![
        |x: f32, mass: u8| (x * mass as f32, mass as u32),
        ReduceThen(
            |a: (f32, u32), b: (f32, u32)| (a.0 + b.0, a.1 + b.1),
            |total: Option<(f32, u32)>| match total {
                Some((moment, mass)) => (mass as u8, Some(moment as f64 / mass as f64)),
                None => (0, None),
            },
        ),
    ];
    let (xs, masses) = (device.upload(&[1.0, 5.0])?, device.upload(&[3, 1])?);
    assert_eq!(centre.run((&xs, &masses))?.get()?, (4, Some(2.0)));
    assert_eq!(centre.run((xs.slice(..0)?, masses.slice(..0)?))?.get()?, (0, None));
    Ok(())
}
