//! A panic in an operator is one typed error, on both back ends.

use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Plus, Reduce, Scan, Store, Total, With};
use gpu_ops::{Error, Fault, Result};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::fmt::Debug;

on_both_back_ends!(
    a_fault_says_what_and_where,
    the_lowest_element_wins_across_stages,
    a_fault_follows_the_data_until_it_is_overwritten,
    overwriting_clears_the_output_of_a_filter,
    a_fault_reaches_users_of_a_result,
    a_fault_inside_a_scan_does_not_hang,
    a_fault_in_a_reduction_names_its_operator,
    one_fault_among_thousands_of_launches_is_traced,
);

const LOOKUP_LINE: u32 = line!() + 3;
#[gpu_operator]
fn lookup(i: u32) -> u32 {
    [0, 1, 2, 3][i as usize]
}

#[gpu_operator]
fn not_two(x: u32) -> u32 {
    assert!(x != 2, "{{x}} is {x}, half of which is {:.1}", x as f32 / 2.0);
    x
}

pipeline!(Checked = <Lookup>);

#[track_caller]
fn fault<T: Debug>(outcome: Result<T>) -> Fault {
    match outcome {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("expected a fault, not {:?}", other.map(|_| ())),
    }
}

/// Ones, but for the values given.
fn spoilt(device: &Device, changes: &[(usize, u32)]) -> Result<Buffer<u32>> {
    let mut values = vec![1; 600_000];
    changes.iter().for_each(|&(i, value)| values[i] = value);
    device.upload(&values)
}

fn a_fault_says_what_and_where(device: &Device) -> Outcome {
    let input = spoilt(device, &[(590_000, 9), (70_001, 7), (70_002, 8)])?;
    let error = Checked::new(Lookup).run(&input)?.wait().unwrap_err();
    let message = "index out of bounds: the len is 4 but the index is 7";
    let at = format!("{}:{LOOKUP_LINE}", file!());
    assert_eq!(
        error.to_string(),
        format!("operator `lookup` panicked on element 70001 at {at}: {message}")
    );
    assert_eq!(input.slice(70_000..70_002)?.to_vec()?, [1, 7]);
    Ok(())
}

fn the_lowest_element_wins_across_stages(device: &Device) -> Outcome {
    let input = spoilt(device, &[(5000, 2), (5001, 4)])?;
    let fused = fault(pipeline![Lookup, NotTwo].run(&input)?.wait());
    assert_eq!((fused.index, &*fused.operator), (5000, "not_two"));
    assert_eq!(fused.message, "{x} is 2, half of which is 1.0");

    let (total, _) = pipeline![Lookup, (Total, NotTwo)].run(&input)?;
    assert_eq!(fault(total.get()), fused);
    Ok(())
}

fn a_fault_follows_the_data_until_it_is_overwritten(device: &Device) -> Outcome {
    let (checked, copy) = (Checked::new(Lookup), pipeline![|x: u32| x]);
    let (good, bad) = (device.upload(&[1, 2])?, device.upload(&[1, 5])?);
    let mut failed = checked.run(&bad)?;
    let (derived, unrelated) = (copy.run(&failed)?, checked.run(&good)?);
    assert_eq!(unrelated.to_vec()?, [1, 2]);
    let first = fault(derived.to_vec());
    assert_eq!(first.index, 1);

    copy.run_into(good.slice(1..)?, failed.slice_mut(1..)?)?;
    assert_eq!(fault(failed.to_vec()), first);
    copy.run_into(&good, &mut failed)?;
    assert_eq!(failed.to_vec()?, [1, 2]);
    assert_eq!(fault(derived.wait()), first);

    checked.run_into(&bad, &mut failed)?;
    failed.copy_from(&[3, 4])?;
    assert_eq!(failed.to_vec()?, [3, 4]);
    Ok(())
}

fn overwriting_clears_the_output_of_a_filter(device: &Device) -> Outcome {
    let mut kept = pipeline![Filter(|x: u32| x > 0)].run(&device.upload(&[0, 1, 2, 3])?)?;
    let (checked, fine) = (pipeline![NotTwo], device.upload(&[4, 5, 6])?);
    checked.run_in_place(&mut kept)?;
    kept.slice_mut(1..)?.copy_from(&[2, 2])?;
    assert!(matches!(kept.to_vec(), Err(Error::Fault(_))));
    kept.copy_from(&[2, 2, 2])?;
    assert_eq!(kept.to_vec()?, [2, 2, 2]);

    checked.run_in_place(&mut kept)?;
    checked.run_into(&fine, &mut kept)?;
    assert_eq!(kept.to_vec()?, [4, 5, 6]);
    Ok(())
}

fn a_fault_reaches_users_of_a_result(device: &Device) -> Outcome {
    let (good, bad) = (device.upload(&[1_u32, 2])?, device.upload(&[1, 5])?);
    let total = pipeline![Lookup, |x: u32| x as u64, Total].run(&bad)?;
    let paired =
        pipeline![With(total.clone()), |x: u32, total: u64| x as u64 + total].run(&good)?;
    assert_eq!(fault(paired.to_vec()).index, 1);
    assert_eq!(fault(Checked::new(Lookup).run(good.take(&total)?)?.to_vec()).index, 1);
    Ok(())
}

fn a_fault_inside_a_scan_does_not_hang(device: &Device) -> Outcome {
    let sums =
        pipeline![Lookup, Filter(|x: u32| x > 0), Scan(Plus), (Store, Reduce(|_a: u32, b: u32| b))];
    let (stored, last) = sums.run(&spoilt(device, &[(300_000, 4), (500_000, 4)])?)?;
    assert_eq!(fault(stored.to_vec()).index, 300_000);
    assert_eq!(fault(last.get()).index, 300_000);
    assert_eq!(sums.run(&spoilt(device, &[(9, 0)])?)?.1.get()?, Some(599_999));
    Ok(())
}

#[gpu_operator]
fn bounded(a: u32, b: u32) -> u32 {
    assert!(a + b < 100_000, "too large");
    a + b
}

fn a_fault_in_a_reduction_names_its_operator(device: &Device) -> Outcome {
    let ones = spoilt(device, &[])?;
    let reduced = fault(pipeline![Reduce(Bounded)].run(&ones)?.get());
    let scanned = fault(pipeline![Scan(Bounded)].run(&ones)?.wait());
    for fault in [reduced, scanned] {
        assert_eq!((&*fault.operator, &*fault.message), ("bounded", "too large"));
    }
    Ok(())
}

fn one_fault_among_thousands_of_launches_is_traced(device: &Device) -> Outcome {
    let step = pipeline![|x: u32| x.checked_sub(1).expect("ran out")];
    let (mut short, mut long) = (device.upload(&[9000, 1500])?, device.upload(&[9000, 2500])?);
    for _ in 0..2000 {
        step.run_in_place(&mut short)?;
        step.run_in_place(&mut long)?;
    }
    assert_eq!(long.to_vec()?, [7000, 500]);
    let fault = fault(short.to_vec());
    assert_eq!((&*fault.message, fault.index), ("ran out", 1));
    Ok(())
}
