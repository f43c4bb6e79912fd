//! Blocks, branches and loops. `while`, `for` and `?` become loops and matches.

use super::{Checker, Target, innermost};
use crate::front::address;
use crate::infer::VarKind;
use crate::ir::{Arm, Callee, Constant, Expr, Head, Kind, Name, Pat, PatKind, TargetId, Ty};
use proc_macro2::Span;
use syn::{Expr as E, Stmt};

fn diverges(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Diverge(_) => true,
        Kind::Let(_, Some(value), _) => diverges(value),
        _ => expr.ty.is(Head::Never),
    }
}

/// A pattern for the variant of this index, which has one field.
fn variant_pattern(variant: usize, field: Pat, ty: &Ty) -> Pat {
    Pat { kind: PatKind::Fields(variant, vec![(0, field)]), ty: ty.clone() }
}

fn library_call(name: &str, generics: Vec<Ty>, argument: Expr, ty: Ty) -> Expr {
    argument
        .wrap(|argument| Kind::Call(Callee::new(Name::new(name), generics), vec![*argument]), ty)
}

fn leave(target: TargetId, span: Span) -> Expr {
    Expr::unit(span).wrap(|unit| Kind::Break(target, unit), Ty::NEVER)
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn control(&mut self, syntax: &'a E, hint: Option<&Ty>, span: Span) -> Expr {
        match syntax {
            E::Block(syn::ExprBlock { block, label: None, .. }) | E::Const(syn::ExprConst { block, .. }) => self.block(block, hint),
            E::Block(labelled) => {
                let ty = self.hinted(hint, VarKind::Diverging);
                let (id, body, _) = self.target(labelled.label.as_ref(), false, &ty, |checker, _| checker.block_as(&labelled.block, &ty));
                body.wrap(|body| Kind::Labelled(id, body), ty)
            }
            E::If(syntax) => self.if_(syntax, hint, span),
            E::Let(test) => {
                let mut value = self.expr(&test.expr, None);
                let pat = self.declare_for(&test.pat, &mut value, true);
                value.wrap(|value| Kind::Matches(pat, value), Ty::BOOL)
            }
            E::Match(syntax) => self.match_(syntax, hint),
            E::Loop(syntax) => {
                let ty = self.hinted(hint, VarKind::Diverging);
                let (id, body, is_left) = self.target(syntax.label.as_ref(), true, &ty, |checker, _| checker.block_as(&syntax.body, &Ty::UNIT));
                body.wrap(|body| Kind::Loop(id, body), if is_left { ty } else { Ty::NEVER })
            }
            E::While(syntax) => {
                let (id, body, _) = self.target(syntax.label.as_ref(), true, &Ty::UNIT, |checker, id| {
                    let (condition, body) = (checker.expr_as(&syntax.cond, &Ty::BOOL), checker.block_as(&syntax.body, &Ty::UNIT));
                    condition.wrap(|condition| Kind::If(condition, Box::new(body), Box::new(leave(id, span))), Ty::UNIT)
                });
                body.wrap(|body| Kind::Loop(id, body), Ty::UNIT)
            }
            E::ForLoop(syntax) => self.for_(syntax, span),
            E::Break(jump) => {
                let Some(index) = self.find_target(jump.label.as_ref()) else { return self.complain(span, "this `break` has nowhere to go") };
                self.targets[index].is_left = true;
                let (id, ty) = (self.targets[index].id, self.targets[index].ty.clone());
                self.optional_value(jump.expr.as_deref(), &ty, span).wrap(|value| Kind::Break(id, value), Ty::NEVER)
            }
            E::Continue(jump) => match self.find_target(jump.label.as_ref()) {
                Some(index) => Expr::new(Kind::Continue(self.targets[index].id), Ty::NEVER, span),
                None => self.complain(span, "this `continue` has nowhere to go"),
            },
            E::Return(jump) => self.optional_value(jump.expr.as_deref(), &self.ret.clone(), span).wrap(Kind::Return, Ty::NEVER),
            E::Try(syntax) => self.try_(syntax, span),
            other => self.refuse(other, "this kind of expression is not available in GPU code\nhelp: docs/language.md lists what is"),
        }
    }

    fn optional_value(&mut self, syntax: Option<&'a E>, ty: &Ty, span: Span) -> Expr {
        let value = syntax.map_or_else(|| Expr::unit(span), |value| self.expr(value, Some(ty)));
        self.coerce(value, ty)
    }

    /// Runs `inside`, then takes the variables that it declared out of scope.
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.visible.len();
        let result = inside(self);
        self.visible.truncate(visible);
        result
    }

    fn block_as(&mut self, block: &'a syn::Block, ty: &Ty) -> Expr {
        let value = self.block(block, Some(ty));
        self.coerce(value, ty)
    }

    pub(super) fn block(&mut self, block: &'a syn::Block, hint: Option<&Ty>) -> Expr {
        let (outer, span) = (self.env.scope, block.brace_token.span.open());
        let block = self.scoped(|checker| {
            if let Some(scope) = checker.env.unit.blocks.get(&address(block)) {
                checker.env.scope = *scope;
                checker.visible.extend(
                    checker.env.unit.scopes[*scope].values.keys().map(|name| (*name, None)),
                );
            }
            let (mut statements, mut value) = (Vec::new(), None);
            for (index, statement) in block.stmts.iter().enumerate() {
                match statement {
                    Stmt::Local(local) => statements.push(checker.let_(local)),
                    Stmt::Expr(last, None) if index + 1 == block.stmts.len() => {
                        value = Some(checker.expr(last, hint))
                    }
                    Stmt::Expr(expr, _) => statements.push(checker.expr(expr, None)),
                    Stmt::Item(_) | Stmt::Macro(_) => {}
                }
            }
            let never_ends = value.is_none() && statements.iter().any(diverges);
            let value = value.unwrap_or_else(|| Expr::unit(span));
            let ty = if never_ends { Ty::NEVER } else { value.ty.clone() };
            value.wrap(|value| Kind::Block(statements, value), ty)
        });
        self.env.scope = outer;
        block
    }

    fn let_(&mut self, local: &'a syn::Local) -> Expr {
        let span = local.let_token.span;
        let (pat, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, self.written_type(&typed.ty, span)),
            pat => (pat, self.fresh(VarKind::Diverging)),
        };
        let Some(init) = &local.init else {
            let first = self.locals.len();
            let pat = self.declare(pat, &ty, false);
            self.locals[first..].iter_mut().for_each(|local| local.mutable = true);
            return Expr::new(Kind::Let(pat, None, None), Ty::UNIT, span);
        };
        let mut value = self.expr_as(&init.expr, &ty);
        let otherwise =
            init.diverge.as_ref().map(|(_, otherwise)| Box::new(self.expr(otherwise, None)));
        let pat = self.declare_for(pat, &mut value, otherwise.is_some());
        Expr::new(Kind::Let(pat, Some(Box::new(value)), otherwise), Ty::UNIT, span)
    }

    fn if_(&mut self, syntax: &'a syn::ExprIf, hint: Option<&Ty>, span: Span) -> Expr {
        let ty = self.hinted(hint, VarKind::Diverging);
        let (condition, then) = self.scoped(|checker| {
            (checker.expr_as(&syntax.cond, &Ty::BOOL), checker.block_as(&syntax.then_branch, &ty))
        });
        let otherwise =
            self.optional_value(syntax.else_branch.as_ref().map(|branch| &*branch.1), &ty, span);
        let ty = if diverges(&then) && diverges(&otherwise) { Ty::NEVER } else { ty };
        Expr::new(Kind::If(Box::new(condition), Box::new(then), Box::new(otherwise)), ty, span)
    }

    fn match_(&mut self, syntax: &'a syn::ExprMatch, hint: Option<&Ty>) -> Expr {
        let (subject, ty) = (self.fresh(VarKind::Diverging), self.hinted(hint, VarKind::Diverging));
        let mut value = self.expr_as(&syntax.expr, &subject);
        let mut arms = Vec::new();
        for arm in &syntax.arms {
            arms.push(self.scoped(|checker| Arm {
                pat: checker.declare_for(&arm.pat, &mut value, true),
                guard: arm.guard.as_ref().map(|guard| checker.expr_as(&guard.1, &Ty::BOOL)),
                value: checker.expr_as(&arm.body, &ty),
            }));
        }
        let ty = if arms.iter().all(|arm| diverges(&arm.value)) { Ty::NEVER } else { ty };
        value.wrap(|value| Kind::Match(value, arms), ty)
    }

    /// Reads a body that `break` can leave. Also gives its id, and whether one does.
    fn target<T>(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        ty: &Ty,
        body: impl FnOnce(&mut Self, TargetId) -> T,
    ) -> (TargetId, T, bool) {
        let id = self.next_id();
        self.targets.push(Target {
            id,
            label: label.map(|label| Name::of(&label.name.ident)),
            is_loop,
            ty: ty.clone(),
            is_left: false,
        });
        let body = self.scoped(|checker| body(checker, id));
        (id, body, self.targets.pop().is_some_and(|target| target.is_left))
    }

    fn find_target(&self, label: Option<&syn::Lifetime>) -> Option<usize> {
        let label = label.map(|label| Name::of(&label.ident));
        self.targets.iter().rposition(|target| {
            if label.is_some() { target.label == label } else { target.is_loop }
        })
    }

    fn for_(&mut self, syntax: &'a syn::ExprForLoop, span: Span) -> Expr {
        let mut source = self.expr(&syntax.expr, None);
        let generics = vec![source.ty.clone()];
        let (iterator, item) = (
            self.project("IntoIterator_IntoIter", generics.clone(), span),
            self.project("IntoIterator_Item", generics.clone(), span),
        );
        let (id, (pat, body), _) =
            self.target(syntax.label.as_ref(), true, &Ty::UNIT, |checker, _| {
                (
                    checker.declare(&syntax.pat, &item, false),
                    checker.block_as(&syntax.body, &Ty::UNIT),
                )
            });

        // A written `a..b` is its own counter. For the rest, see `library/counted.rs`.
        if matches!(innermost(&syntax.expr), E::Range(_))
            && source.ty.adt().is_some_and(|name| &*name == "std_Range")
            && let Kind::Aggregate(_, ends) = &mut source.kind
        {
            let (counter, body) = match pat.plain().filter(|local| !self.locals[*local].mutable) {
                Some(counter) => (counter, body),
                None => {
                    let counter = self.new_local(Name::new("i"), item, false);
                    let bind = self
                        .local(counter, span)
                        .wrap(|value| Kind::Let(pat, Some(value), None), Ty::UNIT);
                    (counter, body.wrap(|body| Kind::Block(vec![bind], body), Ty::UNIT))
                }
            };
            return Expr::new(
                Kind::Count(id, counter, Box::new([ends[0].1.take(), ends[1].1.take(), body])),
                Ty::UNIT,
                span,
            );
        }
        let (start, local) = self.store(
            "iter",
            library_call("IntoIterator_into_iter", generics, source, iterator.clone()),
            true,
        );
        let (option, counter) =
            (Ty::library("Option", vec![item]), self.new_local(Name::new("i"), Ty::USIZE, false));
        let (step, kept) = (
            Ty::library("Option", vec![option.clone()]),
            self.new_local(Name::new("kept"), option.clone(), false),
        );
        let len = library_call(
            "Iterator_loop_len",
            vec![iterator.clone()],
            self.local(local, span).borrow(false),
            Ty::USIZE,
        );
        let args = vec![self.local(local, span).borrow(true), self.local(counter, span)];
        let next = Expr::new(
            Kind::Call(Callee::new(Name::new("Iterator_loop_item"), vec![iterator]), args),
            step,
            span,
        );
        let unwrap = |value: Expr, pat: Pat, otherwise: Expr| {
            let pat = variant_pattern(1, pat, &value.ty);
            value.wrap(|value| Kind::Let(pat, Some(value), Some(Box::new(otherwise))), Ty::UNIT)
        };
        let advance = vec![
            unwrap(next, Pat::bind(kept, option), leave(id, span)),
            unwrap(self.local(kept, span), pat, Expr::new(Kind::Continue(id), Ty::NEVER, span)),
        ];
        let body = body.wrap(|body| Kind::Block(advance, body), Ty::UNIT);
        let zero = Expr::new(Kind::Constant(Constant::Int(0)), Ty::USIZE, span);
        Expr::new(Kind::Count(id, counter, Box::new([zero, len, body])), Ty::UNIT, span)
            .wrap(|body| Kind::Block(vec![start], body), Ty::UNIT)
    }

    fn try_(&mut self, syntax: &'a syn::ExprTry, span: Span) -> Expr {
        let value = self.expr(&syntax.expr, None);
        let (ty, ret) = (self.known_shape(&value.ty, span), self.ret.clone());
        let wanted = ty.map_args(|_| self.solver.fresh());
        self.unify(&ret, &wanted, span);
        // The variants are in std's order: `None`, `Some`; `Ok`, `Err`.
        let (good, failure, early) = match ty.adt().as_deref() {
            Some("Option") => (1, Pat::wild(ty.clone()), Kind::Aggregate(0, Vec::new())),
            Some("std_Result") => {
                let (from, to) = (ty.args()[1].clone(), wanted.args()[1].clone());
                let error = self.new_local(Name::new("error"), from.clone(), false);
                self.require("From", vec![to.clone(), from.clone()], span);
                let converted = library_call(
                    "From_from",
                    vec![to.clone(), from.clone()],
                    self.local(error, span),
                    to,
                );
                (
                    0,
                    variant_pattern(1, Pat::bind(error, from), &ty),
                    Kind::Aggregate(1, vec![(0, converted)]),
                )
            }
            _ => return self.complain(span, "`?` needs an `Option` or a `Result`"),
        };
        let inner = ty.args()[0].clone();
        let local = self.new_local(Name::new("value"), inner.clone(), false);
        let arms = vec![
            Arm {
                pat: variant_pattern(good, Pat::bind(local, inner.clone()), &ty),
                guard: None,
                value: self.local(local, span),
            },
            Arm {
                pat: failure,
                guard: None,
                value: Expr::new(early, ret, span).wrap(Kind::Return, Ty::NEVER),
            },
        ];
        value.wrap(|value| Kind::Match(value, arms), inner)
    }
}
