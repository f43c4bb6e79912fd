//! Measures what the fuzzer's operators use, and fails if they miss an IR node or any of the library.
//!
//! `GPU_OPS_FUZZ="SEED OPERATORS"` counts another plan than the tests', and `--nocapture` shows it.

use crate::front::{Report, Unit, add_derives, check_body, desugar};
use crate::infer::Solver;
use crate::ir::{Callee, Kind, Name, Op, Overflow, Part, PatKind, Program, Walk};
use crate::library::Library;
use crate::translator::Translator;
use gpu_ops_generator::{IMPORTS, Plan, prelude};
use std::collections::{BTreeMap, HashSet};
use syn::visit::Visit;

type Counts = BTreeMap<&'static str, usize>;

/// Lists the variants, and names the one that a value is. rustc refuses a list with one missing.
macro_rules! variants {
    ($($function:ident $Type:ident: $($variant:ident)*;)*) => {
        const NODES: &[&str] = &[$($(concat!(stringify!($Type), "::", stringify!($variant)),)*)*];
        $(fn $function(node: &$Type) -> &'static str {
            match node {
                $($Type::$variant { .. } => concat!(stringify!($Type), "::", stringify!($variant)),)*
            }
        })*
    };
}

variants! {
    kind Kind: Constant FloatLiteral Str Local ConstParam Call Aggregate Repeat Field Index Deref
        Borrow Unsize Diverge Cast Operate And Or Assign Update Block Let Matches If Match Loop
        Count Labelled Break Continue Return Closure Panic Print;
    pattern PatKind: Wild Bind Fields Elements Deref Compare Any;
    operator Op: Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Eq Ne Lt Le Gt Ge;
}

fn count(part: Part, counts: &mut Counts) {
    let mut add = |name| *counts.entry(name).or_default() += 1;
    let inner = match part {
        Part::Expr(expr) => {
            add(kind(&expr.kind));
            if let Kind::Operate(op, ..) | Kind::Update(op, ..) = &expr.kind {
                add(operator(op));
            }
            expr.parts()
        }
        Part::Pat(pat) => {
            add(pattern(&pat.kind));
            pat.parts()
        }
    };
    inner.into_iter().for_each(|part| count(part, counts));
}

/// Checking a body ends by making constants of these, so they are counted in the syntax.
struct FloatLiterals(usize);

impl Visit<'_> for FloatLiterals {
    fn visit_lit_float(&mut self, _: &syn::LitFloat) {
        self.0 += 1;
    }
}

/// The nodes in the unit's own code.
fn nodes(translator: &Translator) -> Counts {
    let (unit, mut counts) = (translator.unit, NODES.iter().map(|node| (*node, 0)).collect());
    for name in &unit.order {
        let (syntax, outline) = &unit.outlines[name];
        if let Some(mut body) =
            check_body(translator, unit, *name, syntax, outline, Overflow::Panics)
        {
            body.main.parts().into_iter().for_each(|part| count(part, &mut counts));
        }
    }
    counts
}

/// Every instance of a function that these call, following traits to their impls.
fn instances(translator: &Translator, roots: impl Iterator<Item = Name>) -> Vec<Callee> {
    let callees = |caller: &Callee| {
        let (item, body) = (translator.item(caller.name), translator.body(caller.name));
        let instance = |(call, _): &(Callee, _)| {
            let mut solver = Solver::new(translator, &[]);
            let args =
                call.args.iter().map(|arg| solver.normal_form(&item.with(&caller.args).apply(arg)));
            let callee = Callee::new(call.name, args.collect());
            if call.dispatched { solver.resolve(&callee) } else { callee }
        };
        body.iter().flat_map(|body| &body.calls).map(instance).filter(|it| !it.dispatched).collect()
    };
    let mut walk = Walk::default();
    roots.flat_map(|root| walk.post_order(Callee::new(root, Vec::new()), callees)).collect()
}

#[test]
fn the_fuzzer_generates_every_node_and_built_in() {
    let plan = std::env::var("GPU_OPS_FUZZ").map_or(Plan::QUICK, |plan| {
        let numbers = plan.split_once(' ').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
        let (seed, operators) = numbers.expect("GPU_OPS_FUZZ is a seed and a count");
        Plan { seed, operators }
    });
    let cases = plan.cases();
    let source =
        cases.iter().fold(IMPORTS.to_owned() + &prelude(), |text, case| text + &case.source);
    let (mut items, report) =
        (syn::parse_file(&source).expect("it is Rust").items, Report::default());
    add_derives(&mut items);
    items.iter_mut().for_each(|item| desugar(item, true, &report));
    let unit = Unit::new(&items, Some(0), report);
    let translator = Translator::new(&unit, &Default::default(), true);

    let (mut nodes, mut literals) = (nodes(&translator), FloatLiterals(0));
    items.iter().for_each(|item| literals.visit_item(item));
    nodes.insert("Kind::FloatLiteral", literals.0);
    assert!(translator.is_sound(), "{:?}", unit.report.errors.borrow());
    let mut used =
        instances(&translator, cases.iter().filter_map(|case| unit.lookup(Name::new(&case.name))));
    used.retain(|callee| translator.in_library(callee.name));
    let mut reached: HashSet<_> = used.iter().map(|callee| callee.name).collect();
    // A const leaves no call behind, but its body is read only to compute it.
    let is_const =
        |name: &Name| translator.item(*name).function().is_some_and(|it| it.is_const_item);
    reached.extend(Library::get().cache.bodies.borrow().keys().copied().filter(is_const));
    let has_body = |name: &Name| translator.item(*name).function().is_some_and(|it| it.has_body);
    // Only an operator's parameters can reach `list.rs`, and only a kernel asks for an operator's
    // streams. Both have tests of their own.
    let is_tested_apart = |name: &Name| {
        ["Vec_", "Array_Operator_", "std_call_in_order", "std_global_slice"]
            .iter()
            .chain(&["Operator_DRAWS", "Operator_streams", "std_all_streams"])
            .any(|start| name.starts_with(start))
    };
    let built_ins: Vec<_> =
        Library::get().names().filter(|name| has_body(name) && !is_tested_apart(name)).collect();

    nodes.iter().for_each(|(node, count)| println!("{count:9} {node}"));
    println!("{} operators, {} nodes", cases.len(), nodes.values().sum::<usize>());
    println!("{} of {} built-ins, in {} instances", reached.len(), built_ins.len(), used.len());
    let unused = built_ins.iter().filter(|name| !reached.contains(name)).map(|name| name.as_str());
    let mut missing: Vec<_> =
        nodes.iter().filter(|node| *node.1 == 0).map(|node| *node.0).chain(unused).collect();
    missing.sort_unstable();
    assert!(missing.is_empty(), "add rules to fuzz/generator/grammar for {missing:?}");
}
