//! Computes consts at build time: array lengths need them, and tables become device data.

use super::{
    Body, Callee, Constant, Expr, Head, Kind, Name, Pat, PatKind, Prim, Program, Substitution,
    TargetId, Ty,
};
use std::cell::Cell;

/// Steps before giving up, which take about a second. The device then computes the const itself.
const FUEL: usize = 4_000_000;
const MAX_CALL_DEPTH: usize = 32;

/// The value of a body of no arguments, unless it does something that is not modelled here.
pub fn evaluate(program: &dyn Program, body: &Body, generics: Substitution) -> Option<Constant> {
    run(program, body, generics, Vec::new(), &Cell::new(FUEL), 0).ok()
}

enum Exit {
    Break(TargetId, Constant),
    Continue(TargetId),
    Return(Constant),
    Unknown,
}

type Outcome<T = Constant> = Result<T, Exit>;

fn known<T>(value: Option<T>) -> Outcome<T> {
    value.ok_or(Exit::Unknown)
}

/// A shared reference is modelled by a copy of what it points to, which cannot change meanwhile.
struct Frame<'a> {
    program: &'a dyn Program,
    generics: Substitution<'a>,
    locals: Vec<Constant>,
    fuel: &'a Cell<usize>,
    depth: usize,
}

fn run(
    program: &dyn Program,
    body: &Body,
    generics: Substitution,
    args: Vec<Constant>,
    fuel: &Cell<usize>,
    depth: usize,
) -> Outcome {
    known((body.cuda.is_none() && depth < MAX_CALL_DEPTH).then_some(()))?;
    let mut frame =
        Frame { program, generics, locals: vec![Constant::UNIT; body.locals.len()], fuel, depth };
    for (pat, arg) in body.main.params.iter().zip(&args) {
        frame.matches(pat, arg)?;
    }
    match frame.value(&body.main.value) {
        Err(Exit::Return(value)) => Ok(value),
        outcome => outcome,
    }
}

impl Frame<'_> {
    fn spend(&self, steps: usize) -> Outcome<()> {
        self.fuel.set(known(self.fuel.get().checked_sub(steps))?);
        Ok(())
    }

    fn prim(&self, ty: &Ty) -> Outcome<Prim> {
        known(ty.prim().or_else(|| match self.generics.apply(ty) {
            // The library casts to `T::Signed` and `T::Unsigned`.
            Ty::Con(Head::Assoc(name), args)
                if matches!(&*name, "Number_Signed" | "Number_Unsigned") =>
            {
                Some(args[0].prim()?.with_sign(&*name == "Number_Signed"))
            }
            ty => ty.prim(),
        }))
    }

    fn number(&self, ty: &Ty) -> Outcome<i128> {
        if let Ty::Const(value) = self.generics.apply(ty) { Ok(value) } else { Err(Exit::Unknown) }
    }

    fn test(&mut self, expr: &Expr) -> Outcome<bool> {
        Ok(self.value(expr)? == Constant::Int(1))
    }

    fn value(&mut self, expr: &Expr) -> Outcome {
        self.spend(1)?;
        Ok(match &expr.kind {
            Kind::Constant(value) if expr.ty.is_closed() => value.clone(),
            // The library's literals can have a generic type.
            Kind::Constant(value) => {
                let from = if value.as_int().is_some() { Prim::I128 } else { Prim::F64 };
                known(value.cast(from, self.prim(&expr.ty)?))?
            }
            Kind::ConstParam(name) => Constant::Int(self.number(&Ty::Param(*name))?),
            Kind::Local(_) | Kind::Field(..) | Kind::Index(..) => self.place(expr)?.clone(),
            Kind::Borrow(_) if expr.ty.is(Head::Ref(true)) => return Err(Exit::Unknown),
            Kind::Borrow(inner)
            | Kind::Deref(inner)
            | Kind::Unsize(inner)
            | Kind::Diverge(inner) => self.value(inner)?,
            Kind::Call(callee, args) => self.call(callee, args, &expr.ty)?,
            Kind::Aggregate(variant, fields) => {
                let mut values = vec![Constant::UNIT; fields.len()];
                for (index, field) in fields {
                    values[*index] = self.value(field)?;
                }
                Constant::Aggregate(*variant, values)
            }
            Kind::Repeat(element) => {
                let (len, element) =
                    (self.number(&expr.ty.args()[1])? as usize, self.value(element)?);
                self.spend(len.saturating_mul(size(&element)))?;
                Constant::Aggregate(0, vec![element; len])
            }
            Kind::Cast(inner) => {
                let (value, from) = match (self.value(inner)?, inner.ty.adt()) {
                    (Constant::Aggregate(variant, _), Some(adt)) => {
                        let item = self.program.item(adt);
                        (
                            Constant::Int(known(item.adt())?.variants[variant].discriminant),
                            Prim::I128,
                        )
                    }
                    (value, _) => (value, self.prim(&inner.ty)?),
                };
                known(value.cast(from, self.prim(&expr.ty)?))?
            }
            Kind::Operate(op, _, operands) => {
                let a = self.value(&operands[0])?;
                let b = operands.get(1).map_or(Ok(a.clone()), |b| self.value(b))?;
                known(a.operate(*op, &b, self.prim(&operands[0].ty)?))?
            }
            Kind::And(a, b) => Constant::Int((self.test(a)? && self.test(b)?).into()),
            Kind::Or(a, b) => Constant::Int((self.test(a)? || self.test(b)?).into()),
            Kind::Matches(pat, value) => {
                let value = self.value(value)?;
                Constant::Int(self.matches(pat, &value)?.into())
            }
            _ => return self.control(expr),
        })
    }

    fn control(&mut self, expr: &Expr) -> Outcome {
        match &expr.kind {
            Kind::Assign(place, value) => {
                let value = self.value(value)?;
                *self.place(place)? = value;
            }
            Kind::Update(op, _, place, value) => {
                let (value, prim) = (self.value(value)?, self.prim(&place.ty)?);
                let place = self.place(place)?;
                *place = known(place.operate(*op, &value, prim))?;
            }
            Kind::Block(statements, value) => {
                for statement in statements {
                    self.value(statement)?;
                }
                return self.value(value);
            }
            Kind::Let(_, None, _) => {}
            Kind::Let(pat, Some(value), otherwise) => {
                let value = self.value(value)?;
                if !self.matches(pat, &value)? {
                    return self.value(known(otherwise.as_ref())?);
                }
            }
            Kind::If(condition, then, otherwise) => {
                let branch = if self.test(condition)? { then } else { otherwise };
                return self.value(branch);
            }
            Kind::Match(value, arms) => {
                let value = self.value(value)?;
                for arm in arms {
                    if !self.matches(&arm.pat, &value)? {
                        continue;
                    }
                    if arm.guard.as_ref().map_or(Ok(true), |guard| self.test(guard))? {
                        return self.value(&arm.value);
                    }
                    // Rust would try the guard again for each other alternative.
                    known((!has_alternatives(&arm.pat)).then_some(()))?;
                }
                return Err(Exit::Unknown);
            }
            Kind::Loop(target, body) | Kind::Labelled(target, body) => loop {
                match self.value(body) {
                    Err(Exit::Break(to, value)) if to == *target => return Ok(value),
                    Err(Exit::Continue(to)) if to == *target => {}
                    Ok(_) if matches!(expr.kind, Kind::Loop(..)) => {}
                    outcome => return outcome,
                }
            },
            Kind::Break(target, value) => return Err(Exit::Break(*target, self.value(value)?)),
            Kind::Continue(target) => return Err(Exit::Continue(*target)),
            Kind::Return(value) => return Err(Exit::Return(self.value(value)?)),
            _ => return Err(Exit::Unknown),
        }
        Ok(Constant::UNIT)
    }

    fn place(&mut self, expr: &Expr) -> Outcome<&mut Constant> {
        let (base, index) = match &expr.kind {
            Kind::Local(local) => return Ok(&mut self.locals[*local]),
            Kind::Deref(inner) => return self.place(inner),
            Kind::Field(base, index) => (base, *index),
            Kind::Index(base, index) => (base, known(self.value(index)?.as_int())? as usize),
            _ => {
                let temporary = self.value(expr)?;
                self.spend(size(&temporary))?;
                self.locals.push(temporary);
                return known(self.locals.last_mut());
            }
        };
        let Constant::Aggregate(_, parts) = self.place(base)? else { return Err(Exit::Unknown) };
        known(parts.get_mut(index))
    }

    fn call(&mut self, callee: &Callee, args: &[Expr], ret: &Ty) -> Outcome {
        let values = args.iter().map(|arg| self.value(arg)).collect::<Outcome<Vec<_>>>()?;
        let callee =
            self.program.resolve(&Callee::new(callee.name, self.generics.all(&callee.args)));
        known((!callee.dispatched).then_some(()))?;
        if let Some(value) = self.intrinsic(callee.name, &callee.args, &values, ret) {
            return Ok(value);
        }
        let item = self.program.item(callee.name);
        if known(item.function())?.is_const_item {
            return known(self.program.value(callee.name, &callee.args));
        }
        let body = known(self.program.body(callee.name))?;
        run(self.program, &body, item.with(&callee.args), values, self.fuel, self.depth + 1)
    }

    /// The library functions written in CUDA that consts are built from.
    fn intrinsic(
        &self,
        name: Name,
        generics: &[Ty],
        values: &[Constant],
        ret: &Ty,
    ) -> Option<Constant> {
        let prim = generics.first().and_then(Ty::prim);
        Some(match (&*name, values) {
            ("Slice_len", [Constant::Aggregate(_, elements)]) => {
                Constant::Int(elements.len() as i128)
            }
            ("std_bit_width", []) => Constant::Int(prim?.bits().into()),
            ("Float_to_bits", [Constant::Float(bits)]) => Constant::Int((*bits).into()),
            ("Float_from_bits", [Constant::Int(bits)]) => Constant::Float(*bits as u64),
            ("Float_sqrt", [x]) => Constant::float(x.as_float(prim?)?.sqrt(), self.prim(ret).ok()?),
            (name, [Constant::Int(x)]) => Constant::Int(bits(name, *x, prim?)?),
            (name, [Constant::Int(a), Constant::Int(b)]) => {
                Constant::Int(overflows(name, *a, *b, prim?)?.into())
            }
            _ => return None,
        })
    }

    fn matches(&mut self, pat: &Pat, value: &Constant) -> Outcome<bool> {
        let parts: Vec<(&Pat, &Constant)> = match (&pat.kind, value) {
            (PatKind::Wild, _) => Vec::new(),
            (PatKind::Bind(local, false, inner), _) => {
                self.locals[*local] = value.clone();
                vec![(inner, value)]
            }
            (PatKind::Deref(inner), _) => vec![(inner, value)],
            (PatKind::Fields(wanted, _), Constant::Aggregate(variant, _)) if wanted != variant => {
                return Ok(false);
            }
            (PatKind::Fields(_, fields), Constant::Aggregate(_, values)) => {
                fields.iter().map(|(index, pat)| (pat, &values[*index])).collect()
            }
            (PatKind::Elements(pats, None, _), Constant::Aggregate(_, values))
                if pats.len() == values.len() =>
            {
                pats.iter().zip(values).collect()
            }
            (PatKind::Compare(tests), _) => {
                for (op, bound) in tests {
                    if known(value.operate(*op, &self.value(bound)?, self.prim(&pat.ty)?))?
                        != Constant::Int(1)
                    {
                        return Ok(false);
                    }
                }
                Vec::new()
            }
            (PatKind::Any(options), _) => {
                return options
                    .iter()
                    .try_fold(false, |hit, option| Ok(hit || self.matches(option, value)?));
            }
            _ => return Err(Exit::Unknown),
        };
        parts.into_iter().try_fold(true, |all, (pat, value)| Ok(all && self.matches(pat, value)?))
    }
}

/// The intrinsics that count or move the bits of an integer.
fn bits(name: &str, x: i128, prim: Prim) -> Option<i128> {
    let at_top = x << (128 - prim.bits());
    match name {
        "Int_count_ones" => Some(at_top.count_ones().into()),
        "Int_leading_zeros" => Some(at_top.leading_zeros().min(prim.bits()).into()),
        "Int_reverse_bits" => Some(prim.wrap(at_top.reverse_bits())),
        _ => None,
    }
}

/// The intrinsics that tell whether an operation overflows.
fn overflows(name: &str, a: i128, b: i128, prim: Prim) -> Option<bool> {
    let (x, y) = (a.cast_unsigned(), b.cast_unsigned());
    let (signed, unsigned) = match name {
        "std_add_overflows" => (a.checked_add(b), x.checked_add(y)),
        "std_sub_overflows" => (a.checked_sub(b), x.checked_sub(y)),
        "std_mul_overflows" => (a.checked_mul(b), x.checked_mul(y)),
        "std_div_overflows" => (if b == -1 { a.checked_neg() } else { Some(0) }, Some(0)),
        _ => return None,
    };
    let exact = if prim.is_signed() { signed } else { unsigned.map(u128::cast_signed) };
    Some(exact.is_none_or(|exact| prim.wrap(exact) != exact))
}

fn has_alternatives(pat: &Pat) -> bool {
    matches!(pat.kind, PatKind::Any(_)) || pat.inner().into_iter().any(has_alternatives)
}

fn size(value: &Constant) -> usize {
    match value {
        Constant::Aggregate(_, parts) => 1 + parts.len() * parts.first().map_or(0, size),
        _ => 1,
    }
}
