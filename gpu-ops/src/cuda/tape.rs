//! The runs of one call of a recording's closure, and the memory that they use.

use super::ledger::Note;
use super::module::Module;
use super::{Queue, launch};
use crate::data::{Block, Cell, Memory, Status};
use crate::pipeline::Run;
use crate::{Device, Result};
use gpu_ops_kernels::Launch;
use std::alloc::Layout;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::{Arc, Weak};

#[derive(PartialEq)]
pub enum Step {
    Run { module: &'static Module, launch: Box<Launch>, parameters: Vec<u8> },
    Zero { address: usize, size: usize },
}

/// Parameters that lie in device memory.
struct Upload {
    block: Block,
    bytes: Vec<u8>,
}

/// The same calls give the same addresses as on the tape before, so the two can be compared.
pub struct Tape {
    pub device: Device,
    pub(super) steps: Vec<Step>,
    /// Those of an older tape. Allocating launches would be most of the cost of recording.
    pub(super) spare_steps: Vec<Step>,
    pub(super) notes: Vec<Note>,
    /// How many of the runs can fail.
    pub(super) records: usize,
    /// Whether the call has changed what the steps do not show, such as parameters in memory.
    pub has_changed: bool,
    /// The results that the runs write.
    results: Vec<Weak<Cell>>,
    /// The results of other runs that they read.
    read: Vec<Arc<Cell>>,
    /// What the closure allocated, in order. Those from `made` on are spares from the tape before.
    own: Vec<Arc<Block>>,
    made: usize,
    /// All that the runs use, by address. It is `None` for the tape's own, whose count shows whether
    /// the closure still has them.
    held: BTreeMap<usize, Option<Arc<Block>>>,
    /// Those from `uploaded` on are from the tape before.
    uploads: Vec<Upload>,
    uploaded: usize,
}

impl Tape {
    pub(super) fn new(device: Device) -> Self {
        Self {
            device,
            steps: Vec::new(),
            spare_steps: Vec::new(),
            notes: Vec::new(),
            records: 0,
            has_changed: false,
            results: Vec::new(),
            read: Vec::new(),
            own: Vec::new(),
            made: 0,
            held: BTreeMap::new(),
            uploads: Vec::new(),
            uploaded: 0,
        }
    }

    /// An empty tape that takes over the memory which only this one has.
    pub(super) fn next(&mut self) -> Self {
        let own = self.own.extract_if(.., |block| Arc::strong_count(block) == 1).collect();
        let (uploads, spare_steps) = (take(&mut self.uploads), take(&mut self.spare_steps));
        Self { own, uploads, spare_steps, ..Self::new(self.device.clone()) }
    }

    /// Frees the spares.
    pub(super) fn end(&mut self) {
        self.own.truncate(self.made);
        self.uploads.truncate(self.uploaded);
    }

    /// How many handles there are to its results.
    pub(super) fn result_handles(&self) -> usize {
        self.results.iter().map(Weak::strong_count).sum()
    }

    /// Memory for a buffer. What the closure has dropped is reused, as it would be in a stream.
    pub fn allocate(&mut self, layout: Layout) -> Result<Memory> {
        let fits = |block: &Arc<Block>| block.layout() == layout && Arc::strong_count(block) == 1;
        let mut position = match self.own.iter().position(fits) {
            Some(position) => position,
            None => {
                self.own.push(Arc::new(Block::new(&self.device, layout)?));
                self.own.len() - 1
            }
        };
        if position >= self.made {
            self.own[self.made..=position].rotate_right(1);
            (position, self.made) = (self.made, self.made + 1);
        }
        let (block, status) = (self.own[position].clone(), Status::unplayed(&self.device));
        self.held.insert(block.address, None);
        self.notes
            .extend([Note::Launch(None), Note::Wrote { status: status.clone(), whole: true }]);
        Ok(Memory { block, status })
    }

    pub fn zero(&mut self, block: &Arc<Block>) {
        self.hold(block);
        self.steps.push(Step::Zero { address: block.address, size: block.size() });
    }

    /// Adds a run on the tape's queue. [`Player`](super::Player) gives it its scratch memory.
    pub(super) fn add(&mut self, queue: &Queue, module: &'static Module, run: &Run) -> Result<()> {
        let mut upload = |bytes: &[u8], layout| self.upload(queue, bytes, layout);
        let parameters = launch::parameters(module, run, &mut upload)?.into_owned();
        let mut launch = match self.spare_steps.pop() {
            Some(Step::Run { launch, .. }) => launch,
            _ => Box::default(),
        };
        launch::prepare(queue, module, run, 0, &mut launch)?;
        self.steps.push(Step::Run { module, launch, parameters });

        self.notes.extend(Note::of(run, module.can_fail.then_some(self.records)));
        self.records += usize::from(module.can_fail);
        run.blocks().for_each(|block| self.hold(block));
        let earlier =
            run.cells().filter(|cell| !matches!(self.held.get(&cell.address()), Some(None)));
        self.read.extend(earlier.cloned());
        let results = run.targets.iter().filter_map(|target| target.cell.as_ref());
        self.results.extend(results.map(Arc::downgrade));
        Ok(())
    }

    fn hold(&mut self, block: &Arc<Block>) {
        self.held.entry(block.address).or_insert_with(|| Some(block.clone()));
    }

    /// Uploads at once: the stream puts that after the earlier replays.
    fn upload(&mut self, queue: &Queue, bytes: &[u8], layout: Layout) -> Result<usize> {
        if self.uploads.get(self.uploaded).is_none_or(|earlier| earlier.block.layout() != layout) {
            let block = Block::new(&self.device, layout)?;
            self.uploads.truncate(self.uploaded);
            self.uploads.push(Upload { block, bytes: Vec::new() });
        }
        let upload = &mut self.uploads[self.uploaded];
        if upload.bytes != bytes {
            // SAFETY: the block is the tape's alone, and as long as the bytes.
            unsafe { queue.stream.upload(bytes.as_ptr(), upload.block.address, bytes.len()) }?;
            (upload.bytes, self.has_changed) = (bytes.to_vec(), true);
        }
        self.uploaded += 1;
        Ok(upload.block.address)
    }
}
