//! Tuples and `Option` have no fixed layout, so buffers cannot hold them.

use gpu_ops::prelude::*;

#[gpu]
#[derive(Clone, Copy)]
struct Reading {
    value: Option<f32>,
}

fn _upload(device: &Device) {
    let _ = device.upload(&[Reading { value: None }]);
}

fn main() {}
