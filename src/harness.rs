//! Runs one suite of tests on both back ends.
//!
//! A test on the GPU is `#[ignore]`d, so that it never counts as passed where it did not run. On a
//! machine with a GPU, pass `--include-ignored`. Tests in a module named `big` need 10 GiB or more,
//! and are ignored on the CPU too; leave them out with `--skip big::`.

use gpu_ops::Device;
use std::process::Command;

/// What a test returns.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The GPU that tests run on.
///
/// # Panics
///
/// If there is none.
pub fn gpu() -> Device {
    Device::cuda(0).unwrap_or_else(|error| panic!("this test needs a GPU: {error}"))
}

/// Runs the calling test again in a new process with these variables, and `body` there.
/// The first process gets what that printed as errors.
pub fn alone(
    variables: &[(&str, &str)],
    body: impl FnOnce() -> Outcome,
) -> Result<Option<String>, Box<dyn std::error::Error>> {
    const ALONE: &str = "GPU_OPS_TEST_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return body().map(|()| None);
    }
    let test = std::thread::current().name().ok_or("the test's thread has its name")?.to_owned();
    let output = Command::new(std::env::current_exe()?)
        .args(["--exact", &test, "--include-ignored", "--nocapture"])
        .envs(variables.iter().copied().chain([(ALONE, "1")]))
        .output()?;
    let (printed, errors) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    assert!(printed.contains("1 passed"), "{printed}{errors}");
    Ok(Some(errors))
}

/// Makes the tests `cpu::name` and `gpu::name` of each `fn name(&Device) -> Outcome` listed.
///
/// Attributes before the list go on the tests for the CPU.
#[macro_export]
macro_rules! on_both_back_ends {
    (#[$attribute:meta] $($test:ident),+ $(,)?) => {
        mod cpu {
            $(#[test]
            #[$attribute]
            fn $test() -> $crate::Outcome {
                super::$test(&gpu_ops::Device::cpu())
            })+
        }

        mod gpu {
            $(#[test]
            #[ignore = "needs a GPU"]
            fn $test() -> $crate::Outcome {
                super::$test(&$crate::gpu())
            })+
        }
    };
    ($($test:ident),+ $(,)?) => {
        $crate::on_both_back_ends!(#[cfg(test)] $($test),+);
    };
}
