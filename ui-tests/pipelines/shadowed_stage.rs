// An unannotated alias hides the imported type, but not the CUDA that its name carries.
use gpu_ops::prelude::*;

mod operators {
    #[gpu_ops::gpu_operator]
    pub fn halve(x: f32) -> f32 {
        x / 2.0
    }

    #[gpu_ops::gpu_operator]
    pub fn double(x: f32) -> f32 {
        x * 2.0
    }
}

use operators::*;

type Halve = Double;

pipeline!(Confused = <Halve>);

fn main() {}
