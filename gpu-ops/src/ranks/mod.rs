//! Several processes, on one machine or many, through MPI.

mod exchange;

use crate::cuda::Gpu;
use crate::decoder::decode;
use crate::encoder::Encoder;
use crate::pipeline::{Role, Run, Target};
use crate::split::{Partial, Peers, share};
use crate::{Device, Element, Error, Result, Split};
use exchange::{Audience, Topic};
use gpu_ops_kernels::type_id;
use mpi::Threading;
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The processes of an MPI job, each with a device of its own.
///
/// [`apply`](crate::Pipeline::apply) takes `&ranks` in place of a device. The source is then the
/// arrays of all the ranks, one after another. Each rank stores its own elements, and all get the
/// reductions and bins of the whole. Every rank must make the same calls, in the same order.
pub struct Ranks {
    communicator: SimpleCommunicator,
    device: Device,
    /// Only the thread that made it may talk to MPI, but MPICH's handles are integers, and so `Send`.
    thread: PhantomData<*const ()>,
}

impl Ranks {
    /// Starts MPI, calls `work` on every rank, and ends MPI. Without `mpirun` there is one rank.
    ///
    /// The ranks on a machine take its GPUs in turn, or its CPU where [`Device::auto`] would. If
    /// `work` fails or panics on any rank, that rank prints why and ends the whole job. So the only
    /// error returned is that the process has started MPI before.
    pub fn run<T, E: fmt::Display>(work: impl FnOnce(&Self) -> Result<T, E>) -> Result<T> {
        // Other threads run pieces, but only this one talks to MPI.
        let (universe, _) =
            mpi::initialize_with_threading(Threading::Funneled).ok_or_else(|| {
                Error::invalid("MPI has been started already: give `Ranks::new` a communicator")
            })?;
        let world = universe.world();
        let attempt = AssertUnwindSafe(|| {
            let ranks =
                Self::new(&world, &local_device(&world).map_err(|error| error.to_string())?);
            let value = work(&ranks).map_err(|error| error.to_string())?;
            // A rank that still waits for this one would otherwise wait for ever.
            ranks.agree(Topic::End).map_err(|error| error.to_string())?;
            Ok(value)
        });
        match catch_unwind(attempt).unwrap_or_else(|_| Err("it panicked".to_owned())) {
            Ok(value) => Ok(value),
            Err(reason) => {
                // One write, so that the lines of several ranks do not mix.
                let line = format!("rank {} of {} failed: {reason}\n", world.rank(), world.size());
                eprint!("{line}");
                world.abort(1)
            }
        }
    }

    /// The ranks of a communicator, for a program that starts MPI itself. All must call it.
    pub fn new(communicator: &impl Communicator, device: &Device) -> Self {
        Self { communicator: communicator.duplicate(), device: device.clone(), thread: PhantomData }
    }

    /// This process's number, from zero.
    pub fn rank(&self) -> usize {
        self.communicator.rank() as usize
    }

    /// How many ranks there are.
    pub fn count(&self) -> usize {
        self.communicator.size() as usize
    }

    /// Where this rank's work runs.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// This rank's part of `len` elements. The parts follow each other, and are within 2% of even.
    ///
    /// It is the part that a generator gives this rank. Arrays may be divided in any other way too.
    pub fn share(&self, len: usize) -> Range<usize> {
        share(len, self.rank(), self.count())
    }

    /// Gives rank zero the `values` of all the ranks, in order, and the others `None`.
    pub fn gather<T: Element>(&self, values: &[T]) -> Result<Option<Vec<T>>> {
        let mut bytes = Encoder::default();
        values.iter().for_each(|value| value.encode(&mut bytes));
        let mine = Ok(vec![bytes.bytes().to_vec()]);
        let all = self.exchange(Topic::Gather(T::ID), mine, &Vec::extend, Audience::First)?;
        let values = all.iter().flat_map(|bytes| bytes.chunks(T::LAYOUT.size)).map(decode);
        Ok((self.rank() == 0).then(|| values.collect()))
    }

    fn agree(&self, topic: Topic) -> Result<()> {
        self.exchange(topic, Ok(Vec::new()), &|_, _| (), Audience::All).map(drop)
    }
}

fn local_device(world: &SimpleCommunicator) -> Result<Device> {
    let local_rank = world.split_shared(world.rank()).rank() as usize;
    match Gpu::count() {
        Ok(count @ 1..) => Device::cuda(local_rank % count),
        _ => Device::auto(),
    }
}

impl Peers for Ranks {
    fn share(&self, len: usize) -> Range<usize> {
        self.share(len)
    }

    fn place(&self, id: u64, len: Result<usize>) -> Result<(usize, usize)> {
        let mine = len.map(|len| vec![len.to_le_bytes().to_vec()]);
        let all = self.exchange(Topic::Place(id), mine, &Vec::extend, Audience::All)?;
        let sum = |lengths: &[Vec<u8>]| lengths.iter().map(|len| decode::<usize>(len)).sum();
        Ok((sum(&all[..self.rank()]), Run::within_limit(sum(&all))?))
    }

    fn least(&self, number: Result<u64>) -> Result<u64> {
        let mine = number.map(|number| vec![number.to_le_bytes().to_vec()]);
        let all = self.exchange(Topic::Least, mine, &Vec::extend, Audience::All)?;
        Ok(all.iter().map(|number| decode(number)).fold(u64::MAX, u64::min))
    }

    fn combine(&self, targets: &[Target], partial: Result<Partial>) -> Result<Partial> {
        let add = |parts: &mut Vec<_>, more| {
            let mut sum = Partial(std::mem::take(parts));
            sum.add(targets, Partial(more));
            *parts = sum.0;
        };
        let shared = targets.iter().filter(|target| !matches!(target.role, Role::Column { .. }));
        let sizes: Vec<_> = shared.map(|target| target.size as u64).collect();
        self.exchange(
            Topic::Combine(type_id("", &sizes)),
            partial.map(|partial| partial.0),
            &add,
            Audience::All,
        )
        .map(Partial)
    }
}

impl<'a> From<&'a Ranks> for Split<'a> {
    fn from(ranks: &'a Ranks) -> Self {
        let mut split = Self::from(&ranks.device);
        split.peers = Some(ranks);
        split
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ranks({} of {}, on {})", self.rank(), self.count(), self.device)
    }
}
