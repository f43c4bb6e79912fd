//! Expressions as values and as places, in Rust's order of evaluation.

use super::function::{Dest, Operand, Writer};
use super::items::dispatcher;
use super::text::{field, param, payload, string};
use crate::ir::{Callee, Constant, Expr, Head, Kind, Ty, holds};

/// What a place is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    /// A temporary must then last as long as the reference may.
    Borrow,
    Change,
}

impl Access {
    fn with_address(self) -> Self {
        if self == Self::Read { Self::Borrow } else { self }
    }
}

impl Writer<'_> {
    pub fn value(&mut self, expr: &Expr) -> Operand {
        self.weight += 1;
        match &expr.kind {
            Kind::Constant(value) => Operand::fixed(self.text.constant(value, &expr.ty)),
            // A string can only ever become a fault's message, which is a format string.
            Kind::Str(text) => Operand::fixed(format!(
                "static_cast<char const*>({})",
                string(&text.replace('{', "{{").replace('}', "}}"))
            )),
            Kind::ConstParam(name) => Operand::fixed(param(*name)),
            Kind::Local(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) => {
                self.place(expr, Access::Read)
            }
            Kind::Borrow(place) => match &place.kind {
                Kind::Deref(pointer) => self.value(pointer),
                _ => {
                    let place = self.place(
                        place,
                        if expr.ty.is(Head::Ref(true)) { Access::Change } else { Access::Borrow },
                    );
                    Operand { text: format!("&{}", place.atom()), stable: false, atomic: false }
                }
            },
            Kind::Unsize(array) => {
                let array = self.value(array);
                Operand::of(format!("unsize({})", array.text), true, &[array])
            }
            Kind::Call(callee, args) => self.call(callee, args, expr),
            Kind::Aggregate(variant, fields) => {
                let operands = self.operands(fields.iter().map(|field| &field.1));
                let mut parts = vec![String::new(); fields.len()];
                fields
                    .iter()
                    .zip(&operands)
                    .for_each(|(field, operand)| parts[field.0].clone_from(&operand.text));
                Operand::of(self.text.aggregate(&expr.ty, *variant, &parts), true, &operands)
            }
            Kind::Repeat(element) => {
                let element = self.value(element);
                Operand::of(
                    format!("{}({})", self.text.applied("repeat", expr.ty.args()), element.text),
                    true,
                    &[element],
                )
            }
            Kind::Cast(value) => self.cast(value, &expr.ty),
            Kind::Operate(op, domain, operands) => self.operate(*op, *domain, operands, expr.span),
            Kind::And(left, right) => self.short_circuit(left, "&&", right),
            Kind::Or(left, right) => self.short_circuit(left, "||", right),
            Kind::Matches(pat, value) => {
                let place = self.subject(value, &[pat]);
                self.test_and_bind(pat, &place, None)
            }
            Kind::Closure(closure) => self.closure(closure, &expr.ty),
            Kind::Block(statements, value) if value.ty == expr.ty => {
                statements.iter().for_each(|statement| self.emit(statement, &Dest::Discard));
                self.value(value)
            }
            _ if has_no_value(expr) => {
                self.emit(expr, &Dest::Discard);
                Operand::fixed(format!("blank<{}>()", self.text.ty(&expr.ty)))
            }
            _ => {
                let (ty, name) = (self.text.ty(&expr.ty), self.fresh("t"));
                self.line(format!("{ty} {name};"));
                self.emit(expr, &Dest::Assign(name.clone()));
                Operand::fixed(name)
            }
        }
    }

    /// Values from left to right. One that a later one's statements could change is saved first.
    pub fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Operand> {
        let mut operands: Vec<_> =
            exprs.into_iter().map(|expr| (self.value(expr), self.frame.lines.len())).collect();
        let end = self.frame.lines.len();
        for (operand, position) in operands
            .iter_mut()
            .rev()
            .filter(|(operand, position)| !operand.stable && *position < end)
        {
            self.save_at(operand, *position);
        }
        operands.into_iter().map(|operand| operand.0).collect()
    }

    pub fn save_at(&mut self, operand: &mut Operand, position: usize) {
        *operand = self.spill(&operand.text);
        self.frame.lines[position..].rotate_right(1);
    }

    /// A slice's place is spelt as the reference to it.
    pub fn place(&mut self, expr: &Expr, access: Access) -> Operand {
        if let Some(table) = (access == Access::Borrow).then(|| self.table(expr)).flatten() {
            return table;
        }
        match &expr.kind {
            Kind::Local(local) => Operand {
                text: self.local(*local),
                stable: !self.body.locals[*local].mutable,
                atomic: true,
            },
            Kind::Field(base, index) => {
                self.place(base, access).part(&self.field(&base.ty, 0, *index))
            }
            Kind::Index(base, index) => self.element(base, index, access, expr),
            Kind::Deref(pointer) => match &pointer.kind {
                Kind::Borrow(place) => self.place(place, access.with_address()),
                _ => deref(&self.value(pointer), &expr.ty),
            },
            Kind::Call(callee, _)
                if access != Access::Change
                    && !callee.dispatched
                    && self.text.program.code(callee.name).value.is_some() =>
            {
                self.value(expr)
            }
            _ if access == Access::Read => self.value(expr),
            _ => {
                let (value, name) = (self.value(expr), self.fresh("t"));
                self.hoist(&expr.ty, &name);
                self.line(format!("{name} = {};", value.text));
                Operand { text: name, stable: false, atomic: true }
            }
        }
    }

    /// A long array of literals, as read-only data. Indexed at run time, it would otherwise be
    /// built in local memory for each element.
    pub fn table(&mut self, expr: &Expr) -> Option<Operand> {
        let value = (expr.ty.is_closed() && self.is_large(&expr.ty)).then(|| literal(expr))??;
        Some(Operand::fixed(self.text.define_static(&value, &expr.ty)))
    }

    /// The way from a struct, variant or tuple to one of its fields.
    pub fn field(&self, ty: &Ty, variant: usize, index: usize) -> String {
        let item = ty.adt().map(|name| self.text.program.item(name));
        match item.as_ref().and_then(|item| item.adt()) {
            Some(adt) => format!(
                "{}.{}",
                payload(adt, variant),
                field(adt, adt.variants[variant].fields[index].0)
            ),
            None => format!("._{index}"),
        }
    }

    /// The length of an array or slice.
    pub fn length(&mut self, place: &Operand, ty: &Ty) -> String {
        ty.args().get(1).map_or_else(|| place.part(".len").text, |len| self.text.ty(len))
    }

    fn element(&mut self, base: &Expr, index: &Expr, access: Access, whole: &Expr) -> Operand {
        // A base that is no place is stored, or it would be computed after the index.
        let (place, mut position) = (self.place(base, access.with_address()), self.value(index));
        let is_within = matches!((&index.kind, base.ty.args().get(1)), (Kind::Constant(Constant::Int(index)), Some(Ty::Const(len))) if index < len);
        if !is_within {
            if !position.stable || !position.atomic {
                position = self.spill(&position.text);
            }
            let len = self.length(&place, &base.ty);
            // With the return inside the branch, the path that succeeds has one test, not two.
            self.line(format!("if ({} >= {len}) [[unlikely]] {{", position.text));
            self.line(format!("out_of_bounds(cx, {}, {len});", position.text));
            self.check(Some(whole.span));
            self.line("}");
        }
        place.part(&format!(".at[{}]", position.text))
    }

    fn short_circuit(&mut self, left: &Expr, symbol: &str, right: &Expr) -> Operand {
        let (left, start) = (self.value(left), self.frame.lines.len());
        let right = self.value(right);
        if self.frame.lines.len() == start {
            return Operand::of(
                format!("{} {symbol} {}", left.atom(), right.atom()),
                false,
                &[left, right],
            );
        }
        let (name, negation) = (self.fresh("t"), if symbol == "&&" { "" } else { "!" });
        self.frame.lines.splice(
            start..start,
            [format!("bool {name} = {};", left.text), format!("if ({negation}{name}) {{")],
        );
        self.line(format!("{name} = {};", right.text));
        self.line("}");
        Operand::fixed(name)
    }

    fn call(&mut self, callee: &Callee, args: &[Expr], whole: &Expr) -> Operand {
        let (program, mut operands) = (self.text.program, self.operands(args));
        let takes_scalars = (callee.name.starts_with("Float_") || callee.name.starts_with("Int_"))
            && program.in_library(callee.name);
        let is_opaque = |ty: &Ty| {
            !takes_scalars
                && matches!(ty, Ty::Param(_) | Ty::Con(Head::Closure(_) | Head::Assoc(_), _))
        };
        let reaches =
            |test: &dyn Fn(&Ty) -> bool| args.iter().any(|arg| holds(program, &arg.ty, test));
        let can_write = reaches(&|ty| ty.is(Head::Ref(true)) || is_opaque(ty));
        // An argument that may be passed by reference must not change during the call.
        for (operand, arg) in operands.iter_mut().zip(args) {
            if can_write
                && !operand.stable
                && is_writable(arg)
                && (self.is_large(&arg.ty) || holds(program, &arg.ty, &is_opaque))
            {
                *operand = self.spill(&operand.text);
            }
        }

        let list: Vec<_> = operands.iter().map(|operand| operand.text.as_str()).collect();
        if let Some(function) = self.fast_function(callee) {
            return Operand::of(format!("{function}({})", list.join(", ")), true, &operands);
        }
        let code = (!callee.dispatched).then(|| program.code(callee.name));
        let function = match &code {
            Some(code) if code.value.is_some() => return Operand::fixed(callee.name.to_string()),
            Some(_) => self.text.applied(&callee.name, &callee.args),
            None => {
                self.text.applied(&dispatcher(&program.item(callee.name)), &callee.args) + "::call"
            }
        };
        self.weight += code.as_ref().map_or(16, |code| code.weight);
        let effectful = code.is_none_or(|code| code.effectful);
        let text = format!(
            "{function}({})",
            effectful.then_some("cx").into_iter().chain(list).collect::<Vec<_>>().join(", ")
        );

        // A call stays inside its expression only if it can change nothing.
        if !effectful && !can_write {
            let reads_memory = reaches(&|ty| ty.referent().is_some());
            return Operand {
                stable: !reads_memory && operands.iter().all(|operand| operand.stable),
                text,
                atomic: true,
            };
        }
        let result = if whole.ty == Ty::UNIT {
            self.line(format!("{text};"));
            Operand::fixed("Unit{}".into())
        } else {
            self.spill(&text)
        };
        if effectful {
            // `Index::index` has `#[track_caller]`.
            let is_index = &*program.item(callee.name).label == "index";
            let blames_caller = callee.dispatched || program.in_library(callee.name) || is_index;
            self.check(blames_caller.then_some(whole.span));
        }
        result
    }
}

/// Whether the expression names a place that is not behind a shared reference.
fn is_writable(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Field(base, _) | Kind::Index(base, _) | Kind::Block(_, base) => is_writable(base),
        Kind::Deref(pointer) => pointer.ty.is(Head::Ref(true)),
        kind => matches!(kind, Kind::Local(_)),
    }
}

pub(super) fn has_no_value(expr: &Expr) -> bool {
    expr.ty == Ty::UNIT || expr.ty == Ty::NEVER || matches!(expr.kind, Kind::Diverge(_))
}

pub(super) fn deref(pointer: &Operand, referent: &Ty) -> Operand {
    if referent.is(Head::Slice) {
        Operand { stable: false, ..pointer.clone() }
    } else {
        Operand { text: format!("*{}", pointer.atom()), stable: false, atomic: false }
    }
}

/// The value of a number, or of arrays of them, written out in full.
fn literal(expr: &Expr) -> Option<Constant> {
    match &expr.kind {
        Kind::Constant(value) if expr.ty.prim().is_some() => Some(value.clone()),
        Kind::Aggregate(_, parts) if expr.ty.is(Head::Array) => {
            let parts = parts.iter().map(|part| literal(&part.1)).collect::<Option<_>>()?;
            Some(Constant::Aggregate(0, parts))
        }
        _ => None,
    }
}
