//! NumPy reads what we write, and we read what it writes.

use crate::{Ion, ions};
use gpu_ops::prelude::*;
use gpu_ops_suite::Outcome;
use half::f16;
use num_complex::Complex;
use std::process::Command;

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Reading {
    channel: u8,
    volts: f64,
}

#[test]
#[ignore = "needs a python3 with NumPy"]
fn agrees() -> Outcome {
    let (folder, device) = (tempfile::tempdir()?, Device::cpu());
    let path = |name: &str| folder.path().join(format!("{name}.npy"));
    device.upload(&ions())?.save(path("ions"))?;
    device.upload(&[[1_u8, 2], [3, 4], [5, 6]])?.save_shaped(path("pairs"), &[1, 3])?;
    device.upload(&[Complex::new(1.0_f64, -2.0)])?.save(path("complex"))?;
    device.upload(&[f16::from_f32(1.5)])?.save(path("half"))?;

    let mut python = Command::new("python3");
    assert!(
        python.args(["-c", include_str!("with_numpy.py")]).current_dir(&folder).status()?.success()
    );

    assert!(device.load::<Ion>(path("reversed"))?.to_vec()?.into_iter().rev().eq(ions()));
    for name in ["aligned", "reordered"] {
        let readings = device.load::<Reading>(path(name))?.to_vec()?;
        assert_eq!(
            readings,
            [Reading { channel: 3, volts: 0.5 }, Reading { channel: 4, volts: -1.0 }]
        );
    }
    let (grid, shape) = device.load_shaped::<i64>(path("grid"))?;
    assert_eq!((grid.to_vec()?, shape), (vec![0, 1, 2, 3, 4, 5], vec![2, 3]));
    assert_eq!(device.load::<bool>(path("mask"))?.to_vec()?, [true, false]);
    assert_eq!(device.load::<f32>(path("scalar"))?.to_vec()?, [2.5]);
    Ok(())
}
