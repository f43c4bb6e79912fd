//! Philox, and which of its blocks each draw takes.

use crate::assert_unrelated;
use gpu_ops::prelude::*;
use gpu_ops::random::{Rng, philox4x32_10};
use gpu_ops::stages::Indices;
use gpu_ops::{Context, Error, Operator};
use gpu_ops_suite::{Outcome, on_both_back_ends};

/// The counters, keys and blocks of `philox4x32 10` in Random123's `kat_vectors`.
fn gives_the_published_answers(device: &Device) -> Outcome {
    let counters = [[0; 4], [u32::MAX; 4], [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]];
    let keys = [[0; 2], [u32::MAX; 2], [0xa4093822, 0x299f31d0]];
    let blocks = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    let philox = pipeline![|counter: [u32; 4], key: [u32; 2]| philox4x32_10(counter, key)];
    let found = philox.run((&device.upload(&counters)?, &device.upload(&keys)?))?;
    assert_eq!(found.to_vec()?, blocks);
    Ok(())
}

#[gpu_operator]
fn eight_words(_: u64, #[rng] rng: &mut Rng) -> [u32; 8] {
    std::array::from_fn(|_| rng.next_u32())
}

fn uses_every_word_of_a_block(device: &Device) -> Outcome {
    let found = pipeline![Indices { len: 1000 }, EightWords { seed: 5 << 32 | 7 }].run(device)?;
    for (words, index) in found.to_vec()?.iter().zip(0..) {
        let blocks = [0, 1].map(|number| philox4x32_10([0, number, index, 0], [7, 5]));
        assert_eq!(words, blocks.as_flattened());
    }
    Ok(())
}

/// Goes through the buffer, so that no compiler sees the seed.
fn first_draws_of_nearby_seeds_are_balanced(device: &Device) -> Outcome {
    let first = pipeline![|seed: u64| Rng::new(seed, 0).next_u32()];
    let words = first.apply(device, &Vec::from_iter(0..1000))?;
    for bit in 0..32 {
        let ones = words.iter().filter(|&word| word >> bit & 1 == 1).count();
        let flips = words.windows(2).filter(|pair| (pair[0] ^ pair[1]) >> bit & 1 == 1).count();
        // Four standard deviations.
        assert!(ones.abs_diff(500) < 64 && flips.abs_diff(500) < 64, "bit {bit}: {ones}, {flips}");
    }
    Ok(())
}

fn an_empty_range_is_a_fault(device: &Device) -> Outcome {
    let seed = 0;
    let pick = pipeline![|count: u32, #[rng] rng: &mut Rng| rng.range(0..count)];
    let Err(Error::Fault(fault)) = pick.apply(device, &[3, 1, 0, 2]) else { panic!("no fault") };
    assert_eq!((&*fault.message, fault.index), ("cannot draw from an empty range", 2));
    Ok(())
}

#[test]
fn large_indices_and_steps_have_their_own_numbers() {
    let places = [0, 1, 1 << 16, 1 << 32, 1 << 34, 1 << 47];
    let mut words = Vec::new();
    for (index, step) in places.iter().flat_map(|&index| places.map(|step| (index, step))) {
        words.extend(EightWords { seed: 0 }.call(0, &mut Context::for_step(index, step, 0)));
    }
    words.sort_unstable();
    assert!(words.windows(2).all(|pair| pair[0] != pair[1]));
}

/// Neighbouring steps share blocks, so they must not overlap even where they draw different things.
#[test]
fn steps_that_draw_different_things_are_unrelated() {
    let draw = |kind: u64, rng: &mut Rng| match kind % 4 {
        0 => rng.uniform::<f32>(),
        1 => rng.normal::<f32>(),
        2 => rng.normal::<f64>() as f32,
        _ => rng.uniform::<f64>() as f32,
    };
    for (per_step, per_draw) in [(0, 1), (1, 1), (1, 0), (3, 2)] {
        let row = |index: u64| -> [f32; 24] {
            let mut rngs =
                [0, 1, 2, 3].map(|step| Rng::for_stage(3, &Context::for_step(index, step, 0)));
            std::array::from_fn(|i| {
                let (step, number) = (i as u64 / 6, i as u64 % 6);
                draw(1 + step * per_step + number * per_draw, &mut rngs[i / 6])
            })
        };
        assert_unrelated(&Vec::from_iter((0..3000).map(row)));
    }
}

on_both_back_ends!(
    gives_the_published_answers,
    uses_every_word_of_a_block,
    first_draws_of_nearby_seeds_are_balanced,
    an_empty_range_is_a_fault,
);
