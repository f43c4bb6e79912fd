//! Work that is still running on a GPU when the host has moved on.

use gpu_ops::Result;
use gpu_ops::prelude::*;

pub const LEN: usize = 4096;

#[gpu_operator]
pub fn churn(mut x: u32, #[param] rounds: u32) -> u32 {
    for _ in 0..rounds {
        x = x.wrapping_mul(1_664_525).rotate_left(5) ^ 1;
    }
    x
}

/// Panics on zero.
#[gpu_operator]
pub fn share(people: u32) -> u32 {
    120 / people
}

pipeline!(pub Slow = <Churn>);
pipeline!(pub Shares = <Share>);

/// It takes a GPU some milliseconds, and leaves most of it free for other queues.
pub fn slow(device: &Device) -> Slow {
    Slow::new(Churn { rounds: rounds(device) })
}

/// What `slow` makes of `x`.
pub fn slowly(device: &Device, x: u32) -> u32 {
    churn(x, rounds(device))
}

fn rounds(device: &Device) -> u32 {
    if device.is_gpu() { 200_000 } else { 10 }
}

pub fn filled(device: &Device, x: u32) -> Result<Buffer<u32>> {
    device.upload(&[x; LEN])
}

/// Keeps what is queued next on `device` from starting for a while.
pub fn stall(device: &Device) -> Result<()> {
    slow(device).run_in_place(&mut device.zeros::<u32>(LEN)?)
}

/// Takes any memory that has been freed, and overwrites it.
pub fn scribble(device: &Device) -> Result<Vec<Buffer<u32>>> {
    (0..8).map(|_| device.zeros(LEN)).collect()
}

#[track_caller]
pub fn assert_all(buffer: &Buffer<u32>, expected: u32) {
    let values = buffer.to_vec().expect("the buffer can be read");
    assert_eq!(
        (values.len(), values.iter().find(|&&x| x != expected)),
        (LEN, None),
        "not {expected}"
    );
}
