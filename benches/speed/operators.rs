//! The operators and elements that several workloads use.

use gpu_ops::prelude::*;

/// Uniform in `-1.0..1.0`, by SplitMix64: the peers' input too.
#[gpu_operator]
pub fn uniform(i: u64) -> f32 {
    let z = (i + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    (z >> 40) as f32 / (1 << 23) as f32 - 1.0
}

#[gpu_operator]
pub fn offset(x: f32, #[param] amount: f32) -> f32 {
    x + amount
}

#[gpu_operator]
pub fn square(x: f32) -> f32 {
    x * x
}

#[gpu_operator]
pub fn scale(x: f32, #[param] factor: f32) -> f32 {
    x * factor
}

#[gpu_operator]
pub fn above(x: f32, #[param] limit: f32) -> bool {
    x > limit
}

pipeline!(pub Chain = <Offset, Square, Scale, Offset>);

pub fn chain_of(add: f32, factor: f32, shift: f32) -> Chain {
    Chain::new(Offset { amount: add }, Square, Scale { factor }, Offset { amount: shift })
}

/// Maps the input onto `1.0..7.0`.
pub fn chain() -> Chain {
    chain_of(3.0, 0.5, -1.0)
}

/// What [`chain`] must give.
pub fn chained(x: f32) -> f32 {
    (x + 3.0) * (x + 3.0) * 0.5 - 1.0
}

/// The mean of [`chained`] over the input.
pub const MEAN: f64 = 11.0 / 3.0;

pub const PARTICLES: usize = 1 << 25;

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    pub pos: [f32; 3],
    pub vel: [f32; 3],
    pub qm: f32,
}

#[gpu_operator]
pub fn random_particle(i: u64) -> Particle {
    let i = 7 * i;
    Particle {
        pos: [uniform(i), uniform(i + 1), uniform(i + 2)],
        vel: [uniform(i + 3), uniform(i + 4), uniform(i + 5)],
        qm: uniform(i + 6),
    }
}

pipeline!(pub Particles = <gpu_ops::stages::Indices, RandomParticle>);

pub fn particles(device: &Device) -> gpu_ops::Result<Buffer<Particle>> {
    Particles::new(gpu_ops::stages::Indices { len: PARTICLES }, RandomParticle).run(device)
}
