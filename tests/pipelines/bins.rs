//! Histograms and scatter-add.

use crate::samples::{assert_same, for_each_input, long, values};
use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops::stages::{CountBins, Histogram, ScatterAdd, UnorderedScatterAdd, WeightedHistogram};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    histograms_have_any_number_of_bins,
    values_outside_the_range_are_not_counted,
    an_edge_belongs_to_the_bin_above,
    senseless_histograms_are_refused,
    one_bin_can_get_everything,
    weighted_sums_are_exact,
    a_scatter_add_deposits_onto_a_given_grid,
    the_unordered_form_adds_the_same_weights,
    stray_cells_and_overflow_are_faults,
);

fn histograms_have_any_number_of_bins(device: &Device) -> Outcome {
    for_each_input::<u16>(device, |host, input| {
        for bins in [1, 7, 256, 4096, 60_000] {
            // Each value is the middle of a bin, or beyond the last.
            let histogram = pipeline![
                |x: u16, #[param] bins: usize| (x as usize % (bins + 1)) as f32 - 2.5,
                Histogram::new(-3.0..bins as f32 - 3.0, bins)?,
            ];
            let mut expected = vec![0; bins + 1];
            host.iter().for_each(|&x| expected[usize::from(x) % (bins + 1)] += 1);
            assert_same(&histogram.run(input)?.to_vec()?, expected.drain(..bins));
        }
        Ok(())
    })
}

fn values_outside_the_range_are_not_counted(device: &Device) -> Outcome {
    let histogram = pipeline![Histogram::new(-1.0..0.5, 3)?];
    let inside = [-1.0, -0.5, -0.25, 0.5_f64.next_down()];
    let outside = [(-1.0_f64).next_down(), 0.5, f64::NAN, f64::INFINITY, f64::MIN];
    assert_eq!(histogram.apply(device, &inside)?, [1, 2, 1]);
    assert_eq!(histogram.apply(device, &outside)?, [0, 0, 0]);
    Ok(())
}

fn an_edge_belongs_to_the_bin_above(device: &Device) -> Outcome {
    fn whole_numbers<T: Float>(device: &Device, width: u32) -> Outcome {
        let values: Vec<_> = (0..10 * width).map(|x| T::of(x.into())).collect();
        let histogram = Histogram::new(T::ZERO..T::of(f64::from(10 * width)), 10)?;
        assert_eq!(
            pipeline![histogram as Histogram<T>].apply(device, &values)?,
            [u64::from(width); 10]
        );
        Ok(())
    }
    (1..100).try_for_each(|width| {
        whole_numbers::<f32>(device, width).and(whole_numbers::<f64>(device, width))
    })
}

fn senseless_histograms_are_refused(device: &Device) -> Outcome {
    let ranges = [1.0..1.0, 2.0..1.0, 0.0..f32::NAN, 0.0..f32::INFINITY, f32::MIN..f32::MAX];
    for (range, bins) in ranges.map(|range| (range, 4)).into_iter().chain([(0.0..1.0, 0)]) {
        assert!(matches!(Histogram::new(range, bins), Err(Error::Invalid { .. })));
    }
    let vast = pipeline![|x: u8| x, CountBins { len: usize::MAX }];
    assert!(matches!(vast.apply(device, &[1]), Err(Error::Invalid { .. })));
    Ok(())
}

fn one_bin_can_get_everything(device: &Device) -> Outcome {
    let counts = pipeline![|x: u8| x, CountBins { len: 3 }];
    let len = long(600_000);
    assert_eq!(counts.apply(device, &vec![1; len])?, [0, len as u64, 0]);
    Ok(())
}

fn weighted_sums_are_exact(device: &Device) -> Outcome {
    // Float addition in any order would lose the small weights.
    let weights: Vec<_> = (0..30_000).map(|i| [1e30, 0.25, -1e30][i % 3]).collect();
    let positions: Vec<_> = (0..30_000).map(|i| (i / 3 % 5) as f32).collect();
    let (positions, weights) = (device.upload(&positions)?, device.upload(&weights)?);
    let histogram = pipeline![WeightedHistogram::new(1.0..7.0, 3)?];
    assert_eq!(histogram.run((&positions, &weights))?.to_vec()?, [1000.0_f32, 1000.0, 0.0]);

    // Whole numbers below 2^53 have an exact reference.
    for_each_input::<u32>(device, |host, input| {
        for len in [5, 3001] {
            let scatter = pipeline![
                |x: u32, #[param] len: usize| (x as usize % len, (x as i32 / 256) as f32),
                ScatterAdd { len },
            ];
            let mut expected = vec![0_i64; len];
            host.iter().for_each(|&x| expected[x as usize % len] += i64::from(x as i32 / 256));
            assert_same(&scatter.run(input)?.to_vec()?, expected.iter().map(|&sum| sum as f32));
        }
        Ok(())
    })
}

fn a_scatter_add_deposits_onto_a_given_grid(device: &Device) -> Outcome {
    let cloud_in_cell = pipeline![
        |x: f64| [(x as u32, 1.0 - x.fract()), (x as u32 + 1, x.fract())],
        ScatterAdd { len: 4 },
    ];
    let particles = device.upload(&[0.25, 1.5, 0.75])?;
    let mut grid = device.upload(&[9.0, 10.0, 0.0, f64::INFINITY, -1.0])?;
    cloud_in_cell.run_into(&particles, grid.slice_mut(1..)?)?;
    assert_eq!(grid.to_vec()?, [9.0, 11.0, 1.5, f64::INFINITY, -1.0]);

    let mismatch = Error::LengthMismatch { expected: 4, found: 5 };
    assert_eq!(cloud_in_cell.run_into(&particles, &mut grid), Err(mismatch));
    Ok(())
}

fn the_unordered_form_adds_the_same_weights(device: &Device) -> Outcome {
    let host = values::<u16>(long(100_000), 10);
    for len in [3, 50_000] {
        let both = pipeline![
            |x: u16, #[param] len: usize| (x as usize % len, x % 100),
            (
                [|cell: usize, w: u16| (cell, w as f32), UnorderedScatterAdd { len }],
                [|cell: usize, w: u16| (cell, -(w as i64)), UnorderedScatterAdd { len }],
            ),
        ];
        let mut expected = vec![0; len];
        host.iter().for_each(|&x| expected[usize::from(x) % len] += i64::from(x % 100));
        let (floats, integers) = both.apply(device, &host)?;
        assert_same(&floats, expected.iter().map(|&sum| sum as f32));
        assert_same(&integers, expected.iter().map(|sum| -sum));
    }
    Ok(())
}

fn stray_cells_and_overflow_are_faults(device: &Device) -> Outcome {
    let scatter = pipeline![|cell: u8| (cell, i32::MAX), ScatterAdd { len: 3 }];
    let fault = |cells: &[u8]| match scatter.apply(device, cells) {
        Err(Error::Fault(fault)) => (fault.message, fault.index),
        other => panic!("expected a fault, not {other:?}"),
    };
    let stray = "index out of bounds: the len is 3 but the index is 9";
    assert_eq!(fault(&[0, 1, 9, 3]), (stray.to_owned(), 2));
    assert_eq!(fault(&[2, 0, 1, 1]), ("attempt to add with overflow".to_owned(), 1));
    assert_eq!(scatter.apply(device, &[2, 0])?, [i32::MAX, 0, i32::MAX]);
    Ok(())
}
