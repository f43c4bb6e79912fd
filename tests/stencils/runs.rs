//! The ways to run a stencil: with progress, once, and with operators that are chosen at run time.

use crate::grids::{NinePoint, mix, nine_point_rule};
use crate::reference::Grid;
use gpu_ops::factory::Recipe;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stencil::{Boundary, DynStencil, Field, Neighbours, Stencil};
use gpu_ops_suite::{Outcome, alone, on_both_back_ends};
use std::ops::ControlFlow::{Break, Continue};

on_both_back_ends!(
    a_cancelled_run_carries_on_with_the_same_bits,
    memory_is_the_state_and_one_copy,
    one_evaluation_can_change_the_type,
    an_empty_field_only_counts_its_steps,
    a_recipe_chooses_the_operators,
    random_numbers_follow_the_cell_and_the_step,
);

fn grid() -> Grid<u32, 2> {
    Grid::random([9, 130], &mut fastrand::Rng::with_seed(4), |x| x)
}

fn a_cancelled_run_carries_on_with_the_same_bits(device: &Device) -> Outcome {
    let (stencil, mut grid) =
        (pipeline![NinePoint], Grid::random([2, 3], &mut fastrand::Rng::with_seed(1), |x| x));
    let (mut field, first, mut heard) = (grid.upload(device)?, grid.step, Vec::new());
    let taken = stencil.advance_with(&mut field, 1 << 50, |done| {
        heard.push(done);
        Break(())
    })?;
    assert_eq!(
        (taken.start, taken.end, &heard[..]),
        (first, field.step(), &[taken.end - first][..])
    );

    let rest = stencil.advance_with(&mut field, 7, |_| Continue(()))?;
    assert_eq!(rest, taken.end..taken.end + 7);
    grid.advance(rest.end - first, nine_point_rule);
    Ok(grid.check(&field)?)
}

/// The most that this process has held on the device. A GPU keeps what it has freed.
fn peak_bytes(device: &Device) -> Result<usize, Box<dyn std::error::Error>> {
    if device.is_gpu() {
        return Ok(device.memory()?.held);
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    Ok(peak.ok_or("Linux reports the peak")?.parse::<usize>()? << 10)
}

fn memory_is_the_state_and_one_copy(device: &Device) -> Outcome {
    let run = || {
        let (rows, stencil) = (
            if device.is_gpu() { 4096 } else { 512 },
            pipeline![|u: &Neighbours<[u64; 8], 2>| u[[1, 1]]],
        );
        let mut field = Field::new(device.zeros(rows << 10)?, [rows, 1 << 10], Boundary::Periodic)?;
        let (before, state) = (peak_bytes(device)?, rows << 16);
        [1, 9].into_iter().try_for_each(|steps| stencil.advance(&mut field, steps))?;
        field.cells().wait()?;
        let grown = (peak_bytes(device)? - before) as f64 / state as f64;
        assert!((0.7..1.3).contains(&grown), "it grew by {grown} states");
        Ok(())
    };
    alone(&[("RAYON_NUM_THREADS", "2")], run).map(drop)
}

#[gpu_operator]
fn slopes<T: Float>(u: &Neighbours<T, 2>) -> [T; 2] {
    [u[[1, 0]] - u[[-1, 0]], u[[0, 1]] - u[[0, -1]]]
}

pipeline!(Gradient = <Slopes>);

fn one_evaluation_can_change_the_type(device: &Device) -> Outcome {
    let grid = Grid::random([37, 141], &mut fastrand::Rng::with_seed(2), |x| x as f32);
    let field = grid.upload(device)?;
    let expected = grid.map(|u| [u.at([1, 0]) - u.at([-1, 0]), u.at([0, 1]) - u.at([0, -1])]);
    assert_eq!(Gradient::new(Slopes).evaluate(&field)?.to_vec()?, expected);
    Ok(grid.check(&field)?)
}

#[test]
fn the_kernels_are_built_in() {
    let gradient = Gradient::new(Slopes);
    let built = [
        gradient.is_compiled_for::<Neighbours<f32, 2>>(),
        gradient.is_compiled_for::<Neighbours<f64, 2>>(),
    ];
    let maps_are = pipeline![|x: f32| -x].is_compiled_for::<f32>();
    assert_eq!(built, [maps_are; 2]);
}

fn an_empty_field_only_counts_its_steps(device: &Device) -> Outcome {
    let mut field = Field::from_fn(device, [0, 5], Boundary::Periodic, |_| 1)?;
    let stencil = pipeline![NinePoint];
    stencil.advance(&mut field, 1 << 60)?;
    assert_eq!((field.step(), stencil.evaluate(&field)?.to_vec()?), (1 << 60, vec![]));
    Ok(())
}

#[gpu_operator(register)]
fn season(x: u32, #[param] salt: u32) -> u32 {
    mix(x, salt)
}

fn a_recipe_chooses_the_operators(device: &Device) -> Outcome {
    let recipe = Recipe::from_toml(r#"stages = ["nine_point", { season = { salt = 5 } }]"#)?;
    let mut grid = grid();
    let mut field = grid.upload(device)?;
    recipe.build_stencil::<Neighbours<u32, 2>>()?.advance(&mut field, 12)?;
    grid.advance(12, |u| mix(nine_point_rule(u), 5));
    Ok(grid.check(&field)?)
}

#[test]
fn a_recipe_that_is_no_stencil_names_the_stage() -> Outcome {
    let refusal = |stages: &str| {
        let recipe = Recipe::from_toml(&format!("stages = [{stages}]"))?;
        Ok::<_, gpu_ops::Error>(
            recipe.build_stencil::<Neighbours<u32, 2>>().unwrap_err().to_string(),
        )
    };
    let (first, later) =
        (refusal("{ season = { salt = 1 } }")?, refusal(r#""nine_point", "nine_point""#)?);
    assert!(first.starts_with("stage 1 (`season`): a stencil starts with"), "{first}");
    assert!(later.starts_with("stage 2 (`nine_point`): a later stage of a stencil"), "{later}");
    Ok(())
}

#[gpu_operator]
fn shake(u: &Neighbours<u32, 1>, #[rng] rng: &mut Rng) -> u32 {
    u[-1] ^ rng.range(0..1000_u32)
}

#[gpu_operator]
fn stir(x: u32, #[rng] rng: &mut Rng) -> u32 {
    mix(x, rng.range(0..1000_u32))
}

fn random_numbers_follow_the_cell_and_the_step(device: &Device) -> Outcome {
    let (shake, stir) = (Shake { seed: 3 }, Stir { seed: 3 });
    let ring = |device| Field::from_fn(device, [600], Boundary::Periodic, |_| 0);
    let cpu = Device::cpu();
    let (mut fused, mut chosen, mut single) = (ring(device)?, ring(device)?, ring(&cpu)?);
    let stencil = pipeline![shake as Shake, stir as Stir];
    stencil.advance(&mut fused, 9)?;
    DynStencil::new(shake).then(stir).advance(&mut chosen, 9)?;
    (0..9).try_for_each(|_| stencil.advance(&mut single, 1))?;

    let mut expected = single.cells().to_vec()?;
    assert_eq!([fused.cells().to_vec()?, chosen.cells().to_vec()?], [&expected[..]; 2]);
    expected.sort_unstable();
    expected.dedup();
    assert_eq!(expected.len(), 600, "every cell draws its own numbers");
    Ok(())
}
