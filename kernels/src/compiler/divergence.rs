//! Finds whether a kernel's threads index its parameters differently.
//!
//! The constant bank serves a warp one address at a time, so such a kernel is better compiled to
//! read its tables through the cache. Only the optimised PTX shows which indices are left, and
//! which of them depend on the thread. A wrong answer costs speed alone.

use std::collections::{HashMap, HashSet};

/// What makes `Parameter` in `launch.cuh` read through the cache.
pub const THROUGH_CACHE: &str = "#define GPU_TABLES_THROUGH_CACHE\n";

fn registers(operands: &str) -> impl Iterator<Item = &str> {
    operands
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '%' && c != '_')
        .filter(|word| word.starts_with('%'))
}

pub fn indexes_parameters_by_thread(ptx: &str) -> bool {
    // Each function numbers its registers afresh.
    ptx.split("\n}\n").any(function_indexes_by_thread)
}

/// Follows the thread's index, and its private memory, through the registers to each load's address.
fn function_indexes_by_thread(ptx: &str) -> bool {
    let (mut feeds, mut addresses) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    let mut varying = vec!["%tid", "%laneid"];
    for line in ptx.lines().filter(|line| line.contains('%')) {
        let line = line.trim_start();
        let line = if line.starts_with('@') {
            line.split_once(' ').map_or("", |guarded| guarded.1)
        } else {
            line
        };
        let Some((opcode, operands)) = line.split_once(char::is_whitespace) else { continue };
        let end = if operands.trim_start().starts_with('{') { '}' } else { ',' };
        let Some((results, sources)) =
            operands.split_once(end).filter(|_| !opcode.starts_with("st."))
        else {
            continue;
        };
        if opcode.starts_with("ld.param") {
            addresses.extend(registers(sources));
        } else if opcode.starts_with("ld.local") {
            varying.extend(registers(results));
        }
        registers(sources)
            .for_each(|source| feeds.entry(source).or_default().extend(registers(results)));
    }
    let mut seen = HashSet::new();
    while let Some(register) = varying.pop().filter(|_| !addresses.is_empty()) {
        if seen.insert(register) {
            varying.extend(feeds.get(register).into_iter().flatten());
        }
    }
    addresses.iter().any(|address| seen.contains(address))
}

#[test]
fn only_an_index_that_depends_on_the_thread_counts() {
    let kernel = |index: &str| {
        format!(
            "mov.u32 %r1, %tid.x;\n mov.u32 %r2, %ctaid.x;\n cvt.u64.u32 %rd1, %r1;\n\
             @%p1 ld.global.v2.u32 \t{{%r3, %r4}}, [%rd1];\n mul.wide.u32 %rd2, {index}, 4;\n\
             ld.param.f32 \t%f1, [%rd2+8];\n st.global.f32 [%rd2], %r1;"
        )
    };
    assert!(indexes_parameters_by_thread(&kernel("%r4")));
    assert!(!indexes_parameters_by_thread(&kernel("%r2")));
    assert!(!indexes_parameters_by_thread(&(kernel("%r2") + "\n}\n mov.u32 %r2, %tid.x;")));
}
