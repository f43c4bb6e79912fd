//! Follows an element's type through the stages, to infer the input and the open type arguments.

use super::spelling::{bare, spelling};
use crate::infer::{Solver, VarKind};
use crate::ir::{Head, Name, Predicate, Prim, Program, Ty};
use crate::translator::Translator;
use proc_macro2::Span;
use syn::{Expr, Generics, Lit, Member};

/// Only so many open types are tried in both precisions. Any more follow the last of those.
const FREE_CHOICES: usize = 3;

/// A pipeline with every type decided.
pub struct Instance {
    pub stages: Ty,
    pub input: Ty,
    /// Each operator, with its input and output.
    pub calls: Vec<[Ty; 3]>,
    /// What goes into buffers.
    pub stored: Vec<Ty>,
}

pub struct Flow<'a> {
    translator: &'a Translator<'a>,
    generics: &'a Generics,
    solver: Solver<'a>,
    pub input: Ty,
    /// The variable for each of `generics` that has been met.
    pub parameters: Vec<(Name, Ty)>,
    calls: Vec<[Ty; 3]>,
    stored: Vec<Ty>,
    /// Values that are read only if they prove to be stages, since others may have no carrier.
    unread: Vec<(Ty, &'a Expr)>,
    /// Within a loop, the type of its states.
    state: Option<Ty>,
}

/// The stages do not fit together, or a carrier is still to come.
pub struct Mismatch;

/// What a stage passes on, which for a sink is nothing.
type Passed = Result<Option<Ty>, Mismatch>;

impl<'a> Flow<'a> {
    pub fn new(translator: &'a Translator<'a>, generics: &'a Generics) -> Self {
        let mut solver = Solver::new(translator, &[]);
        let (input, parameters, calls, stored, unread) =
            (solver.fresh(), vec![], vec![], vec![], vec![]);
        Self { translator, generics, solver, input, parameters, calls, stored, unread, state: None }
    }

    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.solver.table.resolve(ty)
    }

    /// A written type, with a variable for whatever it leaves open.
    pub fn read_type(&mut self, ty: &syn::Type) -> Ty {
        self.with_variables(&self.translator.read_type(ty, self.generics))
    }

    fn with_variables(&mut self, ty: &Ty) -> Ty {
        match ty {
            Ty::Var(_) => self.solver.fresh(),
            Ty::Param(name) => {
                let known = self.parameters.iter().find(|known| known.0 == *name);
                known.map(|known| known.1.clone()).unwrap_or_else(|| {
                    let variable = self.solver.fresh();
                    self.parameters.push((*name, variable.clone()));
                    variable
                })
            }
            _ => ty.map_args(|argument| self.with_variables(argument)),
        }
    }

    /// The type of a value that must be a stage.
    pub fn read_stage(&mut self, value: &'a Expr) -> Ty {
        if let Expr::Tuple(tuple) = bare(value) {
            return Ty::tuple(tuple.elems.iter().map(|sink| self.read_stage(sink)).collect());
        }
        let Some(spelling) = spelling(value) else {
            let message =
                "`pipeline!` cannot see the type of this stage\nhelp: write `value as Type`";
            self.translator.unit.report.error(value, message);
            return Ty::Error;
        };
        let ty = self.read_type(&spelling.ty);
        let Some(item) = ty.adt().map(|name| self.translator.item(name)) else { return ty };
        let declared =
            item.adt().into_iter().flat_map(|adt| adt.variants.first()).flat_map(|it| &it.fields);
        for (label, field) in declared.filter(|field| !field.1.is_closed()) {
            let is_this = |member: &Member| match member {
                Member::Named(name) => Name::of(name) == *label,
                Member::Unnamed(position) => position.index.to_string() == **label,
            };
            if let Some((_, value)) = spelling.fields.iter().find(|given| is_this(&given.0)) {
                let field = self.solver.instantiate(&item, ty.args(), field, Span::call_site());
                self.read_field(field, value);
            }
        }
        ty
    }

    /// Learns what it can from the value of a generic field. rustc reports any conflict.
    fn read_field(&mut self, field: Ty, value: &'a Expr) {
        let literal = |flow: &mut Self, suffix, kind| {
            Prim::parse(suffix).map_or_else(|| flow.solver.table.fresh(kind), Ty::from)
        };
        let shown = match bare(value) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) => {
                literal(self, int.suffix(), VarKind::Int)
            }
            Expr::Lit(syn::ExprLit { lit: Lit::Float(float), .. }) => {
                literal(self, float.suffix(), VarKind::Float)
            }
            Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => {
                return self.read_field(field, expr);
            }
            Expr::Array(array) => {
                let element = self.solver.fresh();
                array
                    .elems
                    .iter()
                    .take(1)
                    .for_each(|first| self.read_field(element.clone(), first));
                Ty::array(element, Ty::Const(array.elems.len() as i128))
            }
            Expr::Struct(_) | Expr::Cast(_) => self.read_stage(value),
            _ => return self.unread.push((field, value)),
        };
        self.solver.table.unify(&field, &shown);
    }

    /// Reads the value whose type `stage` is, if that is still unknown. Returns whether it did.
    fn reveal(&mut self, stage: &Ty) -> bool {
        let table = &self.solver.table;
        let is_it = |(ty, _): &(Ty, _)| table.is_unknown(ty) && table.peek(ty) == table.peek(stage);
        let Some(position) = self.unread.iter().position(is_it) else { return false };
        let (_, value) = self.unread.remove(position);
        let ty = self.read_stage(value);
        self.solver.table.unify(stage, &ty)
    }

    /// Sends `input` through `stage`, as `Plan::lower` will once the types are known.
    pub fn through(&mut self, stage: &Ty, input: Ty) -> Passed {
        self.reveal(stage);
        let stage = self.solver.table.peek(stage).clone();
        if stage.is(Head::Tuple) {
            let sinks: Vec<_> =
                stage.args().iter().map(|sink| self.ending(sink, input.clone())).collect();
            return sinks.into_iter().collect::<Result<(), _>>().map(|()| None);
        }
        let name = stage.adt().or(stage.is(Head::Array).then(|| Name::new("Array")));
        let (name, pair) = (name.ok_or(Mismatch)?, Ty::tuple(vec![input.clone(); 2]));
        let optional = |ty| Ty::library("Option", vec![ty]);
        Ok(match (&*name, stage.args()) {
            ("Then", [first, second]) => {
                // Both are read even after a mismatch, so that their carriers come in one round.
                let middle = self.through(first, input);
                let last = self
                    .through(second, middle.as_ref().ok().cloned().flatten().unwrap_or(Ty::Error));
                return middle?.ok_or(Mismatch).and(last);
            }
            ("Filter", [predicate]) => {
                self.call(predicate, &input, &Ty::BOOL).map(|()| Some(input))?
            }
            ("FilterMap", [op]) => {
                let kept = self.solver.fresh();
                self.call(op, &input, &optional(kept.clone())).map(|()| Some(kept))?
            }
            ("Scan" | "ExclusiveScan", [op, first @ ..]) => {
                first.iter().try_for_each(|first| self.same(first, &input))?;
                self.call(op, &pair, &input).map(|()| Some(input))?
            }
            ("Steps", [body]) => {
                let outer = self.state.replace(input.clone());
                let last = self.through(body, input.clone());
                self.state = outer;
                last?.iter().try_for_each(|last| self.same(last, &input))?;
                Some(input)
            }
            ("Until", [predicate]) => {
                let state = self.state.clone().unwrap_or_else(|| self.input.clone());
                self.call(predicate, &state, &Ty::BOOL).map(|()| Some(input))?
            }
            ("Every", [sink]) => {
                let state = self.state.clone().unwrap_or_else(|| input.clone());
                let fits = self.same(&state, &input);
                self.ending(sink, input).and(fits).map(|()| None)?
            }
            ("With", [result]) => Some(Ty::tuple(vec![input, result.clone()])),
            ("Reduce" | "ReduceThen", [op, finish @ ..]) => {
                let (combined, result) = (self.call(op, &pair, &input), self.solver.fresh());
                finish
                    .iter()
                    .try_for_each(|finish| self.call(finish, &optional(input.clone()), &result))?;
                combined.map(|()| None)?
            }
            ("Store" | "Pick", []) => {
                self.stored.push(input);
                None
            }
            ("CountBins" | "ScatterAdd" | "UnorderedScatterAdd", []) => None,
            _ => {
                let output = self.solver.fresh();
                self.call(&stage, &input, &output).map(|()| Some(output))?
            }
        })
    }

    /// `through`, for a stage that comes last and so stores what it would pass on.
    pub fn ending(&mut self, stage: &Ty, input: Ty) -> Result<(), Mismatch> {
        let passed = self.through(stage, input)?;
        self.stored.extend(passed);
        Ok(())
    }

    fn same(&mut self, a: &Ty, b: &Ty) -> Result<(), Mismatch> {
        self.solver.table.unify(a, b).then_some(()).ok_or(Mismatch)
    }

    fn call(&mut self, operator: &Ty, input: &Ty, output: &Ty) -> Result<(), Mismatch> {
        self.calls.push([operator.clone(), input.clone(), output.clone()]);
        let (trait_, bindings) =
            (Name::new("Operator"), vec![(Name::new("Operator_Output"), output.clone())]);
        self.solver.require(
            Predicate { trait_, args: vec![operator.clone(), input.clone()], bindings },
            Span::call_site(),
        );
        loop {
            self.solver.settle();
            let waiting = self.solver.pending.iter().filter(|goal| goal.0.trait_ == trait_);
            let operators: Vec<_> = waiting.map(|goal| goal.0.args[0].clone()).collect();
            if operators.iter().filter(|operator| self.reveal(operator)).count() == 0 {
                return self.solver.failed.is_empty().then_some(()).ok_or(Mismatch);
            }
        }
    }

    /// The pipeline at each precision that fits what is still open.
    pub fn instances(&mut self, stages: &Ty) -> Vec<Instance> {
        let mut found = Vec::new();
        self.choose(stages, &[Prim::F32, Prim::F64], FREE_CHOICES, &mut found);
        found
    }

    fn choose(&mut self, stages: &Ty, precisions: &[Prim], free: usize, found: &mut Vec<Instance>) {
        self.solver.settle();
        if !self.solver.failed.is_empty() {
            return;
        }
        let (stages, input) = (self.resolve(stages), self.resolve(&self.input));
        let mut open = None;
        Ty::tuple(vec![input.clone(), stages.clone()]).any(&mut |ty| {
            open = Some(ty.clone()).filter(|ty| matches!(ty, Ty::Var(_)));
            open.is_some()
        });
        let Some(open) = open else {
            let calls =
                self.calls.iter().map(|call| call.each_ref().map(|ty| self.resolve(ty))).collect();
            let stored = self.stored.iter().map(|ty| self.resolve(ty)).collect();
            return found.push(Instance { stages, input, calls, stored });
        };
        let is_integer = self.solver.table.var_kind(&open) == Some(VarKind::Int);
        for choice in if is_integer { &[Prim::I32] } else { precisions } {
            let (progress, pending) = (self.solver.table.progress(), self.solver.pending.clone());
            if self.solver.table.unify(&open, &(*choice).into()) {
                let next =
                    if free > 1 || is_integer { precisions } else { std::slice::from_ref(choice) };
                self.choose(&stages, next, free.saturating_sub(1), found);
            }
            self.solver.table.roll_back(progress);
            (self.solver.pending, self.solver.failed) = (pending, Vec::new());
        }
    }
}
