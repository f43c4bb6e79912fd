//! Measures a stencil's operators before their kernel is compiled.
//!
//! The kernel has a copy of them for each cell of a lane and each step of a pass. How many copies
//! pay, and whether one may run on cells that are thrown away, only their optimised code shows.

use crate::stencil::HEADER;
use std::collections::HashSet;

/// What turns a stencil's kernel into one that updates a single cell.
pub const PROBE: &str = "#define GPU_PROBE\n";

pub fn is_stencil(text: &str) -> bool {
    text.contains(&format!("\n#include \"{HEADER}\"\n"))
}

/// The macros that tell `stencil.cuh` what the probe's PTX shows.
pub fn findings(ptx: &str) -> String {
    let (mut cost, mut is_straight, mut labels) = (0, true, HashSet::new());
    for line in ptx.lines().map(str::trim) {
        labels.extend(line.strip_suffix(':'));
        let mut words = line.split_whitespace().skip_while(|word| word.starts_with('@'));
        let opcode = words.next().filter(|word| word.starts_with(char::is_lowercase));
        let Some(opcode) = opcode else { continue };
        let name = opcode.split('.').next().unwrap_or(opcode);
        let goes_back = words.any(|word| labels.contains(word.trim_end_matches(';')));
        is_straight &= !goes_back && !matches!(name, "call" | "atom" | "red");
        cost += match name {
            // Each of these becomes a short routine.
            "div" | "rem" | "sqrt" | "rcp" => 10,
            "ld" => usize::from(opcode.starts_with("ld.local")),
            "mov" | "cvta" => 0,
            _ => 1,
        };
    }
    format!(
        "#define GPU_UPDATE_COST {}\n#define GPU_UPDATE_IS_STRAIGHT {is_straight}\n",
        cost.max(1)
    )
}

#[test]
fn a_loop_or_a_call_is_noticed_and_a_branch_forward_is_not() {
    let kernel = |middle: &str| {
        findings(&format!(
            ".reg .f32 %f<4>;\n ld.global.f32 %f1, [%rd1];\n$L__BB0_1:\n div.rn.f32 %f2, %f1, %f1;\n\
             {middle}\n$L__BB0_2:\n st.global.f32 [%rd1], %f2;"
        ))
    };
    let found = |straight| {
        format!("#define GPU_UPDATE_COST 12\n#define GPU_UPDATE_IS_STRAIGHT {straight}\n")
    };
    assert_eq!(kernel("@%p1 bra \t$L__BB0_2;"), found(true));
    assert_eq!(kernel("@%p1 bra \t$L__BB0_1;"), found(false));
    assert_eq!(kernel("call.uni (retval0),"), found(false));
}
