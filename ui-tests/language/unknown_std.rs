//! Parts of std, and macros, that the GPU does not have.

use gpu_ops::prelude::*;

macro_rules! twice {
    ($x:expr) => {
        $x + $x
    };
}

#[gpu]
fn noisy(x: f32, letter: char) -> f32 {
    let now = std::time::Instant::now();
    let is_digit = letter.is_numeric();
    let bytes = b"abc";
    let doubled = twice!(x);
    doubled + now.elapsed().as_secs_f32() + f32::from(is_digit) + f32::from(bytes[0])
}

#[gpu]
fn by_name(name: &str) -> u32 {
    match name {
        "argon" => 18,
        _ => 0,
    }
}

#[gpu]
fn chatty(x: Option<f32>) {
    println!("{x:?}");
}

#[gpu]
fn formats(x: f32, digits: usize) {
    println!("{x:.digits$}");
    println!("{0} {0}", x + 1.0);
    println!(concat!("a", "b"));
}

fn main() {}
