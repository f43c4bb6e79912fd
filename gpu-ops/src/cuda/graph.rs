//! A CUDA graph that is a chain of steps.
//!
//! It is built node by node. Capturing a stream would fail if any thread synchronised the context
//! meanwhile, and would not say which node is which.

use super::driver::{self, Checked};
use super::tape::Step;
use super::{Gpu, Stream};
use crate::Result;
use cudarc::driver::sys::{self, CUgraph, CUgraphNode, CUresult};
use gpu_ops_kernels::Grid;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

/// `CUgraphEdgeData` from the programmatic port, of the programmatic type: the later kernel may be
/// set up while the earlier one runs.
const OVERLAP: [u8; 8] = [1, 0, 1, 0, 0, 0, 0, 0];

type AddEdges = unsafe extern "C" fn(
    CUgraph,
    *const CUgraphNode,
    *const CUgraphNode,
    *const [u8; 8],
    usize,
) -> CUresult;

/// It came with CUDA 12.3, after the version of our bindings. Older drivers get plain edges.
static ADD_EDGES: LazyLock<Option<AddEdges>> =
    // SAFETY: that is its signature in `cuda.h`.
    LazyLock::new(|| unsafe { driver::function("cuGraphAddDependencies_v2") });

pub struct Graph {
    gpu: &'static Gpu,
    /// The nodes are those of `source`, by which `executable` is updated.
    source: CUgraph,
    executable: sys::CUgraphExec,
    /// For each step, its first node.
    starts: Vec<usize>,
    nodes: Vec<CUgraphNode>,
}

// SAFETY: any thread may use a graph, one at a time. `Player` launches it under its queue's lock.
unsafe impl Send for Graph {}
// SAFETY: likewise.
unsafe impl Sync for Graph {}

impl Graph {
    /// # Safety
    ///
    /// The steps' arguments must be those of their kernels.
    pub unsafe fn new(gpu: &'static Gpu, steps: &[Step]) -> Result<Self> {
        gpu.enter()?;
        let (source, executable) = (null_mut(), null_mut());
        let mut graph = Self { gpu, source, executable, starts: Vec::new(), nodes: Vec::new() };
        // SAFETY: the driver copies what the pointers lead to, and the caller vouches for the rest.
        unsafe {
            sys::cuGraphCreate(&raw mut graph.source, 0).checked()?;
            let mut after_kernel = false;
            for step in steps {
                graph.starts.push(graph.nodes.len());
                graph.add(step, after_kernel)?;
                after_kernel = matches!(step, Step::Run { .. });
            }
            sys::cuGraphInstantiateWithFlags(&raw mut graph.executable, graph.source, 0)
                .checked()?;
        }
        Ok(graph)
    }

    unsafe fn add(&mut self, step: &Step, mut after_kernel: bool) -> Result<()> {
        let (graph, mut node) = (self.source, null_mut());
        let (module, launch, parameters) = match *step {
            Step::Run { module, ref launch, ref parameters } => (module, launch, parameters),
            Step::Zero { address, size } => {
                let zero = sys::CUDA_MEMSET_NODE_PARAMS {
                    dst: address as u64,
                    pitch: size,
                    value: 0,
                    elementSize: 1,
                    width: size,
                    height: 1,
                };
                let (before, context) = (self.last(), self.gpu.context);
                let (first, count) = (before.as_ptr(), before.len());
                // SAFETY: the pointers are to live values.
                unsafe {
                    sys::cuGraphAddMemsetNode(&mut node, graph, first, count, &zero, context)
                }
                .checked()?;
                self.nodes.push(node);
                return Ok(());
            }
        };
        let mut arguments = launch.arguments(parameters);
        for (&function, grid) in module.functions.iter().zip(launch.grids()) {
            let kernel = kernel_node(function, *grid, &mut arguments);
            let overlap = ADD_EDGES.filter(|_| after_kernel && module.overlaps);
            let before = self.last();
            let (first, count) = match overlap {
                None if !before.is_empty() => (before.as_ptr(), 1),
                _ => (null(), 0),
            };
            // SAFETY: the pointers are to live values.
            unsafe {
                sys::cuGraphAddKernelNode_v2(&mut node, graph, first, count, &kernel).checked()?;
                if let Some(add_edges) = overlap {
                    add_edges(graph, before.as_ptr(), &node, &OVERLAP, 1).checked()?;
                }
            }
            self.nodes.push(node);
            after_kernel = true;
        }
        Ok(())
    }

    /// The last node, if any.
    fn last(&self) -> &[CUgraphNode] {
        &self.nodes[self.nodes.len().saturating_sub(1)..]
    }

    /// Changes the steps that differ, for later launches. Returns `false`, and must then be dropped,
    /// if more than their arguments and grids differ.
    ///
    /// # Safety
    ///
    /// As for `new`, and `old` must be its present steps.
    pub unsafe fn update(&mut self, old: &[Step], new: &[Step]) -> bool {
        let update = |((old, new), &start): ((&Step, &Step), &usize)| match (old, new) {
            _ if old == new => true,
            (
                Step::Run { module: was, launch: earlier, .. },
                Step::Run { module, launch, parameters },
            ) if was == module && earlier.grids().len() == launch.grids().len() => {
                let mut arguments = launch.arguments(parameters);
                let mut kernels =
                    module.functions.iter().zip(launch.grids()).zip(&self.nodes[start..]);
                kernels.all(|((&function, grid), &node)| {
                    let kernel = kernel_node(function, *grid, &mut arguments);
                    // SAFETY: the node is that kernel's, and the driver copies the arguments.
                    unsafe {
                        sys::cuGraphExecKernelNodeSetParams_v2(self.executable, node, &kernel)
                    }
                    .result()
                    .is_ok()
                })
            }
            _ => false,
        };
        old.len() == new.len()
            && self.gpu.enter().is_ok()
            && old.iter().zip(new).zip(&self.starts).all(update)
    }

    /// # Safety
    ///
    /// The steps must be safe to run next on this stream.
    pub unsafe fn launch(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller vouches for the steps.
        unsafe { sys::cuGraphLaunch(self.executable, stream.enter()?) }.checked()
    }
}

fn kernel_node(
    function: sys::CUfunction,
    grid: Grid,
    arguments: &mut [*mut c_void],
) -> sys::CUDA_KERNEL_NODE_PARAMS {
    sys::CUDA_KERNEL_NODE_PARAMS {
        func: function,
        gridDimX: grid.blocks,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: grid.threads,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: grid.shared,
        kernelParams: arguments.as_mut_ptr(),
        extra: null_mut(),
        kern: null_mut(),
        ctx: null_mut(),
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: we created them. The driver lets launches that are queued finish first.
        _ = self.gpu.enter().map(|()| unsafe {
            if !self.executable.is_null() {
                _ = sys::cuGraphExecDestroy(self.executable);
            }
            if !self.source.is_null() {
                _ = sys::cuGraphDestroy(self.source);
            }
        });
    }
}
