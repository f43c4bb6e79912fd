//! The conversions that Rust makes unasked.

use super::Checker;
use crate::ir::{Callee, Expr, Head, Kind, Name, Predicate, Ty};

impl<'a> Checker<'_, 'a> {
    /// An expression where a value of this type is wanted.
    pub(super) fn expr_as(&mut self, syntax: &'a syn::Expr, ty: &Ty) -> Expr {
        let expr = self.expr(syntax, Some(ty));
        self.coerce(expr, ty)
    }

    pub(super) fn coerce(&mut self, mut expr: Expr, target: &Ty) -> Expr {
        let (found, wanted) =
            (self.solver.table.peek(&expr.ty).clone(), self.solver.table.peek(target).clone());
        if found.is(Head::Never) {
            return if wanted.is(Head::Never) { expr } else { expr.wrap(Kind::Diverge, wanted) };
        }
        if found.referent().is_some() || wanted.referent().is_some() {
            let (found, wanted) = (self.shape(&found), self.shape(&wanted));
            if let (Some((from, was_mutable)), Some((to, mutable))) =
                (found.referent(), wanted.referent())
            {
                if was_mutable == mutable && self.solver.table.unify(from, to) {
                    return expr;
                }
                expr = expr.wrap(Kind::Deref, from.clone());
                return self.reborrow(expr, to, mutable);
            }
        }
        self.unify(&wanted, &found, expr.span);
        expr
    }

    /// A reference to `to`, from a place that leads there.
    fn reborrow(&mut self, mut place: Expr, to: &Ty, mutable: bool) -> Expr {
        loop {
            if self.solver.table.unify(&place.ty, to) {
                return self.borrow(place, mutable);
            }
            place = match self.step_in(place) {
                Ok(inner) => inner,
                Err(last) => {
                    self.unify(to, &last.ty, last.span);
                    return Expr::error(last.span);
                }
            };
        }
    }

    /// The next place that a field or method is looked for: behind a pointer, or an array as a slice.
    pub(super) fn step_in(&mut self, place: Expr) -> Result<Expr, Box<Expr>> {
        match self.shape(&place.ty) {
            Ty::Con(Head::Array, args) => {
                let slice = Ty::slice(args[0].clone());
                Ok(place
                    .borrow(false)
                    .wrap(Kind::Unsize, slice.clone().reference(false))
                    .wrap(Kind::Deref, slice))
            }
            _ => self.deref(place),
        }
    }

    /// `*place`, or the place back if it is no pointer.
    pub(super) fn deref(&mut self, place: Expr) -> Result<Expr, Box<Expr>> {
        let (ty, span) = (self.shape(&place.ty), place.span);
        if let Some((inner, _)) = ty.referent() {
            return Ok(place.wrap(Kind::Deref, inner.clone()));
        }
        let goal = Predicate::new(Name::new("Deref"), vec![ty.clone()]);
        let is_pointer = matches!(ty, Ty::Con(Head::Adt(_), _) | Ty::Param(_))
            && self.solver.may(|solver| {
                solver.require(goal, span);
                true
            });
        if !is_pointer {
            return Err(Box::new(place));
        }
        let target = self.project("Deref_Target", vec![ty.clone()], span);
        Ok(overloaded_place("Deref_deref", vec![ty], vec![place.borrow(false)], target))
    }

    pub(super) fn borrow(&mut self, mut place: Expr, mutable: bool) -> Expr {
        if mutable {
            self.make_mutable(&mut place);
        }
        place.borrow(mutable)
    }

    /// A place is first read as if for reading. This turns each step to it into its mutable form.
    pub(super) fn make_mutable(&mut self, place: &mut Expr) {
        let pointer = match &mut place.kind {
            Kind::Field(base, _) | Kind::Index(base, _) => return self.make_mutable(base),
            Kind::Deref(pointer) => pointer,
            _ => return,
        };
        if self.shape(&pointer.ty).is(Head::Ref(true)) {
            // In C++ a pointer stays mutable however it was reached, but an overloaded step does not.
            if matches!(pointer.kind, Kind::Field(..) | Kind::Index(..) | Kind::Deref(_)) {
                self.make_mutable(pointer);
            }
            return;
        }
        let span = pointer.span;
        let receiver = match &mut pointer.kind {
            Kind::Unsize(receiver) => &mut **receiver,
            Kind::Call(callee, args) if matches!(&*callee.name, "Index_index" | "Deref_deref") => {
                let (trait_, method) = if &*callee.name == "Index_index" {
                    ("IndexMut", "IndexMut_index_mut")
                } else {
                    ("DerefMut", "DerefMut_deref_mut")
                };
                self.require(trait_, callee.args.clone(), span);
                callee.name = Name::new(method);
                &mut args[0]
            }
            _ => return,
        };
        if let Kind::Borrow(inner) = &mut receiver.kind {
            *receiver = self.borrow(inner.take(), true);
            pointer.ty = place.ty.clone().reference(true);
        }
    }
}

/// `*method(args)`, as `Index` and `Deref` give places.
pub(super) fn overloaded_place(method: &str, generics: Vec<Ty>, args: Vec<Expr>, ty: Ty) -> Expr {
    let span = args[0].span;
    Expr::new(
        Kind::Call(Callee::new(Name::new(method), generics), args),
        ty.clone().reference(false),
        span,
    )
    .wrap(Kind::Deref, ty)
}
