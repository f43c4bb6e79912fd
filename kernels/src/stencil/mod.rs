//! Kernels whose operators read their neighbours. `stencil.cuh` runs them.
//!
//! A stencil's plan is an ordinary one: operators and a store, over `Neighbours` and perhaps one
//! more buffer. Its launch gets a [`Pass`] and the boundaries' constants after the operators' values.

mod pass;
mod text;
mod tuning;

pub use pass::{Axis, Pass, Side};
pub(crate) use text::HEADER;

use crate::kernel::Port;
use crate::plan::layout_of;
use crate::{Error, Gpu, Kernel, Layout, Op, Plan, Shape, Sink, Stage, Terminal, Type};
use tuning::Tile;

/// The largest radius in one, two and three dimensions.
pub const MOST_RADIUS: [usize; 3] = [16, 8, 4];
/// An operator with offsets that vary has a copy of its neighbourhood in local memory.
pub const MOST_NEIGHBOURHOOD_BYTES: u64 = 64 << 10;

/// What a kernel knows of its stencil.
#[derive(Clone, Debug)]
pub struct Stencil {
    cell: Type,
    fixed: Option<Type>,
    out: Type,
    rank: usize,
    radius: usize,
    operators: Vec<Op>,
    /// The offset in the parameters of the `Pass`.
    pass: usize,
    tile: Tile,
    /// The most steps in a pass, or zero if it takes one step with a thread for each cell.
    depth: usize,
}

impl Stencil {
    /// The name of a variable in the module that has one more byte than the compiled depth, which
    /// depends on the operators' code.
    pub const DEPTH_SYMBOL: &std::ffi::CStr = c"gpu_ops_depth";

    /// The stencil that `plan` describes, if it is one.
    pub fn of(plan: &Plan) -> Option<Self> {
        let ([Type::Named { name, args, .. }], fixed @ ([] | [_])) =
            plan.inputs.split_at_checked(1)?
        else {
            return None;
        };
        let ("Neighbours", [cell, Type::Const(rank @ 1..=3), Type::Const(radius @ 1..)]) =
            (&**name, &args[..])
        else {
            return None;
        };
        let [Sink { terminal: Terminal::Store(out), stages }] = &plan.sinks[..] else {
            return None;
        };
        let operator =
            |stage: &Stage| if let Stage::Map(op) = stage { Some(op.clone()) } else { None };
        let mut stencil = Self {
            cell: cell.clone(),
            fixed: fixed.first().cloned(),
            out: out.clone(),
            rank: *rank as usize,
            radius: *radius as usize,
            operators: plan.stages.iter().chain(stages).map(operator).collect::<Option<_>>()?,
            pass: plan.parameters.size.next_multiple_of(8),
            tile: Tile::NONE,
            depth: 0,
        };
        if stencil.radius <= MOST_RADIUS[stencil.rank - 1] {
            stencil.tile = Tile::of(&stencil);
        }
        Some(stencil)
    }

    /// The most steps that one launch can take.
    pub fn depth(&self) -> usize {
        self.depth.max(1)
    }

    /// The six constants of the boundaries.
    fn constants(&self) -> Layout {
        Layout::array(layout_of(&self.cell), 6)
    }

    /// A launch is laid out like that of a map, in which each thread has one element.
    pub(crate) fn kernel(self, mut plan: Plan) -> Result<Kernel, Error> {
        let most = MOST_RADIUS[self.rank - 1] as u64;
        Error::unless_within("cells in a stencil's radius", self.radius as u64, most)?;
        let bytes = (2 * self.radius + 1).pow(self.rank as u32) * layout_of(&self.cell).size;
        Error::unless_within("bytes in a neighbourhood", bytes as u64, MOST_NEIGHBOURHOOD_BYTES)?;

        let pass = Pass::layout(self.radius);
        plan.parameters = Layout::record(&[plan.parameters, pass, self.constants()]);
        let (threads, resident) = (32 * self.tile.warps, self.tile.resident);
        Ok(Kernel {
            stages_only_unaligned: false,
            shape: Shape { threads, items: 1, rounds: 1, resident, prefetch: 0 },
            ports: plan.inputs.iter().map(|_| Port::Input).chain([Port::Output]).collect(),
            plan,
            input_offsets: Vec::new(),
            staging_per_warp: 0,
            static_shared: 0,
            looks_back: false,
            stencil: Some(Box::new(self)),
        })
    }
}

impl Kernel {
    /// Present if it runs a stencil.
    pub fn stencil(&self) -> Option<&Stencil> {
        self.stencil.as_deref()
    }

    /// Makes a stencil as deep as it was compiled, or else as `gpu` has shared memory for.
    pub fn deepen(&mut self, compiled: usize, gpu: Gpu) {
        let Some(stencil) = &mut self.stencil else { return };
        let per_warp = |depth| stencil.tile.shared(stencil, depth).div_ceil(stencil.tile.warps);
        let fits = |&depth: &usize| {
            depth > 0 && per_warp(depth) * stencil.tile.warps <= gpu.shared_per_block as usize
        };
        let depth = [compiled, compiled.min(1)].into_iter().find(fits);
        self.staging_per_warp = depth.map_or(0, per_warp);
        stencil.depth = depth.unwrap_or(0);
    }
}
