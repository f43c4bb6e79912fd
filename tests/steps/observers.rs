//! Sinks within a loop.

use crate::pendulum::*;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::*;
use gpu_ops::{DynSteps, Error, compose};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow;

on_both_back_ends!(
    reductions_have_the_bits_of_the_one_tree,
    large_totals_combine_in_order,
    observers_have_their_own_periods_and_know_the_step,
    histograms_and_grids_start_afresh_each_time,
    trajectories_and_snapshots_are_the_states,
    a_cancelled_run_returns_what_it_saw,
    bad_observers_are_refused_before_any_step,
    a_fault_in_an_observer_is_reported,
    picking_works_outside_a_loop,
);

/// The states that an observer of this period sees.
fn seen(first: &[Bob], steps: std::ops::Range<u64>, period: u64) -> Vec<Vec<Bob>> {
    let all = steps.clone().zip(history(first, steps));
    all.filter(|(n, _)| (n + 1) % period == 0).map(|(_, bobs)| bobs).collect()
}

fn reductions_have_the_bits_of_the_one_tree(device: &Device) -> Outcome {
    for len in LENGTHS {
        for (steps, period) in [(0..9, 1), (3..40, 8), (0..5, 6)] {
            let run = pipeline![Steps(
                steps.clone(),
                [
                    Until(IsOver),
                    Pull { push: PUSH },
                    Swing,
                    Every(
                        period,
                        ([Speed, Total], [Filter(IsOver), Count], [Filter(IsOver), Speed, Max])
                    ),
                ]
            )];
            let first = bobs(len);
            let expected = seen(&first, steps.clone(), period).into_iter().map(|bobs| {
                let over =
                    Vec::from_iter(bobs.iter().filter(|bob| is_over(**bob)).map(|bob| bob.speed));
                (tree_sum(&speeds(&bobs)), over.len() as u64, over.into_iter().reduce(f32::max))
            });
            let mut states = device.upload(&first)?;
            assert_eq!(run.simulate(&mut states)?, Vec::from_iter(expected), "{len} {steps:?}");
            assert_eq!(states.to_vec()?, after(&first, steps));
        }
    }
    Ok(())
}

/// Joins two runs of consecutive numbers, and counts the places where they do not meet.
#[gpu_operator]
fn join(a: [u64; 40], b: [u64; 40]) -> [u64; 40] {
    let mut both = a;
    (both[1], both[39]) = (b[1], a[39] + b[39] + u64::from(a[1] + 1 != b[0]));
    both
}

fn large_totals_combine_in_order(device: &Device) -> Outcome {
    let run = |first: u64, last: u64| std::array::from_fn(|i| [first, last, 0][i.min(2)]);
    let runs = pipeline![Steps(
        0..5,
        [
            |x: u64| x + 1,
            Every(
                1,
                [
                    |x: u64| -> [u64; 40] { std::array::from_fn(|i| if i < 2 { x } else { 0 }) },
                    Reduce(Join),
                ]
            ),
        ]
    )];
    let seen = runs.simulate(&mut device.upload(&Vec::from_iter(0..9001_u64))?)?;
    assert_eq!(seen, Vec::from_iter((1..=5).map(|taken| Some(run(taken, taken + 9000)))));
    Ok(())
}

fn observers_have_their_own_periods_and_know_the_step(device: &Device) -> Outcome {
    // More observations than one launch makes.
    let run = pipeline![Steps(
        7..9000,
        [
            |x: u64| x + 1,
            (Every(1, Total), Every(1000, [|x: u64, #[step] n: u64| (n - x) as u16, Min])),
        ]
    )];
    let (totals, gaps) = run.simulate(&mut device.upload(&[0_u64, 1, 2])?)?;
    assert_eq!(totals, Vec::from_iter((1..=8993).map(|taken| 3 * taken + 3)));
    assert_eq!(gaps, [Some(4); 9]);
    Ok(())
}

fn histograms_and_grids_start_afresh_each_time(device: &Device) -> Outcome {
    // The bins of a few rows fit in a GPU's shared memory, and then those of none.
    for (len, bins) in [(0, 4), (1025, 512), (35_003, 8), (1025, 1 << 17)] {
        let run = pipeline![Steps(
            0..60,
            [
                Until(IsOver),
                Pull { push: PUSH },
                Swing,
                Every(
                    2,
                    (
                        [Speed, Histogram::new(-1.0..1.0, bins)?],
                        [
                            |bob: Bob| (bob.fate as u32, (bob.speed * 64.0).round()),
                            ScatterAdd { len: 3 }
                        ],
                    )
                ),
            ]
        )];
        let first = bobs(len);
        let expected = seen(&first, 0..60, 2).into_iter().map(|bobs| {
            let (mut counts, mut sums) = (vec![0; bins], vec![0.0; 3]);
            for bob in bobs {
                sums[bob.fate as usize] += (bob.speed * 64.0).round();
                if (-1.0..1.0).contains(&bob.speed) {
                    counts[(((bob.speed + 1.0) * (bins / 2) as f32) as usize).min(bins - 1)] += 1;
                }
            }
            (counts, sums)
        });
        assert!(
            run.simulate(&mut device.upload(&first)?)? == Vec::from_iter(expected),
            "{len} {bins}"
        );
    }
    Ok(())
}

fn trajectories_and_snapshots_are_the_states(device: &Device) -> Outcome {
    let (first, chosen) = (bobs(3001), [3000, 0, 129, 128, 1]);
    let pick = Pick::new(chosen)?;
    let run = pipeline![Steps(
        0..30,
        [
            Until(IsOver),
            Pull { push: PUSH },
            Swing,
            (Every(3, pick as Pick), Every(10, ([Speed, Store], [Speed, Total]))),
        ]
    )];
    let (trajectories, snapshots) = run.simulate(&mut device.upload(&first)?)?;
    let picked = |bobs: Vec<Bob>| chosen.map(|i| bobs[i as usize]).to_vec();
    assert_eq!(trajectories, Vec::from_iter(seen(&first, 0..30, 3).into_iter().map(picked)));
    let whole = |bobs: Vec<Bob>| (speeds(&bobs), tree_sum(&speeds(&bobs)));
    assert_eq!(snapshots, Vec::from_iter(seen(&first, 0..30, 10).into_iter().map(whole)));
    Ok(())
}

fn a_cancelled_run_returns_what_it_saw(device: &Device) -> Outcome {
    let run = pipeline![Steps(0..100_000, [|x: u32| x + 1, Every(10, Total)])];
    let (taken, totals) =
        run.simulate_with(&mut device.upload(&[0_u32; 2])?, |_| ControlFlow::Break(()))?;
    assert!(10 <= taken.end && taken.end < 100_000);
    assert_eq!(totals, Vec::from_iter((1..=taken.end as u32 / 10).map(|row| 20 * row)));
    Ok(())
}

#[gpu_operator]
fn grow(x: u32) -> u32 {
    x + 1
}

#[gpu_operator]
fn jitter(x: u32, #[rng] rng: &mut Rng) -> u32 {
    x + rng.range(0..9_u32)
}

fn bad_observers_are_refused_before_any_step(device: &Device) -> Outcome {
    let mut xs = device.upload(&[1_u32, 2])?;
    let mut refusal = |steps, period, position| {
        let run = pipeline![Steps(steps, [|x: u32| x + 1, Every(period, Pick::new([position])?)])];
        run.simulate(&mut xs).map(drop)
    };
    let says =
        |outcome: gpu_ops::Result<()>, text| outcome.is_err_and(|it| it.to_string().contains(text));
    assert!(says(refusal(0..5, 0, 0), "period must be at least one"));
    assert!(says(refusal(0..5, 1, 2), "position 2, but there are 2 elements"));
    assert!(matches!(refusal(0..u64::MAX, 1, 0), Err(Error::OutOfMemory { .. })));
    assert!(says(Pick::new([4, 1, 4]).map(drop), "position 4 twice"));

    // The first observation would come in a late launch.
    let late = || DynSteps::<u32>::new(0..5000).then(Grow);
    let scans = late().every(4000, Scan(Plus)).build()?;
    assert!(says(scans.simulate(&mut xs).map(drop), "an observer cannot scan"));
    let draws = late().every(4000, compose(Steps(0..2, Jitter { seed: 1 }), Total)).build()?;
    assert!(says(draws.simulate(&mut xs).map(drop), "a loop within an observer cannot draw"));
    let spoilt = With(pipeline![|x: u32| 2 / (x - 1), Total].run(&xs)?);
    let reads = late().every(4000, compose(spoilt, Count)).build()?;
    assert!(matches!(reads.simulate(&mut xs), Err(Error::Fault(_))));
    assert_eq!(xs.to_vec()?, [1, 2]);
    Ok(())
}

fn a_fault_in_an_observer_is_reported(device: &Device) -> Outcome {
    let run = pipeline![Steps(0..20, [|x: u32| x + 1, Every(5, (CountBins { len: 30 }, Total))])];
    let mut starts = vec![0_u32; 3000];
    (starts[2000], starts[2001]) = (10, 29);
    let Err(Error::Fault(fault)) = run.simulate(&mut device.upload(&starts)?) else {
        panic!("no fault")
    };
    assert_eq!((fault.index, &*fault.operator), (2000, "histogram"));
    Ok(())
}

fn picking_works_outside_a_loop(device: &Device) -> Outcome {
    let xs = Vec::from_iter(0..100_000_u32);
    let run = pipeline![|x: u32| (x as u8, f64::from(x)), Pick::new([99_999, 5, 4])?];
    assert_eq!(run.apply(device, &xs)?, (vec![159, 5, 4], vec![99_999.0, 5.0, 4.0]));
    Ok(())
}
