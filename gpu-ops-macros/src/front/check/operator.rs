//! Operators and assignments. Whether one is a scalar's or a trait's is settled in `finish`.

use super::{Checker, innermost};
use crate::infer::{Class, VarKind};
use crate::ir::{Domain, Expr, Kind, Name, Op, Pat, PatKind, Predicate, Ty};
use proc_macro2::Span;
use syn::{BinOp, Expr as E, UnOp};

/// The operator, and whether it assigns.
fn classify(op: &BinOp) -> Option<(Op, bool)> {
    Some(match op {
        BinOp::Add(_) => (Op::Add, false),
        BinOp::Sub(_) => (Op::Sub, false),
        BinOp::Mul(_) => (Op::Mul, false),
        BinOp::Div(_) => (Op::Div, false),
        BinOp::Rem(_) => (Op::Rem, false),
        BinOp::BitAnd(_) => (Op::BitAnd, false),
        BinOp::BitOr(_) => (Op::BitOr, false),
        BinOp::BitXor(_) => (Op::BitXor, false),
        BinOp::Shl(_) => (Op::Shl, false),
        BinOp::Shr(_) => (Op::Shr, false),
        BinOp::Eq(_) => (Op::Eq, false),
        BinOp::Ne(_) => (Op::Ne, false),
        BinOp::Lt(_) => (Op::Lt, false),
        BinOp::Le(_) => (Op::Le, false),
        BinOp::Gt(_) => (Op::Gt, false),
        BinOp::Ge(_) => (Op::Ge, false),
        BinOp::AddAssign(_) => (Op::Add, true),
        BinOp::SubAssign(_) => (Op::Sub, true),
        BinOp::MulAssign(_) => (Op::Mul, true),
        BinOp::DivAssign(_) => (Op::Div, true),
        BinOp::RemAssign(_) => (Op::Rem, true),
        BinOp::BitAndAssign(_) => (Op::BitAnd, true),
        BinOp::BitOrAssign(_) => (Op::BitOr, true),
        BinOp::BitXorAssign(_) => (Op::BitXor, true),
        BinOp::ShlAssign(_) => (Op::Shl, true),
        BinOp::ShrAssign(_) => (Op::Shr, true),
        _ => return None,
    })
}

impl<'a> Checker<'_, 'a> {
    /// Whether a library trait may hold.
    pub(super) fn implements(&mut self, trait_: &str, args: Vec<Ty>, span: Span) -> bool {
        self.solver.may(|solver| {
            solver.require(Predicate::new(Name::new(trait_), args), span);
            true
        })
    }

    fn operand(&mut self, syntax: &'a E) -> Expr {
        let (operand, ty) = (self.expr(syntax, None), self.fresh(VarKind::Diverging));
        let mut operand = self.coerce(operand, &ty);
        operand.ty = self.shape(&operand.ty);
        operand
    }

    /// The scalar type that this is, or is a reference to.
    fn scalar_of(&mut self, ty: &Ty) -> Option<Ty> {
        let inner = ty.referent().map_or(ty, |inner| inner.0);
        let inner = self.shape(inner);
        self.solver.is(&inner, Class::Scalar).then_some(inner)
    }

    /// Takes scalars out of their references and makes their types agree, if that is what they are.
    fn as_scalars(&mut self, op: Op, operands: &mut [Expr]) -> bool {
        let Some(types) =
            operands.iter().map(|operand| self.scalar_of(&operand.ty)).collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        if !op.shifts() && !self.solver.table.unify(&types[0], &types[types.len() - 1]) {
            return false;
        }
        for (operand, ty) in
            operands.iter_mut().zip(types).filter(|(operand, _)| operand.ty.referent().is_some())
        {
            *operand = operand.take().wrap(Kind::Deref, ty);
        }
        true
    }

    fn operate(&mut self, op: Op, mut operands: Vec<Expr>, span: Span) -> Expr {
        let is_scalar = self.as_scalars(op, &mut operands);
        let types: Vec<_> = operands.iter().map(|operand| operand.ty.clone()).collect();
        let ty = match (op.compares(), is_scalar) {
            (true, true) => Ty::BOOL,
            (false, true) => types[0].clone(),
            (true, false) => {
                self.require(op.names().0, types, span);
                Ty::BOOL
            }
            (false, false) => self.project(&format!("{}_Output", op.names().0), types, span),
        };
        Expr::new(Kind::Operate(op, Domain::Either, operands), ty, span)
    }

    pub(super) fn unary(&mut self, unary: &'a syn::ExprUnary, span: Span) -> Expr {
        let operand = self.operand(&unary.expr);
        match unary.op {
            UnOp::Neg(_) => self.operate(Op::Neg, vec![operand], span),
            UnOp::Not(_) => self.operate(Op::Not, vec![operand], span),
            _ if self.known_shape(&operand.ty, span) == Ty::Error => Expr::error(span),
            _ => self.deref(operand).unwrap_or_else(|operand| {
                self.complain(
                    span,
                    format!("`{}` cannot be dereferenced in GPU code", self.show(&operand.ty)),
                )
            }),
        }
    }

    pub(super) fn binary(&mut self, binary: &'a syn::ExprBinary, span: Span) -> Expr {
        let Some((op, assigns)) = classify(&binary.op) else {
            let (left, right) = (
                Box::new(self.expr_as(&binary.left, &Ty::BOOL)),
                Box::new(self.expr_as(&binary.right, &Ty::BOOL)),
            );
            return Expr::new(
                if matches!(binary.op, BinOp::And(_)) {
                    Kind::And(left, right)
                } else {
                    Kind::Or(left, right)
                },
                Ty::BOOL,
                span,
            );
        };
        let mut operands = vec![self.operand(&binary.left), self.operand(&binary.right)];
        if !assigns {
            return self.operate(op, operands, span);
        }
        self.make_mutable(&mut operands[0]);
        if !self.as_scalars(op, &mut operands) {
            self.require(
                &format!("{}Assign", op.names().0),
                operands.iter().map(|operand| operand.ty.clone()).collect(),
                span,
            );
        }
        Expr::new(
            Kind::Update(
                op,
                Domain::Either,
                Box::new(operands[0].take()),
                Box::new(operands[1].take()),
            ),
            Ty::UNIT,
            span,
        )
    }

    pub(super) fn assign(&mut self, assign: &'a syn::ExprAssign, span: Span) -> Expr {
        if !matches!(
            innermost(&assign.left),
            E::Tuple(_) | E::Array(_) | E::Infer(_) | E::Struct(_) | E::Call(_)
        ) {
            let place = self.expr(&assign.left, None);
            let value = self.expr_as(&assign.right, &place.ty);
            return self.assignment(place, value);
        }
        // `(a, b) = value` is `let (x, y) = value; a = x; b = y;`.
        let (value, mut assignments) = (self.operand(&assign.right), Vec::new());
        let pat = self.assignee(&assign.left, &value.ty, &mut assignments, span);
        assignments.insert(0, value.wrap(|value| Kind::Let(pat, Some(value), None), Ty::UNIT));
        Expr::unit(span).wrap(|unit| Kind::Block(assignments, unit), Ty::UNIT)
    }

    fn assignment(&mut self, mut place: Expr, value: Expr) -> Expr {
        self.make_mutable(&mut place);
        place.wrap(|place| Kind::Assign(place, Box::new(value)), Ty::UNIT)
    }

    fn assignee(&mut self, target: &'a E, ty: &Ty, assignments: &mut Vec<Expr>, span: Span) -> Pat {
        let is_rest = |part: &E| matches!(part, E::Range(_));
        let kind = match innermost(target) {
            E::Infer(_) => PatKind::Wild,
            E::Tuple(tuple) if !tuple.elems.iter().any(is_rest) => {
                let types: Vec<_> = tuple.elems.iter().map(|_| self.solver.fresh()).collect();
                self.unify(&Ty::tuple(types.clone()), ty, span);
                PatKind::Fields(
                    0,
                    tuple
                        .elems
                        .iter()
                        .zip(&types)
                        .map(|(field, ty)| self.assignee(field, ty, assignments, span))
                        .enumerate()
                        .collect(),
                )
            }
            E::Array(array) if !array.elems.iter().any(is_rest) => {
                let element = self.solver.fresh();
                self.unify(
                    &Ty::array(element.clone(), Ty::Const(array.elems.len() as i128)),
                    ty,
                    span,
                );
                PatKind::Elements(
                    array
                        .elems
                        .iter()
                        .map(|each| self.assignee(each, &element, assignments, span))
                        .collect(),
                    None,
                    Vec::new(),
                )
            }
            E::Tuple(_) | E::Array(_) | E::Struct(_) | E::Call(_) => {
                self.refuse(target, "GPU code assigns to whole tuples and arrays only\nhelp: take the value apart with `let` first");
                PatKind::Wild
            }
            _ => {
                let (place, local) =
                    (self.expr(target, None), self.new_local(Name::new("new"), ty.clone(), false));
                let value = self.coerce(self.local(local, span), &place.ty);
                assignments.push(self.assignment(place, value));
                return Pat::bind(local, ty.clone());
            }
        };
        Pat { kind, ty: ty.clone() }
    }
}
