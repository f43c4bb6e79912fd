//! What it costs a user to build the first example, in a crate of their own.

use crate::shell::{Result, cargo, root, run, target};
use std::fs;
use std::time::Instant;

/// The body of one of the example's operators, and an edit of it.
const EDIT: [&str; 2] = ["x * x", "x * x * x"];

pub fn measure() -> Result {
    let folder = target("build-times");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(folder.join("src"))?;
    let manifest = folder.join("Cargo.toml");
    let library = serde_json::to_string(&root().join("gpu-ops"))?;
    let package = "[workspace]\n[package]\nname = \"first\"\nedition = \"2024\"";
    fs::write(&manifest, format!("{package}\n[dependencies]\ngpu-ops.path = {library}\n"))?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let example = fs::read_to_string(root().join("examples/offset_then_square.rs"))?;
    if !example.contains(EDIT[0]) {
        return Err(format!("the first example no longer has `{}` to edit", EDIT[0]).into());
    }
    fs::write(folder.join("src/main.rs"), &example)?;
    run(cargo("fetch").arg("--manifest-path").arg(&manifest))?;

    // An empty cache of kernels, which would hide NVRTC too if that is where it is installed.
    let nvrtc = gpu_ops_kernels::Nvrtc::find()?.path().with_file_name("");
    for (row, source) in
        [("clean-build", example.clone()), ("rebuild", example.replace(EDIT[0], EDIT[1]))]
    {
        fs::write(folder.join("src/main.rs"), source)?;
        let start = Instant::now();
        run(cargo("build")
            .args(["--release", "--quiet", "--jobs", "2", "--manifest-path"])
            .arg(&manifest)
            .env("CARGO_TARGET_DIR", folder.join("target"))
            .env("XDG_CACHE_HOME", folder.join("cache"))
            .env("GPU_OPS_NVRTC", &nvrtc))?;
        println!("{row} gpu-ops {:.2} s", start.elapsed().as_secs_f64());
    }
    Ok(())
}
