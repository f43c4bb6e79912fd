//! Closures, and functions used as values, which become closures too.

use super::Checker;
use super::path::{Value, apply};
use crate::infer::VarKind;
use crate::ir::{Closure, Expr, Head, Kind, LocalId, Name, Pat, Routine, Ty};
use proc_macro2::Span;

impl<'a> Checker<'_, 'a> {
    pub(super) fn closure(
        &mut self,
        syntax: &'a syn::ExprClosure,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        if let Some(keyword) = &syntax.asyncness {
            return self.refuse(
                keyword,
                "GPU code cannot be `async`\nhelp: launches are asynchronous already",
            );
        }
        let is_error = hint.is_some_and(|hint| *self.solver.table.peek(hint) == Ty::Error);
        let types: Vec<_> = syntax
            .inputs
            .iter()
            .map(|_| if is_error { Ty::Error } else { self.solver.fresh() })
            .collect();
        let ret = match &syntax.output {
            syn::ReturnType::Type(_, ty) => self.written_type(ty, span),
            syn::ReturnType::Default => self.fresh(VarKind::Diverging),
        };
        let ty = self.closure_type(types.clone(), ret.clone());
        // The bound on the parameter that takes this closure tells its types.
        if let Some(hint) = hint.filter(|hint| self.solver.table.is_unknown(hint)) {
            self.solver.table.unify(hint, &ty);
            self.solver.settle();
        }

        let first_local = self.locals.len();
        let outer =
            (std::mem::replace(&mut self.ret, ret.clone()), std::mem::take(&mut self.targets));
        let routine = self.scoped(|checker| {
            let params = syntax
                .inputs
                .iter()
                .zip(&types)
                .map(|(pat, ty)| checker.declare(pat, ty, false))
                .collect();
            Routine { params, value: checker.expr_as(&syntax.body, &ret), ret }
        });
        (self.ret, self.targets) = outer;
        closure(routine, syntax.capture.is_some(), first_local, ty, span)
    }

    pub(super) fn function_as_closure(
        &mut self,
        function: Value,
        types: Vec<Ty>,
        ret: Ty,
        span: Span,
    ) -> Expr {
        let first_local = self.locals.len();
        let locals: Vec<_> =
            types.iter().map(|ty| self.new_local(Name::new("arg"), ty.clone(), false)).collect();
        let value = apply(
            function,
            locals.iter().map(|local| self.local(*local, span)).collect(),
            ret.clone(),
            span,
        );
        let params =
            locals.iter().zip(&types).map(|(local, ty)| Pat::bind(*local, ty.clone())).collect();
        let ty = self.closure_type(types, ret.clone());
        closure(Routine { params, ret, value }, false, first_local, ty, span)
    }

    fn closure_type(&mut self, params: Vec<Ty>, ret: Ty) -> Ty {
        let id = self.next_id();
        let generics = self.env.generics.iter().map(|generic| Ty::Param(generic.name));
        Ty::Con(
            Head::Closure(Name::new(&format!("{}_closure{id}", self.owner))),
            [Ty::tuple(params), ret].into_iter().chain(generics).collect(),
        )
    }
}

/// Its captures are listed once types are known.
fn closure(routine: Routine, is_move: bool, first_local: LocalId, ty: Ty, span: Span) -> Expr {
    Expr::new(
        Kind::Closure(Box::new(Closure { routine, is_move, first_local, captures: Vec::new() })),
        ty,
        span,
    )
}
