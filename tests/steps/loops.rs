//! Loops as stages.

use crate::pendulum::*;
use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Indices, Plus, Scan, Steps, Store, Total, Until};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow;

on_both_back_ends!(
    a_loop_is_a_plain_loop_that_stops_early,
    any_split_gives_the_same_bits,
    a_cancelled_run_carries_on_from_where_it_stopped,
    loops_fuse_with_filters_scans_and_sinks,
    states_can_be_bytes_tuples_or_large,
    step_numbers_have_64_bits,
    the_lowest_element_is_blamed_even_if_it_fails_last,
);

pipeline!(Tick = <Pull, Swing, Until<IsOver>>);
pipeline!(Pendulum = <Steps<Tick>>);

fn pendulum(steps: std::ops::Range<u64>) -> Pendulum {
    Pendulum::new(Steps(steps, Tick::new(Pull { push: PUSH }, Swing, Until(IsOver))))
}

fn a_loop_is_a_plain_loop_that_stops_early(device: &Device) -> Outcome {
    assert!(pendulum(0..0).is_compiled_for::<Bob>());
    for len in LENGTHS {
        for steps in [0..0, 5..6, 3..70] {
            let first = bobs(len);
            assert_eq!(pendulum(steps.clone()).apply(device, &first)?, after(&first, steps));
        }
    }
    let fates = Vec::from_iter(after(&bobs(1024), 3..70).iter().map(|bob| bob.fate));
    assert!([Fate::Swinging, Fate::OverLeft, Fate::OverRight].iter().all(|it| fates.contains(it)));
    Ok(())
}

fn any_split_gives_the_same_bits(device: &Device) -> Outcome {
    let first = bobs(1025);
    let mut states = device.upload(&first)?;
    pendulum(0..1).run_in_place(&mut states)?;
    pendulum(1..42).simulate(&mut states)?;
    pendulum(42..700).simulate(states.slice_mut(..)?)?;
    assert_eq!(states.to_vec()?, after(&first, 0..700));
    Ok(())
}

fn a_cancelled_run_carries_on_from_where_it_stopped(device: &Device) -> Outcome {
    let (first, mut heard) = (bobs(300), Vec::new());
    let mut states = device.upload(&first)?;
    let (taken, ()) = pendulum(10..2000).simulate_with(&mut states, |_| ControlFlow::Break(()))?;
    assert!(taken.start == 10 && 10 < taken.end && taken.end < 2000, "{taken:?}");
    assert_eq!(states.to_vec()?, after(&first, taken.clone()));

    let (rest, ()) = pendulum(taken.end..2000).simulate_with(&mut states, |done| {
        heard.push(done);
        ControlFlow::Continue(())
    })?;
    assert_eq!(rest, taken.end..2000);
    assert!(heard.is_sorted() && heard.last() == Some(&(2000 - taken.end)), "{heard:?}");
    assert_eq!(states.to_vec()?, after(&first, 10..2000));
    Ok(())
}

fn loops_fuse_with_filters_scans_and_sinks(device: &Device) -> Outcome {
    let fused = pipeline![
        Indices { len: 5000 },
        Filter(|i: u64| !i.is_multiple_of(3)),
        Scan(Plus),
        Steps(2..6, |x: u64, #[step] n: u64, #[index] i: u64| 3 * x + n * i),
        (Store, [Steps(0..3, |x: u64| x / 2), Total]),
    ];
    let mut sum = 0;
    let expected = Vec::from_iter((0..5000).filter(|i| i % 3 != 0).map(|i| {
        sum += i;
        (2..6).fold(sum, |x, n| 3 * x + n * i)
    }));
    let total = expected.iter().map(|x| x / 8).sum();
    assert_eq!(fused.run(device)?.to_host()?, (expected, total));
    Ok(())
}

fn states_can_be_bytes_tuples_or_large(device: &Device) -> Outcome {
    let bytes = Vec::from_iter(0..=255_u8);
    let narrow = pipeline![Steps(0..9, [|x: u8| u32::from(x) * 5 + 1, |x: u32| x as u8])];
    let expected = bytes.iter().map(|&x| (0..9).fold(x, |x, _| x.wrapping_mul(5).wrapping_add(1)));
    assert_eq!(narrow.apply(device, &bytes)?, Vec::from_iter(expected));

    let fibonacci = pipeline![Steps(0..10, |a: u16, b: u64| (b as u16, u64::from(a) + b))];
    let (a, b) = (device.upload(&[0_u16, 2])?, device.upload(&[1_u64, 1])?);
    assert_eq!(fibonacci.run((&a, &b))?.to_host()?, (vec![55, 123], vec![89, 199]));

    let large = pipeline![Steps(0..250, |x: [u32; 100], #[step] n: u64| {
        let mut x = x;
        x[n as usize % 100] += 1;
        x
    })];
    let expected = |k: u32| std::array::from_fn(|i| k + if i < 50 { 3 } else { 2 });
    let states = Vec::from_iter((0..70).map(|k| [k; 100]));
    assert_eq!(large.apply(device, &states)?, Vec::from_iter((0..70).map(expected)));
    Ok(())
}

fn step_numbers_have_64_bits(device: &Device) -> Outcome {
    let count = |steps| {
        pipeline![Steps(steps, [Until(|x: u64| x >= 1 << 34), |x: u64, #[step] n: u64| x + n])]
    };
    let mut xs = device.upload(&[0_u64])?;
    count((1 << 32) - 2..u64::MAX).simulate(&mut xs)?;
    assert_eq!(xs.to_vec()?, [5 << 32]);
    Ok(())
}

fn the_lowest_element_is_blamed_even_if_it_fails_last(device: &Device) -> Outcome {
    let countdown = pipeline![Steps(0..50, |x: u32| {
        assert!(x > 0, "ran out");
        x - 1
    })];
    let mut starts = vec![100_u32; 2000];
    (starts[700], starts[701], starts[703], starts[1900]) = (49, 20, 3, 0);
    let Err(Error::Fault(fault)) = countdown.apply(device, &starts) else { panic!("no fault") };
    assert_eq!((fault.index, &*fault.message), (700, "ran out"));

    let mut states = device.upload(&starts)?;
    assert!(matches!(countdown.simulate(&mut states), Err(Error::Fault(_))));
    assert_eq!(countdown.apply(device, &[50_u32])?, [0]);
    Ok(())
}
