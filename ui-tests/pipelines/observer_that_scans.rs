use gpu_ops::ops::Square;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Every, Plus, Scan, Steps};

fn main() {
    let _ = pipeline![Steps(0..9, [Square, Every(3, Scan(Plus))])];
}
