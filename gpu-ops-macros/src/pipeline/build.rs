//! What kind of build the macro finds itself in.

use crate::flags;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::env;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

/// Makes cargo rebuild the crate when a variable that decides its kernels changes.
pub fn watch_variables() -> TokenStream {
    let names = ["GPU_OPS_ARCH", "GPU_OPS_NVRTC", "GPU_OPS_REQUIRE_KERNELS", "GPU_OPS_DUMP"];
    quote!(#(const _: ::core::option::Option<&str> = ::core::option_env!(#names);)*)
}

/// Whether kernels are wanted: not by `cargo check`, clippy, rustdoc or an editor. If unsure, yes.
pub fn wants_kernels() -> bool {
    let program = env::current_exe().unwrap_or_default();
    let program = program.file_name().unwrap_or_default().to_string_lossy();
    let emits: Vec<_> = option_values("--emit").collect();
    let only_checks = !emits.is_empty()
        && emits
            .iter()
            .flat_map(|kinds| kinds.split(','))
            .all(|kind| kind.starts_with("metadata") || kind.starts_with("dep-info"));
    let declined = env::var_os("GPU_OPS_ARCH").is_some_and(|archs| archs == "none");
    !(only_checks
        || declined
        || program.starts_with("rustdoc")
        || program.contains("rust-analyzer"))
}

pub fn requires_kernels() -> bool {
    env::var_os("GPU_OPS_REQUIRE_KERNELS").is_some_and(|value| value == "1")
}

pub fn dump_folder() -> Option<PathBuf> {
    env::var_os("GPU_OPS_DUMP").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Warns, once for each crate, that it has no kernels, and has the next build try again.
pub fn go_without_kernels(reason: &str, span: Span) -> TokenStream {
    static WARNED: AtomicBool = AtomicBool::new(false);
    if WARNED.swap(true, Ordering::Relaxed) {
        return TokenStream::new();
    }
    let note = format!(
        "no GPU kernels were built into this crate, though its pipelines run on the CPU. \
         To build for the CPU alone without this warning, set GPU_OPS_ARCH=none. {reason}"
    );
    let marker = always_stale_file().into_iter();
    // On stable Rust a macro can warn only by using something deprecated.
    let warning = quote_spanned!(span=> const _: () = KERNELS_MISSING;);
    quote! {
        #[deprecated = #note]
        const KERNELS_MISSING: () = ();
        #warning
        #(const _: &[u8] = ::core::include_bytes!(#marker);)*
    }
}

/// Cargo cannot watch for NVRTC to appear, but it rebuilds a crate that read a file from the future.
fn always_stale_file() -> Option<String> {
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
    let folder = option_values("--out-dir").next()?;
    let path = std::path::absolute(folder).ok()?.join("gpu-ops-awaits-nvrtc");
    File::create(&path).ok()?.set_modified(SystemTime::now() + CENTURY).ok()?;
    path.into_os_string().into_string().ok()
}

/// The values that rustc was given for `option`, as `--option value` or `--option=value`.
fn option_values(option: &'static str) -> impl Iterator<Item = String> {
    let mut arguments = flags::arguments().iter().cloned();
    std::iter::from_fn(move || {
        let rest =
            arguments.find_map(|argument| Some(argument.strip_prefix(option)?.to_owned()))?;
        rest.strip_prefix('=').map(str::to_owned).or_else(|| arguments.next())
    })
}
