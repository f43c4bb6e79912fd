//! Names each run for `tracing` and for NVIDIA's profilers, if those features are on.

use crate::pipeline::{Program, Run};

/// It ends when dropped. On a GPU it covers the queueing, to which profilers tie the kernel.
pub struct Span {
    #[cfg(feature = "nvtx")]
    _range: Option<Range>,
    #[cfg(feature = "tracing")]
    _span: tracing::span::EnteredSpan,
}

#[inline(always)]
#[allow(unused_variables, reason = "both features may be off")]
pub fn run(program: &Program, run: &Run) -> Span {
    Span {
        #[cfg(feature = "nvtx")]
        _range: Range::push(program.name),
        #[cfg(feature = "tracing")]
        _span: run_span(program, run),
    }
}

#[cfg(feature = "tracing")]
fn run_span(program: &Program, run: &Run) -> tracing::span::EnteredSpan {
    let (device, len) = (run.device, run.capacity);
    tracing::debug_span!(target: "gpu_ops", "run", pipeline = (program.name)(), %device, len)
        .entered()
}

pub fn replay() -> Span {
    Span {
        #[cfg(feature = "nvtx")]
        _range: Range::push(&|| "replay".to_owned()),
        #[cfg(feature = "tracing")]
        _span: tracing::debug_span!(target: "gpu_ops", "replay").entered(),
    }
}

#[cfg(feature = "nvtx")]
struct Range;

#[cfg(feature = "nvtx")]
impl Range {
    /// Making a name takes the heap, so that is done only under a tool.
    fn push(name: &dyn Fn() -> String) -> Option<Self> {
        static HAS_TOOL: std::sync::LazyLock<bool> =
            std::sync::LazyLock::new(|| std::env::var_os("NVTX_INJECTION64_PATH").is_some());
        HAS_TOOL.then(|| {
            nvtx::range_push!("{}", name());
            Self
        })
    }
}

#[cfg(feature = "nvtx")]
impl Drop for Range {
    fn drop(&mut self) {
        nvtx::range_pop!();
    }
}
