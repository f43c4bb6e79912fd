//! Installs gpu-ops as a user would, and runs the README's first program with it.

use crate::shell::{Result, cargo, root, run, target};
use std::fs;
use std::path::Path;
use std::process::Command;

const CRATES: [&str; 3] = ["gpu-ops-kernels", "gpu-ops-macros", "gpu-ops"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn check() -> Result {
    // Outside the checkout, so that nothing of the workspace can help.
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    run_readme(&folder.join("from-packages"), &packaged(folder)?)?;
    run_readme(&folder.join("from-git"), &committed(folder)?)
}

/// Unpacks what `cargo publish` would upload, and returns the dependency on it.
fn packaged(folder: &Path) -> Result<String> {
    let chosen = CRATES.iter().flat_map(|name| ["--package", name]);
    run(cargo("package").args(["--no-verify", "--allow-dirty", "--quiet"]).args(chosen))?;
    let mut dependency = format!("gpu-ops = \"{VERSION}\"\n[patch.crates-io]\n");
    for name in CRATES {
        let archive = target("package").join(format!("{name}-{VERSION}.crate"));
        run(Command::new("tar").arg("-xzf").arg(archive).arg("-C").arg(folder))?;
        dependency += &format!("{name}.path = \"../{name}-{VERSION}\"\n");
    }
    Ok(dependency)
}

/// Commits the working tree to a new repository, and returns the dependency on it.
fn committed(folder: &Path) -> Result<String> {
    let repository = folder.join("gpu-ops.git");
    run(Command::new("git").args(["init", "--quiet", "--bare"]).arg(&repository))?;
    let commit =
        ["-c", "user.name=xtask", "-c", "user.email=", "commit", "-qm", "The working tree"];
    for arguments in [&["add", "--all"][..], &commit] {
        let mut git = Command::new("git");
        git.current_dir(root()).env("GIT_DIR", &repository).env("GIT_WORK_TREE", root());
        run(git.args(arguments))?;
    }
    let url = serde_json::to_string(&format!("file://{}", repository.display()))?;
    Ok(format!("gpu-ops.git = {url}\n"))
}

fn run_readme(project: &Path, dependency: &str) -> Result {
    let readme = fs::read_to_string(root().join("README.md"))?;
    let program = readme.split_once("```rust\n").and_then(|(_, rest)| rest.split("```").next());
    fs::create_dir_all(project.join("src"))?;
    fs::write(project.join("src/main.rs"), program.ok_or("the README has no program")?)?;
    let package = "[package]\nname = \"first\"\nedition = \"2024\"";
    fs::write(project.join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependency}"))?;
    run(cargo("run")
        .arg("--quiet")
        .current_dir(project)
        .env("CARGO_TARGET_DIR", target("install")))?;
    println!("The README's program ran {}", project.file_name().unwrap_or_default().display());
    Ok(())
}
