//! The host's side of a launch: geometry, scratch memory and arguments. None of it allocates.

use crate::kernel::{FINISH_THREADS, MOST_PORTS, Port};
use crate::{Error, Kernel};
use std::ffi::c_void;

const MOST_BLOCKS: u64 = i32::MAX as u64;
/// What CUDA keeps of a multiprocessor's shared memory for each block.
const RESERVED_SHARED: usize = 1024;
/// The start of the zeroed scratch memory, where persistent blocks count the tiles taken.
const COUNTER_BYTES: u64 = 128;

/// What a launch depends on in the GPU.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    /// `MULTIPROCESSOR_COUNT`.
    pub multiprocessors: u32,
    /// `MAX_SHARED_MEMORY_PER_BLOCK_OPTIN`.
    pub shared_per_block: u32,
}

/// The data of one run. Addresses are the device's, each aligned for its type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Call<'a> {
    /// The number of source elements.
    pub len: u64,
    /// The address of a `u64` that lowers `len` when the kernel runs, or zero.
    pub len_address: u64,
    /// The source index of the first element.
    pub first_index: u64,
    /// Whether this is a piece of a longer run, whose results are left for the host to merge. A
    /// reduction then writes its `Option<value>`. Counts and exact sums are added to the words at
    /// their output's address: the first word of every bin, then the second, and so on.
    pub unfinished: bool,
    /// One for each of the plan's inputs.
    pub inputs: &'a [u64],
    /// Those that each sink's [`Terminal`](crate::Terminal) takes, in order.
    pub outputs: &'a [Output],
    /// The address of a [`FaultRecord`](crate::FaultRecord). Zero will do if the image cannot fail.
    pub fault: u64,
    /// A `u32` in mapped host memory that a fault also sets to 1, or zero. While it stays clear, no
    /// record needs downloading.
    pub alarm: u64,
}

/// A buffer or a result that a kernel writes.
///
/// A buffer may be exactly an input of the same element size, if no filter comes before its sink.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Output {
    /// The buffer, or the place of the result. A result may have none: zero.
    pub address: u64,
    /// The elements of a buffer: at least the call's, unless they are bins or a filter comes first.
    pub len: u64,
    /// Those of them that one observation writes. Outside a loop it is `len`.
    pub row_len: u64,
    /// Mapped host memory to which a result is [posted](crate::read_mailbox) too, or zero.
    pub mailbox: u64,
}

/// Two blocks of device memory that the launches of one stream share. Both are all zeros when new,
/// and aligned to 128; neither needs clearing afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scratch {
    /// Words marked with the ticket of the launch that wrote them.
    pub tagged: u64,
    /// Memory that every launch leaves all zeros.
    pub zeroed: u64,
}

/// One function to launch, on a grid of one dimension.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    /// Never zero.
    pub blocks: u32,
    /// Per block.
    pub threads: u32,
    /// Dynamic shared memory per block, in bytes. The function's limit must first be raised to all
    /// that its static shared memory leaves of [`Gpu::shared_per_block`].
    pub shared: u32,
}

/// `Port` in `launch.cuh`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
struct PortArguments {
    output: Output,
    scratch: u64,
    shared: u32,
    copies: u32,
}

/// `Launch` in `launch.cuh`, which ends after the ports that its kernel has.
#[derive(Clone, Debug)]
#[repr(C)]
struct Arguments {
    head: Head,
    ports: [PortArguments; MOST_PORTS],
}

#[derive(Clone, Debug, Default, PartialEq)]
#[repr(C)]
struct Head {
    len: u64,
    len_address: u64,
    first_index: u64,
    fault: u64,
    alarm: u64,
    tagged: u64,
    zeroed: u64,
    ticket: u32,
    rounds: u32,
    unfinished: u64,
}

/// All that the driver needs for one run of a kernel, apart from the operators' parameters.
#[derive(Clone, Debug)]
pub struct Launch {
    arguments: Arguments,
    /// How many its kernel has. The rest are left from earlier launches.
    ports: usize,
    scratch: Scratch,
    grids: [Grid; 2],
    entries: usize,
    /// A bit for each port that gathers its bins in its output, instead of in scratch memory.
    gathered_in_place: u64,
}

impl Launch {
    /// The bytes of scratch memory that it needs; often none.
    pub fn scratch(&self) -> Scratch {
        self.scratch
    }

    /// Gives it the addresses of its scratch memory, and a ticket.
    ///
    /// A ticket is not zero, and differs from every one used with this tagged memory or these
    /// mailboxes since they were last all zeros.
    pub fn bind(&mut self, addresses: Scratch, ticket: u32) {
        self.arguments.head.tagged = addresses.tagged;
        self.arguments.head.zeroed = addresses.zeroed;
        self.arguments.head.ticket = ticket;
        let mut ports = self.gathered_in_place;
        while ports != 0 {
            let port = &mut self.arguments.ports[ports.trailing_zeros() as usize];
            port.scratch = port.output.address.wrapping_sub(addresses.zeroed);
            ports &= ports - 1;
        }
    }

    /// Replaces its [`Call::fault`] and [`Call::alarm`].
    #[inline]
    pub fn report_to(&mut self, fault: u64, alarm: u64) {
        (self.arguments.head.fault, self.arguments.head.alarm) = (fault, alarm);
    }

    /// One for each of [`Kernel::entries`], to be launched in order on one stream.
    pub fn grids(&self) -> &[Grid] {
        &self.grids[..self.entries]
    }

    /// The `kernelParams` of every entry, valid while `self` and `parameters` stay in place.
    /// `parameters` must be as long as the plan says, or an address if
    /// [`Kernel::reads_parameters_from_memory`].
    pub fn arguments(&self, parameters: &[u8]) -> [*mut c_void; 2] {
        [(&raw const self.arguments).cast_mut().cast(), parameters.as_ptr().cast_mut().cast()]
    }
}

/// Equal launches give the driver the same grids and arguments.
impl PartialEq for Launch {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.arguments, &other.arguments);
        (self.grids(), &ours.head, &ours.ports[..self.ports])
            == (other.grids(), &theirs.head, &theirs.ports[..other.ports])
    }
}

impl Default for Launch {
    fn default() -> Self {
        let arguments = Arguments { head: Head::default(), ports: [PortArguments::default(); _] };
        let (scratch, grids) = Default::default();
        Self { arguments, ports: 0, scratch, grids, entries: 0, gathered_in_place: 0 }
    }
}

impl Kernel {
    /// Works out one run in `launch`, which is large and so worth reusing. An empty run is launched
    /// too if it has results to write.
    ///
    /// # Panics
    ///
    /// If `call` has fewer inputs or outputs than the plan.
    pub fn prepare(&self, gpu: Gpu, call: &Call, launch: &mut Launch) -> Result<(), Error> {
        let Call { len, len_address, first_index, fault, alarm, .. } = *call;
        let rounds = self.rounds(gpu, len);
        let tile = (self.shape.threads * self.shape.items) as u64 * u64::from(rounds);
        Error::unless_within("elements", len, MOST_BLOCKS * tile)?;
        let tiles = (len.saturating_sub(1) >> tile.ilog2()) + 1;
        let staging = self.staging_per_warp * (self.shape.threads / 32);
        let shared = (staging + self.static_shared) as u64;
        Error::unless_within("bytes in shared memory", shared, gpu.shared_per_block.into())?;

        launch.arguments.head =
            Head { len, len_address, first_index, fault, alarm, rounds, ..Head::default() };
        launch.arguments.head.unfinished = call.unfinished.into();
        launch.gathered_in_place = 0;
        let ports = &mut launch.arguments.ports[..self.ports.len()];
        let mut scratch = Scratch::default();
        // The threads that the second function needs, if it has anything to do.
        let mut finishers = None;
        let mut outputs = call.outputs.iter();
        for (i, (port, arguments)) in self.ports.iter().zip(&mut *ports).enumerate() {
            let output = match port {
                Port::Input => Output { address: call.inputs[i], ..Output::default() },
                Port::Scan(_) => Output::default(),
                _ => *outputs.next().expect("the call has the plan's outputs"),
            };
            *arguments = PortArguments { output, ..PortArguments::default() };
            match *port {
                Port::Scan(words) | Port::Result(words) if tiles > 1 => {
                    arguments.scratch = scratch.tagged;
                    scratch.tagged +=
                        tree_nodes(tiles) * 8 * words.next_multiple_of(self.node_align()) as u64;
                }
                Port::Series(words) => {
                    let row =
                        tree_nodes(tiles) * 8 * words.next_multiple_of(self.node_align()) as u64;
                    (arguments.scratch, arguments.output.row_len) = (scratch.tagged, row);
                    scratch.tagged += output.len * row;
                    finishers = finishers.max(Some(output.len * tiles.div_ceil(32) * 32));
                }
                Port::Bins(cell) => {
                    Error::unless_within("bins", output.len, i32::MAX as u64)?;
                    arguments.scratch = scratch.zeroed.max(COUNTER_BYTES);
                    launch.gathered_in_place |= u64::from(call.unfinished) << i;
                    let bins = if call.unfinished { 0 } else { output.len };
                    let bytes = bins * cell.scratch_bytes() as u64;
                    scratch.zeroed = arguments.scratch + bytes.next_multiple_of(128);
                    let finishes = !call.unfinished && cell.scratch_bytes() > 0;
                    finishers = finishers.max(finishes.then_some(output.len));
                }
                _ => {}
            }
        }

        // Shared memory is taken from the L1 cache, which operators' tables can use.
        let is_aligned = |port: &PortArguments| port.output.address.is_multiple_of(16);
        let is_direct = self.stages_only_unaligned && ports.iter().all(is_aligned);
        let [main, finish] = &mut launch.grids;
        *main = Grid {
            blocks: tiles as u32,
            threads: self.shape.threads as u32,
            shared: if is_direct { 0 } else { staging as u32 },
        };
        if self.is_persistent() {
            let resident = self.place_bins(gpu, len, ports, &mut main.shared);
            main.blocks = main.blocks.min(gpu.multiprocessors * resident);
        }
        let blocks = finishers.unwrap_or(0).div_ceil(FINISH_THREADS.into()).max(1);
        *finish = Grid { blocks: blocks as u32, threads: FINISH_THREADS, shared: 0 };
        (launch.scratch, launch.entries) = (scratch, 1 + usize::from(finishers.is_some()));
        launch.ports = self.ports.len();
        Ok(())
    }

    /// How many times each warp goes round within a tile. A short input takes fewer rounds, to
    /// keep all multiprocessors busy.
    fn rounds(&self, gpu: Gpu, len: u64) -> u32 {
        let enough =
            32 * u64::from(gpu.multiprocessors) * (self.shape.threads * self.shape.items) as u64;
        if len <= enough { 1 } else { 1 << (len / enough).min(self.shape.rounds as u64).ilog2() }
    }

    /// Gives each set of bins as many copies in shared memory as fit and pay for their merging, up
    /// to one for each lane. Returns how many blocks then fit on a multiprocessor.
    fn place_bins(&self, gpu: Gpu, len: u64, ports: &mut [PortArguments], shared: &mut u32) -> u32 {
        let mut sets = self.ports.iter().zip(ports).filter_map(|(port, arguments)| match port {
            Port::Bins(cell) => {
                Some(((arguments.output.len + 1) * cell.shared_bytes() as u64, arguments))
            }
            _ => None,
        });
        let mut resident = self.shape.resident;
        let mut left =
            self.ports.iter().filter(|port| matches!(port, Port::Bins(_))).count() as u64;
        for (bytes, arguments) in &mut sets {
            let room = |resident: usize| {
                let block = (gpu.shared_per_block as usize + RESERVED_SHARED) / resident;
                let used = RESERVED_SHARED + self.static_shared + *shared as usize + 128;
                block.saturating_sub(used) as u64 / left
            };
            let worthwhile = (len * 4 / u64::from(gpu.multiprocessors)).max(4096);
            let fitting = |resident| room(resident).min(worthwhile) / bytes;
            if let Some(fewer) = (1..=resident).rev().find(|&resident| fitting(resident) > 0) {
                resident = fewer;
                arguments.copies = 1 << fitting(resident).min(32).ilog2();
                arguments.shared = *shared;
                *shared += (bytes as u32 * arguments.copies).next_multiple_of(16);
            }
            left -= 1;
        }
        resident as u32
    }
}

/// The tiles, their groups of 32, the groups of those, and so on; each level in whole groups.
fn tree_nodes(tiles: u64) -> u64 {
    let groups = tiles.div_ceil(32);
    32 * groups + if groups > 1 { tree_nodes(groups) } else { 0 }
}
