//! Inference variables and unification, with rollback.

use crate::ir::{Head, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum VarKind {
    Any,
    /// Of an integer literal; `i32` if nothing decides.
    Int,
    /// Of a float literal; `f64` if nothing decides.
    Float,
    /// Of an expression that never finishes; `()` if nothing decides.
    Diverging,
}

#[derive(Default)]
pub struct Table {
    vars: Vec<(VarKind, Option<Ty>)>,
    /// The variables bound so far, in order.
    trail: Vec<usize>,
    /// The library writes literals of a generic type, which Rust does not allow.
    pub generic_literals: bool,
}

impl Table {
    pub fn fresh(&mut self, kind: VarKind) -> Ty {
        self.vars.push((kind, None));
        Ty::Var(self.vars.len() - 1)
    }

    /// The type, with its outermost variable replaced if that is bound.
    pub fn peek<'a>(&'a self, mut ty: &'a Ty) -> &'a Ty {
        while let Ty::Var(var) = ty
            && let Some(value) = &self.vars[*var].1
        {
            ty = value;
        }
        ty
    }

    /// The type, with every bound variable replaced.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.peek(ty).map_args(|arg| self.resolve(arg))
    }

    /// The kind of the unbound variable that this type is, if it is one.
    pub fn var_kind(&self, ty: &Ty) -> Option<VarKind> {
        if let Ty::Var(var) = self.peek(ty) { Some(self.vars[*var].0) } else { None }
    }

    /// Whether nothing at all is known of the type.
    pub fn is_unknown(&self, ty: &Ty) -> bool {
        matches!(self.var_kind(ty), Some(VarKind::Any | VarKind::Diverging))
    }

    pub fn unbound(&self) -> Vec<(Ty, VarKind)> {
        let open = self.vars.iter().enumerate().filter(|(_, var)| var.1.is_none());
        open.map(|(index, var)| (Ty::Var(index), var.0)).collect()
    }

    /// Grows with every binding, and is a point to roll back to.
    pub fn progress(&self) -> usize {
        self.trail.len()
    }

    pub fn roll_back(&mut self, progress: usize) {
        for var in self.trail.drain(progress..) {
            self.vars[var].1 = None;
        }
    }

    /// Makes two types equal, or changes nothing.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        self.unify_all(std::slice::from_ref(a), std::slice::from_ref(b))
    }

    pub fn unify_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        let start = self.progress();
        let equal = a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.equate(a, b));
        if !equal {
            self.roll_back(start);
        }
        equal
    }

    fn equate(&mut self, a: &Ty, b: &Ty) -> bool {
        match (self.peek(a), self.peek(b)) {
            (Ty::Var(a), Ty::Var(b)) => {
                // The newer variable points to the older, which keeps chains short.
                let (old, new) = (*a.min(b), *a.max(b));
                old == new || self.bind(new, Ty::Var(old)) || self.bind(old, Ty::Var(new))
            }
            (Ty::Var(var), ty) | (ty, Ty::Var(var)) => self.bind(*var, ty.clone()),
            (Ty::Error, _) | (_, Ty::Error) => true,
            (Ty::Con(f, a), Ty::Con(g, b)) => f == g && self.unify_all(&a.clone(), &b.clone()),
            (a, b) => a == b,
        }
    }

    fn bind(&mut self, var: usize, ty: Ty) -> bool {
        let kind = self.vars[var].0;
        let fits = match (kind, &ty) {
            (VarKind::Any, Ty::Var(_)) | (_, Ty::Error) => true,
            (VarKind::Diverging, Ty::Var(other)) => self.vars[*other].0 != VarKind::Any,
            (VarKind::Any | VarKind::Diverging, _) => !self.occurs(var, &ty),
            (_, Ty::Var(other)) => self.vars[*other].0 == kind,
            (_, Ty::Param(_) | Ty::Con(Head::Assoc(_), _)) => self.generic_literals,
            (VarKind::Int, _) => ty.prim().is_some_and(|prim| prim.is_int()),
            (VarKind::Float, _) => ty.prim().is_some_and(|prim| prim.is_float()),
        };
        if fits {
            self.vars[var].1 = Some(ty);
            self.trail.push(var);
        }
        fits
    }

    fn occurs(&self, var: usize, ty: &Ty) -> bool {
        match self.peek(ty) {
            Ty::Var(other) => *other == var,
            ty => ty.args().iter().any(|arg| self.occurs(var, arg)),
        }
    }
}
