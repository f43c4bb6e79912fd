use gpu_ops::prelude::*;
use gpu_ops::random::Rng;

#[gpu_operator]
fn owned(x: u32, #[rng] mut rng: Rng) -> u32 {
    x ^ rng.next_u32()
}

#[gpu_operator]
fn two(_: u32, #[rng] a: &mut Rng, #[rng] b: &mut Rng) -> u32 {
    a.next_u32() ^ b.next_u32()
}

fn main() {}
