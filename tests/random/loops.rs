//! Random numbers in step loops, where neighbouring steps share blocks.

use crate::assert_unrelated;
use crate::stages::{BELL, Bell, Draws, FLAT, Flat, Part, blanks, parts};
use gpu_ops::factory::Recipe;
use gpu_ops::prelude::*;
use gpu_ops::random::{Rng, philox4x32_10};
use gpu_ops::stages::{Every, Steps, Store};
use gpu_ops::{Context, DynSteps, Operator};
use gpu_ops_suite::{Outcome, on_both_back_ends};
use std::ops::Range;

/// By a direct call for each step.
fn stepped<T: Copy>(first: &[T], steps: Range<u64>, body: &impl Operator<T, Output = T>) -> Vec<T> {
    let last = |(&x, index)| {
        steps.clone().fold(x, |x, step| body.call(x, &mut Context::for_step(index, step, 0)))
    };
    first.iter().zip(0..).map(last).collect()
}

fn every_form_gives_the_same_bits(device: &Device) -> Outcome {
    let body =
        "stages = [{ flat = { seed = 9 } }, { flat = { seed = 9 } }, { bell = { seed = 9 } }]";
    for steps in [0..4, 3..10, (1 << 34) - 1..(1 << 34) + 1] {
        let expected = stepped(&blanks(), steps.clone(), &parts());
        assert_unrelated(&expected);
        let written = pipeline![Steps(steps.clone(), [FLAT as Flat, FLAT as Flat, BELL as Bell])];
        assert!(written.apply(device, &blanks())? == expected);
        let listed = pipeline![Steps(steps.clone(), [parts() as Vec<Part>])];
        assert!(listed.apply(device, &blanks())? == expected);
        let fused = DynSteps::new(steps.clone()).fuse(&parts()).build()?;
        assert!(fused.apply::<Draws>(device, &blanks())? == expected);
        let named = Recipe::from_toml(body)?.repeat(steps).build::<Draws>()?;
        assert!(named.apply::<Draws>(device, &blanks())? == expected);
    }
    Ok(())
}

/// What it draws, and how much, depends on its state.
#[gpu_operator]
fn wander(x: f64, #[rng] rng: &mut Rng) -> f64 {
    let mut x = x + if x < 0.0 { rng.normal::<f64>() } else { rng.normal::<f32>() as f64 };
    for _ in 0..rng.range(0..4_u8) {
        x += rng.direction::<f32>().x as f64 * rng.exponential::<f64>() + rng.normal::<f64>();
    }
    x
}

fn splitting_changes_nothing(device: &Device) -> Outcome {
    let run = |steps, xs: &[f64]| pipeline![Steps(steps, [Wander { seed: 1 }])].apply(device, xs);
    let expected = stepped(&[0.0; 300], 0..13, &Wander { seed: 1 });
    for middle in 0..=6 {
        assert!(run(middle..13, &run(0..middle, &[0.0; 300])?)? == expected, "at {middle}");
    }
    Ok(())
}

fn four_steps_use_one_whole_block(device: &Device) -> Outcome {
    let seed = 0;
    let words = pipeline![Steps(
        8..12,
        [|words: [u32; 4], #[rng] rng: &mut Rng| [words[1], words[2], words[3], rng.next_u32()]]
    )];
    // The key of a first loop's first stage. Saved runs depend on its never changing.
    let key = [0x2392edec, 0xad53d547];
    for (words, index) in words.apply(device, &[[0; 4]; 100])?.into_iter().zip(0..) {
        assert_eq!(words, philox4x32_10([2, 0x8000_0001, index, 0], key));
    }
    Ok(())
}

fn loops_and_their_neighbours_are_unrelated(device: &Device) -> Outcome {
    let around = pipeline![
        FLAT as Flat,
        Steps(0..2, [FLAT as Flat]),
        Steps(0..2, [FLAT as Flat]),
        FLAT as Flat,
    ];
    let found = around.apply(device, &blanks())?;
    assert_unrelated(&found);
    assert!(found == around.apply(&Device::cpu(), &blanks())?);
    Ok(())
}

fn observers_draw_their_own_numbers(device: &Device) -> Outcome {
    let observed = pipeline![Steps(
        0..4,
        [FLAT as Flat, (Every(2, [FLAT as Flat, Store]), Every(4, [FLAT as Flat, Store]))]
    )];
    let (often, once) = observed.simulate(&mut device.upload(&blanks())?)?;
    let row = |i: usize| {
        let [seen, d, c, b, a, _] = once[0][i];
        [seen, often[0][i][0], often[1][i][0], a, b, c, d]
    };
    assert_unrelated(&Vec::from_iter((0..blanks().len()).map(row)));
    assert!((often, once) == observed.simulate(&mut Device::cpu().upload(&blanks())?)?);
    Ok(())
}

// `Until` refuses a predicate by this, so an enum must say whether any of its variants draws.
const _: () = assert!(<Part as Operator<Draws>>::DRAWS);

#[test]
fn a_recipe_cannot_stop_at_random() -> Outcome {
    let body = Recipe::from_toml("stages = [{ until = { coin = { seed = 1 } } }]")?;
    let error = body.repeat(0..4).build::<Draws>().expect_err("it draws");
    assert!(error.to_string().contains("`Until` cannot draw"), "{error}");
    Ok(())
}

on_both_back_ends!(
    every_form_gives_the_same_bits,
    splitting_changes_nothing,
    four_steps_use_one_whole_block,
    loops_and_their_neighbours_are_unrelated,
    observers_draw_their_own_numbers,
);
