//! What cargo does with a user's crate: when kernels are built, rebuilt and left out.

use gpu_ops_kernels::Nvrtc;
use gpu_ops_suite::Outcome;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const APPLICATION: &str = r#"
use gpu_ops::prelude::*;

pipeline!(Main = <operators::Shift>);

fn main() -> gpu_ops::Result<()> {
    let main = Main::new(operators::Shift);
    print!("{:?} {}", main.apply(&Device::cpu(), &[1])?, main.is_compiled_for::<u32>());
    Ok(())
}
"#;

/// An application, and a crate of operators that it depends on.
struct Project {
    root: PathBuf,
    variables: Vec<(&'static str, PathBuf)>,
}

/// What a command printed.
struct Printed {
    succeeded: bool,
    output: String,
    log: String,
}

impl Project {
    fn new(name: &str) -> Result<Self, Box<dyn Error>> {
        let (root, repository) =
            (Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), env!("CARGO_MANIFEST_DIR"));
        _ = fs::remove_dir_all(&root);
        let manifest = |name: &str, rest: &str| {
            let gpu_ops = Path::new(repository).join("gpu-ops");
            format!(
                "[package]\nname = {name:?}\nedition = \"2024\"\n[dependencies]\ngpu-ops.path = {gpu_ops:?}\n{rest}"
            )
        };
        fs::create_dir_all(root.join("src"))?;
        fs::create_dir_all(root.join("operators/src"))?;
        fs::copy(Path::new(repository).join("Cargo.lock"), root.join("Cargo.lock"))?;
        let rest = format!(
            "operators = {{ path = \"operators\", package = \"{name}-operators\" }}\n[workspace]\n[profile.dev]\ndebug = false\n"
        );
        fs::write(root.join("Cargo.toml"), manifest(name, &rest))?;
        fs::write(root.join("operators/Cargo.toml"), manifest(&format!("{name}-operators"), ""))?;
        fs::write(root.join("src/main.rs"), APPLICATION)?;
        let variables = vec![("GPU_OPS_ARCH", "sm_90".into()), ("GPU_OPS_DUMP", root.join("dump"))];
        let project = Self { root, variables };
        project.set_constant(1000)?;
        Ok(project)
    }

    fn set_constant(&self, value: u32) -> std::io::Result<()> {
        let text = format!(
            "#[gpu_ops::gpu] const AMOUNT: u32 = {value};
             #[gpu_ops::gpu_operator] pub fn shift(x: u32) -> u32 {{ x ^ AMOUNT }}"
        );
        fs::write(self.root.join("operators/src/lib.rs"), text)
    }

    fn cargo(&self, action: &str) -> Result<Printed, Box<dyn Error>> {
        let output = Command::new(env!("CARGO"))
            .args([action, "--offline", "--color=never"])
            .current_dir(&self.root)
            // The projects share their dependencies' build.
            .env("CARGO_TARGET_DIR", self.root.with_file_name("builds"))
            .env_remove("GPU_OPS_REQUIRE_KERNELS")
            .envs(self.variables.iter().cloned())
            .output()?;
        let (succeeded, log) = (output.status.success(), String::from_utf8(output.stderr)?);
        println!("cargo {action}:\n{log}");
        Ok(Printed { succeeded, output: String::from_utf8(output.stdout)?, log })
    }

    fn dumped(&self, file: &str) -> std::io::Result<Vec<u8>> {
        fs::read(self.root.join("dump").join(file))
    }
}

#[test]
fn kernels_follow_dependencies_and_variables() -> Outcome {
    let mut project = Project::new("edited")?;
    assert_eq!(project.cargo("run")?.output, "[1001] true");
    let first = project.dumped("Main.sm_90.cubin")?;

    project.set_constant(123_456)?;
    assert_eq!(project.cargo("run")?.output, "[123457] true");
    assert!(project.dumped("Main.sm_90.cubin")? != first);
    for file in ["Main.cu", "Main.ptx"] {
        assert!(String::from_utf8(project.dumped(file)?)?.contains("123456"));
    }
    assert!(!project.cargo("build")?.log.contains("Compiling"));

    project.variables.push(("GPU_OPS_ARCH", "sm_86".into()));
    assert!(project.cargo("build")?.succeeded && project.dumped("Main.sm_86.cubin").is_ok());
    project.variables.push(("GPU_OPS_ARCH", "none".into()));
    assert_eq!(project.cargo("run")?.output, "[123457] false");
    project.variables.push(("GPU_OPS_ARCH", "hopper".into()));
    let refused = project.cargo("build")?;
    assert!(!refused.succeeded && refused.log.contains("GPU_OPS_ARCH is `hopper`"));
    Ok(())
}

#[test]
fn a_build_without_nvrtc_warns_and_the_first_with_it_embeds() -> Outcome {
    let mut project = Project::new("bare")?;
    let folder = project.root.join("nvrtc");
    project.variables.push(("GPU_OPS_NVRTC", folder.clone()));

    project.variables.push(("GPU_OPS_REQUIRE_KERNELS", "1".into()));
    let refused = project.cargo("build")?;
    assert!(!refused.succeeded && refused.log.contains("pip install"));
    assert!(project.cargo("check")?.succeeded, "a check needs no kernels");
    project.variables.pop();

    let bare = project.cargo("run")?;
    assert_eq!(bare.output, "[1001] false");
    assert!(bare.log.contains("no GPU kernels were built") && bare.log.contains("pip install"));

    // Nothing that cargo knows of changes.
    let installed = Nvrtc::find()?.path().parent().ok_or("a library is in a folder")?;
    std::os::unix::fs::symlink(installed, folder)?;
    let complete = project.cargo("run")?;
    assert_eq!(complete.output, "[1001] true");
    assert!(!complete.log.contains("no GPU kernels were built"));
    assert!(!project.cargo("build")?.log.contains("Compiling"));
    Ok(())
}
