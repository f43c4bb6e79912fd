//! The CPU's workloads as the rayon loops that a user would write instead.

mod timing;

use rayon::prelude::*;
use std::convert::Infallible;
use std::hint::black_box;
use timing::{cpu_input, is_chosen, time};

fn main() -> Result<(), Infallible> {
    let input = cpu_input();
    let (add, scale, shift) = black_box((3.0, 0.5, -1.0));
    let chain = move |x: f32| (x + add) * (x + add) * scale + shift;
    if is_chosen("cpu-chain") {
        let mut output = vec![0.0; input.len()];
        time("cpu-chain", "rayon", || {
            output.par_iter_mut().zip(&input).for_each(|(y, &x)| *y = chain(x));
            Ok::<_, Infallible>(())
        })?;
        assert_eq!(black_box(output).last().copied(), input.last().copied().map(chain));
    }
    if is_chosen("cpu-sum") {
        let sum = || Ok::<f32, Infallible>(black_box(input.par_iter().map(|&x| chain(x)).sum()));
        assert!(time("cpu-sum", "rayon", sum)?.is_normal());
    }
    Ok(())
}
