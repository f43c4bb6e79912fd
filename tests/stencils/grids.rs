//! Every kind of cell, radius, size and boundary. The operators hash what they read, so that any
//! wrong neighbour shows.

use crate::reference::{Grid, Site, is_brief};
use gpu_ops::prelude::*;
use gpu_ops::stencil::{Boundary, Field, Neighbours, Stencil};
use gpu_ops::{Element, Result};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::fmt::Debug;

on_both_back_ends!(
    a_line,
    a_line_with_the_largest_radius,
    a_square_with_its_corners,
    bytes_with_a_radius_of_two,
    structs_with_fixed_data_at_an_odd_address,
    offsets_that_depend_on_the_cell,
    a_cube_with_its_corners,
    a_wide_star_with_fixed_data,
    cells_too_large_to_sweep,
    every_cell_of_a_periodic_cube_sees_27,
    many_steps_at_once_give_the_bits_of_single_ones,
);

#[gpu]
pub fn mix(hash: u32, value: u32) -> u32 {
    (hash.rotate_left(5) ^ value).wrapping_mul(0x9e37_79b9)
}

/// Runs grids of up to `small` cells a side, and then the `large` ones, each in two calls.
fn compare<T: Element + PartialEq + Debug, const RANK: usize>(
    device: &Device,
    (small, large): (usize, &[[usize; RANK]]),
    value: fn(u32) -> T,
    advance: impl Fn(&mut Field<T, RANK>, u64) -> Result<()>,
    rule: impl Fn(&Site<T, RANK>) -> T,
) -> Outcome {
    let mut rng = fastrand::Rng::with_seed(RANK as u64);
    let mut shapes = Vec::from_iter(
        (0..if is_brief() { 3 } else { 40 }).map(|_| [0; RANK].map(|_| rng.usize(1..=small))),
    );
    shapes.extend(large);
    for shape in shapes {
        let mut grid = Grid::random(shape, &mut rng, value);
        let mut field = grid.upload(device)?;
        for steps in [[19, 11, 6][RANK - 1], 1] {
            advance(&mut field, steps)?;
            grid.advance(steps, &rule);
            grid.check(&field)?;
        }
    }
    Ok(())
}

fn a_line(device: &Device) -> Outcome {
    let stencil = pipeline![|u: &Neighbours<u32, 1>, #[step] n: u64, #[index] i: u32| {
        mix(mix(mix(mix(u[-1], u[0]), u[1]), n as u32), i)
    }];
    let rule = |u: &Site<u32, 1>| {
        [u.at([0]), u.at([1]), u.step as u32, u.index as u32].into_iter().fold(u.at([-1]), mix)
    };
    let sizes = (70, &[[480], [481], [959], [2000], [7001]][..]);
    compare(device, sizes, |x| x, |field, steps| stencil.advance(field, steps), rule)
}

fn a_line_with_the_largest_radius(device: &Device) -> Outcome {
    let stencil = pipeline![|u: &Neighbours<f64, 1, 16>| 0.5 * u[-16] + 0.3 * u[3] + 0.2 * u[16]];
    let rule = |u: &Site<f64, 1>| 0.5 * u.at([-16]) + 0.3 * u.at([3]) + 0.2 * u.at([16]);
    let sizes = (40, &[[193], [1000], [4099]][..]);
    compare(device, sizes, f64::from, |field, steps| stencil.advance(field, steps), rule)
}

#[gpu_operator(register)]
pub fn nine_point(u: &Neighbours<u32, 2>, #[step] n: u64) -> u32 {
    let mut hash = n as u32;
    for y in -1..=1 {
        for x in -1..=1 {
            hash = mix(hash, u[[y, x]]);
        }
    }
    hash
}

pub fn nine_point_rule(u: &Site<u32, 2>) -> u32 {
    (0..9).map(|i| u.at([i / 3 - 1, i % 3 - 1])).fold(u.step as u32, mix)
}

fn a_square_with_its_corners(device: &Device) -> Outcome {
    let sizes = (9, &[[3, 112], [5, 113], [2, 340], [300, 3], [40, 230], [65, 301]][..]);
    let advance = |field: &mut _, steps| pipeline![NinePoint].advance(field, steps);
    compare(device, sizes, |x| x, advance, nine_point_rule)
}

fn bytes_with_a_radius_of_two(device: &Device) -> Outcome {
    let stencil = pipeline![|u: &Neighbours<u8, 2, 2>| {
        (u[[-2, 1]].rotate_left(1) ^ u[[1, -2]])
            .wrapping_add(u[[2, 2]])
            .wrapping_mul(u[[-1, 0]] | 1)
    }];
    let rule = |u: &Site<u8, 2>| {
        let sum = (u.at([-2, 1]).rotate_left(1) ^ u.at([1, -2])).wrapping_add(u.at([2, 2]));
        sum.wrapping_mul(u.at([-1, 0]) | 1)
    };
    let sizes = (6, &[[30, 200], [31, 201], [7, 106]][..]);
    compare(device, sizes, |x| x as u8, |field, steps| stencil.advance(field, steps), rule)
}

#[gpu]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cell {
    is_odd: bool,
    mass: f64,
    hash: u32,
}

#[gpu]
fn merged(a: Cell, b: Cell, c: Cell, position: [usize; 2], fixed: u16) -> Cell {
    let hash =
        mix(mix(mix(a.hash, b.hash), position[0] as u32), position[1] as u32) ^ u32::from(fixed);
    Cell { is_odd: a.is_odd ^ c.is_odd, mass: 0.75 * b.mass + 0.25 * c.mass, hash }
}

/// The fixed data of the cell with this index.
fn fixed(index: usize) -> u16 {
    (mix(1, index as u32) >> 8) as u16
}

/// One more value than the field has cells, of which the first is to be left out.
fn fixed_after_one<T: Element, const RANK: usize>(field: &Field<T, RANK>) -> Result<Buffer<u16>> {
    let values = [0].into_iter().chain((0..field.cells().len()).map(fixed));
    field.cells().device().upload(&Vec::from_iter(values))
}

fn structs_with_fixed_data_at_an_odd_address(device: &Device) -> Outcome {
    let stencil = pipeline![|u: &Neighbours<Cell, 2>, fixed: u16| {
        merged(u[[-1, 1]], u[[1, 0]], u[[0, -1]], u.position(), fixed)
    }];
    let rule = |u: &Site<Cell, 2>| {
        merged(u.at([-1, 1]), u.at([1, 0]), u.at([0, -1]), u.position, fixed(u.index))
    };
    let value = |hash| Cell { is_odd: hash % 2 == 1, mass: f64::from(hash), hash };
    let advance = |field: &mut Field<Cell, 2>, steps| {
        let fixed = fixed_after_one(field)?;
        stencil.advance((field, fixed.slice(1..)?), steps)
    };
    compare(device, (8, &[[50, 24], [33, 75], [20, 200]]), value, advance, rule)
}

fn offsets_that_depend_on_the_cell(device: &Device) -> Outcome {
    let stencil = pipeline![|u: &Neighbours<u32, 2, 3>| {
        mix(u.centre(), u[[(u.centre() % 7) as isize - 3, (u.centre() / 7 % 7) as isize - 3]])
    }];
    let rule = |u: &Site<u32, 2>| {
        let own = u.at([0, 0]);
        mix(own, u.at([own % 7, own / 7 % 7].map(|offset| offset as isize - 3)))
    };
    compare(device, (8, &[[40, 250]]), |x| x, |field, steps| stencil.advance(field, steps), rule)
}

#[gpu_operator]
fn corners(u: &Neighbours<u32, 3>, #[index] i: u32) -> u32 {
    mix(mix(u[[-1, 1, -1]], u[[1, -1, 1]]) ^ u[[0, 1, 1]], u[[1, 0, -1]] ^ u[[-1, -1, 0]] ^ i)
}

fn a_cube_with_its_corners(device: &Device) -> Outcome {
    let rule = |u: &Site<u32, 3>| {
        let rest = u.at([1, 0, -1]) ^ u.at([-1, -1, 0]) ^ u.index as u32;
        mix(mix(u.at([-1, 1, -1]), u.at([1, -1, 1])) ^ u.at([0, 1, 1]), rest)
    };
    let sizes = (6, &[[3, 57, 5], [2, 3, 117], [40, 4, 8], [5, 63, 60], [2, 120, 9]][..]);
    compare(device, sizes, |x| x, |field, steps| pipeline![Corners].advance(field, steps), rule)
}

fn a_wide_star_with_fixed_data(device: &Device) -> Outcome {
    let stencil = pipeline![|u: &Neighbours<u32, 3, 2>, fixed: u16| {
        let [z, y, x] = u.position();
        let along = mix(u[[-2, 0, 0]] ^ u[[0, 2, 0]], u[[0, 0, -2]] ^ u[[2, 0, 0]]);
        mix(along ^ u[[0, -1, 2]], (z ^ (y << 8) ^ (x << 16)) as u32 ^ u32::from(fixed))
    }];
    let rule = |u: &Site<u32, 3>| {
        let [z, y, x] = u.position;
        let along = mix(u.at([-2, 0, 0]) ^ u.at([0, 2, 0]), u.at([0, 0, -2]) ^ u.at([2, 0, 0]));
        mix(along ^ u.at([0, -1, 2]), (z ^ (y << 8) ^ (x << 16)) as u32 ^ u32::from(fixed(u.index)))
    };
    let advance = |field: &mut Field<u32, 3>, steps| {
        let fixed = fixed_after_one(field)?;
        stencil.advance((field, fixed.slice(1..)?), steps)
    };
    compare(device, (5, &[[4, 61, 61], [30, 5, 6]]), |x| x, advance, rule)
}

fn cells_too_large_to_sweep(device: &Device) -> Outcome {
    let stencil = pipeline![|u: &Neighbours<[u64; 20], 3>| {
        let mut next = u.centre();
        (next[0], next[19]) =
            (u[[-1, 1, 0]][19] ^ u[[0, 0, 1]][0], u[[1, -1, -1]][0].rotate_left(1));
        next
    }];
    let rule = |u: &Site<[u64; 20], 3>| {
        let mut next = u.at([0; 3]);
        (next[0], next[19]) =
            (u.at([-1, 1, 0])[19] ^ u.at([0, 0, 1])[0], u.at([1, -1, -1])[0].rotate_left(1));
        next
    };
    let advance = |field: &mut _, steps| stencil.advance(field, steps);
    compare(device, (4, &[[7, 13, 40]]), |x| [x.into(); 20], advance, rule)
}

fn every_cell_of_a_periodic_cube_sees_27(device: &Device) -> Outcome {
    let count = pipeline![|u: &Neighbours<u8, 3>| {
        let mut seen = 0.0;
        for i in 0..27 {
            seen += f32::from(u[[i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1]]);
        }
        seen
    }];
    let ones = Field::from_fn(device, [10; 3], Boundary::Periodic, |_| 1)?;
    assert_eq!(count.evaluate(&ones)?.to_vec()?, [27.0; 1000]);
    Ok(())
}

/// On a GPU the grids are large enough for each block to sweep many planes.
fn many_steps_at_once_give_the_bits_of_single_ones(device: &Device) -> Outcome {
    fn both_ways<const RANK: usize>(
        device: &Device,
        shape: [usize; RANK],
        advance: impl Fn(&mut Field<u32, RANK>, u64) -> Result<()>,
    ) -> Outcome {
        let mut rng = fastrand::Rng::with_seed(9);
        for _ in 0..if device.is_gpu() && !is_brief() { 4 } else { 1 } {
            let grid = Grid::random(shape, &mut rng, |x| x);
            let (mut blocked, mut single) = (grid.upload(device)?, grid.upload(device)?);
            advance(&mut blocked, 10)?;
            (0..10).try_for_each(|_| advance(&mut single, 1))?;
            assert!(blocked.cells().to_vec()? == single.cells().to_vec()?, "{:?}", grid.sides);
        }
        Ok(())
    }
    let is_large = device.is_gpu() && !is_brief();
    let (square, cube) =
        if is_large { ([4001, 1000], [200, 130, 131]) } else { ([70, 600], [34, 36, 40]) };
    both_ways(device, square, |field, steps| pipeline![NinePoint].advance(field, steps))?;
    both_ways(device, cube, |field, steps| pipeline![Corners].advance(field, steps))
}
