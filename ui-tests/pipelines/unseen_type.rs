// The macro sees neither the type of a variable nor that of a closure's argument.
use gpu_ops::prelude::*;
use gpu_ops::stages::Total;

fn main() {
    let total = Total;
    let _ = pipeline![total];
    let _ = pipeline![|x| x + 1.0];
}
