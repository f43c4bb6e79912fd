//! Each random stage has numbers of its own, however the stages are put together.

use crate::assert_unrelated;
use gpu_ops::factory::Recipe;
use gpu_ops::ops::Identity;
use gpu_ops::prelude::*;
use gpu_ops::random::Rng;
use gpu_ops::stages::{Filter, FilterMap, Store};
use gpu_ops::{Context, DynPipeline, Operator};
use gpu_ops_suite::{Outcome, emulate, on_both_back_ends};

const LEN: usize = 5000;

/// The latest draws, newest first.
#[gpu]
pub type Draws = [f32; 6];

#[gpu]
fn remember(draws: Draws, new: f32) -> Draws {
    std::array::from_fn(|i| if i == 0 { new } else { draws[i - 1] })
}

#[gpu_operator(register)]
pub fn flat(draws: Draws, #[rng] rng: &mut Rng) -> Draws {
    remember(draws, rng.uniform())
}

#[gpu_operator(register)]
#[derive(Clone, Copy)]
pub struct Bell {
    pub seed: u64,
}

#[gpu_operator]
impl Bell {
    fn apply(&self, draws: &mut Draws, #[rng] rng: &mut Rng) {
        *draws = remember(*draws, rng.normal());
    }
}

#[gpu_operator]
#[derive(Clone)]
pub enum Part {
    Flat(Flat),
    Bell(Bell),
    Idle(Identity),
}

pub const FLAT: Flat = Flat { seed: 9 };
pub const BELL: Bell = Bell { seed: 9 };

pipeline!(Three = <Flat, Flat, Bell>);
pipeline!(Six = <Three, Three>);

fn six() -> Six {
    Six::new(Three::new(FLAT, FLAT, BELL), Three::new(FLAT, FLAT, BELL))
}

pub fn parts() -> Vec<Part> {
    vec![Part::Flat(FLAT), Part::Idle(Identity), Part::Flat(FLAT), Part::Bell(BELL)]
}

pub fn blanks() -> Vec<Draws> {
    vec![[0.0; 6]; LEN]
}

/// By direct calls.
fn expected() -> Vec<Draws> {
    let call = |index| six().call([0.0; 6], &mut Context { index, ..Context::default() });
    (0..LEN as u64).map(call).collect()
}

fn every_form_gives_the_same_bits(device: &Device) -> Outcome {
    let (expected, seed) = (expected(), 9);
    assert_unrelated(&expected);
    assert!(six().apply(device, &blanks())? == expected);

    let twice = [parts(), parts()].concat();
    assert!(DynPipeline::fuse(&twice, Store)?.apply::<Draws>(device, &blanks())? == expected);
    assert!(pipeline![twice as Vec<Part>].apply(device, &blanks())? == expected);

    let mixed = pipeline![
        parts() as Vec<Part>,
        |draws: Draws, #[rng] rng: &mut Rng| remember(draws, rng.uniform()),
        Part::Idle(Identity) as Part,
        [Part::Flat(FLAT), Part::Bell(BELL)] as [Part; 2],
    ];
    assert!(mixed.apply(device, &blanks())? == expected);

    let stages = ["flat", "flat", "bell"].repeat(2).into_iter();
    let stages = Vec::from_iter(stages.map(|name| format!("{{ {name} = {{ seed = 9 }} }}")));
    let recipe = Recipe::from_toml(&format!("stages = [{}]", stages.join(", ")))?;
    assert!(recipe.build::<Draws>()?.apply::<Draws>(device, &blanks())? == expected);
    Ok(())
}

#[test]
fn the_cuda_of_a_list_gives_the_same_bits_on_the_host() {
    let found = emulate(&[parts(), parts()].concat(), &blanks());
    assert!(found.into_iter().flatten().eq(expected()));
}

fn filters_change_nothing(device: &Device) -> Outcome {
    let three = || Three::new(FLAT, FLAT, BELL);
    let filtered = pipeline![
        three() as Three,
        Filter(|_draws: Draws, #[index] i: u64| i % 7 < 2),
        three() as Three,
    ];
    let kept = expected().into_iter().enumerate().filter(|(i, _)| i % 7 < 2).map(|kept| kept.1);
    assert!(filtered.apply(device, &blanks())?.into_iter().eq(kept));
    Ok(())
}

#[gpu_operator(register)]
fn coin(_draws: Draws, #[rng] rng: &mut Rng) -> bool {
    rng.uniform::<f32>() < 0.5
}

fn filters_draw_their_own_numbers(device: &Device) -> Outcome {
    let seed = 9;
    let thinned = pipeline![
        Filter(Coin { seed }),
        FilterMap(|draws: Draws, #[rng] rng: &mut Rng| Some(remember(draws, rng.uniform()))),
        BELL as Bell,
    ];
    let kept = expected().into_iter().filter(|draws| draws[5] < 0.5);
    let found = thinned.apply(device, &blanks())?;
    assert!(found.iter().map(|it| [it[0], it[1]]).eq(kept.map(|it| [it[3], it[4]])));
    Ok(())
}

fn branches_draw_their_own_numbers(device: &Device) -> Outcome {
    let forks = pipeline![
        FLAT as Flat,
        ([FLAT as Flat, (Store, [BELL as Bell, Store])], [FLAT as Flat, Store]),
    ];
    let ((second, third), fourth) = forks.apply(device, &blanks())?;
    for (i, [_, _, d, c, b, a]) in expected().into_iter().enumerate() {
        assert_eq!((&second[i][..2], &third[i][..3]), (&[b, a][..], &[c, b, a][..]));
        assert_eq!(fourth[i][..2], [d, a]);
    }
    Ok(())
}

#[gpu_operator]
fn repeat(
    mut draws: Draws,
    #[param] inner: Flat,
    #[param] times: u32,
    #[context] context: &mut Context,
) -> Draws {
    for _ in 0..times {
        draws = inner.call(draws, context);
    }
    draws
}

fn operators_that_call_others_draw_their_own_numbers(device: &Device) -> Outcome {
    let twice = Repeat { inner: FLAT, times: 2 };
    let nested = pipeline![FLAT as Flat, twice as Repeat, twice as Repeat, FLAT as Flat];
    let found = nested.apply(device, &blanks())?;
    assert_unrelated(&found);
    let call = |index| nested.call([0.0; 6], &mut Context { index, ..Context::default() });
    assert!(found.into_iter().eq((0..LEN as u64).map(call)));
    Ok(())
}

#[test]
fn run_time_kernels_compile() -> Outcome {
    let fused = DynPipeline::<Draws>::fuse(&parts(), gpu_ops::compose(parts(), Store))?;
    let nvrtc = gpu_ops_kernels::Nvrtc::find()?;
    nvrtc.compile(&fused.cuda()?, gpu_ops_kernels::Arch(90))?;
    Ok(())
}

on_both_back_ends!(
    every_form_gives_the_same_bits,
    filters_change_nothing,
    filters_draw_their_own_numbers,
    branches_draw_their_own_numbers,
    operators_that_call_others_draw_their_own_numbers,
);
