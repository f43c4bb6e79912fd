//! What a path means in an expression or a pattern.

use super::Checker;
use crate::front::resolve::{Namespace, Res, Segment, segments};
use crate::front::{Guard, address};
use crate::infer::VarKind;
use crate::ir::{Callee, Def, Expr, Head, Item, Kind, Name, Owner, Ty, find};
use proc_macro2::Span;

pub(super) enum Value {
    /// A variable or a const parameter.
    Expr(Expr),
    /// A function or a const, with its bounds required.
    Routine(Callee),
    /// One of std's `consts`.
    FloatConst(Callee),
    /// A struct or an enum's variant: the type and the variant's index.
    Variant(Ty, usize),
    /// A panic (true) or a print (false).
    Message(bool),
    Error,
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn path_value(&mut self, node: &syn::Expr, path: &'a syn::ExprPath) -> Expr {
        let value = self.value(node, path);
        self.value_expr(value, path.path.segments[0].ident.span())
    }

    /// Resolves a path, and guards the answer.
    pub(super) fn value(&mut self, node: &syn::Expr, path: &'a syn::ExprPath) -> Value {
        let segments = segments(&path.path.segments);
        if let ([only], None) = (&segments[..], &path.qself)
            && let Some((_, Some(local))) =
                self.visible.iter().rev().find(|variable| variable.0 == only.name)
        {
            return Value::Expr(self.local(*local, only.ident.span()));
        }
        let value = self.item_value(path.qself.as_ref(), &segments);
        match &value {
            Value::FloatConst(callee) => self.deferred.push((
                address(node),
                callee.args[0].clone(),
                Some(self.program().item(callee.name).label),
            )),
            Value::Routine(callee) => {
                let item = self.program().item(callee.name);
                match item.function() {
                    Some(function) if function.marked => self.guard(node, Guard::Marked),
                    Some(_)
                        if item.label.contains("__") && self.program().in_library(item.name) =>
                    {
                        self.guard(node, Guard::StdFunction(item.label))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        value
    }

    /// A value that is not being called.
    pub(super) fn value_expr(&mut self, value: Value, span: Span) -> Expr {
        match value {
            Value::Expr(expr) => expr,
            Value::Error | Value::Message(_) => Expr::error(span),
            _ => {
                let (params, ret) = self.signature(&value, span);
                if self.is_callable(&value) {
                    self.function_as_closure(value, params, ret, span)
                } else {
                    apply(value, Vec::new(), ret, span)
                }
            }
        }
    }

    pub(super) fn is_callable(&self, value: &Value) -> bool {
        match value {
            Value::Routine(callee) => self
                .program()
                .item(callee.name)
                .function()
                .is_some_and(|function| !function.is_const_item),
            Value::Variant(ty, variant) => ty.adt().is_some_and(|name| {
                self.program().item(name).adt().is_some_and(|adt| !adt.variants[*variant].is_unit)
            }),
            _ => false,
        }
    }

    pub(super) fn signature(&mut self, value: &Value, span: Span) -> (Vec<Ty>, Ty) {
        match value {
            Value::Routine(callee) | Value::FloatConst(callee) => {
                let item = self.program().item(callee.name);
                let Some(function) = item.function() else { return (Vec::new(), Ty::Error) };
                let mut instantiate = |ty| self.solver.instantiate(&item, &callee.args, ty, span);
                (function.params.iter().map(&mut instantiate).collect(), instantiate(&function.ret))
            }
            Value::Variant(ty, variant) => (
                (0..self.field_labels(ty, *variant).len())
                    .map(|index| self.field_type(ty, *variant, index, span))
                    .collect(),
                ty.clone(),
            ),
            _ => (Vec::new(), Ty::Error),
        }
    }

    /// The type and variant that a struct literal or pattern names.
    pub(super) fn struct_path(
        &mut self,
        qself: Option<&'a syn::QSelf>,
        path: &'a syn::Path,
    ) -> (Ty, usize) {
        let path = segments(&path.segments);
        match self.path_in(qself, &path, Namespace::Type) {
            Value::Variant(ty, variant) => (ty, variant),
            Value::Error => (Ty::Error, 0),
            _ => (self.complain(path[0].ident.span(), "expected a struct or a variant").ty, 0),
        }
    }

    pub(super) fn item_value(
        &mut self,
        qself: Option<&'a syn::QSelf>,
        path: &[Segment<'a>],
    ) -> Value {
        self.path_in(qself, path, Namespace::Value)
    }

    fn path_in(
        &mut self,
        qself: Option<&'a syn::QSelf>,
        path: &[Segment<'a>],
        namespace: Namespace,
    ) -> Value {
        let (first, span) = (&path[0], path[0].ident.span());
        if let Some(qself) = qself {
            let subject = self.env.ty(&qself.ty);
            if qself.position == 0 || path.len() > qself.position + 1 {
                let ty = self.env.path_type(Some(qself), &path[..path.len() - 1], true);
                return self.type_relative(&ty, &path[path.len() - 1..], span);
            }
            let Some(trait_) = self.env.trait_ref(&subject, &path[..qself.position]) else {
                return Value::Error;
            };
            return self.trait_member(
                &self.program().item(trait_.trait_),
                &trait_.args,
                &path[qself.position],
            );
        }
        if let Some(prim) = self.env.generic(first.name).and_then(|generic| generic.constant) {
            return Value::Expr(Expr::new(Kind::ConstParam(first.name), prim.into(), span));
        }
        if let Some(ty) = self.env.param_or_self(first.name) {
            return self.type_relative(&ty, &path[1..], span);
        }
        let resolved = self.env.resolve(path, namespace);
        let item = match resolved.res {
            Res::Item(name) => self.program().item(name),
            Res::Prim(prim) => return self.type_relative(&prim.into(), &resolved.rest, span),
            Res::FloatConst(label, prim) => {
                let ty = prim.map_or_else(|| self.fresh(VarKind::Float), Ty::from);
                return Value::FloatConst(Callee::new(
                    Name::new(&format!("Float_{label}")),
                    vec![ty],
                ));
            }
            Res::Message(panics) => return Value::Message(panics),
            Res::HostTrait | Res::Error => return Value::Error,
        };
        match (&item.def, &resolved.rest[..]) {
            (Def::Function(_), []) => self.routine(&item, Vec::new(), resolved.args, first),
            (Def::Trait(_), [member]) => {
                let args = self.env.generic_args(
                    &item.generics,
                    vec![Ty::HOLE],
                    resolved.args,
                    true,
                    first,
                );
                self.trait_member(&item, &args, member)
            }
            _ => {
                let ty = self.env.resolved_type(&resolved, first, true);
                self.type_relative(&ty, &resolved.rest, span)
            }
        }
    }

    /// A function or const, given its owner's arguments and any of its own that are written.
    fn routine(
        &mut self,
        item: &Item,
        owner_args: Vec<Ty>,
        written: Option<&'a syn::PathArguments>,
        at: &Segment,
    ) -> Value {
        let span = at.ident.span();
        let args = self.env.generic_args(&item.generics, owner_args, written, true, at);
        let args: Vec<_> = args.iter().map(|arg| self.fill(arg, span)).collect();
        self.solver.require_bounds(item, &args, span);
        Value::Routine(Callee::new(item.name, args))
    }

    fn trait_member(&mut self, trait_: &Item, args: &[Ty], segment: &Segment<'a>) -> Value {
        // gpu-ops' `Float` has as trait methods what the library has as inherent ones.
        let Some(member) = trait_.trait_().and_then(|it| find(&it.members, segment.name)) else {
            let subject = self.fill(&args[0], segment.ident.span());
            self.solver.require(
                crate::ir::Predicate::new(trait_.name, vec![subject.clone()]),
                segment.ident.span(),
            );
            let inherent = self
                .program()
                .members_named(segment.name)
                .into_iter()
                .find(|name| name.starts_with(&format!("{}_", trait_.name)));
            return match inherent {
                Some(name) => {
                    self.routine(&self.program().item(name), vec![subject], segment.args, segment)
                }
                None => self.unknown_member(&subject, segment.name, segment.ident.span()),
            };
        };
        self.routine(&self.program().item(member), args.to_vec(), segment.args, segment)
    }

    /// `ty::rest`: the struct itself, a variant, or an associated function or const.
    fn type_relative(&mut self, ty: &Ty, rest: &[Segment<'a>], span: Span) -> Value {
        let Some((last, between)) = rest.split_last() else {
            let ty = self.fill(ty, span);
            return match self.solver.table.peek(&ty) {
                Ty::Con(Head::Adt(_), _) => Value::Variant(self.solver.table.peek(&ty).clone(), 0),
                _ => self.unknown_member(&ty, Name::new("constructor"), span),
            };
        };
        let ty = between.iter().fold(ty.clone(), |base, segment| {
            self.env.associated_type(&base, segment, self.env.self_ty.as_ref() == Some(&base))
        });
        let mut ty = self.fill(&ty, span);
        ty = self.shape(&ty);
        if let Some(item) = ty.adt().map(|name| self.program().item(name))
            && let Some(variant) = item
                .adt()
                .filter(|adt| adt.tag.is_some())
                .and_then(|adt| adt.variants.iter().position(|variant| variant.label == last.name))
        {
            if last.args.is_some() {
                let written = Ty::Con(
                    Head::Adt(item.name),
                    self.env.generic_args(&item.generics, Vec::new(), last.args, true, last),
                );
                let written = self.fill(&written, span);
                self.unify(&ty, &written, span);
            }
            return Value::Variant(ty, variant);
        }
        let Some(item) = self.find_associated(&ty, last.name, last.ident.span()) else {
            return self.unknown_member(&ty, last.name, last.ident.span());
        };
        let value = self.routine(
            &item,
            item.function().map_or_else(Vec::new, |function| vec![Ty::HOLE; function.inherited]),
            last.args,
            last,
        );
        if let (Value::Routine(callee), Some(function)) = (&value, item.function()) {
            let owner = if let Owner::Inherent(owner) = &function.owner {
                item.with(&callee.args).apply(owner)
            } else {
                callee.args[0].clone()
            };
            self.unify(&owner, &ty, span);
        }
        value
    }
}

/// A call of a function, or a use of a constructor.
pub(super) fn apply(value: Value, args: Vec<Expr>, ret: Ty, span: Span) -> Expr {
    match value {
        Value::Routine(callee) | Value::FloatConst(callee) => {
            Expr::new(Kind::Call(callee, args), ret, span)
        }
        Value::Variant(_, variant) => {
            Expr::new(Kind::Aggregate(variant, args.into_iter().enumerate().collect()), ret, span)
        }
        _ => Expr::error(span),
    }
}
