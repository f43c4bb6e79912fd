//! A replay has the effect of calling the recording's closure.

use crate::slow::*;
use gpu_ops::prelude::*;
use gpu_ops::stages::{CountBins, Filter, Plus, Scan, ScatterAdd, Steps, Total, With};
use gpu_ops::stencil::{Boundary, Field, Neighbours, Stencil};
use gpu_ops::{DynPipeline, Error, Result, Table};
use gpu_ops_suite::{Outcome, gpu, on_both_back_ends};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

on_both_back_ends!(
    parameters_buffers_and_runs_can_change,
    each_run_sees_all_of_the_one_before,
    every_sink_is_right_at_each_replay,
    loops_stencils_and_run_time_pipelines_are_recorded,
    tables_and_long_lists_are_parameters,
    a_fault_is_that_of_its_replay,
    thousands_of_runs_can_fail,
    a_cloned_result_keeps_its_value,
    a_closure_may_swap_its_buffers,
    it_can_end_before_or_after_its_buffers,
    the_host_cannot_be_reached_from_inside,
    other_threads_are_not_recorded,
);

#[gpu_operator]
fn add(x: u32, #[param] amount: u32) -> u32 {
    x.wrapping_add(amount)
}

pipeline!(Adds = <Add>);

fn plus(amount: u32, xs: &mut Buffer<u32>) -> Result<()> {
    Adds::new(Add { amount }).run_in_place(xs)
}

fn parameters_buffers_and_runs_can_change(device: &Device) -> Outcome {
    let calls = AtomicUsize::new(0);
    let mut recording = device.record((filled(device, 0)?, vec![1, 10]), |(xs, amounts)| {
        calls.fetch_add(1, Relaxed);
        amounts.iter().try_for_each(|&amount| plus(amount, xs))
    });
    (0..5).try_for_each(|_| recording.replay().copied())?;
    assert_eq!(calls.load(Relaxed), if device.is_gpu() { 2 } else { 5 });

    // Those that are still queued keep their own parameters.
    stall(device)?;
    recording.replay()?;
    recording.data_mut().1[1] = 100;
    recording.replay()?;
    recording.data_mut().1.push(1000);
    recording.replay()?;
    assert_all(&recording.data().0, 66 + 101 + 1101);

    recording.data_mut().0 = device.upload(&[1, 2])?;
    recording.replay()?;
    recording.data_mut().1.clear();
    recording.replay()?;
    assert_eq!(recording.into_data().0.to_vec()?, [1102, 1103]);
    Ok(())
}

/// Kernels overlap in a graph. The slices are shifted, so each block reads what others wrote.
fn each_run_sees_all_of_the_one_before(device: &Device) -> Outcome {
    let [runs, len] = if device.is_gpu() { [200, 10_000] } else { [10, 4000] };
    let count = Adds::new(Add { amount: 1 });
    for shift in [1024, 1501] {
        let buffers = [device.zeros::<u32>(len)?, device.zeros(len)?];
        let mut recording = device.record(buffers, |[xs, ys]| {
            (0..runs).try_for_each(|_| {
                count.run_into(xs.slice(shift..)?, ys.slice_mut(..len - shift)?)?;
                count.run_into(xs.slice(..shift)?, ys.slice_mut(len - shift..)?)?;
                count.run_into(&*ys, &mut *xs)
            })
        });
        (0..3).try_for_each(|_| recording.replay().copied())?;
        assert!(recording.data()[0].to_vec()? == vec![6 * runs as u32; len]);
    }
    Ok(())
}

fn every_sink_is_right_at_each_replay(device: &Device) -> Outcome {
    let mut values = Vec::from_iter((0..300_007_u32).map(|i| i * 7 % 1013));
    let mut recording = device.record(device.upload(&values)?, |xs| {
        plus(1, xs)?;
        let (sums, total) =
            pipeline![Filter(|x: u32| x % 3 == 1), (Scan(Plus), Total)].run(&*xs)?;
        let rests = pipeline![With(total.clone()) as With<u32>, |x: u32, all: u32| all - x];
        let bins = pipeline![
            |x: u32| x % 7,
            (CountBins { len: 7 }, [|x: u32| (x, 2_u32), ScatterAdd { len: 7 }])
        ];
        Ok((rests.run(&sums)?, total, bins.run(&*xs)?))
    });
    for _ in 0..5 {
        values.iter_mut().for_each(|x| *x += 1);
        let kept = values.iter().filter(|&x| x % 3 == 1);
        let total = kept.clone().sum();
        let rests = kept.scan(total, |rest, x| Some(*rest - x).inspect(|left| *rest = *left));
        let counts = (0..7).map(|bin| values.iter().filter(|&x| x % 7 == bin).count() as u64);
        let bins = counts.map(|count| (count, 2 * count as u32)).unzip();
        assert!(recording.replay()?.to_host()? == (rests.collect(), total, bins));
    }
    Ok(())
}

#[gpu_operator]
enum Listed {
    Add(Add),
}

#[gpu_operator]
fn shift(cell: &Neighbours<u32, 1>) -> u32 {
    cell[-1]
}

fn loops_stencils_and_run_time_pipelines_are_recorded(device: &Device) -> Outcome {
    let listed = DynPipeline::fuse(&[Listed::Add(Add { amount: 5 })], Total)?;
    let mut recording = device.record(filled(device, 0)?, |xs| {
        pipeline![Steps(0..10, [Add { amount: 1 }])].run_in_place(&mut *xs)?;
        listed.run(&*xs)
    });
    for x in [15, 25, 35, 45] {
        assert_eq!(recording.replay()?.get::<Scalar<u32>>(0)?.get()?, x * LEN as u32);
    }

    let ring = Field::new(device.upload(&[1_u32, 0, 0, 0, 0, 0, 0])?, [7], Boundary::Periodic)?;
    let mut recording = device.record(ring, |ring| pipeline![Shift].advance(ring, 1));
    (0..5).try_for_each(|_| recording.replay().copied())?;
    assert_eq!(recording.data().cells().to_vec()?, [0, 0, 0, 0, 0, 1, 0]);
    assert_eq!(recording.data().step(), 5);
    Ok(())
}

#[gpu_operator]
fn mix(x: u32, #[param] table: &Table<u32>, #[param] list: &[u32]) -> u32 {
    x + table[0] + list[99]
}

fn tables_and_long_lists_are_parameters(device: &Device) -> Outcome {
    let table = Table::upload(&device.new_queue()?, &[1], [1])?;
    let mut recording = device.record((filled(device, 0)?, table, 10), |(xs, table, last)| {
        pipeline![Mix { table: table.clone(), list: vec![*last; 100] }].run_in_place(xs)
    });
    (0..3).try_for_each(|_| recording.replay().copied())?;
    recording.data_mut().2 = 100;
    (0..3).try_for_each(|_| recording.replay().copied())?;
    assert_all(&recording.data().0, 33 + 303);
    Ok(())
}

fn a_fault_is_that_of_its_replay(device: &Device) -> Outcome {
    let mut recording = device.record(device.upload(&[7_u32, 4, 5])?, |xs| {
        plus(u32::MAX, xs)?;
        Shares::new(Share).run(&*xs)
    });
    // Nothing waits until the end, and the fourth and fifth replays fail.
    let copies = (0..6).map(|_| Adds::new(Add { amount: 0 }).run(recording.replay()?));
    let copies = copies.collect::<Result<Vec<_>>>()?;
    let failed = copies.iter().map(|copy| match copy.wait() {
        Err(Error::Fault(fault)) => Some(fault.index),
        outcome => outcome.map(|()| None).expect("only faults are expected"),
    });
    assert_eq!(Vec::from_iter(failed), [None, None, None, Some(1), Some(2), None]);
    assert_eq!(recording.output().expect("it has been replayed").to_vec()?, [120, 0, 0]);
    Ok(())
}

fn thousands_of_runs_can_fail(device: &Device) -> Outcome {
    let mut recording = device.record(device.upload(&[4_u32])?, |xs| {
        plus(u32::MAX, xs)?;
        (1..2000).try_fold(Shares::new(Share).run(&*xs)?, |_, _| Shares::new(Share).run(&*xs))
    });
    for share in [40, 60, 120] {
        assert_eq!(recording.replay()?.to_vec()?, [share]);
    }
    assert!(matches!(recording.replay()?.wait(), Err(Error::Fault(_))));
    Ok(())
}

fn a_cloned_result_keeps_its_value(device: &Device) -> Outcome {
    let mut recording = device.record(device.upload(&[0_u32])?, |xs| {
        plus(1, xs)?;
        pipeline![|x: u32| x, Total].run(&*xs)
    });
    (0..3).try_for_each(|_| recording.replay().map(drop))?;
    let kept = (0..3).map(|_| recording.replay().cloned()).collect::<Result<Vec<_>>>()?;
    drop(recording);
    assert_eq!(kept.iter().map(Scalar::get).collect::<Result<Vec<_>>>()?, [4, 5, 6]);
    Ok(())
}

fn a_closure_may_swap_its_buffers(device: &Device) -> Outcome {
    let mut recording = device.record([filled(device, 0)?, filled(device, 0)?], |[now, next]| {
        Adds::new(Add { amount: 1 }).run_into(&*now, &mut *next)?;
        std::mem::swap(now, next);
        Ok(())
    });
    (0..7).try_for_each(|_| recording.replay().copied())?;
    assert_all(&recording.data()[0], 7);
    Ok(())
}

fn it_can_end_before_or_after_its_buffers(device: &Device) -> Outcome {
    let (device, other) = (&device.new_queue()?, device.new_queue()?);
    let expected = slowly(device, slowly(device, 7));
    for forget in [false, true] {
        // The input is out of the recording's sight, so it can be dropped between replays.
        let input = Mutex::new(Some(filled(device, 7)?));
        let mut recording = device.record(filled(device, 0)?, |output| {
            let Some(input) = &*input.lock().expect("no panic") else { return Ok(()) };
            slow(device).run_into(&slow(device).run(input)?, output)
        });
        (0..2).try_for_each(|_| recording.replay().copied())?;
        input.lock().expect("no panic").take();
        let _taken = [scribble(device)?, scribble(&other)?];
        recording.replay()?;

        let output = std::mem::replace(recording.data_mut(), filled(device, 0)?);
        if forget {
            std::mem::forget(recording);
        } else {
            drop(recording);
        }
        let _taken = [scribble(device)?, scribble(&other)?];
        assert_all(&output, expected);
        drop(output);
        assert_all(&filled(device, 3)?, 3);
    }
    Ok(())
}

fn the_host_cannot_be_reached_from_inside(device: &Device) -> Outcome {
    type Script = fn(&mut Buffer<u32>) -> Result<()>;
    let scripts: [Script; 6] = [
        |xs| xs.to_vec().map(drop),
        |xs| xs.copy_from(&[0; LEN]),
        |xs| pipeline![|x: u32| x, Total].run(&*xs)?.get().map(drop),
        // It cannot return the error.
        |xs| pipeline![Filter(|x: u32| x % 2 == 1)].run(&*xs).map(|odd| _ = odd.len()),
        |xs| Adds::new(Add { amount: 1 }).apply(xs.device(), &[1_u32]).map(drop),
        |xs| xs.device().record((), |()| Ok(())).replay().copied(),
    ];
    for script in scripts {
        let mut recording = device.record(filled(device, 1)?, script);
        let message = recording.replay().unwrap_err().to_string();
        assert!(message.starts_with("a recording cannot "), "{message}");
        assert_all(recording.data(), 1);
    }
    Ok(())
}

fn other_threads_are_not_recorded(device: &Device) -> Outcome {
    let mut recording = device.record(filled(device, 1)?, |xs| {
        let ys = Adds::new(Add { amount: 1 }).run(&*xs)?;
        let elsewhere = || (filled(device, 5).map(|fives| assert_all(&fives, 5)), ys.wait());
        Ok(std::thread::scope(|scope| scope.spawn(elsewhere).join().expect("no panic")))
    });
    let (own_work, early_read) = recording.replay()?;
    assert_eq!((own_work, early_read.is_err()), (&Ok(()), device.is_gpu()));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn its_buffers_must_be_on_its_queue() -> Outcome {
    for (device, home) in
        [(gpu(), gpu().new_queue()?), (gpu(), Device::cpu()), (Device::cpu(), gpu())]
    {
        let mut recording = device.record(filled(&home, 1)?, |xs| plus(1, xs));
        assert!(recording.replay().unwrap_err().to_string().contains("move_to"));
        recording.data_mut().move_to(&device)?;
        recording.replay()?;
        assert_all(recording.data(), 2);
    }
    Ok(())
}
