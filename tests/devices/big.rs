//! Many threads, for a long time.

use gpu_ops::Pool;
use gpu_ops::prelude::*;
use gpu_ops::stages::Max;
use gpu_ops_suite::{Outcome, alone, on_both_back_ends};

on_both_back_ends!(threads_lease_launch_and_drop_with_no_growth);

const THREADS: u32 = 64;

#[gpu_operator]
fn next(x: u32) -> u32 {
    x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)
}

/// Each thread takes a buffer from lease to lease, and replaces it by a launch on each.
fn work(pool: &Pool, leases: u32) -> gpu_ops::Result<()> {
    let thread = |id: u32| {
        let mut expected = id;
        let mut state = pool.lease()?.upload(&vec![id; 100 + 37 * id as usize])?;
        for turn in 1..=leases / THREADS {
            let lease = pool.lease()?;
            state.move_to(&lease)?;
            (state, expected) = (pipeline![Next].run(&state)?, next(expected));
            if turn % 256 == 0 {
                assert_eq!(pipeline![|x: u32| x, Max].run(&state)?.get()?, Some(expected));
            }
        }
        state.to_vec().map(|values| assert!(values.iter().all(|&x| x == expected)))
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|id| scope.spawn(move || thread(id))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("the results are right"))
    })
}

fn resident_bytes() -> Result<usize, Box<dyn std::error::Error>> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(1024 * line.trim_end_matches("kB").trim().parse::<usize>()?)
}

fn threads_lease_launch_and_drop_with_no_growth(device: &Device) -> Outcome {
    let leases = if device.is_gpu() { 1_000_000 } else { 32_000 };
    let printed = alone(&[], || {
        let pool = Pool::new(std::slice::from_ref(device))?;
        drop((0..THREADS).map(|_| pool.lease()).collect::<Result<Vec<_>, _>>()?);
        work(&pool, leases / 10)?;
        let (held, resident) = (device.memory()?.held, resident_bytes()?);
        work(&pool, leases)?;
        let (held_after, resident_after) = (device.memory()?.held, resident_bytes()?);
        eprintln!("bytes: device {held} to {held_after}, host {resident} to {resident_after}");
        assert_eq!((pool.queue_count(), held_after), (THREADS as usize, held));
        // Under 17 bytes for each lease on a GPU, and so less than any leaked allocation.
        assert!(resident_after < resident + (16 << 20));
        Ok(pool.shutdown()?)
    })?;
    eprint!("{}", printed.unwrap_or_default());
    Ok(())
}
