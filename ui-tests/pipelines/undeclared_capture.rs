// A closure reaches a variable only through `#[param]`.
use gpu_ops::prelude::*;

fn main() {
    let gain = 2.0;
    let _ = pipeline![|x: f32| x * gain];
}
