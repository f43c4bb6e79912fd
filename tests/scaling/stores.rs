//! Every element arrives in its place, however the run is cut.

use crate::samples::{Record, assert_same, long, values};
use crate::{for_each_split, pairwise};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Indices, Plus, Scan, Store, Total, With};
use gpu_ops::{DynPipeline, Error, Pinned, Pool, Split, Table};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    maps_see_the_source_index,
    filters_keep_their_order,
    given_arrays_are_written,
    generators_are_spread,
    pinned_arrays_work_as_any,
    scans_run_whole,
    wide_alignment_is_kept_or_refused,
    tables_and_results_reach_every_piece,
    run_time_pipelines_are_spread,
);

fn maps_see_the_source_index(device: &Device) -> Outcome {
    let label = pipeline![|r: Record, x: u8, #[index] i: u64| (Record { tag: x, ..r }, i as u32)];
    for_each_split(device, |split, len| {
        let (records, tags) = (values::<Record>(len, 1), values::<u8>(len + 3, 2));
        let (labelled, indices) = label.apply(split, (&records, &tags[3..]))?;
        assert_same(
            &labelled,
            records.iter().zip(&tags[3..]).map(|(r, &tag)| Record { tag, ..*r }),
        );
        assert_same(&indices, 0..len as u32);
        Ok(())
    })
}

fn filters_keep_their_order(device: &Device) -> Outcome {
    let sort = pipeline![(
        [Filter(|x: u32| x.is_multiple_of(3)), |x: u32| (x as u8, x)],
        Store,
        Filter(|x: u32, #[index] i: u64| i / 300 % 4 == 1 && x.is_multiple_of(2)),
    )];
    for_each_split(device, |split, len| {
        let input = values::<u32>(len, 3);
        let ((low, thirds), all, patches) = sort.apply(split, &input)?;
        assert_same(&thirds, input.iter().copied().filter(|x| x % 3 == 0));
        assert_same(&low, thirds.iter().map(|&x| x as u8));
        assert_same(&all, input.iter().copied());
        let chosen = input.iter().enumerate().filter(|(i, x)| i / 300 % 4 == 1 && *x % 2 == 0);
        assert_same(&patches, chosen.map(|(_, &x)| x));
        Ok(())
    })
}

fn given_arrays_are_written(device: &Device) -> Outcome {
    let positive = pipeline![Filter(|x: f32| x > 0.0)];
    for_each_split(device, |split, len| {
        let (input, mut output) = (values::<f32>(len, 4), vec![-1.0; len + 2]);
        let count = positive.apply_into(split, &input, &mut output[1..=len])? as usize;
        assert_same(&output[1..=count], input.iter().copied().filter(|&x| x > 0.0));
        assert!(output[0] == -1.0 && output[count + 1..].iter().all(|&x| x == -1.0));
        Ok(())
    })?;

    let halve = pipeline![|x: f32| x / 2.0, (Store, Total)];
    for_each_split(device, |split, len| {
        let mut data = values::<f32>(len, 5);
        let halves: Vec<_> = data.iter().map(|x| x / 2.0).collect();
        assert_eq!(halve.apply_in_place(split, &mut data)?, ((), pairwise(&halves)));
        assert_same(&data, halves);
        Ok(())
    })?;

    let mismatch = positive.apply_into(device, &[1.0; 3], &mut [0.0; 2]);
    assert_eq!(mismatch, Err(Error::LengthMismatch { expected: 3, found: 2 }));
    Ok(())
}

fn generators_are_spread(device: &Device) -> Outcome {
    for_each_split(device, |split, len| {
        let squares = pipeline![Indices { len }, |i: u64| i * i].apply(split, ())?;
        assert_same(&squares, (0..len as u64).map(|i| i * i));
        Ok(())
    })?;
    let too_many = pipeline![Indices { len: usize::MAX }, Total].apply(device, ());
    assert!(matches!(too_many, Err(Error::Invalid { .. })));
    Ok(())
}

fn pinned_arrays_work_as_any(device: &Device) -> Outcome {
    let add = pipeline![|x: u32, y: u16| x.wrapping_add(y as u32)];
    for_each_split(device, |split, len| {
        let (xs, ys) =
            (Pinned::from_slice(device, &values::<u32>(len + 1, 6))?, values::<u16>(len, 7));
        let mut sums = Pinned::<u32>::zeros(device, len)?;
        add.apply_into(split, (&xs[1..], &ys), &mut sums)?;
        assert_same(&sums, xs[1..].iter().zip(&ys).map(|(x, &y)| x.wrapping_add(y.into())));
        Ok(())
    })?;
    assert!(matches!(Pinned::<u64>::zeros(device, usize::MAX / 4), Err(Error::OutOfMemory { .. })));
    Ok(())
}

fn scans_run_whole(device: &Device) -> Outcome {
    let running = pipeline![|x: u16| x as u64, Scan(Plus), (Store, Total)];
    for_each_split(device, |split, len| {
        let input = values::<u16>(len, 8);
        let expected =
            input.iter().scan(0, |sum, &x| Some(*sum + u64::from(x)).inspect(|next| *sum = *next));
        let (sums, total) = running.apply(split, &input)?;
        assert_eq!(total, expected.clone().sum::<u64>());
        assert_same(&sums, expected);
        Ok(())
    })
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(512))]
struct Page(u8);

fn wide_alignment_is_kept_or_refused(device: &Device) -> Outcome {
    let pages = pipeline![Filter(|x: u8| x > 1), |x: u8| Page(x)];
    match pages.apply(Split::over(device).piece_len(2), &[1, 2, 3]) {
        Err(error) if device.is_gpu() => assert!(error.to_string().contains("256"), "{error}"),
        outcome => assert_eq!(outcome?, [Page(2), Page(3)]),
    }
    Ok(())
}

fn tables_and_results_reach_every_piece(device: &Device) -> Outcome {
    let table = Table::upload(device, &[5_u32, 7, 11], [3])?;
    let total = pipeline![|x: u32| x, Total].run(table.buffer())?;
    let look_up = pipeline![With(total), |x: u8, total: u32, #[param] table: &Table<u32>| table
        [x as usize % 3]
        + total];
    let input = values::<u8>(long(50_000), 9);

    let twice = Pool::with_repeats(&[device.clone(), device.clone()])?;
    let found = look_up.apply(Split::over(&twice).piece_len(4096), &input)?;
    assert_same(&found, input.iter().map(|&x| [28, 30, 34][x as usize % 3]));
    if device.is_gpu() {
        let mixed = Pool::new(&[device.clone(), Device::cpu()])?;
        assert!(matches!(look_up.apply(&mixed, &input), Err(Error::DeviceMismatch { .. })));
    }
    Ok(())
}

#[gpu_operator]
fn shift(x: f32, #[param] by: f32) -> f32 {
    x + by
}

#[gpu_operator]
enum Edit {
    Shift(Shift),
}

fn run_time_pipelines_are_spread(device: &Device) -> Outcome {
    let edits = [1.0, 0.25].map(|by| Edit::Shift(Shift { by }));
    let (stores, sums) =
        (DynPipeline::<f32>::fuse(&edits, Store)?, DynPipeline::<f32>::fuse(&edits, Total)?);
    let mut turn = 0;
    for_each_split(device, |split, len| {
        let mut data = values::<f32>(len, 10);
        let expected: Vec<_> = data.iter().map(|x| x + 1.0 + 0.25).collect();
        turn += 1;
        match turn % 4 {
            0 => data = stores.apply(split, &data)?,
            1 => _ = stores.apply_into(split, &data.clone(), &mut data)?,
            2 => _ = stores.apply_in_place(split, &mut data)?,
            _ => {
                assert_eq!(
                    sums.apply_all(split, &data)?.get::<Scalar<f32>>(0)?.get()?,
                    pairwise(&expected)
                );
                return Ok(());
            }
        }
        assert_same(&data, expected);
        Ok(())
    })
}
