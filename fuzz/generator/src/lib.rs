//! Writes random, well-typed operators from a seed. The fuzzer's README explains how.

mod grammar;
mod scope;
mod types;
mod values;
mod writer;

use fastrand::Rng;
use grammar::RULES;
use std::collections::HashMap;
pub use values::random_bits;
use writer::Writer;

/// The most scalars that a case reads. Its number follows them in the input.
pub const WORDS: usize = 11;

/// The `use` items of the prelude and of every batch.
pub const IMPORTS: &str = "\
use gpu_ops::{Float, Number, gpu_operator};
use half::{bf16, f16};
use num_complex::Complex;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::num::FpCategory;
use std::ops::{Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Deref, DerefMut, Div, DivAssign};
use std::ops::{Index, IndexMut, Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign};
";

/// One random function, from `&Input` to `[u64; 2]`.
pub struct Case {
    /// The function's name.
    pub name: String,
    /// Its definition.
    pub source: String,
    /// The type, for [`random_bits`], of each word that it reads.
    pub inputs: Vec<String>,
    /// For a transcendental function: what it computes, and how many ULP it may be off.
    pub tolerance: Option<(String, u32)>,
}

/// Which cases to write.
#[derive(Clone, Copy)]
pub struct Plan {
    /// Equal plans give equal cases.
    pub seed: u64,
    /// How many must give Rust's answer exactly. The transcendental functions come on top.
    pub operators: usize,
}

impl Plan {
    /// What the tests run.
    pub const QUICK: Self = Self { seed: 1, operators: 450 };

    /// The cases. However few they are, they use every rule between them.
    pub fn cases(self) -> Vec<Case> {
        let (mut rng, mut candidates) = (Rng::with_seed(self.seed), HashMap::new());
        let rules = RULES.iter().filter(|rule| !rule.result.starts_with("Root"));
        let (approximate, mut exact): (Vec<_>, Vec<_>) =
            rules.partition(|rule| rule.ulps.is_some());
        rng.shuffle(&mut exact);
        // Most rules are one method of the library, so a third of the cases are kept for the language.
        let language: Vec<_> = exact.iter().copied().filter(|rule| rule.has_structure()).collect();
        let roots_each = exact.len().div_ceil((self.operators * 2 / 3).max(1));
        let with_holes = exact.iter().filter(|rule| rule.template.contains('`'));
        let mut roots = exact.iter().chain(with_holes.cycle()).copied();
        let group = |number| match number % 3 {
            2 => vec![language[rng.usize(..language.len())]],
            _ => roots.by_ref().take(roots_each).collect(),
        };
        let mut groups: Vec<Vec<_>> = (0..self.operators).map(group).collect();
        groups.extend(approximate.into_iter().map(|rule| vec![rule]));

        let write = |(number, roots): (usize, Vec<_>)| {
            // A case with many roots has enough to do without much nesting.
            let depth = if roots.len() > 1 { 1 } else { rng.u32(2..=3) };
            Writer::new(rng.fork(), &mut candidates).case(format!("case_{number}"), &roots, depth)
        };
        groups.into_iter().enumerate().map(write).collect()
    }
}

/// The types, traits and functions that the cases share.
pub fn prelude() -> String {
    let ints = types::UNSIGNED.iter().chain(&types::SIGNED).chain(&["bool", "char"]).map(|ty| {
        format!("impl Digest for {ty} {{ fn digest(&self) -> u64 {{ narrow(*self as u128) }} }}\n")
    });
    let input = format!("pub type Input = [u128; {}];\n", WORDS + 1);
    [include_str!("../grammar/prelude.rs").into(), input].into_iter().chain(ints).collect()
}

/// The cases, and an operator `batch` that runs the one whose position its input names.
pub fn batch(cases: &[Case]) -> String {
    let functions: String = cases.iter().map(|case| case.source.clone() + "\n").collect();
    let arm =
        |(index, case): (usize, &Case)| format!("        {index} => {}(&input),\n", case.name);
    let arms: String = cases.iter().enumerate().map(arm).collect();
    let body = format!("    match input[{WORDS}] as u32 {{\n{arms}        _ => [0; 2],\n    }}\n");
    format!("{functions}#[gpu_operator]\npub fn batch(input: Input) -> [u64; 2] {{\n{body}}}\n")
}
