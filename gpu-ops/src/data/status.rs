//! Whether data can be trusted.

use crate::{Error, Fault, Result, lock};
use std::sync::{Arc, Mutex};

/// The fault that spoilt some data, if any. Clones share it, so it can outlive the data.
#[derive(Clone, Default)]
pub struct Status(Arc<Mutex<Option<Arc<Fault>>>>);

impl Status {
    pub fn fault(&self) -> Option<Arc<Fault>> {
        lock(&self.0).clone()
    }

    /// Notes a write that failed with `fault`, or succeeded.
    ///
    /// An earlier fault stands unless the write replaced the `whole` of the data.
    pub fn written(&self, whole: bool, fault: Option<&Arc<Fault>>) {
        let mut standing = lock(&self.0);
        if whole || standing.is_none() {
            *standing = fault.cloned();
        }
    }

    pub fn check(&self) -> Result<()> {
        self.fault().map_or(Ok(()), |fault| Err(Error::Fault(Box::new(Fault::clone(&fault)))))
    }
}
