//! The workloads of the CPU back end.

use crate::operators::*;
use crate::sums::ChainSum;
use crate::timing::{cpu_input, is_chosen, time};
use crate::{check_ends, check_near};
use gpu_ops::Result;
use gpu_ops::prelude::*;
use gpu_ops::stages::Total;
use std::hint::black_box;

pub fn run() -> Result<()> {
    if !is_chosen("cpu-chain") && !is_chosen("cpu-sum") {
        return Ok(());
    }
    let (device, values, chain) = (Device::cpu(), cpu_input(), black_box(chain()));
    let input = device.upload(&values)?;
    let expected = || values.iter().copied().map(chained);
    if is_chosen("cpu-chain") {
        let mut output = device.zeros(values.len())?;
        time("cpu-chain", "gpu-ops", || chain.run_into(&input, &mut output))?;
        check_ends(&output, values.len(), expected())?;
    }
    if is_chosen("cpu-sum") {
        let sum = ChainSum::new(chain, Total);
        check_near(
            time("cpu-sum", "gpu-ops", || sum.run(&input)?.get())?,
            expected().map(f64::from).sum(),
        );
    }
    Ok(())
}
