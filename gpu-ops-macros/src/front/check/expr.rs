//! Dispatches on the kind of expression, and reads those that build or take apart data.

use super::coerce::overloaded_place;
use super::{Checker, innermost, member_name, start_of};
use crate::front::address;
use crate::infer::{Class, VarKind};
use crate::ir::{Constant, Expr, Head, Kind, Name, Prim, Ty};
use proc_macro2::Span;
use syn::{Expr as E, Lit, RangeLimits};

impl<'a> Checker<'_, 'a> {
    /// `hint` is the type that will be wanted. It guides closures and coercions, and binds nothing.
    pub(super) fn expr(&mut self, syntax: &'a E, hint: Option<&Ty>) -> Expr {
        let span = start_of(syntax);
        match syntax {
            E::Paren(inner) => self.expr(&inner.expr, hint),
            E::Group(inner) => self.expr(&inner.expr, hint),
            E::Lit(literal) => {
                let expr = self.literal(&literal.lit);
                if matches!(expr.ty, Ty::Var(_)) {
                    self.deferred.push((address(syntax), expr.ty.clone(), None));
                }
                expr
            }
            E::Path(path) => self.path_value(syntax, path),
            E::Tuple(tuple) => self.tuple(tuple, hint, span),
            E::Array(array) => {
                let element = self.element_hint(hint);
                let elements = array.elems.iter().map(|each| self.expr_as(each, &element)).enumerate().collect();
                Expr::new(Kind::Aggregate(0, elements), Ty::array(element, Ty::Const(array.elems.len() as i128)), span)
            }
            E::Repeat(repeat) => {
                let (element, len) = (self.element_hint(hint), self.env.const_arg(&repeat.len, Prim::Usize));
                let (value, len) = (self.expr_as(&repeat.expr, &element), self.fill(&len, span));
                value.wrap(Kind::Repeat, Ty::array(element, len))
            }
            E::Struct(literal) => self.struct_literal(syntax, literal, hint, span),
            E::Range(range) => self.range(range, span),
            E::Field(field) => self.field(field),
            E::Index(index) => self.index(index, span),
            E::Reference(reference) => {
                let hint = hint.and_then(|hint| self.solver.table.peek(hint).referent().map(|inner| inner.0.clone()));
                let place = self.expr(&reference.expr, hint.as_ref());
                self.borrow(place, reference.mutability.is_some())
            }
            E::Cast(cast) => self.cast(cast, span),
            E::Unary(unary) => self.unary(unary, span),
            E::Binary(binary) => self.binary(binary, span),
            E::Assign(assign) => self.assign(assign, span),
            E::Call(call) => self.call(syntax, call, hint, span),
            E::MethodCall(call) => self.method_call(syntax, call),
            E::Closure(closure) => self.closure(closure, hint, span),
            E::Verbatim(tokens) if tokens.is_empty() => Expr { ty: self.env.broken(), ..Expr::unit(span) },
            E::Unsafe(block) => self.refuse(block.unsafe_token, "GPU code has no `unsafe` blocks\nhelp: a function can bring its own CUDA, with `#[gpu(unsafe(cuda = \"..\"))]`"),
            E::RawAddr(_) => self.refuse(syntax, "GPU code has no raw pointers\nhelp: use a reference or a slice"),
            _ => self.control(syntax, hint, span),
        }
    }

    pub(super) fn literal(&mut self, literal: &Lit) -> Expr {
        let int = |value: i128| Kind::Constant(Constant::Int(value));
        let (kind, ty) = match (literal, Prim::parse(literal.suffix())) {
            (Lit::Bool(flag), _) => (int(flag.value.into()), Ty::BOOL),
            (Lit::Byte(byte), _) => (int(byte.value().into()), Prim::U8.into()),
            (Lit::Char(c), _) => (int(u32::from(c.value()).into()), Prim::Char.into()),
            (Lit::Str(text), _) => (Kind::Str(text.value()), Ty::from(Prim::Str).reference(false)),
            (Lit::Int(number), Some(prim)) if prim.is_float() => {
                (Kind::FloatLiteral(number.base10_digits().into()), prim.into())
            }
            (Lit::Int(number), suffix) => {
                let value = number
                    .base10_parse::<u128>()
                    .map(|value| value as i128)
                    .or_else(|_| number.base10_parse());
                (
                    int(value.unwrap_or_default()),
                    suffix.map_or_else(|| self.fresh(VarKind::Int), Ty::from),
                )
            }
            (Lit::Float(number), suffix) => (
                Kind::FloatLiteral(number.base10_digits().into()),
                suffix.map_or_else(|| self.fresh(VarKind::Float), Ty::from),
            ),
            _ => {
                return self.refuse(
                    literal,
                    "GPU code has no byte strings\nhelp: write an array of bytes",
                );
            }
        };
        Expr::new(kind, ty, literal.span())
    }

    /// A type for a part of a value, which follows the hint only where coercion can depend on it.
    pub(super) fn hinted(&mut self, hint: Option<&Ty>, kind: VarKind) -> Ty {
        let has_reference = |hint: &&Ty| {
            let hint = self.solver.table.resolve(hint);
            !hint.is(Head::Slice) && hint.any(&mut |ty| ty.referent().is_some())
        };
        hint.filter(has_reference).cloned().unwrap_or_else(|| self.fresh(kind))
    }

    fn element_hint(&mut self, hint: Option<&Ty>) -> Ty {
        let hint = hint
            .map(|hint| self.solver.table.peek(hint).clone())
            .filter(|hint| hint.is(Head::Array) || hint.is(Head::Slice));
        self.hinted(hint.as_ref().map(|hint| &hint.args()[0]), VarKind::Any)
    }

    fn tuple(&mut self, tuple: &'a syn::ExprTuple, hint: Option<&Ty>, span: Span) -> Expr {
        let hint = hint
            .map(|hint| self.solver.table.peek(hint).clone())
            .filter(|hint| hint.is(Head::Tuple));
        let mut fields = Vec::new();
        for (index, field) in tuple.elems.iter().enumerate() {
            let ty = self
                .hinted(hint.as_ref().and_then(|hint| hint.args().get(index)), VarKind::Diverging);
            fields.push(self.expr_as(field, &ty));
        }
        tuple_of(fields, span)
    }

    /// Lets a constructor's arguments see the type that is wanted of its result.
    pub(super) fn follow_hint(&mut self, ty: &Ty, hint: Option<&Ty>) {
        if let Some(hint) = hint.filter(|hint| self.solver.table.peek(hint).adt().is_some()) {
            self.solver.table.unify(ty, hint);
        }
    }

    pub(super) fn field_type(&mut self, ty: &Ty, variant: usize, index: usize, span: Span) -> Ty {
        let ty = self.solver.table.peek(ty).clone();
        let item = ty.adt().map(|name| self.program().item(name));
        let field = item
            .as_ref()
            .and_then(|item| Some((item, &item.adt()?.variants[variant].fields.get(index)?.1)));
        field.map_or(Ty::Error, |(item, field)| {
            self.solver.instantiate(item, ty.args(), field, span)
        })
    }

    /// The labels of a variant's fields.
    pub(super) fn field_labels(&self, ty: &Ty, variant: usize) -> Vec<Name> {
        let item = self.solver.table.peek(ty).adt().map(|name| self.program().item(name));
        item.iter()
            .flat_map(|item| item.adt())
            .flat_map(|adt| &adt.variants[variant].fields)
            .map(|field| field.0)
            .collect()
    }

    /// The position and type of a field that a struct literal or pattern names.
    pub(super) fn named_field(
        &mut self,
        ty: &Ty,
        variant: usize,
        member: &syn::Member,
        span: Span,
    ) -> (usize, Ty) {
        let label = member_name(member);
        match self.field_labels(ty, variant).iter().position(|each| *each == label) {
            Some(index) => (index, self.field_type(ty, variant, index, span)),
            None => (0, self.no_field(ty, label, span).ty),
        }
    }

    fn no_field(&self, ty: &Ty, label: Name, span: Span) -> Expr {
        let item = self.solver.table.peek(ty).adt().map(|name| self.program().item(name));
        let builtin = item.filter(|item| self.program().in_library(item.name));
        let help = builtin.map(|item| {
            format!("\nhelp: this is the built-in type; for your own, write `self::{}`", item.label)
        });
        self.complain(
            span,
            format!("`{}` has no field `{label}`{}", self.show(ty), help.unwrap_or_default()),
        )
    }

    fn struct_literal(
        &mut self,
        node: &E,
        literal: &'a syn::ExprStruct,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let (ty, variant) = self.struct_path(literal.qself.as_ref(), &literal.path);
        self.follow_hint(&ty, hint);
        self.guard_type(node, &ty);
        let mut fields = Vec::new();
        for field in &literal.fields {
            let (index, field_ty) = self.named_field(&ty, variant, &field.member, span);
            fields.push((index, self.expr_as(&field.expr, &field_ty)));
        }
        let count = self.field_labels(&ty, variant).len();
        let Some(base) = &literal.rest else {
            if (0..count).any(|index| fields.iter().all(|field| field.0 != index))
                || fields.len() > count
            {
                return self.complain(span, "each field must be given once");
            }
            return Expr::new(Kind::Aggregate(variant, fields), ty, span);
        };
        // The fields written come first, then the base.
        let mut statements = Vec::new();
        for (_, value) in &mut fields {
            let (statement, local) = self.store("field", value.take(), false);
            statements.push(statement);
            *value = self.local(local, span);
        }
        let base = self.expr_as(base, &ty);
        let (statement, base) = self.store("base", base, false);
        statements.push(statement);
        for index in 0..count {
            if fields.iter().all(|field| field.0 != index) {
                let field_ty = self.field_type(&ty, variant, index, span);
                fields.push((
                    index,
                    self.local(base, span).wrap(|base| Kind::Field(base, index), field_ty),
                ));
            }
        }
        Expr::new(Kind::Aggregate(variant, fields), ty.clone(), span)
            .wrap(|value| Kind::Block(statements, value), ty)
    }

    fn range(&mut self, range: &'a syn::ExprRange, span: Span) -> Expr {
        let bound = self.fresh(VarKind::Diverging);
        let mut fields: Vec<_> =
            range.start.iter().chain(&range.end).map(|end| self.expr_as(end, &bound)).collect();
        let name = match (range.start.is_some(), range.end.is_some(), range.limits) {
            (true, true, RangeLimits::HalfOpen(_)) => "std_Range",
            (true, true, RangeLimits::Closed(_)) => {
                fields.push(boolean(false, span));
                "std_RangeInclusive"
            }
            (true, false, _) => "std_RangeFrom",
            (false, true, RangeLimits::HalfOpen(_)) => "std_RangeTo",
            (false, true, RangeLimits::Closed(_)) => "std_RangeToInclusive",
            (false, false, _) => "std_RangeFull",
        };
        let ty = Ty::library(name, if fields.is_empty() { Vec::new() } else { vec![bound] });
        Expr::new(Kind::Aggregate(0, fields.into_iter().enumerate().collect()), ty, span)
    }

    fn field(&mut self, field: &'a syn::ExprField) -> Expr {
        let mut base = self.expr(&field.base, None);
        let (label, span, written) = (member_name(&field.member), base.span, base.ty.clone());
        loop {
            let ty = self.known_shape(&base.ty, span);
            let found = match &ty {
                Ty::Error => return Expr::error(span),
                Ty::Con(Head::Tuple, fields) => label
                    .parse()
                    .ok()
                    .and_then(|index: usize| Some((index, fields.get(index)?.clone()))),
                _ => self
                    .field_labels(&ty, 0)
                    .iter()
                    .position(|each| *each == label)
                    .map(|index| (index, self.field_type(&ty, 0, index, span))),
            };
            if let Some((index, ty)) = found {
                return base.wrap(|base| Kind::Field(base, index), ty);
            }
            let Ok(inner) = self.deref(base) else { return self.no_field(&written, label, span) };
            base = inner;
        }
    }

    fn index(&mut self, syntax: &'a syn::ExprIndex, span: Span) -> Expr {
        let (mut base, index) = (self.expr(&syntax.expr, None), self.expr(&syntax.index, None));
        let index_ty = self.shape(&index.ty);
        let is_position = self.solver.table.is_unknown(&index_ty)
            || self.solver.is(&index_ty, Class::Int)
            || index_ty.is(Head::Never);
        loop {
            let ty = self.known_shape(&base.ty, span);
            let is_indexable = |checker: &mut Self| {
                checker.implements("Index", vec![ty.clone(), index_ty.clone()], span)
            };
            match &ty {
                Ty::Error => return Expr::error(span),
                Ty::Con(Head::Array | Head::Slice, args) if is_position => {
                    let index = Box::new(self.coerce(index, &Ty::USIZE));
                    return Expr::new(Kind::Index(Box::new(base), index), args[0].clone(), span);
                }
                _ if is_indexable(self) => {
                    let generics = vec![ty, index_ty];
                    let output = self.project("Index_Output", generics.clone(), span);
                    // For a range, Rust reports a panic at the brackets.
                    base.span = syntax.bracket_token.span.open();
                    return overloaded_place(
                        "Index_index",
                        generics,
                        vec![base.borrow(false), index],
                        output,
                    );
                }
                _ => {}
            }
            let Ok(inner) = self.step_in(base) else {
                return self.complain(span, format!("`{}` cannot be indexed by `{}` in GPU code\nhelp: implement `Index` in the type's `#[gpu] mod`", self.show(&ty), self.show(&index_ty)));
            };
            base = inner;
        }
    }

    fn cast(&mut self, cast: &'a syn::ExprCast, span: Span) -> Expr {
        let (target, first_guard) = (self.written_type(&cast.ty, span), self.deferred.len());
        let value = self.expr(&cast.expr, Some(&target));
        // A literal takes its type from the cast, which a guard around it would prevent.
        if is_literal(&cast.expr) {
            self.deferred.truncate(first_guard);
            self.solver.table.unify(
                &value.ty,
                &if target.prim() == Some(Prim::Char) { Prim::U8.into() } else { target.clone() },
            );
        }
        match self.solver.table.peek(&target).head() {
            Some(Head::Prim(_) | Head::Assoc(_)) | None if !value.ty.is(Head::Never) => {
                value.wrap(Kind::Cast, target)
            }
            _ => self.coerce(value, &target),
        }
    }
}

/// Whether the expression ends in a literal that a cast's type reaches.
fn is_literal(expr: &E) -> bool {
    match innermost(expr) {
        E::Lit(_) => true,
        E::Unary(unary) => !matches!(unary.op, syn::UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

pub(super) fn boolean(value: bool, span: Span) -> Expr {
    Expr::new(Kind::Constant(Constant::Int(value.into())), Ty::BOOL, span)
}

pub(super) fn tuple_of(fields: Vec<Expr>, span: Span) -> Expr {
    let ty = Ty::tuple(fields.iter().map(|field| field.ty.clone()).collect());
    Expr::new(Kind::Aggregate(0, fields.into_iter().enumerate().collect()), ty, span)
}
