//! Element by element: every size of element, length and offset, and each way to run.

use crate::samples::{Record, assert_same, extents, for_each_input, values};
use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    elements_of_every_size_in_place,
    changes_of_size_into_given_slices,
    zips_mix_types_and_offsets,
    eight_buffers_zip_and_unzip,
    in_place_reads_other_buffers,
    unequal_lengths_are_an_error_and_write_nothing,
    multiply_and_add_round_twice_unless_fused,
);

/// Runs a pipeline in place on a slice, and checks the elements around the slice too.
macro_rules! in_place {
    ($device:ident: $(|$x:ident: $ty:ty| $body:expr;)*) => {$(
        let pipeline = pipeline![|$x: $ty| $body];
        for (len, offset) in extents($device) {
            let mut expected = values::<$ty>(offset + len + 5, 2);
            let mut buffer = $device.upload(&expected)?;
            pipeline.run_in_place(buffer.slice_mut(offset..offset + len)?)?;
            for element in &mut expected[offset..offset + len] {
                *element = (|$x: $ty| $body)(*element);
            }
            assert_same(&buffer.to_vec()?, expected);
        }
    )*};
}

fn elements_of_every_size_in_place(device: &Device) -> Outcome {
    in_place! { device:
        |x: bool| !x;
        |x: u16| x.rotate_left(3);
        |x: [u8; 3]| [x[2], x[0], x[1]];
        |x: f32| x * 0.5 + 1.0;
        |x: f64| x * x;
        |x: Record| Record { mass: x.mass + 1.0, alive: x.tag > 99, ..x };
        |x: [f32; 7]| [x[6], x[0], x[1], x[2], x[3], x[4], -x[5]];
        |x: [[u64; 8]; 2]| [x[1], x[0]];
    }
    Ok(())
}

/// Runs a pipeline between slices at different offsets, and into a new buffer.
macro_rules! converts {
    ($device:ident: $(|$x:ident: $from:ty| -> $to:ty $body:block)*) => {$(
        let pipeline = pipeline![|$x: $from| -> $to $body];
        for_each_input::<$from>($device, |host, input| {
            let mapped = host.iter().map(|&$x| $body);
            assert_same(&pipeline.run(input)?.to_vec()?, mapped.clone());

            let mut expected = values::<$to>(host.len() + 9, 3);
            let mut output = $device.upload(&expected)?;
            let range = host.len() % 5..host.len() % 5 + host.len();
            pipeline.run_into(input, output.slice_mut(range.clone())?)?;
            expected.splice(range, mapped);
            assert_same(&output.to_vec()?, expected);
            Ok(())
        })?;
    )*};
}

fn changes_of_size_into_given_slices(device: &Device) -> Outcome {
    converts! { device:
        |x: u8| -> u8 { (x as f32 * 1.2 + 4.0) as u8 }
        |x: u8| -> f64 { x as f64 / 3.0 }
        |x: f32| -> u16 { x as u16 }
        |x: Record| -> bool { x.alive && x.cell > 999 }
        |x: u16| -> [u16; 5] { [x, !x, 1, x >> 3, x] }
    }
    Ok(())
}

fn zips_mix_types_and_offsets(device: &Device) -> Outcome {
    let weigh = pipeline![|a: u8, b: Record, c: f32| (b.mass * a as f64, c < 0.0)];
    for_each_input::<u8>(device, |a, input| {
        let (b, c) = (values::<Record>(a.len() + 1, 4), values::<f32>(a.len(), 5));
        let (records, floats) = (device.upload(&b)?, device.upload(&c)?);
        let (masses, signs) = weigh.run((input, records.slice(1..)?, &floats))?.to_host()?;
        assert_same(&masses, a.iter().zip(&b[1..]).map(|(&a, b)| b.mass * f64::from(a)));
        assert_same(&signs, c.iter().map(|&c| c < 0.0));
        Ok(())
    })
}

fn eight_buffers_zip_and_unzip(device: &Device) -> Outcome {
    let len = 5003;
    let host = (
        values::<u8>(len, 0),
        values::<u16>(len, 1),
        values::<u32>(len, 2),
        values::<u64>(len, 3),
        values::<f32>(len, 4),
        values::<f64>(len, 5),
        values::<bool>(len, 6),
        values::<[u8; 3]>(len, 7),
    );
    let reverse =
        pipeline![|a: u8, b: u16, c: u32, d: u64, e: f32, f: f64, g: bool, h: [u8; 3]| {
            (h, g, f, e, d, c, b, a)
        }];
    let outputs = reverse.run((
        &device.upload(&host.0)?,
        &device.upload(&host.1)?,
        &device.upload(&host.2)?,
        &device.upload(&host.3)?,
        &device.upload(&host.4)?,
        &device.upload(&host.5)?,
        &device.upload(&host.6)?,
        &device.upload(&host.7)?,
    ))?;
    let (h, g, f, e, d, c, b, a) = outputs.to_host()?;
    assert!((a, b, c, d, e, f, g, h) == host);
    Ok(())
}

fn in_place_reads_other_buffers(device: &Device) -> Outcome {
    let a = 2.5;
    let axpy = pipeline![|y: f32, x: f32, #[param] a: f32| a * x + y];
    for_each_input::<f32>(device, |xs, input| {
        let ys = values::<f32>(xs.len(), 6);
        let mut buffer = device.upload(&ys)?;
        axpy.run_in_place((&mut buffer, input))?;
        assert_same(&buffer.to_vec()?, xs.iter().zip(ys).map(|(x, y)| a * x + y));
        Ok(())
    })
}

fn unequal_lengths_are_an_error_and_write_nothing(device: &Device) -> Outcome {
    let swap = pipeline![|a: i32, b: i32| (b, a)];
    let (two, three) = (device.upload(&[1, 2])?, device.upload(&[3, 4, 5])?);
    let (mut left, mut right) = (device.zeros::<i32>(2)?, device.zeros::<i32>(3)?);
    let mismatch = Error::LengthMismatch { expected: 2, found: 3 };
    assert_eq!(swap.run((&two, &three)).unwrap_err(), mismatch);
    assert_eq!(swap.run_into((&two, &two), (&mut left, &mut right)).unwrap_err(), mismatch);
    assert_eq!(left.to_vec()?, [0, 0]);

    swap.run_into((&two, three.slice(1..)?), (&mut left, right.slice_mut(..2)?))?;
    assert_eq!((left, right).to_host()?, (vec![4, 5], vec![1, 2, 0]));
    Ok(())
}

fn multiply_and_add_round_twice_unless_fused(device: &Device) -> Outcome {
    let both = pipeline![|x: f32| (x * x - 1.0, x.mul_add(x, -1.0))];
    let x = 1.0 + 2.0_f32.powi(-12);
    let (twice, once) = both.apply(device, &[x; 100])?;
    assert_same(&twice, [2.0_f32.powi(-11); 100]);
    assert_same(&once, [2.0_f32.powi(-11) + 2.0_f32.powi(-24); 100]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn data_on_different_devices_is_an_error() -> Outcome {
    let (gpu, cpu) = (gpu_ops_suite::gpu(), Device::cpu());
    let add = pipeline![|a: i32, b: i32| a + b];
    let (here, mut there) = (gpu.upload(&[1])?, cpu.upload(&[2])?);
    let mismatch = Error::DeviceMismatch { expected: gpu.to_string(), found: cpu.to_string() };
    assert_eq!(add.run((&here, &there)).unwrap_err(), mismatch);
    assert_eq!(add.run_into((&here, &here), &mut there).unwrap_err(), mismatch);

    let count = pipeline![|x: i32| x, gpu_ops::stages::Count].run(&there)?;
    assert_eq!(here.take(&count).unwrap_err(), mismatch);
    let paired = pipeline![gpu_ops::stages::With(count), |x: i32, n: u64| x as u64 + n];
    assert_eq!(paired.run(&here).unwrap_err(), mismatch);
    Ok(())
}
