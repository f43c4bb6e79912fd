//! Panics in a stencil's operators, and calls that make no sense.

use crate::grids::NinePoint;
use gpu_ops::prelude::*;
use gpu_ops::stencil::{Boundary, DynStencil, Field, Neighbours, Stencil};
use gpu_ops::{Error, Fault, Result};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::ControlFlow::Continue;

on_both_back_ends!(
    reading_beyond_the_radius_is_a_fault,
    the_lowest_cell_of_the_earliest_step_is_blamed,
    a_later_operator_can_fail_on_a_lower_cell,
    no_operator_sees_false_neighbours,
    mistakes_are_refused_and_change_nothing,
);

#[track_caller]
fn fault_of<T>(outcome: Result<T>) -> Fault {
    match outcome.map(drop) {
        Err(Error::Fault(fault)) => *fault,
        other => panic!("{other:?} is not a fault"),
    }
}

#[gpu_operator]
fn reach(u: &Neighbours<i32, 1, 2>) -> i32 {
    u[u.centre() as isize]
}

fn reading_beyond_the_radius_is_a_fault(device: &Device) -> Outcome {
    let mut line = Field::new(device.upload(&[2, -2, 0, -3, 3])?, [5], Boundary::Periodic)?;
    pipeline![Reach].advance(&mut line, 1)?;
    let fault = fault_of(line.cells().to_vec());
    assert_eq!((fault.index, &*fault.operator, &*fault.file), (3, "reach", file!()));
    assert_eq!(fault.message, "the stencil has the radius 2 but the offset along axis 0 is -3");
    Ok(())
}

/// Each cell counts down.
#[gpu_operator]
fn fuse(u: &Neighbours<u32, 2>, #[step] n: u64) -> u32 {
    assert!(u.centre() > 0, "burnt at step {n}");
    u.centre().wrapping_sub(1)
}

fn the_lowest_cell_of_the_earliest_step_is_blamed(device: &Device) -> Outcome {
    let (stencil, shape) = (pipeline![Fuse], [80, 300]);
    let first = |cell: [usize; 2]| match cell {
        [0, 1] => 11,
        [41, 299] | [79, 0] => 10,
        _ => 100,
    };
    let mut field = Field::from_fn(device, shape, Boundary::Periodic, first)?;
    stencil.advance(&mut field, 30)?;
    let fault = fault_of(field.cells().wait());
    assert_eq!((fault.index, &*fault.message), (41 * 300 + 299, "burnt at step 10"));
    assert_eq!((&*fault.operator, fault.file.ends_with("faults.rs")), ("fuse", true));

    // It stands until the cells are replaced.
    assert_eq!(fault_of(stencil.advance_with(&mut field, 3, |_| Continue(()))), fault);
    field.cells_mut().copy_from(&[5; 80 * 300])?;
    stencil.advance(&mut field, 5)?;
    assert_eq!(field.cells().to_vec()?, [0; 80 * 300]);
    Ok(())
}

#[gpu_operator]
fn not_seven(x: u32) -> u32 {
    assert!(x != 7);
    x
}

fn a_later_operator_can_fail_on_a_lower_cell(device: &Device) -> Outcome {
    let mut field = Field::new(device.upload(&[3, 8, 0, 3])?, [1, 4], Boundary::Clamped)?;
    DynStencil::new(Fuse).then(NotSeven).advance(&mut field, 2)?;
    let fault = fault_of(field.cells().wait());
    assert_eq!((fault.index, &*fault.operator), (1, "not_seven"));
    Ok(())
}

/// Tiles overlap, and the cells at their rims have the wrong neighbours. With those, this would
/// fail or never return.
#[gpu_operator]
fn in_step(u: &Neighbours<u32, 2>) -> u32 {
    let mut gap = u[[1, 1]].wrapping_sub(u[[-1, -1]]) % 16;
    while gap != 4 {
        gap = gap.wrapping_mul(gap) % 5 * 5;
    }
    assert!(u[[0, 1]].wrapping_sub(u.centre()) % 16 == 1);
    u.centre().wrapping_add(gap)
}

fn no_operator_sees_false_neighbours(device: &Device) -> Outcome {
    let slope = |[y, x]: [usize; 2]| (y + x) as u32;
    let mut field = Field::from_fn(device, [32, 256], Boundary::Periodic, slope)?;
    pipeline![InStep].advance(&mut field, 11)?;
    let expected = (0..32 * 256).map(|i| slope([i / 256, i % 256]) + 44);
    assert!(field.cells().to_vec()?.into_iter().eq(expected));
    Ok(())
}

fn mistakes_are_refused_and_change_nothing(device: &Device) -> Outcome {
    let reason = |outcome: Result<()>| outcome.expect_err("it makes no sense").to_string();
    let new = |shape| Field::new(device.upload(&[1_u32; 6])?, shape, Boundary::Clamped);
    assert_eq!(reason(new([2, 4]).map(drop)), "expected a length of 8, but found 6");
    assert!(reason(new([0, usize::MAX]).map(drop)).contains("at most 2^30 cells"));

    let mut field = new([2, 3])?;
    let one_sided = field.set_boundaries(1, Boundary::Periodic, Boundary::Clamped);
    assert_eq!(reason(one_sided), "axis 1 cannot be periodic on one side only");
    let third = field.set_boundaries(2, Boundary::Clamped, Boundary::Clamped);
    assert_eq!(reason(third), "a field of rank 2 has no axis 2");

    let masked = pipeline![|u: &Neighbours<u32, 2>, keep: bool| if keep { u.centre() } else { 0 }];
    let short = masked.advance((&mut field, &device.upload(&[true; 5])?), 1);
    assert_eq!(reason(short), "expected a length of 6, but found 5");

    let stencil = pipeline![NinePoint];
    field.set_step(u64::MAX);
    assert_eq!(reason(stencil.advance(&mut field, 1)), "the step's number would overflow");
    assert_eq!(field.cells().to_vec()?, [1; 6]);
    Ok(())
}
