//! Inclusive and exclusive scans.

use crate::samples::{Matrix, Multiply, assert_same, for_each_input, long, multiply, values};
use gpu_ops::prelude::*;
use gpu_ops::stages::{ExclusiveScan, Filter, Plus, Scan};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    matrix_products_keep_their_order,
    an_exclusive_scan_starts_with_its_value,
    filters_scans_and_maps_alternate,
    a_scan_runs_in_place,
    float_scans_are_accurate_and_repeat,
);

/// The totals after each value.
fn running<T: Copy>(
    values: impl Iterator<Item = T>,
    op: impl Fn(T, T) -> T,
) -> impl Iterator<Item = T> {
    values.scan(None, move |total, x| {
        *total = Some(total.map_or(x, |total| op(total, x)));
        *total
    })
}

fn matrix_products_keep_their_order(device: &Device) -> Outcome {
    let products = pipeline![Scan(Multiply)];
    for_each_input::<Matrix>(device, |host, input| {
        assert_same(&products.run(input)?.to_vec()?, running(host.iter().copied(), multiply));
        Ok(())
    })
}

fn an_exclusive_scan_starts_with_its_value(device: &Device) -> Outcome {
    let first = Matrix([2, 1, 1, 1]);
    let products = pipeline![Filter(|m: Matrix| m.0[1] > 300), ExclusiveScan(Multiply, first)];
    for_each_input::<Matrix>(device, |host, input| {
        let kept = host.iter().copied().filter(|m| m.0[1] > 300);
        let expected = running([first].into_iter().chain(kept.clone()), multiply);
        assert_same(&products.run(input)?.to_vec()?, expected.take(kept.count()));
        Ok(())
    })?;
    let offsets = pipeline![|size: u32| size, ExclusiveScan(Plus, 0)];
    assert_eq!(offsets.apply(device, &[3, 0, 2, 5])?, [0, 3, 3, 5]);
    Ok(())
}

fn filters_scans_and_maps_alternate(device: &Device) -> Outcome {
    let pipeline = pipeline![
        Filter(|x: u8| x > 20),
        |x: u8| x as u64,
        Scan(Plus),
        Filter(|x: u64| x % 3 == 1),
        |x: u64| x as u8,
        Scan(|a: u8, b: u8| a ^ b),
    ];
    for_each_input::<u8>(device, |host, input| {
        let sums = running(host.iter().filter(|&&x| x > 20).map(|&x| u64::from(x)), |a, b| a + b);
        let expected = running(sums.filter(|x| x % 3 == 1).map(|x| x as u8), |a, b| a ^ b);
        assert_same(&pipeline.run(input)?.to_vec()?, expected);
        Ok(())
    })
}

fn a_scan_runs_in_place(device: &Device) -> Outcome {
    let host = values::<i32>(long(100_003), 7);
    let mut buffer = device.upload(&host)?;
    pipeline![Scan(|a: i32, b: i32| a + b)].run_in_place(buffer.slice_mut(3..)?)?;
    let expected =
        host[..3].iter().copied().chain(running(host[3..].iter().copied(), |a, b| a + b));
    assert_same(&buffer.to_vec()?, expected);
    Ok(())
}

fn float_scans_are_accurate_and_repeat(device: &Device) -> Outcome {
    let host = values::<f32>(long(if device.is_gpu() { 3_000_001 } else { 100_001 }), 8);
    let (input, sums) = (device.upload(&host)?, pipeline![|x: f32| x.abs(), Scan(Plus)]);
    let first = sums.run(&input)?.to_vec()?;
    let exact = running(host.iter().map(|x| f64::from(x.abs())), |a, b| a + b);
    assert!(
        first.iter().zip(exact).all(|(&sum, exact)| (f64::from(sum) / exact - 1.0).abs() < 2e-5)
    );
    for _ in 0..5 {
        assert_same(&sums.run(&input)?.to_vec()?, first.iter().copied());
    }
    Ok(())
}
