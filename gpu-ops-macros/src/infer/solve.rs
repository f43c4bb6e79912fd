//! Proves that types implement traits, and finds their associated types.

use super::class::{self, Class};
use super::table::{Table, VarKind};
use crate::ir::{Callee, Def, Head, Item, Name, Owner, Predicate, Program, Ty, find};
use proc_macro2::Span;

/// Above the deepest pipeline, whose stages nest as types.
const MAX_DEPTH: usize = 160;

pub struct Solver<'a> {
    pub program: &'a dyn Program,
    pub table: Table,
    /// What the enclosing item's bounds promise.
    assumed: Vec<Predicate>,
    /// Goals that wait for a type to be inferred.
    pub pending: Vec<(Predicate, Span)>,
    pub failed: Vec<(Predicate, Span)>,
    depth: usize,
}

/// Why a goal holds.
enum Proof {
    /// By a bound, or by the nature of a primitive or closure. Its bindings are the known ones.
    Given(Predicate),
    Impl(Name),
    Undecided,
    None,
}

/// The predicates, with all that their supertraits add.
pub fn elaborate(program: &dyn Program, predicates: &[Predicate]) -> Vec<Predicate> {
    let mut all: Vec<Predicate> = Vec::new();
    let mut queue: Vec<_> = predicates.iter().rev().cloned().collect();
    while let Some(next) = queue.pop() {
        if let Some(known) =
            all.iter_mut().find(|known| known.trait_ == next.trait_ && known.args == next.args)
        {
            known.bindings.extend(next.bindings);
            continue;
        }
        if let Some(trait_) = program.item(next.trait_).trait_().filter(|_| all.len() < 10_000) {
            let bounds = program.item(trait_.supertraits);
            queue.extend(
                bounds
                    .predicates
                    .iter()
                    .rev()
                    .map(|bound| bound.map(|ty| bounds.with(&next.args).apply(ty))),
            );
        }
        all.push(next);
    }
    all
}

impl<'a> Solver<'a> {
    pub fn new(program: &'a dyn Program, bounds: &[Predicate]) -> Self {
        let assumed = elaborate(program, bounds);
        let mut solver = Self {
            program,
            table: Table::default(),
            assumed,
            pending: Vec::new(),
            failed: Vec::new(),
            depth: 0,
        };
        for i in 0..solver.assumed.len() {
            solver.assumed[i] = solver.assumed[i].clone().map(|ty| solver.normal_form(ty));
        }
        solver.pending.clear();
        solver.failed.clear();
        solver
    }

    pub fn fresh(&mut self) -> Ty {
        self.table.fresh(VarKind::Any)
    }

    /// Runs a trial, and undoes it.
    pub fn probe<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.table.progress(), self.pending.len(), self.failed.len());
        let result = trial(self);
        self.table.roll_back(before.0);
        self.pending.truncate(before.1);
        self.failed.truncate(before.2);
        result
    }

    /// Whether a trial returns true and fails no goal. It is undone.
    pub fn may(&mut self, trial: impl FnOnce(&mut Self) -> bool) -> bool {
        let failed = self.failed.len();
        self.probe(|solver| trial(solver) && solver.failed.len() == failed)
    }

    /// Whether the type is known to be in the class.
    pub fn is(&mut self, ty: &Ty, class: Class) -> bool {
        match self.table.peek(ty) {
            Ty::Con(Head::Prim(prim), _) => class.has(*prim),
            Ty::Var(_) => self.table.var_kind(ty).is_some_and(|kind| class.has_literal(kind)),
            Ty::Param(_) | Ty::Con(Head::Assoc(_), _) => {
                matches!(
                    self.select(
                        &Predicate::new(class.trait_(), vec![ty.clone()]),
                        Span::call_site()
                    ),
                    Proof::Given(_)
                )
            }
            _ => false,
        }
    }

    pub fn is_numeric_literal(&self, ty: &Ty) -> bool {
        matches!(self.table.var_kind(ty), Some(VarKind::Int | VarKind::Float))
    }

    /// Replaces each associated type by what it stands for, now or once that is inferred.
    pub fn normalize(&mut self, ty: &Ty, span: Span) -> Ty {
        let ty = ty.map_args(|arg| self.normalize(arg, span));
        let Ty::Con(Head::Assoc(assoc), args) = ty else { return ty };
        let Def::Assoc(trait_) = self.program.item(assoc).def else { return Ty::Error };
        let value = self.fresh();
        self.require(Predicate { trait_, args, bindings: vec![(assoc, value.clone())] }, span);
        value
    }

    /// `normalize`, for a type with nothing left to infer.
    pub fn normal_form(&mut self, ty: &Ty) -> Ty {
        if !ty.any(&mut |ty| matches!(ty.head(), Some(Head::Assoc(_)))) {
            return ty.clone();
        }
        let normal = self.normalize(ty, Span::call_site());
        let normal = self.table.resolve(&normal);
        if normal.any(&mut |ty| matches!(ty, Ty::Var(_))) { ty.clone() } else { normal }
    }

    /// A type from an item's declaration, at one use of the item.
    pub fn instantiate(&mut self, item: &Item, args: &[Ty], ty: &Ty, span: Span) -> Ty {
        self.normalize(&item.with(args).apply(ty), span)
    }

    pub fn fresh_args(&mut self, item: &Item) -> Vec<Ty> {
        item.generics.iter().map(|_| self.fresh()).collect()
    }

    pub fn require_bounds(&mut self, item: &Item, args: &[Ty], span: Span) {
        for predicate in &item.predicates {
            let goal = predicate.map(|ty| self.instantiate(item, args, ty, span));
            self.require(goal, span);
        }
    }

    pub fn require(&mut self, goal: Predicate, span: Span) {
        self.depth += 1;
        let proof = if self.depth < MAX_DEPTH { self.select(&goal, span) } else { Proof::None };
        let holds = match proof {
            Proof::Undecided => {
                self.pending.push((goal.clone(), span));
                true
            }
            Proof::None => false,
            Proof::Given(given) => {
                self.table.unify_all(&given.args, &goal.args)
                    && self.bind(&goal, |_, assoc| given.binding(assoc).cloned())
            }
            Proof::Impl(name) => {
                let failed = self.failed.len();
                let applies = self.apply_impl(&self.program.item(name), &goal, span).is_some();
                // The bounds on the library's impls would mean nothing to a user.
                let is_hidden =
                    self.program.in_library(name) && self.failed.drain(failed..).count() > 0;
                applies && !is_hidden
            }
        };
        if !holds {
            self.failed.push((goal, span));
        }
        self.depth -= 1;
    }

    /// Retries the waiting goals until none advances.
    pub fn settle(&mut self) {
        loop {
            let before = self.table.progress();
            for (goal, span) in std::mem::take(&mut self.pending) {
                self.require(goal, span);
            }
            if self.table.progress() == before {
                return;
            }
        }
    }

    /// The function that a call reaches: for a trait's member, the impl's or else the default.
    pub fn resolve(&mut self, callee: &Callee) -> Callee {
        let item = self.program.item(callee.name);
        let Some((function, Owner::Trait(trait_))) =
            item.function().map(|function| (function, &function.owner))
        else {
            return callee.clone();
        };
        if Class::of_trait(*trait_).is_some() {
            return Callee::new(callee.name, callee.args.clone());
        }
        let (trait_args, own) = callee.args.split_at(function.inherited);
        let (goal, span) = (Predicate::new(*trait_, trait_args.to_vec()), Span::call_site());
        let direct = self.probe(|solver| {
            let Proof::Impl(name) = solver.select(&goal, span) else { return None };
            let impl_ = solver.program.item(name);
            let args = solver.apply_impl(&impl_, &goal, span)?;
            let args = args.iter().map(|arg| solver.table.resolve(arg)).chain(own.iter().cloned());
            Some(match find(&impl_.impl_()?.members, item.label) {
                Some(member) => Callee::new(member, args.collect()),
                None => Callee::new(callee.name, callee.args.clone()),
            })
        });
        direct.unwrap_or_else(|| Callee { dispatched: true, ..callee.clone() })
    }

    /// Gives the goal's associated types their values. One that has none stays as it is written.
    fn bind(
        &mut self,
        goal: &Predicate,
        mut value: impl FnMut(&mut Self, Name) -> Option<Ty>,
    ) -> bool {
        goal.bindings.iter().all(|(assoc, wanted)| {
            let value = value(self, *assoc)
                .unwrap_or_else(|| Ty::Con(Head::Assoc(*assoc), goal.args.clone()));
            self.table.unify(&value, wanted)
        })
    }

    fn match_header(&mut self, impl_: &Item, goal: &Predicate) -> Option<Vec<Ty>> {
        let header = &impl_.impl_()?.header;
        // Most impls are ruled out here, before any variable is made for them.
        let differ = |(a, b): (&Ty, &Ty)| {
            a.head().zip(self.table.peek(b).head()).is_some_and(|(a, b)| a != b)
        };
        if header.args.iter().zip(&goal.args).any(differ) {
            return None;
        }
        let args = self.fresh_args(impl_);
        let matches = self.table.unify_all(&impl_.with(&args).all(&header.args), &goal.args);
        (matches && !args.iter().any(|arg| self.table.peek(arg).is(Head::Slice))).then_some(args)
    }

    fn apply_impl(&mut self, impl_: &Item, goal: &Predicate, span: Span) -> Option<Vec<Ty>> {
        let (header, args) = (&impl_.impl_()?.header, self.match_header(impl_, goal)?);
        self.require_bounds(impl_, &args, span);
        let bound = self.bind(goal, |solver, assoc| {
            Some(solver.instantiate(impl_, &args, header.binding(assoc)?, span))
        });
        bound.then_some(args)
    }

    fn select(&mut self, goal: &Predicate, span: Span) -> Proof {
        let subject = self.table.peek(&goal.args[0]).clone();
        let given = |bindings| Proof::Given(Predicate { bindings, ..goal.clone() });
        if goal.args.iter().any(|arg| *self.table.peek(arg) == Ty::Error) {
            return given(goal.bindings.iter().map(|binding| (binding.0, Ty::Error)).collect());
        }
        // These matter only for their supertraits. rustc checks the rest.
        if matches!(&*goal.trait_, "Copy" | "Eq") {
            return given(Vec::new());
        }
        if self.table.is_unknown(&subject) {
            return Proof::Undecided;
        }
        match (Class::of_trait(goal.trait_), &subject) {
            (Some(class), Ty::Con(Head::Prim(prim), _)) if class.has(*prim) => {
                return given(
                    goal.bindings
                        .iter()
                        .map(|binding| (binding.0, class::associated(binding.0, *prim)))
                        .collect(),
                );
            }
            (Some(class), Ty::Var(_)) if self.is(&subject, class) => {
                return if goal.bindings.is_empty() { given(Vec::new()) } else { Proof::Undecided };
            }
            (None, Ty::Con(Head::Closure(_), signature)) if &*goal.trait_ == "Fn" => {
                let bindings = vec![(Name::new("Fn_Output"), signature[1].clone())];
                return Proof::Given(Predicate {
                    trait_: goal.trait_,
                    args: vec![subject.clone(), signature[0].clone()],
                    bindings,
                });
            }
            (None, Ty::Con(Head::Closure(_), _)) if &*goal.trait_ == "Clone" => {
                return given(Vec::new());
            }
            _ => {}
        }

        let mut bounds = self.bounds_on(&subject, goal.trait_, span);
        bounds.retain(|bound| self.probe(|solver| solver.table.unify_all(&bound.args, &goal.args)));
        if let Some(mut first) = bounds.pop() {
            if bounds.iter().any(|other| other.args != first.args) {
                return Proof::Undecided;
            }
            first.bindings.extend(bounds.into_iter().flat_map(|other| other.bindings));
            return Proof::Given(first);
        }

        let mut impls: Vec<_> = self
            .program
            .impls_of(goal.trait_)
            .into_iter()
            .map(|name| self.program.item(name))
            .collect();
        impls.retain(|impl_| self.probe(|solver| solver.match_header(impl_, goal).is_some()));
        if impls.len() > 1 {
            // As in rustc, associated types have no say in which impl is chosen.
            let bare = Predicate::new(goal.trait_, goal.args.clone());
            impls
                .retain(|impl_| self.may(|solver| solver.apply_impl(impl_, &bare, span).is_some()));
        }
        match &impls[..] {
            [] => Proof::None,
            [only] => Proof::Impl(only.name),
            _ => Proof::Undecided,
        }
    }

    /// The bounds in force that might prove `subject: trait_`.
    fn bounds_on(&mut self, subject: &Ty, trait_: Name, span: Span) -> Vec<Predicate> {
        if matches!(subject, Ty::Var(_)) && self.table.generic_literals {
            return Vec::new();
        }
        let mut bounds: Vec<_> =
            self.assumed.iter().filter(|bound| bound.trait_ == trait_).cloned().collect();
        let subject = self.table.resolve(subject);
        if let Ty::Con(Head::Assoc(assoc), args) = &subject {
            let item = self.program.item(*assoc);
            let declared: Vec<_> = item
                .predicates
                .iter()
                .map(|bound| bound.map(|ty| item.with(args).apply(ty)))
                .collect();
            for bound in
                elaborate(self.program, &declared).iter().filter(|bound| bound.trait_ == trait_)
            {
                let normal = bound
                    .map(|ty| if *ty == subject { ty.clone() } else { self.normalize(ty, span) });
                bounds.push(normal.map(|ty| self.table.resolve(ty)));
            }
        }
        bounds
    }
}
