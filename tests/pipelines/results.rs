//! Results that stay on the device, as parameters and as lengths.

use crate::samples::{assert_same, for_each_input};
use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Count, Filter, Max, Moments, Plus, Scan, Spread, Total, With};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    a_result_is_a_later_argument,
    moments_standardise_their_input,
    a_filter_decides_later_lengths,
    a_count_cuts_a_buffer,
    filtered_buffers_zip_if_equally_long,
    many_results_can_wait_unread,
);

fn a_result_is_a_later_argument(device: &Device) -> Outcome {
    for_each_input::<u16>(device, |host, input| {
        let largest = pipeline![|x: u16| x, Max].run(input)?;
        let gaps = pipeline![With(largest), |x: u16, largest: Option<u16>| largest.unwrap() - x];
        let largest = host.iter().copied().max();
        assert_same(&gaps.run(input)?.to_vec()?, host.iter().map(|x| largest.unwrap() - x));
        Ok(())
    })
}

fn moments_standardise_their_input(device: &Device) -> Outcome {
    let (moments, xs) = (pipeline![|x: f64| x, Moments], device.upload(&[8.0, 12.0])?);
    let spread = moments.run(&xs)?;
    let scores = pipeline![With(spread), |x: f64, s: Spread| (x - s.mean()) / s.variance().sqrt()];
    assert_eq!(scores.run(&xs)?.to_vec()?, [-1.0, 1.0]);
    for values in [[f64::INFINITY, 1.0], [1.0, f64::INFINITY]] {
        assert!(moments.apply(device, &values)?.mean().is_nan());
    }
    Ok(())
}

fn a_filter_decides_later_lengths(device: &Device) -> Outcome {
    for_each_input::<i32>(device, |host, input| {
        let mut kept = pipeline![Filter(|x: i32| x % 4 == 0)].run(input)?;
        pipeline![|x: i32| x / 4].run_in_place(&mut kept)?;
        let (sums, count) = pipeline![|x: i32| x, (Scan(Plus), Count)].run(&kept)?;

        let quarters = host.iter().filter(|&x| x % 4 == 0).map(|x| x / 4);
        assert_eq!(count.get()?, quarters.clone().count() as u64);
        assert_eq!(sums.to_vec()?.last().copied(), quarters.clone().reduce(|a, b| a + b));
        assert_same(&kept.to_vec()?, quarters);
        Ok(())
    })
}

fn a_count_cuts_a_buffer(device: &Device) -> Outcome {
    let xs = device.upload(&[1.0_f32, 2.0, 4.0, 8.0])?;
    let total = pipeline![Total];
    for (len, expected) in [(0, 0.0), (3, 7.0), (9, 15.0)] {
        let count = pipeline![Count].run(&device.zeros::<f32>(len)?)?;
        assert_eq!(total.run(xs.take(&count)?)?.get()?, expected);
        assert_eq!(xs.take(&count)?.len(), len.min(4));
    }
    Ok(())
}

fn filtered_buffers_zip_if_equally_long(device: &Device) -> Outcome {
    let (positive, add) = (pipeline![Filter(|x: i32| x > 0)], pipeline![|a: i32, b: i32| a + b]);
    let kept = |values: &[i32]| positive.run(&device.upload(values)?);
    let (two, also_two, three) = (kept(&[1, 0, 2])?, kept(&[0, 0, 10, 20])?, kept(&[1, 2, 3])?);
    assert_eq!(add.run((&two, &also_two))?.to_vec()?, [11, 22]);
    let mismatch = Error::LengthMismatch { expected: 2, found: 3 };
    assert_eq!(add.run((&two, &three)).unwrap_err(), mismatch);
    Ok(())
}

fn many_results_can_wait_unread(device: &Device) -> Outcome {
    let (ones, total) = (device.upload(&[1.0_f32; 1500])?, pipeline![Total]);
    let mut totals = Vec::new();
    for len in 0..1500 {
        // The place of this one is reused while its kernel is still queued.
        drop(total.run(&ones)?);
        totals.push(total.run(ones.slice(..len)?)?);
    }
    let totals = totals.iter().map(Scalar::get).collect::<Result<Vec<_>, _>>()?;
    assert_same(&totals, (0..1500).map(|len| len as f32));
    Ok(())
}
