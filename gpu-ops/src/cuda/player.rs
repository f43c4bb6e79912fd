//! Replays a tape as a CUDA graph.
//!
//! A graph's arguments are fixed, tickets and fault records too. So it has scratch memory and records
//! of its own, which are cleared before each replay, and its results use no mailboxes.

use super::Queue;
use super::graph::Graph;
use super::ledger::Note;
use super::storage::Reserve;
use super::tape::{Step, Tape};
use crate::{Device, Result, lock};
use gpu_ops_kernels::{FaultRecord, Scratch};
use std::sync::Arc;

pub struct Player {
    queue: Arc<Queue>,
    graph: Option<Graph>,
    /// It keeps alive all the memory that the graph names.
    tape: Tape,
    notes: Arc<[Note]>,
    tagged: Reserve,
    zeroed: Reserve,
    records: Reserve,
    /// Whether the last two calls of the closure, with nothing changed in between, were the same.
    is_steady: bool,
    result_handles: usize,
}

impl Player {
    /// There is none for the CPU.
    pub fn new(device: &Device) -> Option<Self> {
        let queue = device.queue()?.clone();
        let [tagged, zeroed, records] = std::array::from_fn(|_| Reserve::new(&queue.stream));
        Some(Self {
            queue,
            graph: None,
            tape: Tape::new(device.clone()),
            notes: Arc::default(),
            tagged,
            zeroed,
            records,
            is_steady: false,
            result_handles: 0,
        })
    }

    /// Whether the graph can stand in for a call. It cannot overwrite a result that has been cloned.
    pub fn is_current(&self) -> bool {
        self.is_steady && self.tape.result_handles() == self.result_handles
    }

    /// A tape for the next call. Nothing may be played until it is loaded.
    pub fn rewind(&mut self) -> Tape {
        self.tape.next()
    }

    /// Makes the graph that of `tape`. After an error the player must be dropped.
    pub fn load(&mut self, mut tape: Tape, touched: bool) -> Result<()> {
        tape.end();
        self.bind(&mut tape)?;
        self.is_steady = !touched && !tape.has_changed && tape.steps == self.tape.steps;
        // SAFETY: the steps are checked runs, and we keep their memory for as long as the graph.
        unsafe {
            let earlier = &self.tape.steps;
            if !self.graph.as_mut().is_some_and(|graph| graph.update(earlier, &tape.steps)) {
                self.graph = Some(Graph::new(self.queue.gpu(), &tape.steps)?);
            }
        }
        self.notes = std::mem::take(&mut tape.notes).into();
        tape.spare_steps = std::mem::take(&mut self.tape.steps);
        (self.result_handles, self.tape) = (tape.result_handles(), tape);
        Ok(())
    }

    fn bind(&mut self, tape: &mut Tape) -> Result<()> {
        for step in &tape.steps {
            if let Step::Run { launch, .. } = step {
                self.tagged.at_least(launch.scratch().tagged)?;
                self.zeroed.at_least(launch.scratch().zeroed)?;
            }
        }
        let scratch =
            Scratch { tagged: self.tagged.address() as u64, zeroed: self.zeroed.address() as u64 };
        let mut record = self.records.at_least((tape.records * FaultRecord::SIZE) as u64)?;
        let alarm = lock(&self.queue.launcher).ledger.alarm() as u64;
        for (ticket, step) in (1..).zip(&mut tape.steps) {
            let Step::Run { module, launch, .. } = step else { continue };
            launch.bind(scratch, ticket);
            if module.can_fail {
                launch.report_to(record, alarm);
                record += FaultRecord::SIZE as u64;
            }
        }
        Ok(())
    }

    pub fn play(&self) -> Result<()> {
        let (queue, graph) = (&self.queue, self.graph.as_ref().expect("a tape is loaded"));
        let _no_guests = lock(&queue.gate);
        let launch = || {
            self.tagged.clear()?;
            self.records.clear()?;
            // SAFETY: `load` keeps its memory, all of which is in this queue's order or a table.
            unsafe { graph.launch(&queue.stream) }
        };
        let ledger = &mut lock(&queue.launcher).ledger;
        ledger.enter_replay(&self.notes, &self.records, self.tape.records, launch)
    }
}
