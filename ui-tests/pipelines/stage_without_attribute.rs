// A stage needs `#[gpu_operator]`.
use gpu_ops::prelude::*;

struct Plain;

#[gpu]
struct Data;

fn main() {
    let _ = pipeline![Plain];
    let _ = pipeline![Data];
}
