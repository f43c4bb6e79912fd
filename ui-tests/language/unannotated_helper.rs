//! A helper, a const or a type without the attribute has no macro of its name.

use gpu_ops::prelude::*;

fn helper(x: f32) -> f32 {
    x + 1.0
}

#[gpu_operator]
fn calls_helper(x: f32) -> f32 {
    helper(x)
}

struct HostOnly(f32);

#[gpu_operator]
fn takes_host_type(x: f32, #[param] host: &HostOnly) -> f32 {
    x + host.0
}

struct Unmarked(f32);

#[gpu_operator]
impl Unmarked {
    fn apply(&self, x: f32) -> f32 {
        x + self.0
    }
}

fn main() {}
