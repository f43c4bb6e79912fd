//! Random numbers, step loops and observers do not notice how a run is cut.

use crate::for_each_split;
use crate::samples::assert_same;
use crate::walk::{Wander, walk, wander};
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::{Every, Pick, Steps, Total};
use gpu_ops::{DynSteps, Error, Pool, Split, ops::Square};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow;

on_both_back_ends!(
    random_numbers_follow_the_source_index,
    loops_are_split_like_any_stage,
    picks_come_from_every_piece,
    observers_see_all_the_pieces,
    a_stopped_simulation_keeps_what_it_has_seen,
    a_fault_ends_a_simulation,
    run_time_loops_are_spread,
);

fn random_numbers_follow_the_source_index(device: &Device) -> Outcome {
    for_each_split(device, |split, len| {
        let found = pipeline![Wander { seed: 5 }].apply(split, &vec![1.0; len])?;
        assert_same(&found, (0..len as u64).map(|i| wander(1.0, &mut Rng::new(5, i))));
        Ok(())
    })
}

fn loops_are_split_like_any_stage(device: &Device) -> Outcome {
    let walk = pipeline![Steps(2..9, [Wander { seed: 5 }])];
    for_each_split(device, |split, len| {
        let expected = walk.run(&device.zeros::<f32>(len)?)?.to_vec()?;
        assert_same(&walk.apply(split, &vec![0.0; len])?, expected);
        Ok(())
    })
}

fn picks_come_from_every_piece(device: &Device) -> Outcome {
    for_each_split(device, |split, len| {
        let chosen = || (0..len as u64).rev().step_by(len / 7 + 1);
        let pick = pipeline![|x: u8, #[index] i: u64| (x, i), Pick::new(chosen())?];
        let (sevens, positions) = pick.apply(split, &vec![7; len])?;
        assert_same(&sevens, chosen().map(|_| 7));
        assert_same(&positions, chosen());
        Ok(())
    })
}

fn observers_see_all_the_pieces(device: &Device) -> Outcome {
    for_each_split(device, |split, len| {
        let len = len.min(if device.is_gpu() { 300_001 } else { 5000 });
        let (mut states, mut expected) = (vec![0.5; len], vec![0.5; len]);
        let (taken, seen) = walk(Ok(split), &mut states, len, 4..25)?;
        assert_eq!((taken, seen.1.len()), (4..25, 3));
        assert!(seen == walk(Err(device), &mut expected, len, 4..25)?.1);
        assert_same(&states, expected);
        Ok(())
    })
}

fn a_stopped_simulation_keeps_what_it_has_seen(device: &Device) -> Outcome {
    let pool = Pool::with_repeats(&[device.clone(), device.clone(), device.clone()])?;
    let (mut states, mut expected) = (vec![0.0; 100], vec![0.0; 100]);
    let impatient = Split::over(&pool).progress(|_| ControlFlow::Break(()));
    let (taken, seen) = walk(Ok(impatient), &mut states, 100, 0..5000)?;
    assert!(taken.start == 0 && (1..5000).contains(&taken.end), "{taken:?}");
    assert!(seen == walk(Err(device), &mut expected, 100, taken)?.1);
    assert_same(&states, expected);
    Ok(())
}

fn a_fault_ends_a_simulation(device: &Device) -> Outcome {
    let pool = Pool::with_repeats(&[device.clone(), device.clone(), device.clone()])?;
    let divide = pipeline![Steps(0..1, [|x: u32| 12 / x, Every(1, Total)])];
    let mut states: Vec<_> = (0..900).map(|i| u32::from(i != 450 && i != 800)).collect();
    let Err(Error::Fault(fault)) = divide.simulate_over(&pool, &mut states) else {
        panic!("it divides by zero")
    };
    assert_eq!(fault.index, 450);
    Ok(())
}

fn run_time_loops_are_spread(device: &Device) -> Outcome {
    let pool = Pool::with_repeats(&[device.clone(), device.clone()])?;
    let mut states = [2.0_f32, 3.0, 1.0];
    let squares = DynSteps::new(0..2).then(Square).every(1, Total).build()?;
    let (_, records) = squares.simulate_over(&pool, &mut states)?;
    assert_eq!(records[0].get::<Scalar<f32>>(0)?, [14.0, 98.0]);
    assert_eq!(states, [16.0, 81.0, 1.0]);
    Ok(())
}
