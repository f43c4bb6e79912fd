//! Finds the method or associated item that Rust would choose.

use super::Checker;
use super::path::Value;
use crate::ir::{Expr, Function, Head, Item, Name, Owner, Ty};
use proc_macro2::Span;
use std::rc::Rc;

/// The library's traits that are in scope everywhere. Any other may or may not be.
const PRELUDE_TRAITS: [&str; 11] = [
    "Clone",
    "Default",
    "PartialEq",
    "PartialOrd",
    "Ord",
    "From",
    "Into",
    "Iterator",
    "IntoIterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
];

impl Checker<'_, '_> {
    /// The method, and the receiver as it takes it.
    pub(super) fn find_method(
        &mut self,
        mut receiver: Expr,
        label: Name,
        span: Span,
    ) -> Option<(Rc<Item>, Expr)> {
        let mut candidates = self.candidates(label);
        candidates.retain(|item| item.function().is_some_and(|function| function.takes_self));
        let written = receiver.ty.clone();
        loop {
            let ty = self.known_shape(&receiver.ty, span);
            if ty == Ty::Error {
                return None;
            }
            for borrows in [None, Some(false), Some(true)] {
                let passed =
                    borrows.map_or_else(|| ty.clone(), |mutable| ty.clone().reference(mutable));
                if let Some(item) = self.choose(
                    &candidates,
                    &ty,
                    &passed,
                    |function| function.params[0].clone(),
                    span,
                ) {
                    self.check_unambiguous(&item, &candidates, &ty, span);
                    return Some((
                        item,
                        if let Some(mutable) = borrows {
                            self.borrow(receiver, mutable)
                        } else {
                            receiver
                        },
                    ));
                }
            }
            let Ok(inner) = self.step_in(receiver) else {
                self.unknown_member(&written, label, span);
                return None;
            };
            receiver = inner;
        }
    }

    /// The function or const that `ty::label` is.
    pub(super) fn find_associated(&mut self, ty: &Ty, label: Name, span: Span) -> Option<Rc<Item>> {
        let owner = |function: &Function| {
            if let Owner::Inherent(owner) = &function.owner {
                owner.clone()
            } else {
                Ty::Param(Name::new("Self"))
            }
        };
        (*ty != Ty::Error).then(|| self.choose(&self.candidates(label), ty, ty, owner, span))?
    }

    pub(super) fn unknown_member(&self, ty: &Ty, label: Name, span: Span) -> Value {
        let mut ty = self.solver.table.resolve(ty);
        while let Some((inner, _)) = ty.referent() {
            ty = inner.clone();
        }
        // A generic parameter's bound may be what is missing.
        let follows_trouble = ty.any(&mut |ty| *ty == Ty::Error)
            || (matches!(ty, Ty::Param(_) | Ty::Var(_))
                && self.is_troubled()
                && !self.solver.is_numeric_literal(&ty));
        if follows_trouble {
            self.env.broken();
            return Value::Error;
        }
        let help = match ty.adt() {
            Some(name) if !self.program().in_library(name) => {
                "put its `impl` in the type's `#[gpu] mod`, and any `#[derive]` below `#[gpu]`"
            }
            Some(name) if &*name == "std_Vec" => {
                "GPU code has no heap, so a `Vec` can only be a read-only parameter; use an array, `[T; N]`"
            }
            _ if matches!(&*label, "to_vec" | "to_string" | "to_owned" | "collect" | "concat") => {
                "it allocates, and GPU code has no heap; fill an array with `std::array::from_fn`"
            }
            _ => {
                "docs/language.md lists the parts of std that are; for a `#[gpu]` trait's method, `use` the trait inside this function or module"
            }
        };
        self.env.unit.report.error_at(
            span,
            format!("`{}::{label}` is not available in GPU code\nhelp: {help}", self.show(&ty)),
        );
        Value::Error
    }

    fn candidates(&self, label: Name) -> Vec<Rc<Item>> {
        self.program()
            .members_named(label)
            .into_iter()
            .map(|name| self.program().item(name))
            .collect()
    }

    /// The best candidate whose `part` can be `wanted`, and whose bounds can then hold.
    fn choose(
        &mut self,
        candidates: &[Rc<Item>],
        base: &Ty,
        wanted: &Ty,
        part: impl Fn(&Function) -> Ty,
        span: Span,
    ) -> Option<Rc<Item>> {
        let mut fitting = Vec::new();
        for item in candidates {
            let Some(function) = item.function() else { continue };
            let fits = self.solver.may(|solver| {
                let args = solver.fresh_args(item);
                let fits = solver.table.unify(&item.with(&args).apply(&part(function)), wanted);
                if fits {
                    solver.require_bounds(item, &args, span);
                }
                fits
            });
            // A generic type has no inherent methods: the library's stand for those of a trait.
            let rank = match function.owner {
                Owner::Inherent(_)
                    if !matches!(base, Ty::Param(_) | Ty::Con(Head::Assoc(_), _)) =>
                {
                    0
                }
                _ if !self.program().in_library(item.name) => 1,
                Owner::Inherent(_) => 3,
                _ => 2,
            };
            fitting.extend(fits.then_some((rank, item)));
        }
        fitting.sort_by_key(|candidate| candidate.0);
        if let [(1, first), (1, _), ..] = fitting[..] {
            self.ambiguous(first, span);
        }
        fitting.first().map(|best| best.1.clone())
    }

    /// A trait's method wins over a later inherent one only if the trait is in scope, which a
    /// macro cannot see.
    fn check_unambiguous(&self, chosen: &Item, candidates: &[Rc<Item>], base: &Ty, span: Span) {
        let owner = |item: &Item| item.function().map(|function| function.owner.clone());
        let is_inherent = |item: &Rc<Item>| matches!(owner(item), Some(Owner::Inherent(ty)) if ty.adt().is_some() && ty.adt() == base.adt());
        if matches!(owner(chosen), Some(Owner::Trait(name)) if !PRELUDE_TRAITS.contains(&&*name))
            && candidates.iter().any(is_inherent)
        {
            self.ambiguous(chosen, span);
        }
    }

    fn ambiguous(&self, item: &Item, span: Span) {
        self.complain(span, format!("more than one `{0}` fits here, and the translator cannot see which is in scope\nhelp: write `Type::{0}(..)` or `Trait::{0}(..)`", item.label));
    }
}
