//! `println!` and `dbg!`. The device writes to the process's own stdout, so each test runs itself again.

use crate::check::Runner;
use gpu_ops::prelude::*;
use gpu_ops_suite::Outcome;
use std::process::Command;

#[gpu]
#[derive(Debug)]
struct Point {
    x: f32,
    hits: [u8; 2],
}

#[gpu_operator]
fn chatty(x: f32, #[index] i: u64) -> f32 {
    if i == 1 {
        println!("{{{i}}} 100% {x:.2} {:x} {} {:?}", 255_u8, x > 0.0, Point { x, hits: [1, 2] });
    }
    dbg!(x * 3.0)
}

fn prints(runner: &Runner, test: &str) -> Outcome {
    if std::env::var_os("GPU_OPS_TEST_CHILD").is_some() {
        assert_eq!(runner.run(Chatty, &[0.5, 1.5])?, [1.5, 4.5]);
        return Ok(());
    }
    let arguments = [&format!("printing::{test}"), "--exact", "--include-ignored", "--nocapture"];
    let output = Command::new(std::env::current_exe()?)
        .args(arguments)
        .env("GPU_OPS_TEST_CHILD", "1")
        .output()?;
    let text = String::from_utf8([output.stdout, output.stderr].concat())?;
    assert!(text.contains("{1} 100% 1.50 ff true Point { x: 1.5, hits: [1, 2] }\n"), "{text}");
    assert!(output.status.success() && text.contains("] x * 3.0 = 4.5\n"), "{text}");
    Ok(())
}

#[test]
fn on_the_cpu() -> Outcome {
    prints(&Runner::On(Device::cpu()), "on_the_cpu")
}

#[test]
fn emulated() -> Outcome {
    prints(&Runner::Emulated, "emulated")
}

#[test]
#[ignore = "needs a GPU"]
fn on_the_gpu() -> Outcome {
    prints(&Runner::On(gpu_ops_suite::gpu()), "on_the_gpu")
}
