//! Leases, and the start and end of a pool.

use crate::slow::*;
use gpu_ops::prelude::*;
use gpu_ops::stages::{Filter, Store, Total};
use gpu_ops::{Error, Pool};
use gpu_ops_suite::{Outcome, alone, gpu, on_both_back_ends};

on_both_back_ends!(
    leases_take_turns_and_reuse_queues,
    a_wrong_list_is_an_error,
    shutdown_reports_a_fault_that_no_read_has,
    a_length_reports_no_fault_but_apply_does,
    dropping_a_pool_prints_its_error,
    buffers_outlive_their_lease_and_pool,
);

fn leases_take_turns_and_reuse_queues(device: &Device) -> Outcome {
    let pool = Pool::with_repeats(&[device.clone(), Device::cpu(), device.clone()])?;
    assert_eq!((pool.devices().len(), pool.context_count()), (3, device.is_gpu().into()));
    let leases = (0..7).map(|_| pool.lease()).collect::<Result<Vec<_>, _>>()?;
    assert_eq!(Vec::from_iter(leases.iter().map(|lease| lease.index())), [0, 1, 2, 0, 1, 2, 0]);
    assert!(leases.iter().all(|lease| lease.shares_memory_with(&pool.devices()[lease.index()])));
    assert_eq!(*leases[0] != *leases[3], device.is_gpu());

    drop(leases);
    for turn in 7..100 {
        assert_eq!(pool.lease()?.index(), turn % 3);
    }
    assert_eq!(pool.queue_count(), 7);
    Ok(pool.shutdown()?)
}

#[test]
fn a_pool_of_all_devices_describes_them() -> Outcome {
    let pool = Pool::all()?;
    assert_eq!(pool.devices()[0], Device::auto()?);
    for device in pool.devices() {
        let memory = device.memory()?;
        assert!(0 < memory.free && memory.free <= memory.total, "{memory:?}");
        assert!(device.to_string().contains(device.name()));
    }
    Ok(())
}

fn a_wrong_list_is_an_error(device: &Device) -> Outcome {
    let repeated = Pool::new(&[device.clone(), device.new_queue()?]).unwrap_err().to_string();
    assert!(repeated.starts_with(&format!("{device} is listed twice")), "{repeated}");
    assert_eq!(Pool::new(&[]).unwrap_err().to_string(), "a pool needs at least one device");
    let unknown = Pool::gpus(&[1000]).unwrap_err();
    assert!(matches!(unknown, Error::NoGpu { ordinal: 1000, .. } | Error::NoDriver { .. }));
    let beyond = Pool::new(std::slice::from_ref(device))?.lease_on(1).unwrap_err();
    assert_eq!(beyond.to_string(), "the pool has no device 1: it has 1");
    Ok(())
}

/// A pool on which element 1 has failed, and its output.
fn failed(device: &Device) -> gpu_ops::Result<(Pool, Buffer<u32>)> {
    let pool = Pool::new(std::slice::from_ref(device))?;
    let shares = Shares::new(Share).run(&pool.lease()?.upload(&[3_u32, 0])?)?;
    Ok((pool, shares))
}

fn shutdown_reports_a_fault_that_no_read_has(device: &Device) -> Outcome {
    let (pool, shares) = failed(device)?;
    drop(shares);
    for _ in 0..3 {
        let later = Shares::new(Share).run(&pool.lease()?.upload(&[0_u32])?)?;
        assert!(later.wait().is_err());
    }
    assert!(matches!(pool.shutdown(), Err(Error::Fault(fault)) if fault.index == 1));

    let (pool, shares) = failed(device)?;
    assert!(shares.wait().is_err());
    drop(Shares::new(Share).run(&shares)?);
    Ok(pool.shutdown()?)
}

fn a_length_reports_no_fault_but_apply_does(device: &Device) -> Outcome {
    let (pool, shares) = failed(device)?;
    assert!(pipeline![Filter(|x: u32| x % 2 == 1)].run(&shares)?.is_empty());
    assert!(matches!(pool.shutdown(), Err(Error::Fault(_))));

    let pool = Pool::new(std::slice::from_ref(device))?;
    let outcome = pipeline![Share, (Store, Total)].apply(&pool.lease()?, &[0_u32]);
    assert!(matches!(outcome, Err(Error::Fault(_))));
    Ok(pool.shutdown()?)
}

fn dropping_a_pool_prints_its_error(device: &Device) -> Outcome {
    let printed = alone(&[], || Ok(failed(device).map(drop)?))?;
    assert!(printed.is_none_or(|printed| printed.contains("attempt to divide by zero")));
    Ok(())
}

fn buffers_outlive_their_lease_and_pool(device: &Device) -> Outcome {
    let pool = Pool::new(std::slice::from_ref(device))?;
    let lease = pool.lease()?;
    let mut xs = slow(device).run(&filled(&lease, 7)?)?;
    std::mem::forget(lease);
    pool.shutdown()?;
    slow(device).run_in_place(&mut xs)?;
    assert_all(&xs, slowly(device, slowly(device, 7)));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn shutdown_gives_the_memory_back() -> Outcome {
    alone(&[], || {
        let before = gpu().memory()?.held;
        let pool = Pool::gpus(&[0])?;
        for lease in [pool.lease()?, pool.lease()?] {
            stall(&lease)?;
            lease.zeros::<u8>(1 << 30)?;
        }
        assert!(gpu().memory()?.held >= 1 << 30);
        pool.shutdown()?;
        assert_eq!(gpu().memory()?.held, before);
        Ok(())
    })
    .map(drop)
}
