//! Measures a stencil's operators before their kernel is compiled.
//!
//! The kernel has a copy of them for each cell of a lane and each step of a pass. How many copies
//! pay, and whether one may run on cells that are thrown away, only their optimised code shows.

use crate::Error;
use crate::stencil::HEADER;
use std::collections::HashSet;

/// What turns a stencil's kernel into one that updates a single cell.
const PROBE: &str = "#define GPU_PROBE\n";
/// Neighbours are registers only if their offsets are constants. The optimiser does not see that
/// gain, so it leaves many loops over offsets rolled.
const UNROLL: &str = "#define GPU_LOOP _Pragma(\"unroll\")\n";

/// What the PTX of one update shows.
#[derive(Debug, PartialEq, Eq)]
struct Findings {
    cost: usize,
    local_loads: usize,
    /// Whether it has no loop and no effect.
    is_straight: bool,
    can_fail: bool,
}

/// The macros that `text` should start with: none, unless it is a stencil's. `ptx_of` compiles.
pub fn macros(text: &str, ptx_of: impl Fn(&str) -> Result<String, Error>) -> Result<String, Error> {
    if !text.contains(&format!("\n#include \"{HEADER}\"\n")) {
        return Ok(String::new());
    }
    let probe = |loops: &str| ptx_of(&[PROBE, loops, text].concat()).map(|ptx| Findings::of(&ptx));
    let (mut found, mut loops) = (probe("")?, "");
    if found.local_loads > 0 {
        let unrolled = probe(UNROLL)?;
        if unrolled.local_loads < found.local_loads {
            (found, loops) = (unrolled, UNROLL);
        }
    }
    let Findings { cost, is_straight, can_fail, .. } = found;
    Ok(format!(
        "{loops}#define GPU_UPDATE_COST {cost}\n#define GPU_UPDATE_IS_STRAIGHT {is_straight}\n\
         #define GPU_UPDATE_CAN_FAIL {can_fail}\n"
    ))
}

impl Findings {
    fn of(ptx: &str) -> Self {
        // Only a panic or a print has a string.
        let can_fail = ptx.contains("$str");
        let mut found = Self { cost: 0, local_loads: 0, is_straight: true, can_fail };
        let mut labels = HashSet::new();
        for line in ptx.lines().map(str::trim) {
            labels.extend(line.strip_suffix(':'));
            let mut words = line.split_whitespace().skip_while(|word| word.starts_with('@'));
            let opcode = words.next().filter(|word| word.starts_with(char::is_lowercase));
            let Some(opcode) = opcode else { continue };
            let (name, is_local) = (opcode.split('.').next(), opcode.starts_with("ld.local"));
            let goes_back = words.any(|word| labels.contains(word.trim_end_matches(';')));
            found.is_straight &= !goes_back && !matches!(name, Some("call" | "atom" | "red"));
            found.local_loads += usize::from(is_local);
            found.cost += match name {
                // Each of these becomes a short routine.
                Some("div" | "rem" | "sqrt" | "rcp") => 10,
                Some("ld" | "mov" | "cvta") if !is_local => 0,
                _ => 1,
            };
        }
        found
    }
}

#[test]
fn a_loop_or_a_call_is_noticed_and_a_branch_forward_is_not() {
    let kernel = |middle: &str| {
        Findings::of(&format!(
            ".reg .f32 %f<4>;\n ld.global.f32 %f1, [%rd1];\n$L__BB0_1:\n div.rn.f32 %f2, %f1, %f1;\n\
             {middle}\n$L__BB0_2:\n ld.local.f32 %f3, [%rd2];\n st.global.f32 [%rd1], %f2;"
        ))
    };
    let found = |is_straight| Findings { cost: 13, local_loads: 1, is_straight, can_fail: false };
    assert_eq!(kernel("@%p1 bra \t$L__BB0_2;"), found(true));
    assert_eq!(kernel("@%p1 bra \t$L__BB0_1;"), found(false));
    assert_eq!(kernel("call.uni (retval0),"), found(false));
}
