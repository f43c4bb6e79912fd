//! Queues one run. For a map into given buffers, it touches no heap.

use super::driver::Checked;
use super::ledger::Ledger;
use super::module::Module;
use super::storage::Reserve;
use super::{Queue, Stream};
use crate::data::{Block, Place};
use crate::pipeline::{Addresses, Program, Run, Target};
use crate::recording::capture;
use crate::{Error, Result, lock};
use cudarc::driver::sys;
use gpu_ops_kernels::{Call, Grid, Launch, Output, Scratch};
use smallvec::SmallVec;
use std::alloc::Layout;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;

/// Larger scratch goes back to the heap after its launch, where buffers can have it.
const MOST_KEPT: u64 = 1 << 30;

/// What the launches of a queue share. Holding its lock makes the ledger's order the stream's.
pub struct Launcher {
    pub ledger: Ledger,
    /// Those of the GPU's that this queue has used, so that a launch takes only one lock.
    modules: BTreeMap<u64, &'static Module>,
    tagged: Reserve,
    zeroed: Reserve,
    ticket: u32,
    /// Reused, since it is large.
    launch: Launch,
}

impl Launcher {
    pub fn new(stream: &Arc<Stream>) -> Result<Self> {
        Ok(Self {
            ledger: Ledger::new(stream)?,
            modules: BTreeMap::new(),
            tagged: Reserve::new(stream),
            zeroed: Reserve::new(stream),
            ticket: 0,
            launch: Launch::default(),
        })
    }

    fn next_ticket(&mut self) -> u32 {
        if self.ticket == u32::MAX {
            self.tagged.release();
            self.ticket = 0;
        }
        self.ticket += 1;
        self.ticket
    }
}

impl Queue {
    pub fn execute(&self, program: &Program, run: &Run) -> Result<()> {
        let homes = self.other_homes(run);
        if capture::is_active() {
            return self.record(program, run, homes.is_empty());
        }
        self.hosting(&homes, || self.launch(program, run))
    }

    #[cold]
    fn record(&self, program: &Program, run: &Run, is_at_home: bool) -> Result<()> {
        if !is_at_home || capture::with_tape(|tape| tape.device == *run.device) != Some(true) {
            return capture::refuse_other_device();
        }
        let module = self.gpu().module(program)?;
        capture::with_tape(|tape| tape.add(self, module, run)).expect("there is a tape")
    }

    fn launch(&self, program: &Program, run: &Run) -> Result<()> {
        let mut launcher = lock(&self.launcher);
        let module = match launcher.modules.get(&program.id) {
            Some(&module) => module,
            None => {
                // Compiling can take a second, and other threads have work to queue.
                drop(launcher);
                let module = self.gpu().module(program)?;
                launcher = lock(&self.launcher);
                launcher.modules.entry(program.id).or_insert(module)
            }
        };

        // These are freed in stream order, and so after the kernel.
        let mut uploads = Vec::new();
        let parameters = parameters(module, run, &mut |bytes, layout| {
            let block = Block::new(run.device, layout)?;
            // SAFETY: the memory is new, and as long as the bytes.
            unsafe { self.stream.upload(bytes.as_ptr(), block.address, bytes.len()) }?;
            Ok(uploads.push_mut(block).address)
        })?;

        let ticket = launcher.next_ticket();
        let Launcher { ledger, launch, tagged, zeroed, .. } = &mut *launcher;
        prepare(self, module, run, ticket, launch)?;
        launch.report_to(ledger.reserve(run)? as u64, ledger.alarm() as u64);
        let tagged = tagged.at_least(launch.scratch().tagged)?;
        let zeroed = zeroed.at_least(launch.scratch().zeroed)?;
        launch.bind(Scratch { tagged, zeroed }, ticket);

        let stream = self.stream.enter()?;
        let mut arguments = launch.arguments(&parameters);
        for (&function, grid) in module.functions.iter().zip(launch.grids()) {
            // SAFETY: the module's id is that of the types that the run was built from, so the
            // arguments are the plan's. `Run::settle` checked devices and lengths; borrows keep the
            // buffers apart, and the stream orders this kernel with every other use and free.
            unsafe { queue_kernel(stream, function, *grid, module.overlaps, &mut arguments) }?;
        }
        ledger.enter(run, module.can_fail);
        if launcher.zeroed.size() > MOST_KEPT {
            launcher.zeroed.release();
        }
        Ok(())
    }
}

/// The bytes that a kernel takes as its parameters. `upload` puts some in device memory.
#[inline]
pub(super) fn parameters<'a>(
    module: &Module,
    run: &'a Run,
    upload: &mut dyn FnMut(&[u8], Layout) -> Result<usize>,
) -> Result<Cow<'a, [u8]>> {
    let mut upload = |bytes: &[u8], align| {
        upload(bytes, Layout::from_size_align(bytes.len(), align).expect("a type's alignment"))
    };
    let bytes = run.parameters.linked(&mut upload)?;
    if !module.kernel.reads_parameters_from_memory() {
        return Ok(bytes);
    }
    Ok(upload(&bytes, module.kernel.plan().parameters.align)?.to_le_bytes().to_vec().into())
}

/// Fills in `launch`, apart from its scratch memory and fault record. Results are posted under `ticket`.
#[inline]
pub(super) fn prepare(
    queue: &Queue,
    module: &Module,
    run: &Run,
    ticket: u32,
    launch: &mut Launch,
) -> Result<()> {
    let mut inputs = Addresses::default().map(|_| 0);
    for (address, input) in inputs.iter_mut().zip(&run.inputs) {
        *address = input.address as u64;
    }
    // Collecting would copy all the unused room too.
    let mut outputs = SmallVec::<[_; 16]>::new();
    run.targets.iter().for_each(|to| outputs.push(output(to, ticket)));
    let call = Call {
        len: run.capacity as u64,
        len_address: run.limit.map_or(0, |limit| limit.cell().address() as u64),
        first_index: run.part.first() as u64,
        unfinished: run.part.is_unfinished(),
        inputs: &inputs,
        outputs: &outputs,
        fault: 0,
        alarm: 0,
    };
    module.kernel.prepare(queue.gpu().limits, &call, launch).map_err(Error::past_limit)
}

fn output(target: &Target, ticket: u32) -> Output {
    let mailbox = match target.cell.as_ref().map(|cell| &cell.place) {
        Some(Place::Posted(slot)) => slot.expect(ticket),
        _ => 0,
    };
    let [address, len, row_len, mailbox] =
        [target.address, target.len, target.row_len, mailbox].map(|word| word as u64);
    Output { address, len, row_len, mailbox }
}

/// # Safety
///
/// The function must be safe to run on this grid with these arguments.
unsafe fn queue_kernel(
    stream: sys::CUstream,
    function: sys::CUfunction,
    grid: Grid,
    overlaps: bool,
    arguments: &mut [*mut c_void],
) -> Result<()> {
    let mut overlap = sys::CUlaunchAttribute {
        id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        pad: [0; 4],
        value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
    };
    let config = sys::CUlaunchConfig {
        gridDimX: grid.blocks,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: grid.threads,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: grid.shared,
        hStream: stream,
        attrs: &raw mut overlap,
        numAttrs: overlaps.into(),
    };
    // SAFETY: the caller vouches for the launch, and the driver copies the arguments at once.
    unsafe {
        sys::cuLaunchKernelEx(
            &raw const config,
            function,
            arguments.as_mut_ptr(),
            std::ptr::null_mut(),
        )
    }
    .checked()
}
