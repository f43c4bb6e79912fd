//! Lists `cuda/*.cuh`, so that NVRTC knows every header without a list kept by hand.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=cuda");
    let mut entries = Vec::new();
    for entry in fs::read_dir("cuda")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".cuh") {
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/cuda/", {name:?})"#);
            entries.push(format!("({name:?}, include_str!({path}))"));
        }
    }
    entries.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("headers.rs"), format!("&[{}]", entries.join(",\n")))
}
