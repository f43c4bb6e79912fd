//! Writes a stencil as CUDA text: the `S` of `stencil.cuh`.

use super::tuning::SURE_SHARED;
use super::{Pass, Stencil};
use crate::Type;
use crate::assemble::operator;

/// The skeleton of a stencil's kernel.
pub const HEADER: &str = "stencil.cuh";

impl Stencil {
    /// The definitions that its entry needs.
    pub(crate) fn cuda(&self) -> String {
        let Self { cell, out, tile, radius, pass, .. } = self;
        let fixed = self.fixed.as_ref().map_or("Unit".to_owned(), Type::to_string);
        let numbers = [
            ("RANK", self.rank),
            ("RZ", if self.rank > 1 { *radius } else { 0 }),
            ("RY", if self.rank > 2 { *radius } else { 0 }),
            ("RX", *radius),
            ("COLUMNS", tile.columns),
            ("ROWS", tile.rows),
            ("WARPS", tile.warps),
            ("AHEAD", tile.ahead),
            ("MOST_DEPTH", tile.depth),
            ("SHARED", tile.shared(self, 0)),
            ("SHARED_PER_LEVEL", tile.shared(self, 1) - tile.shared(self, 0)),
            ("MAY_GATHER", (tile.depth == 0 || tile.shared(self, 1) > SURE_SHARED).into()),
        ]
        .map(|(name, value)| format!("  static constexpr i32 {name} = {value};\n"))
        .concat();
        let constants =
            (pass + Pass::layout(*radius).size).next_multiple_of(self.constants().align);
        let operators = Vec::from_iter(self.operators.iter().map(operator)).join(", ");
        let symbol = Self::DEPTH_SYMBOL.to_string_lossy();
        format!(
            "struct Stencil {{\n  using Cell = {cell};\n  using Fixed = {fixed};\n  \
             using Out = {out};\n  using Operators = InOrder<{operators}>;\n  \
             using Pass = Parameter<kernel::Pass<{radius}>, {pass}>;\n  \
             using Constants = Parameter<kernel::Constants<Cell>, {constants}>;\n{numbers}}};\n\n\
             extern \"C\" {{ __device__ u8 {symbol}[DEPTH_OF<Stencil> + 1]; }}\n"
        )
    }
}
