//! The settings of the compiler that runs this macro. `cfg(overflow_checks)` is unstable, and a
//! `cfg` could not be read before translation anyway, so they come from its command line.

use std::sync::OnceLock;

#[derive(Clone, Copy, Hash)]
pub struct Flags {
    pub overflow_checks: bool,
    pub debug_assertions: bool,
}

/// rustc's arguments, with those that it reads from `@files`.
pub fn arguments() -> &'static [String] {
    static ARGUMENTS: OnceLock<Vec<String>> = OnceLock::new();
    ARGUMENTS.get_or_init(|| {
        let expand = |argument: String| match argument
            .strip_prefix('@')
            .and_then(|path| std::fs::read_to_string(path).ok())
        {
            Some(file) => file.lines().map(String::from).collect(),
            None => vec![argument],
        };
        std::env::args_os()
            .map(|argument| argument.to_string_lossy().into_owned())
            .flat_map(expand)
            .collect()
    })
}

impl Flags {
    pub fn get() -> Self {
        static FLAGS: OnceLock<Flags> = OnceLock::new();
        *FLAGS.get_or_init(|| Self::parse(arguments()))
    }

    /// The last of each option counts. Overflow checks follow debug assertions, which follow `opt-level=0`.
    fn parse(arguments: &[impl AsRef<str>]) -> Self {
        let (mut optimised, mut assertions, mut checks) = (false, None, None);
        let mut arguments = arguments.iter().map(AsRef::as_ref);
        while let Some(argument) = arguments.next() {
            let option = match argument {
                "-O" => Some("opt-level=3"),
                "-C" | "--codegen" => arguments.next(),
                _ => argument.strip_prefix("-C").or(argument.strip_prefix("--codegen=")),
            };
            let (key, value) =
                option.map_or(("", ""), |option| option.split_once('=').unwrap_or((option, "on")));
            let is_on = matches!(value, "y" | "yes" | "on" | "true");
            match key.replace('_', "-").as_str() {
                "opt-level" => optimised = value != "0",
                "debug-assertions" => assertions = Some(is_on),
                "overflow-checks" => checks = Some(is_on),
                _ => {}
            }
        }
        let debug_assertions = assertions.unwrap_or(!optimised);
        Self { debug_assertions, overflow_checks: checks.unwrap_or(debug_assertions) }
    }
}

#[test]
fn overflow_checks_follow_rustc() {
    let checks = |line: &str| Flags::parse(&line.split(' ').collect::<Vec<_>>()).overflow_checks;
    assert!(checks("rustc lib.rs"));
    assert!(!checks("rustc -C opt-level=3"));
    assert!(!checks("rustc -O"));
    assert!(checks("rustc -C opt-level=1 -C debug-assertions=on"));
    assert!(checks("rustc -Copt-level=3 -Coverflow-checks"));
    assert!(!checks("rustc -C overflow-checks=on --codegen=overflow_checks=off"));
}
