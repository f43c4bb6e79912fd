//! A few hundred random operators, which between them use every rule of the generator.

use gpu_ops_fuzz::{Error, build};
use gpu_ops_generator::Plan;
use std::path::Path;
use std::process::Command;

#[test]
fn random_operators_give_rusts_answer_through_gcc() -> Result<(), Error> {
    for program in build(Plan::QUICK, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz"))? {
        assert!(Command::new(&program).arg("emulate").status()?.success(), "{}", program.display());
    }
    Ok(())
}
