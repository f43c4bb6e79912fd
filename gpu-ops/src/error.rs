//! What can go wrong.

use std::fmt;
use std::path::PathBuf;

/// The result of anything that uses a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a device could not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// NVIDIA's driver is missing, too old or unusable.
    NoDriver {
        /// What was found instead.
        reason: String,
    },
    /// The driver works, but has no GPU of this number.
    NoGpu {
        /// The GPU asked for.
        ordinal: usize,
        /// How many there are.
        count: usize,
    },
    /// The program holds no kernel that this GPU can run, and could not compile one.
    NoKernel {
        /// The pipeline and its input type.
        pipeline: String,
        /// Why compiling failed, and what to do about it.
        reason: String,
    },
    /// The device has no room for a buffer.
    OutOfMemory {
        /// The size asked for.
        bytes: u128,
    },
    /// Two buffers that must be equally long are not.
    LengthMismatch {
        /// The length of the first input, or the one that a stage was given.
        expected: usize,
        /// The length of the other buffer.
        found: usize,
    },
    /// A run was given buffers or results that live on different devices.
    DeviceMismatch {
        /// The device of the first input.
        expected: String,
        /// The other device.
        found: String,
    },
    /// A range does not lie within the buffer that it slices.
    OutOfRange {
        /// The range's first position.
        start: usize,
        /// The position after its last.
        end: usize,
        /// The buffer's length.
        len: usize,
    },
    /// A stage's settings make no sense, or a stated limit was passed.
    Invalid {
        /// Which setting, and what it must be.
        reason: String,
    },
    /// A stage of a recipe cannot be made.
    Recipe {
        /// Its position, counted from 1, and its name.
        stage: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A `progress` function ended the run early.
    Stopped {
        /// How many elements were done. They are the first ones.
        done: u64,
    },
    /// Another rank of an MPI job failed, or is not making the same call.
    Rank {
        /// Its number.
        rank: usize,
        /// Its error.
        reason: String,
    },
    /// A file cannot be read or written, or does not hold what was asked for.
    File {
        /// As it was given.
        path: PathBuf,
        /// What is wrong.
        reason: String,
    },
    /// An operator panicked.
    Fault(Box<Fault>),
    /// The driver reported an error of its own.
    Driver {
        /// The `CUresult`.
        code: u32,
        /// The driver's name and description for it.
        message: String,
    },
}

/// A panic inside an operator, on either back end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The panic's message.
    pub message: String,
    /// The name of the innermost operator that was running.
    pub operator: String,
    /// The source file that panicked. It is empty for a fault of a stock sink.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The lowest position in the pipeline's input at which an operator panicked. Where the sum of
    /// a scatter-add overflows, it is the cell.
    pub index: u64,
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::Invalid { reason: reason.into() }
    }

    /// Of two errors in parts of one run, the one that a single run would have met.
    pub(crate) fn or_lower(self, other: Self) -> Self {
        let rank = |error: &Self| match error {
            Self::Fault(fault) => (1, fault.index),
            Self::Stopped { .. } => (2, 0),
            _ => (0, 0),
        };
        if rank(&other) < rank(&self) { other } else { self }
    }

    pub(crate) fn past_limit(error: gpu_ops_kernels::Error) -> Self {
        Self::invalid(error.to_string())
    }

    pub(crate) fn unless_equal_lengths(expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::LengthMismatch { expected, found }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver { reason } => write!(f, "no usable NVIDIA driver: {reason}"),
            Self::NoGpu { ordinal, count } => {
                write!(f, "there is no GPU {ordinal}: the driver sees {count}")
            }
            Self::NoKernel { pipeline, reason } => {
                write!(f, "no kernel for {pipeline}: {reason}")
            }
            Self::OutOfMemory { bytes } => write!(f, "the device has no room for {bytes} bytes"),
            Self::LengthMismatch { expected, found } => {
                write!(f, "expected a length of {expected}, but found {found}")
            }
            Self::DeviceMismatch { expected, found } => {
                write!(f, "the input is on {expected}, but other data of the run is on {found}")
            }
            Self::OutOfRange { start, end, len } => {
                write!(f, "the range {start}..{end} does not fit a length of {len}")
            }
            Self::Invalid { reason } => f.write_str(reason),
            Self::Recipe { stage, reason } => write!(f, "{stage}: {reason}"),
            Self::Stopped { done } => write!(f, "the run was stopped after {done} elements"),
            Self::Rank { rank, reason } => write!(f, "on rank {rank}: {reason}"),
            Self::File { path, reason } => write!(f, "{}: {reason}", path.display()),
            Self::Fault(fault) => fault.fmt(f),
            Self::Driver { message, .. } => write!(f, "the CUDA driver reports {message}"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, operator, file, line, index } = self;
        let place = if file.is_empty() { String::new() } else { format!(" at {file}:{line}") };
        write!(f, "operator `{operator}` panicked on element {index}{place}: {message}")
    }
}

impl std::error::Error for Error {}
