// A pipeline needs a stage.
use gpu_ops::prelude::*;

pipeline!(Nothing = <>);

fn main() {
    let _ = pipeline![];
}
