//! Runs across the ranks of an MPI job. Each test starts itself again under Open MPI's `mpirun`, on
//! this machine's loopback. The ranks take a GPU if there is one.
#![cfg(feature = "mpi")]

#[path = "../examples/ion_trap/main.rs"]
#[expect(dead_code, reason = "its `main` is not called")]
mod ion_trap;
#[path = "scaling/walk.rs"]
mod walk;

use gpu_ops::prelude::*;
use gpu_ops::stages::{
    ArgMin, Filter, Histogram, Indices, Moments, Plus, Scan, ScatterAdd, Store, Total,
};
use gpu_ops::{Error, Ranks, Split};
use gpu_ops_suite::Outcome;
use std::ops::ControlFlow;
use std::process::Command;
use walk::{Wander, walk};

const IS_RANK: &str = "GPU_OPS_TEST_IS_RANK";

/// Runs `work` on each of `counts` of ranks. Every job must succeed, or else print the `failure`.
fn on_ranks(counts: &[usize], failure: Option<&str>, work: fn(&Ranks) -> Outcome) -> Outcome {
    if std::env::var_os(IS_RANK).is_some() {
        return Ok(Ranks::run(work)?);
    }
    for &count in counts {
        let mut mpirun = Command::new("mpirun");
        mpirun.args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "--timeout",
            "240",
        ]);
        for (name, value) in [
            ("plm", "isolated"),
            ("pml", "ob1"),
            ("btl", "self,tcp"),
            ("btl_tcp_if_include", "lo"),
            ("oob_tcp_if_include", "lo"),
            ("mpi_yield_when_idle", "1"),
        ] {
            mpirun.args(["--mca", name, value]);
        }
        mpirun.args(["-n", &count.to_string()]).arg(std::env::current_exe()?).env(IS_RANK, "1");
        let job =
            mpirun.args(["--exact", "--nocapture"]).args(std::thread::current().name()).output()?;
        let (printed, errors) =
            (String::from_utf8_lossy(&job.stdout), String::from_utf8_lossy(&job.stderr));
        let as_expected = match failure {
            None => job.status.success() && printed.matches("1 passed").count() == count,
            Some(failure) => job.status.code() == Some(1) && errors.contains(failure),
        };
        assert!(as_expected, "{count} ranks ended with {}:\n{printed}\n{errors}", job.status);
    }
    Ok(())
}

#[test]
fn results_are_those_of_one_device() -> Outcome {
    on_ranks(&[1, 2, 3], None, |ranks| {
        let survey = pipeline![
            Wander { seed: 1 },
            (
                Filter(|x: f32| x > 1.0),
                (Total, Moments, ArgMin),
                Histogram::new(-2.0_f32..2.0, 9)?,
                [|x: f32, #[index] i: u64| (i % 4, x), ScatterAdd { len: 4 }],
            ),
        ];
        for len in [1, 2, 1000, 70_001] {
            let all: Vec<_> = (0..len).map(|i| (i % 11) as f32 / 8.0).collect();
            let expected = survey.run(&ranks.device().upload(&all)?)?.to_host()?;
            // Shares of the ranks' own choosing need not be even, or round.
            let edge = |rank: usize| len * rank.pow(3) / ranks.count().pow(3);
            for own in [ranks.share(len), edge(ranks.rank())..edge(ranks.rank() + 1)] {
                let (kept, totals, counts, sums) = survey.apply(ranks, &all[own])?;
                assert_eq!((totals, &counts, &sums), (expected.1, &expected.2, &expected.3));
                assert_eq!(ranks.gather(&kept)?, (ranks.rank() == 0).then(|| expected.0.clone()));
            }

            let (own, total) = pipeline![Indices { len }, (Store, Total)].apply(ranks, ())?;
            assert!(own.into_iter().eq(ranks.share(len).map(|i| i as u64)));
            assert_eq!(total, (0..len as u64).sum::<u64>());
        }
        Ok(())
    })
}

#[test]
fn observers_see_every_rank_and_one_can_stop_all() -> Outcome {
    on_ranks(&[1, 2, 3], None, |ranks| {
        for (len, steps, stops) in [(2, 0..9, false), (3001, 4..25, false), (100, 0..5000, true)] {
            let (own, is_last) = (ranks.share(len), ranks.rank() + 1 == ranks.count());
            let split = Split::over(ranks).progress(|_| match stops && is_last {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            });
            let (mut states, mut all) = (vec![0.5; own.len()], vec![0.5; len]);
            let (taken, (seen, snapshots)) = walk(Ok(split), &mut states, len, steps.clone())?;
            assert_eq!(taken.end < steps.end, stops);

            let (_, expected) = walk(Err(ranks.device()), &mut all, len, taken)?;
            assert_eq!(seen, expected.0);
            assert!(snapshots.iter().eq(expected.1.iter().map(|all| &all[own.clone()])));
            assert_eq!(states, all[own]);
        }
        Ok(())
    })
}

#[test]
fn the_ion_trap_gives_the_same_spectrum() -> Outcome {
    use ion_trap::{XENON, config::Config, scan::scan};
    on_ranks(&[1, 2, 3], None, |ranks| {
        // A few ions, close to the edge of stability.
        let brief = [
            ("count = 2000", "count = 11"),
            ("duration = 2000", "duration = 60"),
            ("ramp = 0.009", "ramp = 0.4"),
        ];
        let config = Config::parse(
            &brief.iter().fold(XENON.to_owned(), |text, (old, new)| text.replace(old, new)),
        )?;
        let found = scan(&config, ranks, |_| ControlFlow::Continue(()))?;
        if ranks.rank() == 0 {
            assert!(found.outcomes.len() == 11 && found.detected().count() > 0);
            assert_eq!(
                found.outcomes,
                scan(&config, ranks.device(), |_| ControlFlow::Continue(()))?.outcomes
            );
        }
        Ok(())
    })
}

#[gpu_operator]
fn share(people: u32) -> u32 {
    120 / people
}

pipeline!(Shares = <Share, Total>);

#[test]
fn every_rank_hears_of_an_error() -> Outcome {
    on_ranks(&[2, 3], None, |ranks| {
        let (rank, shares) = (ranks.rank(), Shares::new(Share, Total));
        let Err(Error::Fault(fault)) = shares.apply(ranks, &[1, 2, u32::from(rank == 0)]) else {
            panic!("every rank but the first divides by zero")
        };
        assert_eq!(
            (&*fault.message, &*fault.operator, fault.index),
            ("attempt to divide by zero", "share", 5)
        );

        let mismatch = Error::LengthMismatch { expected: 2, found: 1 };
        let heard = Error::Rank { rank: 1, reason: mismatch.to_string() };
        let outcome = pipeline![Share].apply_into(ranks, &[1, 2], &mut vec![0; 2 - rank % 2]);
        assert_eq!(outcome, Err(if rank == 1 { mismatch } else { heard }));

        let scan = pipeline![Share, Scan(Plus)].apply(ranks, &[1]).unwrap_err();
        assert!(scan.to_string().contains("cannot be split among ranks"), "{scan}");
        let unlike =
            pipeline![Histogram::new(0.0_f32..1.0, rank + 1)?].apply(ranks, &[0.5]).unwrap_err();
        assert!(unlike.to_string().contains("not making the same call"), "{unlike}");

        assert_eq!(shares.apply(ranks, &[2])?, 60 * ranks.count() as u32);
        Ok(())
    })
}

#[test]
fn a_rank_that_fails_ends_the_job() -> Outcome {
    on_ranks(&[1, 2, 3], Some("failed: the disk is full"), |ranks| {
        if ranks.rank() + 1 == ranks.count() {
            return Err("the disk is full".into());
        }
        Ok(Shares::new(Share, Total).apply(ranks, &[1]).map(drop)?)
    })
}

#[test]
fn a_rank_that_panics_ends_the_job() -> Outcome {
    on_ranks(&[3], Some("rank 1 of 3 failed: it panicked"), |ranks| {
        assert_ne!(ranks.rank(), 1);
        Ok(Shares::new(Share, Total).apply(ranks, &[1]).map(drop)?)
    })
}

#[test]
fn a_rank_that_leaves_early_ends_the_job() -> Outcome {
    on_ranks(&[3], Some("on rank 2: it is not making the same call"), |ranks| {
        if ranks.rank() < 2 {
            Shares::new(Share, Total).apply(ranks, &[1])?;
        }
        Ok(())
    })
}
