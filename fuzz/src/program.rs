//! Writes the cases as Rust programs, and compiles those.

use crate::Error;
use gpu_ops_generator::{Case, IMPORTS, Plan, batch, prelude};
use rayon::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Compilers slow down on larger functions and crates.
const CASES_IN_BATCH: usize = 32;
const MOST_CASES_IN_PROGRAM: usize = 640;
const CRATES: [&str; 4] = ["gpu_ops", "gpu_ops_fuzz", "half", "num_complex"];

/// The programs for a plan, in `folder`. Every other one has overflow checks and debug assertions.
pub fn build(plan: Plan, folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let (cases, libraries) = (plan.cases(), libraries()?);
    let programs = cases.len().div_ceil(MOST_CASES_IN_PROGRAM).next_multiple_of(2);
    fs::create_dir_all(folder)?;
    let compile = |(index, cases): (usize, &[Case])| {
        let (name, checks) = (format!("program_{index}"), index % 2 == 0);
        fs::write(folder.join(&name).with_extension("rs"), source(cases))?;
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.current_dir(folder).arg(format!("{name}.rs")).args(&libraries);
        rustc.args(["--edition=2024", "--cap-lints=allow", "-Cstrip=symbols"]);
        // Below this level, rustc takes instances of std's generics from the libraries, with their checks.
        rustc.args(if checks { &[][..] } else { &["-Copt-level=2", "-Cno-prepopulate-passes"] });
        if !rustc.arg(format!("-Cdebug-assertions={checks}")).status()?.success() {
            return Err(format!("{name}.rs in {} does not compile", folder.display()).into());
        }
        Ok(folder.join(name))
    };
    // One failure must not hide the errors of the other programs.
    let results: Vec<_> =
        cases.par_chunks(cases.len().div_ceil(programs)).enumerate().map(compile).collect();
    results.into_iter().collect()
}

/// The arguments by which rustc finds this crate and its dependencies, which Cargo builds first.
fn libraries() -> Result<Vec<String>, Error> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["build", "--quiet", "--lib", "--message-format=json-render-diagnostics"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).stderr(Stdio::inherit()).output()?;
    let (messages, mut arguments) = (String::from_utf8(output.stdout)?, Vec::new());
    for name in CRATES {
        let is_it = |path: &&str| {
            let file = path.rsplit(['/', '\\']).next().and_then(|file| file.strip_suffix(".rlib"));
            file.and_then(|file| file.split('-').next()?.strip_prefix("lib")) == Some(name)
        };
        let path =
            messages.split('"').find(is_it).ok_or(format!("Cargo did not build `{name}`"))?;
        let folder = Path::new(path).parent().unwrap_or(Path::new("."));
        arguments.extend([
            format!("--extern={name}={path}"),
            format!("-Ldependency={}", folder.display()),
        ]);
    }
    Ok(arguments)
}

fn source(cases: &[Case]) -> String {
    let module =
        |name: &str, items: &str| format!("#[gpu_ops::gpu]\nmod {name} {{\n{IMPORTS}{items}}}\n\n");
    let (mut modules, mut batches) = (module("prelude", &prelude()), String::new());
    for (index, cases) in cases.chunks(CASES_IN_BATCH).enumerate() {
        let name = format!("batch_{index}");
        modules += &module(
            &name,
            &format!("use crate::prelude::{{Digest, Scale, *}};\n\n{}", batch(cases)),
        );
        let spec = |Case { name, inputs, tolerance, .. }: &Case| {
            format!(
                "            Spec {{ name: {name:?}, inputs: &{inputs:?}, tolerance: {tolerance:?} }},\n"
            )
        };
        let specs: String = cases.iter().map(spec).collect();
        batches +=
            &format!("        Batch::new({name}::Batch, {name}::batch, &[\n{specs}        ]),\n");
    }
    format!(
        "use gpu_ops_fuzz::{{Batch, Error, Spec, judge}};\n\n{modules}\
         fn main() -> Result<std::process::ExitCode, Error> {{\n    judge(file!(), &[\n{batches}    ])\n}}\n"
    )
}
