//! Reductions and bins have the bits of a single run, however it is cut.

use crate::samples::{Matrix, Multiply, assert_same, multiply, values};
use crate::{for_each_split, pairwise};
use gpu_ops::prelude::*;
use gpu_ops::stages::{
    ArgMax, Count, CountBins, Filter, Moments, Reduce, ReduceThen, ScatterAdd, Total,
    UnorderedScatterAdd,
};
use gpu_ops::{Error, Split, Table};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    reductions_follow_the_one_tree,
    operands_keep_their_order,
    any_value_can_be_a_total,
    a_reduction_may_read_a_table,
    bins_add_up,
    exact_sums_round_once,
    only_the_whole_sum_must_fit,
);

fn reductions_follow_the_one_tree(device: &Device) -> Outcome {
    let summary = pipeline![
        |x: f32| x,
        (Total, ArgMax, Moments, [Filter(|x: f32| x > 9000.0), (Total, Count)])
    ];
    for_each_split(device, |split, len| {
        let input = values::<f32>(len, 1);
        let found = summary.apply(split, &input)?;
        assert_eq!(found, summary.run(&device.upload(&input)?)?.to_host()?);

        let (total, _, _, (large, count)) = found;
        let kept: Vec<_> = input.iter().map(|&x| if x > 9000.0 { x } else { 0.0 }).collect();
        assert_eq!((total, large), (pairwise(&input), pairwise(&kept)));
        assert_eq!(count, kept.iter().filter(|&&x| x > 0.0).count() as u64);
        Ok(())
    })
}

fn operands_keep_their_order(device: &Device) -> Outcome {
    for_each_split(device, |split, len| {
        let input = values::<Matrix>(len, 2);
        let product = pipeline![Reduce(Multiply)].apply(split, &input)?;
        assert_eq!(product, input.into_iter().reduce(multiply));
        Ok(())
    })
}

/// No buffer can hold it, and Rust lays it out in its own way.
#[gpu]
#[derive(Clone, Copy)]
enum Seen {
    Nothing,
    Ends { first: (u8, u64), last: Option<u64> },
}

#[gpu_operator]
fn see(x: u8, #[index] i: u64) -> Seen {
    if x < 200 { Seen::Nothing } else { Seen::Ends { first: (x, i), last: Some(i) } }
}

#[gpu_operator]
fn span(a: Seen, b: Seen) -> Seen {
    match (a, b) {
        (Seen::Ends { first, .. }, Seen::Ends { last, .. }) => Seen::Ends { first, last },
        (Seen::Nothing, other) | (other, _) => other,
    }
}

#[gpu_operator]
fn ends(seen: Option<Seen>, #[index] last_index: u64) -> Option<(u8, u64, u64, u64)> {
    let Seen::Ends { first, last } = seen? else { return None };
    Some((first.0, first.1, last?, last_index))
}

fn any_value_can_be_a_total(device: &Device) -> Outcome {
    for_each_split(device, |split, len| {
        let input = values::<u8>(len, 3);
        let (first, last) =
            (input.iter().position(|&x| x >= 200), input.iter().rposition(|&x| x >= 200));
        let expected = first.zip(last).map(|(i, j)| (input[i], i as u64, j as u64, len as u64 - 1));
        assert_eq!(pipeline![See, ReduceThen(Span, Ends)].apply(split, &input)?, expected);
        Ok(())
    })
}

fn a_reduction_may_read_a_table(device: &Device) -> Outcome {
    let sums = Table::upload(device, &[0_u8, 1, 2, 1, 2, 0, 2, 0, 1], [3, 3])?;
    let modulo = pipeline![
        |x: u8| x % 3,
        Reduce(|a: u8, b: u8, #[param] sums: &Table<u8, 2>| sums[[a as usize, b as usize]]),
    ];
    let input = values::<u8>(5000, 4);
    let expected = input.iter().map(|&x| u32::from(x)).sum::<u32>() % 3;
    assert_eq!(modulo.apply(Split::over(device).piece_len(256), &input)?, Some(expected as u8));
    Ok(())
}

fn bins_add_up(device: &Device) -> Outcome {
    // The second set of counts is too large for a GPU's shared memory.
    let bins = pipeline![(
        [|x: u16| x % 7, CountBins { len: 7 }],
        [|x: u16| x, CountBins { len: 1 << 16 }],
        [|x: u16| (x % 5, -(x as i64)), UnorderedScatterAdd { len: 5 }],
    )];
    for_each_split(device, |split, len| {
        let input = values::<u16>(len, 5);
        let mut expected = (vec![0; 7], vec![0; 1 << 16], vec![0; 5]);
        for x in input.iter().map(|&x| usize::from(x)) {
            expected.0[x % 7] += 1;
            expected.1[x] += 1;
            expected.2[x % 5] -= x as i64;
        }
        assert!(bins.apply(split, &input)? == expected);
        Ok(())
    })
}

fn exact_sums_round_once(device: &Device) -> Outcome {
    let deposit = pipeline![
        |x: i32, #[index] i: u64| (i % 3, x as f32 * (1_u64 << (i % 40)) as f32),
        ScatterAdd { len: 4 }
    ];
    for_each_split(device, |split, len| {
        let input = values::<i32>(len, 6);
        let mut exact = [1_i128, -2, 3, 4];
        let mut grid = exact.map(|old| old as f32);
        (0..len).for_each(|i| exact[i % 3] += i128::from(input[i]) << (i % 40));
        deposit.apply_into(split, &input, &mut grid)?;
        assert_same(&grid, exact.map(|sum| sum as f32));
        Ok(())
    })
}

fn only_the_whole_sum_must_fit(device: &Device) -> Outcome {
    let deposit = pipeline![|x: i32| (1_u8, x), ScatterAdd { len: 2 }];
    let in_pairs = || Split::over(device).piece_len(2);
    let (max, min) = (i32::MAX, i32::MIN);
    assert_eq!(deposit.apply(in_pairs(), &[max, max, min, min, 7])?, [0, 5]);
    let Err(Error::Fault(fault)) = deposit.apply(in_pairs(), &[max, 0, 0, 1]) else {
        panic!("it overflows")
    };
    assert_eq!((&*fault.message, fault.index), ("attempt to add with overflow", 1));
    Ok(())
}
