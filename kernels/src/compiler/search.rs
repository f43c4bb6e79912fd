//! The places where NVRTC gets installed.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The folders of NVIDIA's pip packages for CUDA 13 and 12, below `site-packages`.
const PIP_FOLDERS: [&str; 2] = ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"];

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A library is code, so a relative path, which depends on where we run, is never followed.
fn path_list(name: &str) -> Vec<PathBuf> {
    let list = env::var_os(name).unwrap_or_default();
    env::split_paths(&list).filter(|path| path.is_absolute()).collect()
}

/// This library's folder in the user's cache.
pub fn user_cache() -> Option<PathBuf> {
    let cache = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    Some(cache.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("gpu-ops"))
}

pub fn install_folder() -> Option<PathBuf> {
    Some(user_cache()?.join("nvrtc"))
}

pub fn folders() -> Vec<PathBuf> {
    if let Some(folder) = variable("GPU_OPS_NVRTC") {
        return vec![folder];
    }
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(variable);
    let toolkits = toolkits.chain(prefix_of("nvcc")).chain(["/usr/local/cuda".into()]);
    let mut folders: Vec<_> = toolkits.map(|toolkit| toolkit.join("lib64")).collect();
    folders.extend(path_list("LD_LIBRARY_PATH"));
    folders.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    folders.extend(variable("CONDA_PREFIX").map(|prefix| prefix.join("lib")));
    for packages in site_packages().into_iter().chain(install_folder()) {
        folders.extend(PIP_FOLDERS.map(|folder| packages.join(folder)));
    }
    let mut seen = std::collections::HashSet::new();
    folders.retain(|folder| seen.insert(folder.clone()));
    folders
}

/// The folder above the `bin` that `program` runs from.
fn prefix_of(program: &str) -> Option<PathBuf> {
    let bin = path_list("PATH").into_iter().find(|bin| bin.join(program).is_file())?;
    bin.parent().map(Path::to_owned)
}

/// Where pip installs, found without starting Python.
fn site_packages() -> Vec<PathBuf> {
    let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
    let mut prefixes: Vec<_> = environments.chain(prefix_of("python3")).collect();
    if let Some(home) = env::home_dir() {
        prefixes.push(home.join(".local"));
        let pyenv = variable("PYENV_ROOT").unwrap_or_else(|| home.join(".pyenv"));
        prefixes.extend(entries(&pyenv.join("versions"), ""));
    }
    prefixes.push("/usr/local".into());
    let pythons = prefixes.iter().flat_map(|prefix| entries(&prefix.join("lib"), "python3"));
    let packages =
        pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)));
    packages.filter(|packages| packages.is_dir()).collect()
}

/// The entries of `folder` whose names start with `prefix`, the last in order first.
pub fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = all.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| b.cmp(a));
    paths
}

/// The newest version of the library `name` in `folder`.
pub fn library_in(folder: &Path, name: &str) -> Option<PathBuf> {
    entries(folder, name).into_iter().find(|path| path.is_file())
}
