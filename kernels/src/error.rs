//! Why a kernel cannot be built or launched.

use std::fmt;
use std::path::PathBuf;

/// Why a kernel cannot be built or launched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// NVRTC is in none of these folders.
    NvrtcMissing {
        /// In the order tried.
        searched: Vec<PathBuf>,
    },
    /// A file with NVRTC's name cannot be used.
    NvrtcUnusable {
        /// The library.
        path: PathBuf,
        /// What the loader said.
        reason: String,
    },
    /// `GPU_OPS_ARCH` holds this text, which is not a list of architectures.
    BadArch(String),
    /// NVRTC rejected the program or its options.
    Compile {
        /// NVRTC's messages.
        log: String,
    },
    /// A pipeline or its input is past a limit.
    Limit {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        found: u64,
        /// How many there can be.
        most: u64,
    },
    /// An observer needs its elements in order.
    OrderedObserver,
}

impl Error {
    pub(crate) fn unless_within(what: &'static str, found: u64, most: u64) -> Result<(), Self> {
        if found <= most { Ok(()) } else { Err(Self::Limit { what, found, most }) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NvrtcMissing { searched } => {
                write!(
                    f,
                    "NVRTC, NVIDIA's CUDA compiler library, was not found. Install it with \
                     `python3 -m pip install '{}'`, or set GPU_OPS_NVRTC to its folder. Searched:",
                    crate::Nvrtc::PACKAGE
                )?;
                searched.iter().try_for_each(|folder| write!(f, " {}", folder.display()))
            }
            Self::NvrtcUnusable { path, reason } => {
                write!(f, "cannot use NVRTC at {}: {reason}", path.display())
            }
            Self::BadArch(text) => {
                write!(f, "GPU_OPS_ARCH is `{text}`, not a list from sm_70 up, like `sm_80,sm_90`")
            }
            Self::Compile { log } => write!(f, "NVRTC could not compile the kernel:\n{log}"),
            Self::Limit { what, found, most } => {
                write!(f, "too many {what} for one kernel: {found}, and the limit is {most}")
            }
            Self::OrderedObserver => f.write_str(
                "an observer cannot scan, or store after a filter: store every element, or use `Pick`",
            ),
        }
    }
}

impl std::error::Error for Error {}
