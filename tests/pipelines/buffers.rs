//! Devices, buffers and slices.

use gpu_ops::Error;
use gpu_ops::prelude::*;
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    data_round_trips,
    slices_read_and_write_their_part,
    bad_ranges_and_lengths_are_errors,
    too_much_memory_is_an_error,
);

fn data_round_trips(device: &Device) -> Outcome {
    for len in [0, 1, 1000, 700_001] {
        let values: Vec<_> = (0..len).map(|i| [i as u16, 7, (i >> 16) as u16]).collect();
        let buffer = device.upload(&values)?;
        assert_eq!((buffer.len(), buffer.device()), (len, device));
        assert!(buffer.to_vec()? == values);
    }
    assert_eq!(device.zeros::<f64>(3)?.to_vec()?, [0.0; 3]);
    Ok(())
}

fn slices_read_and_write_their_part(device: &Device) -> Outcome {
    let mut buffer = device.upload(&[0_u8, 1, 2, 3, 4, 5])?;
    assert_eq!(buffer.slice(1..)?.slice(1..=2)?.to_vec()?, [2, 3]);
    assert!(buffer.slice(6..)?.is_empty());

    let (mut left, mut right) = buffer.slice_mut(1..4)?.split_at(1)?;
    right.copy_from(&[20, 30])?;
    left.copy_from(&[10])?;
    let mut values = [0; 6];
    buffer.copy_to(&mut values)?;
    assert_eq!(values, [0, 10, 20, 30, 4, 5]);
    Ok(())
}

fn bad_ranges_and_lengths_are_errors(device: &Device) -> Outcome {
    let mut buffer = device.upload(&[1, 2, 3])?;
    let (low, high) = (1, 2);
    assert_eq!(buffer.slice(2..4).unwrap_err(), Error::OutOfRange { start: 2, end: 4, len: 3 });
    assert_eq!(
        buffer.slice(high..low).unwrap_err(),
        Error::OutOfRange { start: 2, end: 1, len: 3 }
    );
    assert!(matches!(buffer.slice_mut(..=usize::MAX), Err(Error::OutOfRange { .. })));
    assert_eq!(buffer.copy_from(&[0; 4]), Err(Error::LengthMismatch { expected: 3, found: 4 }));
    assert_eq!(buffer.copy_to(&mut [0; 2]), Err(Error::LengthMismatch { expected: 3, found: 2 }));
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn too_much_memory_is_an_error(device: &Device) -> Outcome {
    for len in [1 << 50, 1 << 60, usize::MAX] {
        let error = device.zeros::<f64>(len).unwrap_err();
        assert_eq!(error, Error::OutOfMemory { bytes: 8 * len as u128 });
    }
    assert_eq!(device.upload(&[1.5])?.to_vec()?, [1.5]);
    Ok(())
}

/// With `GPU_OPS_REQUIRE_GPU=1`, this fails where there is no GPU.
#[test]
fn auto_takes_the_cpu_only_without_a_gpu() -> Outcome {
    let device = Device::auto()?;
    match Device::cuda(0) {
        Ok(gpu) => assert_eq!(device, gpu),
        Err(Error::NoDriver { .. } | Error::NoGpu { .. }) => assert_eq!(device, Device::cpu()),
        Err(other) => return Err(other.into()),
    }
    Ok(())
}

#[test]
fn a_missing_gpu_is_an_error() {
    let error = Device::cuda(usize::MAX).unwrap_err();
    assert!(matches!(error, Error::NoDriver { .. } | Error::NoGpu { ordinal: usize::MAX, .. }));
}
