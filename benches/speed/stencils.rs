//! Stencils, for 64 steps. `peers/stencils.cu` and `rayon.rs` have the same arithmetic.

use crate::timing::{CPU_SIDE, STENCIL_STEPS as STEPS, is_chosen, time};
use crate::{Bench, Workload};
use gpu_ops::prelude::*;
use gpu_ops::stages::Indices;
use gpu_ops::stencil::{Boundary, Field, Neighbours, Stencil};
use gpu_ops::{Element, Result};
use std::fmt::Debug;

const SIDE: usize = 8192;

pub const WORKLOADS: &[Workload] = &[
    ("heat", |bench| plate::<f32>(bench, [SIDE; 2], Boundary::Constant(0.0))),
    ("heat-single", |bench| plate::<f32>(bench, [SIDE; 2], Boundary::Constant(0.0))),
    ("heat-odd", |bench| plate::<f32>(bench, [SIDE + 1, SIDE - 1], Boundary::Mirrored)),
    ("heat-small", |bench| plate::<f32>(bench, [1024; 2], Boundary::Constant(0.0))),
    ("heat-f64", |bench| plate::<f64>(bench, [SIDE; 2], Boundary::Constant(0.0))),
    ("heat-9-point", nine_point_heat),
    ("heat-3d", seven_point_heat),
    ("d2q9", lattice_boltzmann),
];

pub fn on_cpu() -> Result<()> {
    if !is_chosen("cpu-heat") {
        return Ok(());
    }
    let bench = Bench { name: "cpu-heat", device: Device::cpu(), input: Default::default() };
    plate::<f32>(&bench, [CPU_SIDE; 2], Boundary::Constant(0.0))
}

#[gpu_operator]
fn five_point<T: Float>(u: &Neighbours<T, 2>) -> T {
    T::of(0.1).mul_add(u[[-1, 0]] + u[[1, 0]] + u[[0, -1]] + u[[0, 1]], T::of(0.6) * u.centre())
}

#[gpu_operator]
fn nine_point(u: &Neighbours<f32, 2>) -> f32 {
    let sides = u[[-1, 0]] + u[[1, 0]] + u[[0, -1]] + u[[0, 1]];
    let corners = u[[-1, -1]] + u[[-1, 1]] + u[[1, -1]] + u[[1, 1]];
    0.025_f32.mul_add(corners, 0.1_f32.mul_add(sides, 0.5 * u.centre()))
}

#[gpu_operator]
fn seven_point(u: &Neighbours<f32, 3>) -> f32 {
    let sides =
        u[[-1, 0, 0]] + u[[1, 0, 0]] + u[[0, -1, 0]] + u[[0, 1, 0]] + u[[0, 0, -1]] + u[[0, 0, 1]];
    0.1_f32.mul_add(sides, 0.4 * u.centre())
}

#[gpu]
const DIRECTIONS: [[isize; 2]; 9] =
    [[0, 0], [0, 1], [1, 0], [0, -1], [-1, 0], [1, 1], [1, -1], [-1, -1], [-1, 1]];

#[gpu_operator]
fn stream(u: &Neighbours<[f32; 9], 2>) -> [f32; 9] {
    std::array::from_fn(|i| u[[-DIRECTIONS[i][0], -DIRECTIONS[i][1]]][i])
}

#[gpu_operator]
fn collide(f: [f32; 9]) -> [f32; 9] {
    let (mut density, mut u, mut v) = (0.0, 0.0, 0.0);
    for i in 0..9 {
        let [y, x] = DIRECTIONS[i];
        (density, u, v) = (density + f[i], u + x as f32 * f[i], v + y as f32 * f[i]);
    }
    (u, v) = (u / density, v / density);
    let rest = 1.0 - 1.5 * (u * u + v * v);
    std::array::from_fn(|i| {
        let weight = if i == 0 {
            4.0 / 9.0
        } else if i < 5 {
            1.0 / 9.0
        } else {
            1.0 / 36.0
        };
        let c = 3.0 * (DIRECTIONS[i][1] as f32 * u + DIRECTIONS[i][0] as f32 * v);
        f[i] + 0.8 * (weight * density * (rest + c + 0.5 * c * c) - f[i])
    })
}

#[gpu_operator]
fn sawtooth<T: Float>(index: u64, #[param] low: T) -> T {
    T::of((index % 1013) as f64 / 1013.0) + low
}

pipeline!(Teeth<T> = <Indices, Sawtooth<T>>);

fn ramp<T: Float>(device: &Device, len: usize) -> Result<Buffer<T>> {
    Teeth::new(Indices { len }, Sawtooth { low: T::of(0.1) }).run(device)
}

/// A cell's neighbours, for the check on the host.
type Around<'a, T, const RANK: usize> = &'a dyn Fn([isize; RANK]) -> T;

fn plate<T: Float + Debug>(bench: &Bench, shape: [usize; 2], boundary: Boundary<T>) -> Result<()> {
    let cells = ramp(&bench.device, shape[0] * shape[1])?;
    let rule = |u: Around<T, 2>| {
        T::of(0.1).mul_add(u([-1, 0]) + u([1, 0]) + u([0, -1]) + u([0, 1]), T::of(0.6) * u([0, 0]))
    };
    let field = Field::new(cells, shape, boundary)?;
    measure(bench.name, field, |field, steps| pipeline![FivePoint].advance(field, steps), rule)
}

fn nine_point_heat(bench: &Bench) -> Result<()> {
    let field = Field::new(ramp(&bench.device, SIDE * SIDE)?, [SIDE; 2], Boundary::Constant(0.0))?;
    measure(
        bench.name,
        field,
        |field, steps| pipeline![NinePoint].advance(field, steps),
        |u| {
            let sides = u([-1, 0]) + u([1, 0]) + u([0, -1]) + u([0, 1]);
            let corners = u([-1, -1]) + u([-1, 1]) + u([1, -1]) + u([1, 1]);
            0.025_f32.mul_add(corners, 0.1_f32.mul_add(sides, 0.5 * u([0, 0])))
        },
    )
}

fn seven_point_heat(bench: &Bench) -> Result<()> {
    let field = Field::new(ramp(&bench.device, 1 << 27)?, [512; 3], Boundary::Constant(0.0))?;
    measure(
        bench.name,
        field,
        |field, steps| pipeline![SevenPoint].advance(field, steps),
        |u| {
            let sides = u([-1, 0, 0])
                + u([1, 0, 0])
                + u([0, -1, 0])
                + u([0, 1, 0])
                + u([0, 0, -1])
                + u([0, 0, 1]);
            0.1_f32.mul_add(sides, 0.4 * u([0; 3]))
        },
    )
}

fn lattice_boltzmann(bench: &Bench) -> Result<()> {
    let sites = pipeline![Indices { len: 1 << 24 }, |i: u64| -> [f32; 9] {
        std::array::from_fn(|direction| sawtooth(i + ((direction as u64) << 24), 0.1_f32))
    }];
    let field = Field::new(sites.run(&bench.device)?, [4096; 2], Boundary::Periodic)?;
    measure(
        bench.name,
        field,
        |field, steps| pipeline![Stream, Collide].advance(field, steps),
        |u| collide(std::array::from_fn(|i| u(DIRECTIONS[i].map(|offset| -offset))[i])),
    )
}

/// Checks the middle cell against `rule` and every cell against single steps, and then times.
fn measure<T: Element + PartialEq + Debug, const RANK: usize>(
    name: &str,
    mut field: Field<T, RANK>,
    advance: impl Fn(&mut Field<T, RANK>, u64) -> Result<()>,
    rule: impl Fn(Around<T, RANK>) -> T,
) -> Result<()> {
    let (shape, mut side) = (field.shape(), 2 * STEPS as usize + 1);
    let index = |at: [usize; RANK], lens: [usize; RANK]| {
        at.iter().zip(lens).fold(0, |sum, (at, len)| sum * len + at)
    };
    let cube = |side: usize| {
        let place = move |i: usize| {
            std::array::from_fn(|axis| i / side.pow((RANK - 1 - axis) as u32) % side)
        };
        (0..side.pow(RANK as u32)).map(place)
    };
    let first = field.cells().to_vec()?;
    let in_field = |at: [usize; RANK]| {
        index(std::array::from_fn(|axis| shape[axis] / 2 + at[axis] - STEPS as usize), shape)
    };
    let mut cone = Vec::from_iter(cube(side).map(|at| first[in_field(at)]));
    while side > 1 {
        let next = cube(side - 2).map(|at: [usize; RANK]| {
            rule(&|offsets| {
                cone[index(
                    std::array::from_fn(|axis| at[axis].wrapping_add_signed(offsets[axis] + 1)),
                    [side; RANK],
                )]
            })
        });
        (cone, side) = (next.collect(), side - 2);
    }
    (0..STEPS).try_for_each(|_| advance(&mut field, 1))?;
    let stepped = field.cells().to_vec()?;
    assert_eq!([stepped[in_field([STEPS as usize; RANK])]], cone[..]);
    field.cells_mut().copy_from(&first)?;
    advance(&mut field, STEPS)?;
    assert!(field.cells().to_vec()? == stepped);

    let at_once = if name.ends_with("single") { 1 } else { STEPS };
    time(name, "gpu-ops", || {
        (0..STEPS / at_once).try_for_each(|_| advance(&mut field, at_once))?;
        field.cells().wait()
    })
}
