//! Lengths past 2^31 and 2^32. They need 10 GiB, and on the CPU a release build.

use gpu_ops::prelude::*;
use gpu_ops::stages::{ArgMax, Count, CountBins, Filter, Indices, Scan, Total};
use gpu_ops_suite::{Outcome, on_both_back_ends};

on_both_back_ends!(
    #[ignore = "needs 10 GiB"]
    the_tail_is_right
);

fn the_tail_is_right(device: &Device) -> Outcome {
    for len in [(1 << 31) + 1, (1 << 32) + 1] {
        let (last, n) = (len as u64 - 1, len as u64);
        let tail = |buffer: &Buffer<u8>| buffer.slice(buffer.len() - 2..)?.to_vec();

        let fill = pipeline![Indices { len }, |i: u64, #[param] last: u64| (i == last) as u8];
        let mut bytes = fill.run(device)?;
        pipeline![|x: u8| x + 1].run_in_place(&mut bytes)?;
        assert_eq!(tail(&bytes)?, [1, 2]);

        let summary = pipeline![(Count, ArgMax, [|x: u8| x as u64, Total], CountBins { len: 3 })];
        assert_eq!(summary.run(&bytes)?.to_host()?, (n, Some((last, 2)), n + 1, vec![0, n - 1, 1]));

        let kept = pipeline![Filter(|x: u8| x > 0)].run(&bytes)?;
        assert_eq!((kept.len(), tail(&kept)?), (len, vec![1, 2]));
        drop(kept);

        pipeline![Scan(|a: u8, b: u8| a.wrapping_add(b))].run_in_place(&mut bytes)?;
        assert_eq!(tail(&bytes)?, [0, 2]);
    }
    Ok(())
}
