//! Buffers to and from `.npy` files, on both back ends.

mod errors;
mod numpy;
mod restart;

use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Indices};
use gpu_ops::vector::Vec3;
use gpu_ops_suite::{Outcome, on_both_back_ends};
use half::{bf16, f16};
use num_complex::Complex;
use std::fmt::Debug;

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Charge {
    Negative = -1,
    Positive = 300,
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Flying,
    Hit { electrode: u8, time: f64 },
    Split(bool, [u16; 2]),
}

/// Has padding, and every kind of field.
#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Ion {
    kind: u8,
    position: Vec3<f64>,
    alive: bool,
    fate: Fate,
    grid: [[i16; 3]; 2],
    charge: Charge,
    symbol: char,
}

fn ions() -> Vec<Ion> {
    let fates = [Fate::Flying, Fate::Hit { electrode: 4, time: 0.25 }, Fate::Split(true, [8, 9])];
    let ion = |i: u8| Ion {
        kind: i,
        position: Vec3::new(i.into(), 0.5, -2.0),
        alive: i == 1,
        fate: fates[usize::from(i)],
        grid: [[1, 2, 3], [4, 5, -i16::from(i)]],
        charge: if i == 0 { Charge::Negative } else { Charge::Positive },
        symbol: 'λ',
    };
    (0..3).map(ion).collect()
}

fn round_trip<T: Element + PartialEq + Debug>(device: &Device, values: &[T]) -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("values.npy");
    device.upload(values)?.save(&path)?;
    assert!(device.load::<T>(&path)?.to_vec()? == values, "{:?}", values.first());
    Ok(())
}

fn every_kind_of_element_comes_back(device: &Device) -> Outcome {
    round_trip(device, &ions())?;
    round_trip(device, &[[Fate::Flying, Fate::Split(false, [1, 2])]])?;
    round_trip(device, &[u128::MAX - 1, 3])?;
    round_trip(device, &[i128::MIN, -3])?;
    round_trip(device, &[usize::MAX])?;
    round_trip(device, &[f16::from_f32(1.5)])?;
    round_trip(device, &[bf16::from_f32(1.5)])?;
    round_trip(device, &[Complex::new(1.0_f32, -2.0)])?;
    round_trip(device, &[Complex::new(1_i16, -2)])?;
    round_trip::<Ion>(device, &[])
}

fn long_buffers_come_back(device: &Device) -> Outcome {
    round_trip(device, &Vec::from_iter(0..1_100_003_u64))?;
    round_trip(device, &ions().repeat(20_000))
}

fn floats_keep_their_bits(device: &Device) -> Outcome {
    let (folder, bits) = (tempfile::tempdir()?, [0x8000_0000, 1, 0x7f80_0001, 0xffc1_2345]);
    let path = folder.path().join("floats.npy");
    device.upload(&bits.map(f32::from_bits))?.save(&path)?;
    assert!(device.load::<f32>(&path)?.to_vec()?.into_iter().map(f32::to_bits).eq(bits));
    Ok(())
}

fn shapes_slices_and_filtered_buffers_are_saved(device: &Device) -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("grid.npy");
    let even = pipeline![Indices { len: 24 }, Filter(|i: u64| i & 1 == 0)].run(device)?;
    even.save_shaped(&path, &[2, 2, 3])?;
    let (flat, shape) = device.load_shaped::<u64>(&path)?;
    assert_eq!((flat.to_vec()?, shape), (even.to_vec()?, vec![2, 2, 3]));
    let (rows, shape) = device.load_shaped::<[u64; 3]>(&path)?;
    assert_eq!((rows.to_vec()?[1], shape), ([6, 8, 10], vec![2, 2]));

    even.slice(3..5)?.save(&path)?;
    assert_eq!(device.load::<u64>(&path)?.to_vec()?, [6, 8]);
    Ok(())
}

on_both_back_ends!(
    every_kind_of_element_comes_back,
    long_buffers_come_back,
    floats_keep_their_bits,
    shapes_slices_and_filtered_buffers_are_saved,
);
