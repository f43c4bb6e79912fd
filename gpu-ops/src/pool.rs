//! Devices, and queues on them to lease.

use crate::cuda::Gpu;
use crate::data::FaultLog;
use crate::{Device, Error, Result, lock};
use std::fmt;
use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// A set of devices that lends out queues on them, to any thread.
///
/// ```
/// use gpu_ops::{Pool, prelude::*};
///
/// let pool = Pool::all()?;
/// let lease = pool.lease()?;
/// assert_eq!(pipeline![|x: i32| x * x].apply(&lease, &[3, 4])?, [9, 16]);
/// drop(lease);
/// pool.shutdown()?;
/// # Ok::<(), gpu_ops::Error>(())
/// ```
pub struct Pool {
    devices: Vec<Device>,
    /// For each device.
    queues: Vec<Mutex<Queues>>,
    turn: AtomicUsize,
    faults: Arc<FaultLog>,
}

#[derive(Default)]
struct Queues {
    /// Leased ones too, since a lease can be forgotten.
    all: Vec<Device>,
    free: Vec<Device>,
}

impl Pool {
    /// Every GPU, or the CPU where [`Device::auto`] would take it.
    pub fn all() -> Result<Self> {
        match Device::auto()? {
            first if first.is_gpu() => Self::gpus(&Vec::from_iter(0..Gpu::count()?)),
            cpu => Self::new(&[cpu]),
        }
    }

    /// The GPUs of these numbers. One that is unknown or repeated is an error.
    pub fn gpus(ordinals: &[usize]) -> Result<Self> {
        Self::new(&ordinals.iter().map(|&n| Device::cuda(n)).collect::<Result<Vec<_>>>()?)
    }

    /// These devices. One that is repeated is an error.
    pub fn new(devices: &[Device]) -> Result<Self> {
        match repeats(devices).next() {
            None => Self::with_repeats(devices),
            Some(device) => Err(Error::invalid(format!(
                "{device} is listed twice: if that is meant, use `Pool::with_repeats`"
            ))),
        }
    }

    /// These devices, of which any may be listed several times. So code for many GPUs can be tested
    /// with one, or with none.
    pub fn with_repeats(devices: &[Device]) -> Result<Self> {
        if devices.is_empty() {
            return Err(Error::invalid("a pool needs at least one device"));
        }
        Ok(Self {
            devices: devices.to_vec(),
            queues: devices.iter().map(|_| Mutex::default()).collect(),
            turn: AtomicUsize::new(0),
            faults: Arc::default(),
        })
    }

    /// The devices as they were listed, with their [names](Device::name) and [memory](Device::memory).
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The number of CUDA contexts: one for each GPU, however often it is listed.
    pub fn context_count(&self) -> usize {
        let gpus = self.devices.iter().filter(|device| device.is_gpu()).count();
        gpus - repeats(&self.devices).filter(|device| device.is_gpu()).count()
    }

    /// The number of queues made so far, leased or free.
    pub fn queue_count(&self) -> usize {
        self.queues.iter().map(|queues| lock(queues).all.len()).sum()
    }

    /// A queue on the next device in turn: one that has been returned, or else a new one.
    pub fn lease(&self) -> Result<Lease<'_>> {
        self.lease_on(self.turn.fetch_add(1, Relaxed) % self.devices.len())
    }

    /// A queue on the device at this position in [`devices`](Self::devices).
    pub fn lease_on(&self, index: usize) -> Result<Lease<'_>> {
        let queues = self.queues.get(index).ok_or_else(|| {
            Error::invalid(format!("the pool has no device {index}: it has {}", self.devices.len()))
        })?;
        let returned = lock(queues).free.pop();
        let device = match returned {
            Some(device) => device,
            None => {
                let device = Device(self.devices[index].new_queue()?.0, Some(self.faults.clone()));
                lock(queues).all.push(device.clone());
                device
            }
        };
        Ok(Lease { device, index, queues })
    }

    /// Waits for the work on every queue, then frees the queues and the memory kept for reuse.
    ///
    /// It returns the driver's error if there is one, or else the first fault that no read has
    /// returned. Buffers stay usable, and each keeps its queue until it is dropped. Dropping the
    /// pool does the same, but prints the error.
    pub fn shutdown(mut self) -> Result<()> {
        self.close()
    }

    fn close(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        for (queues, device) in self.queues.drain(..).zip(&self.devices) {
            let Queues { all, free } = std::mem::take(&mut *lock(&queues));
            drop(free);
            for queue in all {
                outcome = outcome.and(queue.wait());
            }
            outcome = outcome.and(device.queue().map_or(Ok(()), |queue| queue.gpu().trim()));
        }
        outcome.and(std::mem::take(&mut self.faults).check())
    }
}

/// The devices that have come before in the list.
fn repeats(devices: &[Device]) -> impl Iterator<Item = &Device> {
    let is_repeat = |i: &usize| devices[..*i].iter().any(|d| d.shares_memory_with(&devices[*i]));
    (0..devices.len()).filter(is_repeat).map(|i| &devices[i])
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Err(error) = self.close() {
            eprintln!("gpu-ops: a pool was dropped with an error pending: {error}");
        }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("devices", &self.devices)
            .field("queues", &self.queue_count())
            .finish()
    }
}

/// A queue from a [`Pool`], to use as a [`Device`]. Dropping it returns the queue with no wait: its
/// work goes on, and its buffers stay valid.
pub struct Lease<'a> {
    device: Device,
    index: usize,
    queues: &'a Mutex<Queues>,
}

impl Lease<'_> {
    /// The position of its device in [`Pool::devices`].
    pub fn index(&self) -> usize {
        self.index
    }
}

impl Deref for Lease<'_> {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        lock(self.queues).free.push(std::mem::replace(&mut self.device, Device::cpu()));
    }
}

impl fmt::Debug for Lease<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lease(device {}, {})", self.index, self.device)
    }
}
