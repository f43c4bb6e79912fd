//! Whether data can be trusted.

use crate::{Device, Error, Fault, Result, lock};
use std::sync::{Arc, LazyLock, Mutex};

/// The fault that spoilt some data, if any. Clones share it, so it can outlive the data.
#[derive(Clone, Default)]
pub struct Status(Arc<Shared>);

#[derive(Default)]
struct Shared {
    fault: Mutex<Option<Arc<Fault>>>,
    log: Option<Arc<FaultLog>>,
}

impl Status {
    pub fn new(device: &Device) -> Self {
        Self(Arc::new(Shared { fault: Mutex::default(), log: device.1.clone() }))
    }

    /// For memory that a recording will write. Nothing can read it until then.
    pub fn unplayed(device: &Device) -> Self {
        static UNPLAYED: LazyLock<Arc<Fault>> = LazyLock::new(|| {
            let message = "the recording that makes this data has not been replayed".to_owned();
            let (operator, file) = ("replay".to_owned(), String::new());
            Arc::new(Fault { message, operator, file, line: 0, index: 0 })
        });
        let status = Self::new(device);
        *lock(&status.0.fault) = Some(UNPLAYED.clone());
        status
    }

    pub fn fault(&self) -> Option<Arc<Fault>> {
        lock(&self.0.fault).clone()
    }

    /// Notes a write that failed with `fault`, or succeeded.
    ///
    /// An earlier fault stands unless the write replaced the `whole` of the data.
    pub fn written(&self, whole: bool, fault: Option<&Arc<Fault>>) {
        let mut standing = lock(&self.0.fault);
        if whole || standing.is_none() {
            *standing = fault.cloned();
        }
        if let (Some(log), Some(fault)) = (&self.0.log, fault) {
            log.note(fault, false);
        }
    }

    pub fn check(&self) -> Result<()> {
        let Some(fault) = self.fault() else { return Ok(()) };
        if let Some(log) = &self.0.log {
            log.note(&fault, true);
        }
        Err(report(&fault))
    }
}

fn report(fault: &Fault) -> Error {
    Error::Fault(Box::new(fault.clone()))
}

/// The faults on a pool's queues, oldest first, and whether a read has returned each.
#[derive(Default)]
pub struct FaultLog(Mutex<Vec<(Arc<Fault>, bool)>>);

impl FaultLog {
    fn note(&self, fault: &Arc<Fault>, reported: bool) {
        let mut entries = lock(&self.0);
        if let Some(entry) = entries.iter_mut().find(|entry| Arc::ptr_eq(&entry.0, fault)) {
            entry.1 |= reported;
            return;
        }
        // No read can return a fault whose data is gone. The first such one is enough to report.
        let mut has_lost = false;
        entries.retain(|(fault, reported)| {
            Arc::strong_count(fault) > 1 || (!reported && !std::mem::replace(&mut has_lost, true))
        });
        entries.push((fault.clone(), reported));
    }

    /// Returns the first fault that no read has.
    pub fn check(&self) -> Result<()> {
        lock(&self.0).iter().find(|entry| !entry.1).map_or(Ok(()), |entry| Err(report(&entry.0)))
    }
}
