//! Panics: every runner gives the message, operator, line and element that Rust does.

use crate::check::{Runner, describe};
use gpu_ops::prelude::*;
use gpu_ops_kernels::{Arch, Nvrtc};
use gpu_ops_suite::Outcome;

#[gpu]
fn lookup(i: usize) -> u32 {
    [1, 2, 3][i] // 0
}

#[gpu_operator]
#[rustfmt::skip]
fn risky(x: u32, #[param] kind: u32) -> u32 {
    let bad = x >= 7;
    match kind {
        0 => lookup(if bad { x as usize } else { 0 }),
        1 => 100 / u32::from(!bad), // 1
        2 => (!bad).then_some(x).unwrap(), // 2
        3 => (!bad).then_some(x).expect("a {small} \"x\" \\ é"), // 3
        4 => { assert!(x < 7 && x != 99); x } // 4
        5 => { assert_eq!(x.min(6), x, "at {:.2} of {kind}", x as f32 / 3.0); x } // 5
        6 => if bad { panic!("{{{x}}} is {} or {:?}", -1.5, bad) } else { x }, // 6
        7 => if bad { unreachable!() } else { x }, // 7
        8 => [0; 6][..x as usize].len() as u32, // 8
        9 => (0..2).map(|i| (i32::MIN / (i - i32::from(bad) * 2 + 1)) as u32 >> 8).sum(), // 9
        10 => { let mut n = x; while n > 0 { n = lookup(n as usize / 3 + usize::from(bad)) / 2 - n % 1; n %= 1 } x }
        _ => u32::from(249 + x as u8), // 11
    }
}

/// Runs `risky` where many elements fail, and the lowest is not the first in any block.
fn fault(runner: &Runner, kind: u32) -> Result<String, String> {
    let len = if matches!(runner, Runner::Emulated) { 2_000 } else { 300_000 };
    let inputs: Vec<u32> = (0..len)
        .map(|i| if i >= 1_234 && i % 2 == 0 { 7 + (i - 1_234) % 3 } else { i % 7 })
        .collect();
    runner
        .run(Risky { kind }, &inputs)
        .map(|outputs| format!("{:?}", outputs[1_234]))
        .map_err(|error| error.to_string())
}

/// The fault expected on the line that ends with this number.
fn expected(line: u32, message: &str) -> Result<String, String> {
    let line = include_str!("faults.rs")
        .lines()
        .position(|text| text.ends_with(&format!("// {line}")))
        .expect("a marked line")
        + 1;
    Err(describe(message, "risky", &format!("{}:{line}", file!()), 1_234))
}

fn panics_name_their_cause(runner: &Runner) -> Outcome {
    let messages = [
        "index out of bounds: the len is 3 but the index is 7",
        "attempt to divide by zero",
        "called `Option::unwrap()` on a `None` value",
        "a {small} \"x\" \\ é",
        "assertion failed: x < 7 && x != 99",
        "assertion `left == right` failed: at 2.33 of 5\n  left: 6\n right: 7",
        "{7} is -1.5 or true",
        "internal error: entered unreachable code",
        "range end index 7 out of range for slice of length 6",
        "attempt to divide with overflow",
    ];
    for (kind, message) in (0..).zip(messages) {
        assert_eq!(fault(runner, kind), expected(kind, message));
    }
    assert_eq!(runner.run(Risky { kind: 0 }, &[0, 6])?, [1, 1], "the device stays usable");
    Ok(())
}

fn a_fault_ends_the_loop_around_it(runner: &Runner) -> Outcome {
    assert_eq!(
        fault(runner, 10),
        expected(0, "index out of bounds: the len is 3 but the index is 3")
    );
    Ok(())
}

fn overflow_follows_the_build(runner: &Runner) -> Outcome {
    let checks = std::panic::catch_unwind(|| std::hint::black_box(255_u8) + 1).is_err();
    assert_eq!(
        fault(runner, 11),
        if checks { expected(11, "attempt to add with overflow") } else { Ok("0".into()) }
    );
    Ok(())
}

fn the_innermost_operator_is_named(runner: &Runner) -> Outcome {
    let scaled = gpu_ops::ops::Scaled { operator: Risky { kind: 1 }, factor: 2_u32 };
    let error = runner.run(scaled, &[0, 9]).expect_err("it divides by zero");
    assert!(error.to_string().starts_with("risky on element 1 at"), "{error}");
    Ok(())
}

crate::on_every_runner!(
    panics_name_their_cause,
    a_fault_ends_the_loop_around_it,
    overflow_follows_the_build,
    the_innermost_operator_is_named
);

#[gpu_operator]
fn guarded(x: f32, #[param] table: [f32; 4]) -> f32 {
    let mut sum = table[x as usize % 4].clamp(0.0, 1.0);
    for i in 0..3 {
        sum += table[i + 1] * table.iter().rev().zip(1..5).map(|(t, n)| t / n as f32).sum::<f32>();
    }
    sum
}

#[test]
fn an_operator_that_cannot_fail_has_no_fault_code() -> Outcome {
    let can_fail = |cuda: String| {
        Ok::<_, gpu_ops_kernels::Error>(Nvrtc::find()?.compile(&cuda, Arch(90))?.can_fail())
    };
    assert!(!can_fail(gpu_ops::Fused::new(Guarded { table: [0.0; 4] }, &[]).cuda::<f32>()?)?);
    assert!(can_fail(gpu_ops::Fused::new(Risky { kind: 0 }, &[]).cuda::<u32>()?)?);
    Ok(())
}
