//! The `main` of a generated program: runs each case both ways, and prints what differs.

use crate::{Batch, Error, Input, Mode, Outcome, reference, verdict};
use fastrand::Rng;
use gpu_ops_generator::{WORDS, random_bits};
use rayon::prelude::*;
use std::process::ExitCode;

/// Inputs for each case, of which no more than `MOST_PANICS` may panic: those cost a run each.
const INPUTS: usize = 128;
const MOST_PANICS: usize = 6;
/// Inputs for a transcendental function, on a GPU. The emulation calls the C library as Rust does.
const MEASURED_INPUTS: usize = 1 << 16;

/// What the judge must know of a case.
pub struct Spec {
    /// The function's name.
    pub name: &'static str,
    /// The type of each word of its input.
    pub inputs: &'static [&'static str],
    /// For a transcendental function: what it computes, and how many ULP it may be off.
    pub tolerance: Option<(&'static str, u32)>,
}

#[derive(Default)]
struct Tally {
    inputs: usize,
    panics: usize,
    differences: usize,
    report: String,
}

/// Judges the batches of the program in `file`, in the mode that the command line names.
pub fn judge(file: &str, batches: &[Batch]) -> Result<ExitCode, Error> {
    let mode = std::env::args().nth(1).unwrap_or_default().parse()?;
    let tallies = batches
        .par_iter()
        .map(|batch| compare(file, batch, mode))
        .collect::<Result<Vec<_>, _>>()?;
    tallies.iter().for_each(|tally| print!("{}", tally.report));

    let total = |count: fn(&Tally) -> usize| tallies.iter().map(count).sum::<usize>();
    let (inputs, panics, differences) =
        (total(|it| it.inputs), total(|it| it.panics), total(|it| it.differences));
    let operators: usize = batches.iter().map(|batch| batch.cases.len()).sum();
    println!(
        "{file}: {operators} operators, {inputs} inputs, {panics} panics, {differences} operators differ"
    );
    Ok(if differences == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn compare(file: &str, batch: &Batch, mode: Mode) -> Result<Tally, Error> {
    let trials: Vec<_> =
        (0..batch.cases.len()).map(|position| trials(batch, position, mode)).collect();
    let inputs: Vec<_> = trials.iter().flatten().map(|trial| trial.0).collect();
    let mut outcomes = batch.run(mode, &inputs)?.into_iter();

    let mut tally = Tally { inputs: inputs.len(), ..Tally::default() };
    for (case, trials) in batch.cases.iter().zip(&trials) {
        let float = case.tolerance.map(|(_, ulps)| (case.inputs[0], ulps));
        let (mut worst, mut differs) = (0.0, false);
        for ((input, rust), cuda) in trials.iter().zip(&mut outcomes) {
            tally.panics += usize::from(rust.is_err());
            let distance = verdict::distance(rust, &cuda, file, float);
            worst = distance.unwrap_or(f64::INFINITY).max(worst);
            if distance.is_none() && !std::mem::replace(&mut differs, true) {
                let (name, input) = (case.name, &input[..case.inputs.len()]);
                tally.report += &format!(
                    "{name} in {file} differs on {input:x?}\n  Rust: {rust:x?}\n  CUDA: {cuda:x?}\n"
                );
            }
        }
        tally.differences += usize::from(differs);
        if let (Some((function, _)), Mode::Gpu) = (case.tolerance, mode) {
            tally.report += &format!("{worst:4.1} ULP: {function}\n");
        }
    }
    Ok(tally)
}

/// Inputs for one case, each with Rust's answer.
fn trials(batch: &Batch, position: usize, mode: Mode) -> Vec<(Input, Outcome)> {
    let case = &batch.cases[position];
    let count = match mode {
        Mode::Nvrtc => 0,
        _ if case.inputs.is_empty() => 1,
        Mode::Gpu if case.tolerance.is_some() => MEASURED_INPUTS,
        _ => INPUTS,
    };
    let mut rng = Rng::with_seed(position as u64);
    let mut trial = || {
        // From all words calm to none.
        let (mut input, calmness) = ([0; WORDS + 1], rng.u8(..=3));
        for (word, ty) in input.iter_mut().zip(case.inputs) {
            *word = random_bits(ty, rng.u8(..3) < calmness, &mut rng);
        }
        input[WORDS] = position as u128;
        (input, reference::outcome(batch.rust, input))
    };
    // One of each kind of panic comes before a second of any.
    let mut places = Vec::new();
    let is_wanted = |(_, outcome): &(Input, Outcome)| {
        let Err(panic) = outcome else { return true };
        let is_wanted =
            places.len() < if places.contains(&panic.at) { MOST_PANICS / 2 } else { MOST_PANICS };
        places.extend(is_wanted.then(|| panic.at.clone()));
        is_wanted
    };
    (0..count).map(|_| trial()).filter(is_wanted).collect()
}
