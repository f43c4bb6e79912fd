//! Ends inference, and settles everything that had to wait for the types.

use super::Checker;
use crate::front::Guard;
use crate::front::types::MAX_TUPLE;
use crate::infer::{Class, VarKind};
use crate::ir::{
    Body, Callee, Closure, Constant, Domain, Expr, Head, Kind, Local, LocalId, Name, Op, Part, Pat,
    PatKind, Predicate, Prim, Routine, Substitution, Ty, evaluate, holds_reference, part_types,
};
use proc_macro2::Span;

impl Checker<'_, '_> {
    /// The body with no inference left in them, unless there was an error.
    pub(super) fn finish(mut self, mut routine: Routine) -> Option<Body> {
        self.apply_defaults();
        let (failed, pending) =
            (std::mem::take(&mut self.solver.failed), std::mem::take(&mut self.solver.pending));
        for (goal, span) in failed {
            self.unmet(&goal, span);
        }
        if let Some((_, span)) = pending.first() {
            self.complain(*span, "the GPU translator cannot infer a type here\nhelp: write it out");
        }
        if self.is_troubled() {
            return None;
        }
        let span = routine.value.span;
        for index in 0..self.locals.len() {
            self.locals[index].ty = self.final_type(&self.locals[index].ty, span);
        }
        self.ret = self.final_type(&routine.ret, span);
        self.finish_routine(&mut routine);
        for (node, ty, constant) in &self.deferred {
            if let Some(prim) = self.solver.table.peek(ty).prim() {
                let guard =
                    constant.map_or(Guard::Literal(prim), |label| Guard::StdConst(prim, label));
                self.env.unit.report.guards.borrow_mut().insert(*node, guard);
            }
        }
        (!self.is_troubled()).then(|| Body::new(self.locals, routine, self.calls))
    }

    fn apply_defaults(&mut self) {
        self.solver.settle();
        for (kinds, default) in [
            (VarKind::Int, Prim::I32.into()),
            (VarKind::Float, Prim::F64.into()),
            (VarKind::Diverging, Ty::UNIT),
        ] {
            if kinds == VarKind::Diverging {
                self.solver.settle();
            }
            for (var, _) in self.solver.table.unbound().iter().filter(|var| var.1 == kinds) {
                self.solver.table.unify(var, &default);
            }
        }
        self.solver.settle();
    }

    fn unmet(&self, goal: &Predicate, span: Span) {
        if goal
            .args
            .iter()
            .any(|arg| self.solver.table.resolve(arg).any(&mut |ty| *ty == Ty::Error))
            || self.env.unit.report.is_incomplete()
        {
            return self.env.unit.report.trouble();
        }
        let trait_ = self.program().item(goal.trait_).label;
        let args: Vec<_> = goal.args[1..].iter().map(|arg| self.show(arg)).collect();
        let args = if args.is_empty() { String::new() } else { format!("<{}>", args.join(", ")) };
        let help = "help: an `impl` must be in the `#[gpu] mod` of its type or trait, and a `#[derive]` below `#[gpu]`";
        self.env.unit.report.error_at(
            span,
            format!(
                "`{}` does not implement `{trait_}{args}` in GPU code\n{help}",
                self.show(&goal.args[0])
            ),
        );
    }

    fn final_type(&self, ty: &Ty, span: Span) -> Ty {
        let ty = self.solver.table.resolve(ty);
        if ty.any(&mut |ty| matches!(ty, Ty::Var(_) | Ty::Error)) {
            self.complain(span, "the GPU translator cannot infer a type here\nhelp: write it out");
        } else if ty.any(&mut |ty| ty.is(Head::Tuple) && ty.args().len() > MAX_TUPLE) {
            self.complain(span, format!("a tuple or a closure in GPU code takes at most {MAX_TUPLE} values\nhelp: use a struct"));
        }
        ty
    }

    fn finish_routine(&mut self, routine: &mut Routine) {
        routine.ret = self.final_type(&routine.ret, routine.value.span);
        let has_reference =
            |ty: &Ty| holds_reference(self.program(), &self.solver.table.resolve(ty));
        let is_out_parameter = |ty: &Ty| {
            self.solver
                .table
                .peek(ty)
                .referent()
                .is_some_and(|(inner, mutable)| mutable && has_reference(inner))
        };
        let leaks_references = has_reference(&routine.ret)
            || routine.params.iter().any(|pat| is_out_parameter(&pat.ty));
        let span = routine.value.span;
        for part in routine.parts() {
            self.finish_part(part, leaks_references, span);
        }
    }

    fn finish_part(&mut self, part: Part, promotes: bool, span: Span) {
        let expr = match part {
            Part::Expr(expr) => expr,
            Part::Pat(pat) => {
                pat.ty = self.final_type(&pat.ty, span);
                pat.parts().into_iter().for_each(|part| self.finish_part(part, promotes, span));
                return self.settle_pattern(pat);
            }
        };
        let span = expr.span;
        expr.ty = self.final_type(&expr.ty, span);
        if let Kind::Closure(closure) = &mut expr.kind {
            self.finish_routine(&mut closure.routine);
            return self.list_captures(closure, self.ret.any(&mut |ty| *ty == expr.ty));
        }
        expr.parts().into_iter().for_each(|part| self.finish_part(part, promotes, span));
        if !self.is_troubled() {
            self.settle(expr, promotes);
        }
    }

    /// A const in a pattern becomes the pattern that spells out its value.
    fn settle_pattern(&mut self, pat: &mut Pat) {
        let PatKind::Compare(tests) = &pat.kind else { return };
        let Some((_, bound)) = tests.iter().find(|test| !matches!(test.1.kind, Kind::Constant(_)))
        else {
            return;
        };
        let value = match &bound.kind {
            Kind::Call(callee, _) if !callee.dispatched => {
                self.program().value(callee.name, &callee.args)
            }
            _ => None,
        };
        let span = bound.span;
        match value.filter(|_| !holds_reference(self.program(), &pat.ty)) {
            Some(value) => *pat = self.spell_out(value, &pat.ty, span),
            None => _ = self.complain(span, "a const in a GPU pattern must be known at build time, and hold no reference\nhelp: compare with `==` in a guard"),
        }
    }

    fn spell_out(&self, value: Constant, ty: &Ty, span: Span) -> Pat {
        let kind = match value {
            Constant::Aggregate(variant, parts) => {
                let types = part_types(self.program(), ty, variant, parts.len());
                let pats =
                    parts.into_iter().zip(&types).map(|(part, ty)| self.spell_out(part, ty, span));
                if ty.is(Head::Array) {
                    PatKind::Elements(pats.collect(), None, Vec::new())
                } else {
                    PatKind::Fields(variant, pats.enumerate().collect())
                }
            }
            scalar => PatKind::Compare(vec![(
                Op::Eq,
                Expr::new(Kind::Constant(scalar), ty.clone(), span),
            )]),
        };
        Pat { kind, ty: ty.clone() }
    }

    /// One node, whose parts are finished.
    fn settle(&mut self, expr: &mut Expr, promotes: bool) {
        let (prim, span) = (expr.ty.prim(), expr.span);
        match &mut expr.kind {
            Kind::Constant(Constant::Int(value)) => {
                *value = prim.map_or(*value, |prim| prim.wrap(*value))
            }
            Kind::FloatLiteral(digits) => {
                let value = if prim == Some(Prim::F32) {
                    digits.parse::<f32>().map(f64::from)
                } else {
                    digits.parse()
                };
                expr.kind = Kind::Constant(Constant::float(
                    value.unwrap_or(f64::NAN),
                    prim.unwrap_or(Prim::F64),
                ));
            }
            Kind::Operate(op, domain, operands) => match (
                self.domain(*op, &operands[0].ty, &operands[operands.len() - 1].ty),
                &operands[..],
                prim,
            ) {
                // `-128i8` is a literal, although 128 is not an `i8`.
                (Some(_), [Expr { kind: Kind::Constant(value), .. }], Some(prim)) => {
                    expr.kind =
                        Kind::Constant(value.operate(*op, value, prim).unwrap_or(Constant::UNIT))
                }
                (Some(known), ..) => *domain = known,
                (None, ..) => {
                    let (trait_, method, _) = op.names();
                    let callee = Callee::new(
                        Name::new(&format!("{trait_}_{method}")),
                        operands.iter().map(|operand| operand.ty.clone()).collect(),
                    );
                    let args = operands
                        .drain(..)
                        .map(|operand| if op.compares() { operand.borrow(false) } else { operand })
                        .collect();
                    expr.kind = Kind::Call(self.target_of(&callee, span), args);
                }
            },
            Kind::Update(op, domain, place, value) => {
                match self.domain(*op, &place.ty, &value.ty) {
                    Some(known) => *domain = known,
                    None => {
                        let (trait_, method, _) = op.names();
                        let callee = Callee::new(
                            Name::new(&format!("{trait_}Assign_{method}_assign")),
                            vec![place.ty.clone(), value.ty.clone()],
                        );
                        expr.kind = Kind::Call(
                            self.target_of(&callee, span),
                            vec![place.take().borrow(true), value.take()],
                        );
                    }
                }
            }
            Kind::Call(callee, _) => {
                *callee = self.target_of(callee, span);
                let is_const = self
                    .program()
                    .item(callee.name)
                    .function()
                    .is_some_and(|function| function.is_const_item);
                if is_const
                    && prim.is_some()
                    && !callee.dispatched
                    && let Some(value) = self.program().value(callee.name, &callee.args)
                {
                    self.calls.pop();
                    expr.kind = Kind::Constant(value);
                }
            }
            Kind::Cast(value) => {
                let is_tag = value.ty.adt().is_some_and(|name| {
                    self.program().item(name).adt().is_some_and(|adt| adt.tag.is_some())
                });
                if !(is_tag || self.solver.is(&value.ty, Class::Scalar))
                    || !self.solver.is(&expr.ty, Class::Scalar)
                {
                    self.complain(
                        span,
                        format!(
                            "`{}` cannot be cast to `{}` in GPU code",
                            self.show(&value.ty),
                            self.show(&expr.ty)
                        ),
                    );
                }
            }
            Kind::Panic(_, values) => values.iter_mut().for_each(through_references),
            Kind::Print(_, values) => {
                values.iter_mut().for_each(through_references);
                for value in
                    values.iter().filter(|value| !self.is_printable(&value.ty)).collect::<Vec<_>>()
                {
                    self.complain(value.span, format!("GPU code prints numbers, and arrays, tuples and structs of them, not `{}`\nhelp: print its parts", self.show(&value.ty)));
                }
            }
            Kind::Borrow(_) if promotes && expr.ty.is(Head::Ref(false)) => self.promote(expr),
            _ => {}
        }
    }

    fn is_printable(&mut self, ty: &Ty) -> bool {
        match (ty.head(), ty.args()) {
            (Some(Head::Array), [element, Ty::Const(0..=32)]) => self.is_printable(element),
            (Some(Head::Tuple), fields) => fields.iter().all(|field| self.is_printable(field)),
            (Some(Head::Adt(name)), args)
                if self.program().item(name).adt().is_some_and(|adt| adt.tag.is_none()) =>
            {
                self.program()
                    .field_types(name, args, 0)
                    .iter()
                    .all(|field| self.is_printable(field))
            }
            _ => self.solver.is(ty, Class::Scalar),
        }
    }

    /// What kind of scalars these are, if the operator on them is not a trait's.
    fn domain(&mut self, op: Op, left: &Ty, right: &Ty) -> Option<Domain> {
        if !(self.solver.is(left, Class::Scalar)
            && self.solver.is(right, Class::Scalar)
            && (left == right || op.shifts()))
        {
            return None;
        }
        Some(if self.solver.is(left, Class::Float) {
            Domain::Float
        } else if left.prim().is_some() || self.solver.is(left, Class::Bitwise) {
            Domain::Int
        } else {
            Domain::Either
        })
    }

    fn target_of(&mut self, callee: &Callee, span: Span) -> Callee {
        let args = callee.args.iter().map(|arg| self.final_type(arg, span)).collect();
        let target = self.solver.resolve(&Callee::new(callee.name, args));
        if target.args.iter().any(|arg| arg.is(Head::Slice))
            && !self.program().in_library(target.name)
        {
            self.complain(span, "a generic parameter cannot be a slice in GPU code\nhelp: take `&[T]` instead of `&T` with `?Sized`");
        }
        if !target.dispatched
            && self
                .program()
                .item(target.name)
                .function()
                .is_some_and(|function| !function.has_body)
        {
            self.complain(
                span,
                format!("the impl has no `{}`", self.program().item(target.name).label),
            );
        }
        self.calls.push((target.clone(), span));
        target
    }

    /// Whether Rust would give this temporary a static lifetime.
    fn is_constant(&self, expr: &mut Expr) -> bool {
        let is_allowed = match &expr.kind {
            Kind::Call(callee, _) => self
                .program()
                .item(callee.name)
                .function()
                .is_some_and(|function| function.is_const_item),
            kind => matches!(
                kind,
                Kind::Constant(_)
                    | Kind::ConstParam(_)
                    | Kind::Aggregate(..)
                    | Kind::Repeat(_)
                    | Kind::Operate(..)
                    | Kind::Cast(_)
                    | Kind::Field(..)
                    | Kind::Unsize(_)
                    | Kind::Borrow(_)
            ),
        };
        is_allowed
            && expr.parts().into_iter().all(|part| {
                if let Part::Expr(part) = part { self.is_constant(part) } else { false }
            })
    }

    /// Makes a borrowed constant outlive the function, as a reference to it may.
    fn promote(&mut self, expr: &mut Expr) {
        let Kind::Borrow(place) = &mut expr.kind else { return };
        let is_static = |callee: &Callee| {
            callee.args.is_empty() && self.program().value(callee.name, &[]).is_some()
        };
        if !self.is_constant(place)
            || matches!(&place.kind, Kind::Call(callee, _) if is_static(callee))
        {
            return;
        }
        let (ty, span) = (expr.ty.clone(), expr.span);
        let main = Routine { params: Vec::new(), ret: ty.clone(), value: expr.take() };
        let body = Body::new(Vec::new(), main, Vec::new());
        *expr = match evaluate(self.program(), &body, Substitution(&[], &[])).filter(|_| ty.is_closed()) {
            Some(value) => Expr::new(Kind::Constant(value), ty, span),
            // The library never lets such a reference out.
            None if self.env.unit.is_library => body.main.value,
            None => self.complain(span, "a function that returns references cannot borrow this constant in GPU code\nhelp: store it with `let` first, or return it by value"),
        };
    }

    /// `escapes` says that the function returns the closure, which then cannot borrow its variables.
    fn list_captures(&self, closure: &mut Closure, escapes: bool) {
        fn used(part: Part, found: &mut Vec<LocalId>) {
            let parts = match part {
                Part::Expr(Expr { kind: Kind::Local(local), .. }) => return found.push(*local),
                Part::Expr(expr) => expr.parts(),
                Part::Pat(pat) => pat.parts(),
            };
            parts.into_iter().for_each(|part| used(part, found));
        }
        let mut locals = Vec::new();
        used(Part::Expr(&mut closure.routine.value), &mut locals);
        locals.retain(|local| *local < closure.first_local);
        locals.sort_unstable();
        locals.dedup();
        let is_fixed_reference = |local: &Local| !local.mutable && local.ty.referent().is_some();
        closure.captures = locals
            .into_iter()
            .map(|local| {
                (local, closure.is_move || escapes || is_fixed_reference(&self.locals[local]))
            })
            .collect();
    }
}

fn through_references(value: &mut Expr) {
    while let Some((inner, _)) =
        value.ty.referent().filter(|inner| inner.0.prim() != Some(Prim::Str))
    {
        let inner = inner.clone();
        *value = match value.take() {
            Expr { kind: Kind::Borrow(place), .. } => *place,
            pointer => pointer.wrap(Kind::Deref, inner),
        };
    }
}
