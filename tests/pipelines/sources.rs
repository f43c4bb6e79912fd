//! Pipelines with no input buffer, and the index as an argument.

use crate::samples::{assert_same, extents, for_each_input};
use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Count, Filter, Grid, Indices, Linspace};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    indices_count_from_zero,
    linspace_ends_exactly,
    grids_vary_their_last_coordinate_fastest,
    the_index_is_the_position_in_the_input,
    absurd_sizes_are_refused,
);

fn indices_count_from_zero(device: &Device) -> Outcome {
    for (len, _) in extents(device) {
        let squares = pipeline![Indices { len }, |i: u64| i * i].run(device)?;
        assert_same(&squares.to_vec()?, (0..len as u64).map(|i| i * i));
    }
    Ok(())
}

fn linspace_ends_exactly(device: &Device) -> Outcome {
    let points =
        |start: f32, end, len| pipeline![Linspace::new(start, end, len)].run(device)?.to_vec();
    assert_eq!(points(1.0, -1.0, 5)?, [1.0, 0.5, 0.0, -0.5, -1.0]);
    assert_eq!(points(2.0, 3.0, 1)?, [2.0]);
    assert!(points(2.0, 3.0, 0)?.is_empty());

    let mut fine = device.zeros::<f64>(9999)?;
    pipeline![Linspace::new(0.1, 0.7, 9999)].run_into(device, &mut fine)?;
    let fine = fine.to_vec()?;
    assert_eq!((fine[0], fine[9998]), (0.1, 0.7));
    assert!(fine.windows(2).all(|pair| (pair[1] - pair[0] - 0.6 / 9998.0).abs() < 1e-15));
    Ok(())
}

fn grids_vary_their_last_coordinate_fastest(device: &Device) -> Outcome {
    let plane = pipeline![Grid { shape: [37, 101] }].run(device)?;
    assert_same(&plane.to_vec()?, (0..37).flat_map(|y| (0..101).map(move |x| [y, x])));

    let digits = pipeline![Grid { shape: [2, 1, 3] }, |[z, y, x]: [u64; 3]| 100 * z + 10 * y + x];
    assert_eq!(digits.run(device)?.to_vec()?, [0, 1, 2, 100, 101, 102]);
    // Its division goes through floats, which must be exact on both sides of every row's end.
    for side in [1, 3, 49, 1001, (1 << 20) - 1, (1 << 32) + 1, (1 << 40) - 1] {
        let rows = (1 << 40) / side;
        let grid = Grid { shape: [rows as usize, side as usize] };
        for index in
            [1, rows / 3 + 1, rows].map(|row| row * side).into_iter().flat_map(|i| [i - 1, i])
        {
            let cell = gpu_ops::Operator::call(
                &grid,
                (),
                &mut gpu_ops::Context { index, ..Default::default() },
            );
            assert_eq!(cell, [index / side, index % side]);
        }
    }
    assert!(pipeline![Grid { shape: [5, 0] }].run(device)?.is_empty());
    Ok(())
}

fn the_index_is_the_position_in_the_input(device: &Device) -> Outcome {
    let positions = pipeline![Filter(|x: u8| x < 100), |_x: u8, #[index] i: u64| i];
    for_each_input::<u8>(device, |host, input| {
        let expected = (0..).zip(host).filter(|&(_, &x)| x < 100).map(|(i, _)| i);
        assert_same(&positions.run(input)?.to_vec()?, expected);
        Ok(())
    })
}

fn absurd_sizes_are_refused(device: &Device) -> Outcome {
    let cells = pipeline![Grid { shape: [1 << 32, 1 << 32] }, |_at: [u64; 2]| 0_u8, Count];
    assert!(matches!(cells.run(device), Err(Error::Invalid { .. })));
    Ok(())
}
