//! Filters and filter-maps.

use crate::samples::{Record, assert_same, for_each_input};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, FilterMap, Store};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    any_share_is_kept_in_order,
    structs_are_filtered_twice_and_unzipped,
    a_given_buffer_gets_the_count_and_keeps_its_tail,
    branches_filter_for_themselves,
    keeping_nothing_leaves_the_device_usable,
);

fn any_share_is_kept_in_order(device: &Device) -> Outcome {
    for_each_input::<u8>(device, |host, input| {
        for limit in [0, 3, 128, 253, 256] {
            let below = pipeline![Filter(|x: u8, #[param] limit: u32| (x as u32) < limit)];
            let expected = host.iter().copied().filter(|&x| u32::from(x) < limit);
            assert_same(&below.run(input)?.to_vec()?, expected);
        }
        Ok(())
    })
}

#[gpu_operator]
fn living(record: Record) -> Option<(u16, Record)> {
    if record.alive { Some((record.cell / 2, record)) } else { None }
}

fn structs_are_filtered_twice_and_unzipped(device: &Device) -> Outcome {
    let heavy =
        pipeline![FilterMap(Living), Filter(|_cell: u16, record: Record| record.mass > 0.3)];
    for_each_input::<Record>(device, |host, input| {
        let kept = host.iter().copied().filter_map(living).filter(|(_, record)| record.mass > 0.3);
        let (cells, records) = heavy.run(input)?.to_host()?;
        assert_same(&cells, kept.clone().map(|pair| pair.0));
        assert_same(&records, kept.map(|pair| pair.1));
        Ok(())
    })
}

fn a_given_buffer_gets_the_count_and_keeps_its_tail(device: &Device) -> Outcome {
    let roots = pipeline![Filter(|x: f32| x > 0.0), |x: f32| x.sqrt()];
    for_each_input::<f32>(device, |host, input| {
        let mut output = device.upload(&vec![-1.0; host.len() + 1])?;
        let count = roots.run_into(input, output.slice_mut(1..)?)?;
        let kept: Vec<_> = host.iter().filter(|&&x| x > 0.0).map(|x| x.sqrt()).collect();
        assert_eq!(count.get()?, kept.len() as u64);
        let expected = [-1.0].into_iter().chain(kept).chain(std::iter::repeat(-1.0));
        assert_same(&output.to_vec()?, expected.take(host.len() + 1));
        Ok(())
    })
}

fn branches_filter_for_themselves(device: &Device) -> Outcome {
    let partition =
        pipeline![(Filter(|x: i32| x < 0), Store, [Filter(|x: i32| x >= 0), |x: i32| -x])];
    for_each_input::<i32>(device, |host, input| {
        let (negative, all, negated) = partition.run(input)?.to_host()?;
        assert_same(&negative, host.iter().copied().filter(|&x| x < 0));
        assert_same(&all, host.iter().copied());
        assert_same(&negated, host.iter().filter(|&&x| x >= 0).map(|x| -x));
        Ok(())
    })
}

fn keeping_nothing_leaves_the_device_usable(device: &Device) -> Outcome {
    let (odd, double) = (pipeline![Filter(|x: i32| x % 2 != 0)], pipeline![|x: i32| 2 * x]);
    let nothing = double.run(&odd.run(&device.upload(&[2, 4, 6])?)?)?;
    assert!(nothing.is_empty());
    assert!(odd.run(&nothing)?.to_vec()?.is_empty());
    assert_eq!(double.run(&odd.run(&device.upload(&[1, 2, 3])?)?)?.to_vec()?, [2, 6]);
    Ok(())
}
