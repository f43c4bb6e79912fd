//! Runs the pipeline in a TOML or JSON file over a test signal, as one kernel.
//!
//! With no argument it runs `pipeline.toml`. With `--list` it shows what a file can name.

// Nothing else names this crate, and it must be linked for its operators to register.
use signal_operators as _;

use gpu_ops::Results;
use gpu_ops::factory::{Recipe, operators};
use gpu_ops::prelude::*;
use gpu_ops::stages::{Linspace, Spread};
use std::error::Error;
use std::process::ExitCode;

fn main() -> ExitCode {
    let outcome = match std::env::args().nth(1) {
        Some(argument) if argument == "--list" => {
            list();
            Ok(())
        }
        path => run(path),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn list() {
    for operator in operators() {
        println!("{}: {}", operator.name, operator.doc);
        for signature in operator.signatures {
            let parameters =
                signature.parameters.iter().map(|it| format!("; {}: {}", it.name, it.type_name));
            println!(
                "    {} -> {}{}",
                signature.input,
                signature.output,
                String::from_iter(parameters)
            );
        }
    }
}

fn run(path: Option<String>) -> Result<(), Box<dyn Error>> {
    let read =
        |path: &str| std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"));
    let recipe = match path {
        Some(path) if path.to_lowercase().ends_with(".json") => Recipe::from_json(&read(&path)?)?,
        Some(path) => Recipe::from_toml(&read(&path)?)?,
        None => Recipe::from_toml(include_str!("pipeline.toml"))?,
    };
    let pipeline = recipe.build::<f32>()?;

    let device = Device::auto()?;
    let signal = pipeline![Linspace::new(0.0, 100.0, 1 << 20), |t: f32| t.sin()].run(&device)?;
    let results = pipeline.run(&signal)?;
    println!("On {device}:");
    (0..results.count()).try_for_each(|sink| show(&results, sink))?;
    Ok(())
}

/// The file decides the types of the results, so this tries the likely ones.
fn show(results: &Results, sink: usize) -> gpu_ops::Result<()> {
    macro_rules! try_each {
        ($($ty:ty: |$result:ident| $shown:expr;)*) => {$(
            if let Ok($result) = results.get::<$ty>(sink) {
                println!("sink {sink}: {:?}", $shown);
                return Ok(());
            }
        )*};
    }
    try_each! {
        Scalar<f32>: |it| it.get()?;
        Scalar<u64>: |it| it.get()?;
        Scalar<Option<f32>>: |it| it.get()?;
        Scalar<Spread>: |it| it.get()?;
        Buffer<u64>: |it| it.slice(..it.len().min(32))?.to_vec()?;
        Buffer<f32>: |it| it.slice(..it.len().min(8))?.to_vec()?;
    }
    println!("sink {sink} of {results:?}");
    Ok(())
}
