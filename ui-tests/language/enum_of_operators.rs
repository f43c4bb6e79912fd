use gpu_ops::ops::Square;
use gpu_ops::prelude::*;

#[gpu_operator]
enum Part {
    Fine(Square),
    Nothing,
}

#[gpu_operator]
enum Crowded {
    Two(Square, Square),
}

fn main() {}
