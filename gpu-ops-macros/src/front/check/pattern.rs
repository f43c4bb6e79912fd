//! Patterns, with Rust's default binding modes made explicit.

use super::path::Value;
use super::{Checker, start_of};
use crate::front::Guard;
use crate::front::resolve::{Segment, is_capitalised, plain, segments};
use crate::ir::{Expr, Head, Kind, Name, Op, Pat, PatKind, Ty};
use proc_macro2::Span;
use syn::Pat as P;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

#[derive(Clone, Copy)]
struct Mode {
    /// Whether a plain name borrows what it matches, and if so whether mutably.
    borrows: Option<bool>,
    /// Whether the pattern may fail, so that a name in it can be a const or a variant.
    refutable: bool,
}

impl<'a> Checker<'_, 'a> {
    /// Reads a pattern, and brings its variables into scope.
    pub(super) fn declare(&mut self, syntax: &'a P, ty: &Ty, refutable: bool) -> Pat {
        let pat = self.pattern(syntax, ty, Mode { borrows: None, refutable });
        self.visible.extend(self.binding.drain(..).map(|(name, local)| (name, Some(local))));
        pat
    }

    /// `declare`, for a pattern that may borrow from the place that it matches.
    pub(super) fn declare_for(&mut self, syntax: &'a P, value: &mut Expr, refutable: bool) -> Pat {
        let pat = self.declare(syntax, &value.ty.clone(), refutable);
        if pat.borrows(&|local| self.solver.table.peek(&self.locals[local].ty).is(Head::Ref(true)))
        {
            self.make_mutable(value);
        }
        pat
    }

    fn pattern(&mut self, syntax: &'a P, ty: &Ty, mode: Mode) -> Pat {
        let kind = match syntax {
            P::Paren(inner) => return self.pattern(&inner.pat, ty, mode),
            P::Type(typed) => {
                let span = typed.colon_token.span;
                let written = self.written_type(&typed.ty, span);
                self.unify(&written, ty, span);
                return self.pattern(&typed.pat, ty, mode);
            }
            P::Wild(_) | P::Rest(_) => PatKind::Wild,
            P::Or(or) => {
                PatKind::Any(or.cases.iter().map(|case| self.pattern(case, ty, mode)).collect())
            }
            P::Ident(ident) if !self.names_item(ident, mode) => {
                self.binding(syntax, ident, ty, mode)
            }
            P::Reference(reference) => {
                let inner = self.solver.fresh();
                let known = self.shape(ty);
                self.unify(
                    &inner.clone().reference(reference.mutability.is_some()),
                    &known,
                    reference.and_token.span,
                );
                PatKind::Deref(Box::new(self.pattern(
                    &reference.pat,
                    &inner,
                    Mode { borrows: None, ..mode },
                )))
            }
            _ => match self.shape(ty).referent() {
                Some((inner, mutable)) => {
                    let borrows = Some(mutable && mode.borrows != Some(false));
                    PatKind::Deref(Box::new(self.pattern(syntax, inner, Mode { borrows, ..mode })))
                }
                None => self.structure(syntax, ty, mode),
            },
        };
        Pat { kind, ty: ty.clone() }
    }

    fn names_item(&self, ident: &syn::PatIdent, mode: Mode) -> bool {
        let (name, is_bare) = (
            Name::of(&ident.ident),
            ident.by_ref.is_none() && ident.mutability.is_none() && ident.subpat.is_none(),
        );
        is_bare && (self.env.is_item(name) || (mode.refutable && is_capitalised(name)))
    }

    fn binding(&mut self, node: &P, ident: &'a syn::PatIdent, ty: &Ty, mode: Mode) -> PatKind {
        let (name, is_mut) = (Name::of(&ident.ident), ident.mutability.is_some());
        let borrows =
            if ident.by_ref.is_some() { Some(is_mut) } else { mode.borrows.filter(|_| !is_mut) };
        let local_ty = borrows.map_or_else(|| ty.clone(), |mutable| ty.clone().reference(mutable));
        // Each alternative of an or-pattern binds the same variables.
        let local = match self.binding.iter().find(|bound| bound.0 == name) {
            Some(&(_, local)) => {
                self.unify(&self.locals[local].ty.clone(), &local_ty, ident.ident.span());
                local
            }
            None => {
                let local = self.new_local(name, local_ty, is_mut && ident.by_ref.is_none());
                self.binding.push((name, local));
                local
            }
        };
        if mode.refutable {
            self.guard(node, Guard::Binding);
        }
        let inner = ident
            .subpat
            .as_ref()
            .map_or_else(|| Pat::wild(ty.clone()), |inner| self.pattern(&inner.1, ty, mode));
        PatKind::Bind(local, borrows.is_some(), Box::new(inner))
    }

    /// A pattern that looks into a value, which is known not to be a reference.
    fn structure(&mut self, syntax: &'a P, ty: &Ty, mode: Mode) -> PatKind {
        match syntax {
            P::Tuple(tuple) => {
                let span = tuple.paren_token.span.open();
                let mut types = self.shape(ty).args().to_vec();
                if !tuple.elems.iter().any(|field| matches!(field, P::Rest(_))) {
                    types = tuple.elems.iter().map(|_| self.fresh_like(ty)).collect();
                    self.unify(&Ty::tuple(types.clone()), ty, span);
                }
                PatKind::Fields(0, self.positional(&tuple.elems, &types, mode))
            }
            P::TupleStruct(tuple) => {
                let span = tuple.paren_token.span.open();
                let (written, variant) = self.struct_path(tuple.qself.as_ref(), &tuple.path);
                self.unify(&written, ty, span);
                let types: Vec<_> = (0..self.field_labels(&written, variant).len())
                    .map(|index| self.field_type(&written, variant, index, span))
                    .collect();
                PatKind::Fields(variant, self.positional(&tuple.elems, &types, mode))
            }
            P::Struct(record) => {
                let span = record.brace_token.span.open();
                let (written, variant) = self.struct_path(record.qself.as_ref(), &record.path);
                self.unify(&written, ty, span);
                let fields = record.fields.iter().map(|field| {
                    let (index, ty) = self.named_field(&written, variant, &field.member, span);
                    (index, self.pattern(&field.pat, &ty, mode))
                });
                PatKind::Fields(variant, fields.collect())
            }
            P::Slice(slice) => self.elements(slice, ty, mode),
            P::Lit(literal) => {
                let value = self.literal(&literal.lit);
                self.compare(vec![(Op::Eq, value)], ty)
            }
            P::Range(range) => {
                let upper = if matches!(range.limits, syn::RangeLimits::Closed(_)) {
                    Op::Le
                } else {
                    Op::Lt
                };
                let ends = [(Op::Ge, &range.start), (upper, &range.end)]
                    .into_iter()
                    .filter_map(|(op, end)| Some((op, end.as_deref()?)));
                let tests = ends
                    .map(|(op, end)| (op, Expr { span: start_of(end), ..self.expr(end, None) }))
                    .collect();
                self.compare(tests, ty)
            }
            P::Path(path) => {
                self.path_pattern(path.qself.as_ref(), &segments(&path.path.segments), ty)
            }
            P::Ident(ident) => self.path_pattern(None, &[plain(&ident.ident)], ty),
            other => {
                self.refuse(other, "this kind of pattern is not available in GPU code\nhelp: write it out, without a macro");
                PatKind::Wild
            }
        }
    }

    /// A new variable, or the error type for the parts of one.
    fn fresh_like(&mut self, whole: &Ty) -> Ty {
        if *self.solver.table.peek(whole) == Ty::Error { Ty::Error } else { self.solver.fresh() }
    }

    /// The fields of a tuple or tuple struct, some of which `..` may skip.
    fn positional(
        &mut self,
        pats: &'a Punctuated<P, syn::Token![,]>,
        types: &[Ty],
        mode: Mode,
    ) -> Vec<(usize, Pat)> {
        let (mut fields, mut skipped) = (Vec::new(), 0);
        for (position, pat) in pats.iter().enumerate() {
            if matches!(pat, P::Rest(_)) {
                skipped = types.len().wrapping_sub(pats.len());
                continue;
            }
            let index = position.wrapping_add(skipped);
            let ty = types.get(index).cloned().unwrap_or_else(|| {
                self.complain(pat.span(), "this pattern has too many fields").ty
            });
            fields.push((index, self.pattern(pat, &ty, mode)));
        }
        fields
    }

    fn elements(&mut self, slice: &'a syn::PatSlice, ty: &Ty, mode: Mode) -> PatKind {
        let span = slice.bracket_token.span.open();
        let is_rest = |pat: &P| {
            matches!(pat, P::Rest(_))
                || matches!(pat, P::Ident(syn::PatIdent { subpat: Some((_, inner)), .. }) if matches!(**inner, P::Rest(_)))
        };
        let (rest_at, count, element) =
            (slice.elems.iter().position(is_rest), slice.elems.len(), self.fresh_like(ty));
        let rest_ty = if self.shape(ty).is(Head::Slice) {
            self.unify(&Ty::slice(element.clone()), ty, span);
            ty.clone()
        } else {
            let len =
                if rest_at.is_some() { self.solver.fresh() } else { Ty::Const(count as i128) };
            self.unify(&Ty::array(element.clone(), len.clone()), ty, span);
            match self.shape(&len) {
                Ty::Const(len) => {
                    Ty::array(element.clone(), Ty::Const((len + 1 - count as i128).max(0)))
                }
                _ => self.complain(span, "the length of this array must be known here").ty,
            }
        };
        let mut pats: Vec<_> = slice
            .elems
            .iter()
            .map(|pat| self.pattern(pat, if is_rest(pat) { &rest_ty } else { &element }, mode))
            .collect();
        let last = pats.split_off(rest_at.map_or(count, |index| index + 1));
        let rest = rest_at.and_then(|_| pats.pop()).map(Box::new);
        PatKind::Elements(pats, rest, last)
    }

    fn compare(&mut self, tests: Vec<(Op, Expr)>, ty: &Ty) -> PatKind {
        for (_, bound) in &tests {
            if matches!(bound.kind, Kind::Str(_)) {
                self.env
                    .unit
                    .report
                    .error_at(bound.span, "GPU code cannot compare strings\nhelp: use an enum");
            } else {
                self.unify(ty, &bound.ty, bound.span);
            }
        }
        PatKind::Compare(tests)
    }

    fn path_pattern(
        &mut self,
        qself: Option<&'a syn::QSelf>,
        path: &[Segment<'a>],
        ty: &Ty,
    ) -> PatKind {
        let span: Span = path[0].ident.span();
        match self.item_value(qself, path) {
            Value::Variant(written, variant) => {
                self.unify(&written, ty, span);
                PatKind::Fields(variant, Vec::new())
            }
            value => {
                let constant = self.value_expr(value, span);
                self.compare(vec![(Op::Eq, constant)], ty)
            }
        }
    }
}
