//! What it costs a user to build the first example, and many operators, in a crate of their own.
//! GNU time measures it.

use crate::shell::{Result, cargo, root, run, target};
use std::fs;
use std::process::Command;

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
    let build = |row: &str, source: &str, profile: &str| {
        fs::write(folder.join("src/main.rs"), source)?;
        let mut timed = Command::new("time");
        timed.args(["--format", &format!("{row} gpu-ops %e s, %M KiB"), env!("CARGO"), "build"]);
        run(timed
            .args(["--profile", profile, "--quiet", "--jobs", "2", "--manifest-path"])
            .arg(&manifest)
            .env("CARGO_TARGET_DIR", folder.join("target"))
            .env("CARGO_INCREMENTAL", "0")
            .env("XDG_CACHE_HOME", folder.join("cache"))
            .env("GPU_OPS_NVRTC", &nvrtc))
    };
    build("clean-build", &example, "release")?;
    build("rebuild", &example.replace(EDIT[0], EDIT[1]), "release")?;
    build("clean-debug-build", &example, "dev")?;
    [0, 200, 2000]
        .iter()
        .try_for_each(|&count| build(&format!("items-{count}"), &items(count), "dev"))
}

/// A crate of so many annotated items. Each helper calls up to ten others.
fn items(count: usize) -> String {
    let four = |i: usize| {
        let first =
            if i.is_multiple_of(10) { "x".to_owned() } else { format!("force{}(p, x)", i - 1) };
        format!(
            "#[gpu] const K{i}: f32 = {i}.5;
            #[gpu] #[derive(Clone, Copy)] struct S{i} {{ pos: [f32; 3], vel: [f32; 3], q: f32 }}
            #[gpu] fn force{i}(p: [f32; 3], x: f32) -> f32 {{
                let mut sum = {first};
                for a in 0..3 {{ sum += (p[a] * K{i} - 1.0).abs().sqrt(); }}
                if sum > 4.0 {{ sum.min(9.0) }} else {{ p.iter().map(|v| v * v).sum::<f32>() }}
            }}
            #[gpu_operator] fn op{i}(mut s: S{i}, #[param] dt: f32) -> S{i} {{
                let f = force{i}(s.pos, s.q);
                for a in 0..3 {{ s.vel[a] -= f * s.pos[a] * dt; s.pos[a] += s.vel[a] * dt; }}
                s
            }}\n"
        )
    };
    "#![allow(unused)] use gpu_ops::prelude::*; fn main() {}\n".to_owned()
        + &String::from_iter((0..count / 4).map(four))
}
