//! Running other programs.

use serde_json::Value;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The top of the workspace.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// A folder among the build's outputs.
pub fn target(name: &str) -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into())).join(name)
}

/// Cargo, in the workspace, set to fail rather than leave a kernel out.
pub fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root()).env("GPU_OPS_REQUIRE_KERNELS", "1").arg(subcommand);
    cargo
}

pub fn run(command: &mut Command) -> Result {
    output(command.stdout(Stdio::inherit())).map(drop)
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    match output.map_err(|error| format!("cannot run {program}: {error}"))? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(format!("{program} failed ({})", output.status).into()),
    }
}

/// Builds with a cargo command, and returns the name and file of each executable. `rustc_flags` are
/// for `cargo rustc`.
pub fn executables(cargo: &mut Command, rustc_flags: &[&str]) -> Result<Vec<(String, PathBuf)>> {
    cargo.args(["--message-format=json-render-diagnostics", "--"]).args(rustc_flags);
    let mut found = Vec::new();
    for message in serde_json::Deserializer::from_slice(&output(cargo)?).into_iter::<Value>() {
        let message = message?;
        if let (Some(name), Some(file)) =
            (message["target"]["name"].as_str(), message["executable"].as_str())
        {
            found.push((name.to_owned(), file.into()));
        }
    }
    Ok(found)
}
