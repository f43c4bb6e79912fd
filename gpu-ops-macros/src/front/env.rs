//! The place in the source where a name is read: its scope, its generics and what `Self` means.

use super::Unit;
use crate::ir::{Generic, Name, Predicate, Prim, Program, Ty};
use quote::ToTokens;
use std::fmt::Display;
use syn::{GenericParam, TypeParamBound, WherePredicate};

pub struct Env<'a> {
    pub program: &'a dyn Program,
    pub unit: &'a Unit<'a>,
    pub(super) scope: usize,
    pub(super) generics: Vec<Generic>,
    pub(super) predicates: Vec<Predicate>,
    pub(super) self_ty: Option<Ty>,
    /// The trait being declared or implemented.
    pub(super) self_trait: Option<Predicate>,
    /// Bounds as written. `T::Item` searches them, and may come before them in the source.
    pub(super) written_bounds: Vec<(Name, &'a syn::Path)>,
    /// Whether `impl Trait` may stand here, as a new generic parameter.
    pub(super) takes_impl_trait: bool,
    /// Whether `_` may stand here, which it cannot in a declaration.
    pub(super) infers: bool,
}

impl<'a> Env<'a> {
    pub fn new(program: &'a dyn Program, unit: &'a Unit<'a>, scope: usize) -> Self {
        Self {
            program,
            unit,
            scope,
            generics: Vec::new(),
            predicates: Vec::new(),
            self_ty: None,
            self_trait: None,
            written_bounds: Vec::new(),
            takes_impl_trait: false,
            infers: true,
        }
    }

    /// Reports an error, and gives the type that stands in.
    pub(super) fn error(&self, node: impl ToTokens, message: impl Display) -> Ty {
        self.unit.report.error(node, message);
        Ty::Error
    }

    /// What a `_` stands for. rustc reports one that is out of place.
    pub(super) fn hole(&self) -> Ty {
        if self.infers { Ty::HOLE } else { self.broken() }
    }

    pub(super) fn generic(&self, name: Name) -> Option<&Generic> {
        self.generics.iter().find(|generic| generic.name == name)
    }

    pub(super) fn add_type_param(&mut self, name: Name) -> Ty {
        self.generics.push(Generic { name, constant: None, default: None });
        Ty::Param(name)
    }

    pub(super) fn note_bounds(
        &mut self,
        param: Name,
        bounds: impl IntoIterator<Item = &'a TypeParamBound>,
    ) {
        for bound in bounds {
            if let TypeParamBound::Trait(bound) = bound {
                self.written_bounds.push((param, &bound.path));
            }
        }
    }

    /// Brings the parameters into scope. Their bounds wait for `add_bounds`, as they may name `Self`.
    pub fn add_params(&mut self, generics: &'a syn::Generics) {
        for param in &generics.params {
            match param {
                GenericParam::Lifetime(_) => {}
                GenericParam::Type(param) => {
                    let (name, default) =
                        (Name::of(&param.ident), param.default.as_ref().map(|ty| self.ty(ty)));
                    self.generics.push(Generic { name, constant: None, default });
                    self.note_bounds(name, &param.bounds);
                }
                GenericParam::Const(param) => {
                    let prim = self.ty(&param.ty).prim().unwrap_or(Prim::Usize);
                    let default = param.default.as_ref().map(|value| self.const_arg(value, prim));
                    self.generics.push(Generic {
                        name: Name::of(&param.ident),
                        constant: Some(prim),
                        default,
                    });
                }
            }
        }
        for clause in where_clauses(generics) {
            if let syn::Type::Path(path) = &clause.bounded_ty
                && let Some(ident) = path.path.get_ident()
            {
                self.note_bounds(Name::of(ident), &clause.bounds);
            }
        }
    }

    pub fn add_bounds(&mut self, generics: &'a syn::Generics) {
        for param in generics.type_params() {
            self.bound(&Ty::Param(Name::of(&param.ident)), &param.bounds);
        }
        for clause in where_clauses(generics) {
            let subject = self.ty(&clause.bounded_ty);
            self.bound(&subject, &clause.bounds);
        }
    }

    pub(super) fn bound(
        &mut self,
        subject: &Ty,
        bounds: impl IntoIterator<Item = &'a TypeParamBound>,
    ) {
        for bound in bounds {
            if let TypeParamBound::Trait(bound) = bound {
                let predicates = self.predicates_of(subject, &bound.path);
                self.predicates.extend(predicates);
            }
        }
    }
}

fn where_clauses(generics: &syn::Generics) -> impl Iterator<Item = &syn::PredicateType> {
    let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    clauses.filter_map(
        |clause| if let WherePredicate::Type(clause) = clause { Some(clause) } else { None },
    )
}
