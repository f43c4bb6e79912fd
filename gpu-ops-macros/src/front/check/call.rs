//! Calls of functions, constructors, methods and closures.

use super::expr::tuple_of;
use super::path::{Value, apply};
use super::{Checker, innermost};
use crate::front::Guard;
use crate::ir::{Callee, Expr, Kind, Name, Ty};
use proc_macro2::Span;
use syn::Expr as E;
use syn::punctuated::Punctuated;

type Arguments = Punctuated<E, syn::Token![,]>;

impl<'a> Checker<'_, 'a> {
    pub(super) fn call(
        &mut self,
        node: &E,
        call: &'a syn::ExprCall,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let value = match innermost(&call.func) {
            function @ E::Path(path) => self.value(function, path),
            other => Value::Expr(self.expr(other, None)),
        };
        if let Value::Message(panics) = value {
            return self.message(panics, &call.args, span);
        }
        if !self.is_callable(&value) {
            let closure = self.value_expr(value, span);
            return self.call_closure(closure, &call.args, span);
        }
        let (params, ret) = self.signature(&value, span);
        if matches!(value, Value::Variant(..)) {
            self.follow_hint(&ret, hint);
        }
        let args = self.arguments(&call.args, &params, span);
        if !matches!(&value, Value::Routine(callee) if self.program().item(callee.name).function().is_some_and(|function| function.marked))
            && ret.adt().is_some()
        {
            self.guard_type(node, &ret);
        }
        apply(value, args, ret, span)
    }

    pub(super) fn method_call(&mut self, node: &E, call: &'a syn::ExprMethodCall) -> Expr {
        let (receiver, span) = (self.expr(&call.receiver, None), call.method.span());
        let Some((item, receiver)) = self.find_method(receiver, Name::of(&call.method), span)
        else {
            self.arguments(&call.args, &vec![Ty::Error; call.args.len()], span);
            return Expr::error(span);
        };
        let mut args = vec![Ty::HOLE; item.function().map_or(0, |function| function.inherited)];
        if let Some(turbofish) = &call.turbofish {
            self.env.angle_args(&item.generics, &mut args, turbofish);
        }
        args.resize(item.generics.len(), Ty::HOLE);
        let args: Vec<_> = args.iter().map(|arg| self.fill(arg, span)).collect();
        if let Some(function) = item.function() {
            self.unify(&item.with(&args).apply(&function.params[0]), &receiver.ty, span);
            if function.marked {
                self.guard(node, Guard::Marked);
            }
        }
        self.solver.require_bounds(&item, &args, span);
        let value = Value::Routine(Callee::new(item.name, args));
        let (params, ret) = self.signature(&value, span);
        let args =
            [receiver].into_iter().chain(self.arguments(&call.args, &params[1..], span)).collect();
        apply(value, args, ret, span)
    }

    /// Closures go last, as in rustc, so that the other arguments can tell them their types.
    fn arguments(&mut self, syntax: &'a Arguments, params: &[Ty], span: Span) -> Vec<Expr> {
        if syntax.len() != params.len() {
            self.complain(
                span,
                format!("this takes {} arguments, not {}", params.len(), syntax.len()),
            );
        }
        let mut args: Vec<_> = syntax.iter().map(|_| Expr::unit(span)).collect();
        for closures in [false, true] {
            for (index, arg) in syntax
                .iter()
                .enumerate()
                .filter(|(_, arg)| matches!(arg, E::Closure(_)) == closures)
            {
                args[index] = self.expr_as(arg, params.get(index).unwrap_or(&Ty::Error));
            }
        }
        args
    }

    fn call_closure(&mut self, mut closure: Expr, syntax: &'a Arguments, span: Span) -> Expr {
        while let Some((inner, _)) = self.known_shape(&closure.ty, span).referent() {
            closure = closure.wrap(Kind::Deref, inner.clone());
        }
        let is_error = *self.solver.table.peek(&closure.ty) == Ty::Error;
        let params: Vec<_> =
            syntax.iter().map(|_| if is_error { Ty::Error } else { self.solver.fresh() }).collect();
        let generics = vec![closure.ty.clone(), Ty::tuple(params.clone())];
        let ret = self.project("Fn_Output", generics.clone(), span);
        let args = Expr {
            ty: generics[1].clone(),
            ..tuple_of(self.arguments(syntax, &params, span), span)
        };
        Expr::new(
            Kind::Call(
                Callee::new(Name::new("Fn_call"), generics),
                vec![closure.borrow(false), args],
            ),
            ret,
            span,
        )
    }

    /// What `desugar` makes of a panic or a print: a format string, and a tuple of references.
    fn message(&mut self, panics: bool, args: &'a Arguments, span: Span) -> Expr {
        let (Some(E::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. })), Some(E::Tuple(values))) =
            (args.first(), args.last())
        else {
            return self.complain(span, "this function is for the macros' own use");
        };
        let values = values.elems.iter().map(|value| self.expr(value, None)).collect();
        if panics {
            Expr::new(Kind::Panic(text.value(), values), Ty::NEVER, span)
        } else {
            Expr::new(Kind::Print(text.value(), values), Ty::UNIT, span)
        }
    }
}
