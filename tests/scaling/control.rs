//! Faults, progress, stopping, and many callers at once.

use crate::for_each_split;
use crate::samples::{assert_same, long};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Steps, Store, Total};
use gpu_ops::{Error, Pool, Split};
use gpu_ops_suite::{Outcome, alone, on_both_back_ends};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Barrier, mpsc};
use std::time::Duration;

on_both_back_ends!(
    the_lowest_fault_is_returned,
    progress_rises_to_the_end,
    a_stopped_run_has_done_a_prefix,
    a_panic_in_progress_ends_the_run,
    threads_share_the_staging,
    all_of_rayons_threads_can_call_at_once,
);

#[gpu_operator]
fn share(people: u32) -> u32 {
    120 / people
}

pipeline!(Shares = <Share>);

fn the_lowest_fault_is_returned(device: &Device) -> Outcome {
    // The filter makes later pieces wait for the one that fails.
    let shares = pipeline![Share, Filter(|x: u32| x > 1), (Store, Total)];
    for_each_split(device, |split, len| {
        let people: Vec<_> = (0..len).map(|i| u32::from(i < len / 2 || i % 3 == 1)).collect();
        let lowest = people.iter().position(|&x| x == 0).map(|i| i as u64);
        match shares.apply(split, &people) {
            Err(Error::Fault(fault)) => {
                assert_eq!((&*fault.operator, Some(fault.index)), ("share", lowest))
            }
            outcome => assert_eq!((outcome?.0.len(), None), (len, lowest)),
        }
        Ok(())
    })
}

fn progress_rises_to_the_end(device: &Device) -> Outcome {
    let (mut seen, people) = (Vec::new(), vec![2; 20_000]);
    let watched = Split::over(device).piece_len(64).progress(|done| {
        seen.push(done);
        ControlFlow::Continue(())
    });
    assert_same(&Shares::new(Share).apply(watched, &people)?, [60; 20_000]);
    assert!(seen.len() == 313 && seen.is_sorted_by(|a, b| a < b), "{seen:?}");
    assert_eq!(seen.last(), Some(&20_000));
    Ok(())
}

fn a_stopped_run_has_done_a_prefix(device: &Device) -> Outcome {
    let (pool, mut people) =
        (Pool::with_repeats(&[device.clone(), device.clone()])?, vec![2; 200_000]);
    let impatient = Split::over(&pool).piece_len(16).progress(|_| ControlFlow::Break(()));
    let Err(Error::Stopped { done }) = Shares::new(Share).apply_in_place(impatient, &mut people)
    else {
        panic!("it was told to stop")
    };
    assert!((16..2000).contains(&done), "{done}");
    assert_same(&people, (0..200_000).map(|i| if i < done { 60 } else { 2 }));
    Ok(())
}

fn a_panic_in_progress_ends_the_run(device: &Device) -> Outcome {
    let broken = Split::over(device).piece_len(16).progress(|_| panic!("the bar broke"));
    let outcome =
        catch_unwind(AssertUnwindSafe(|| Shares::new(Share).apply(broken, &vec![2; 200_000])));
    assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"the bar broke"));
    assert_eq!(Shares::new(Share).apply(device, &[3])?, [40]);
    Ok(())
}

/// On a GPU they want more blocks of pinned memory than there are.
fn threads_share_the_staging(device: &Device) -> Outcome {
    let len = long(if device.is_gpu() { 5_000_000 } else { 20_000 });
    std::thread::scope(|scope| {
        for people in 1..=12 {
            scope.spawn(move || {
                let shares = Shares::new(Share).apply(device, &vec![people; len]).unwrap();
                assert!(shares.len() == len && shares.iter().all(|&x| x == 120 / people));
            });
        }
    });
    Ok(())
}

fn all_of_rayons_threads_can_call_at_once(device: &Device) -> Outcome {
    alone(&[("RAYON_NUM_THREADS", "2")], || {
        let pool = Pool::with_repeats(&[device.clone(), Device::cpu()])?;
        let (together, (sender, outcomes)) = (Barrier::new(2), mpsc::channel());
        rayon::spawn_broadcast(move |_| {
            let (halve, mut states) = (pipeline![Steps(0..3, [|x: u32| x / 2])], [64; 2000]);
            together.wait();
            let first = halve.simulate_over(&pool, &mut states).map(drop);
            // Progress gives every lane a thread of its own.
            let watched = Split::over(&pool).piece_len(256).progress(|_| ControlFlow::Continue(()));
            together.wait();
            _ = sender.send(first.and_then(|()| halve.apply(watched, &states)));
        });
        for _ in 0..2 {
            assert_same(&outcomes.recv_timeout(Duration::from_secs(120))??, [1; 2000]);
        }
        Ok(())
    })
    .map(drop)
}
