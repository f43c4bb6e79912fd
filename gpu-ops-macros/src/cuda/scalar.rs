//! Operators and casts on scalars. What C++ leaves undefined goes through `language.cuh`.

use super::expr::Access;
use super::function::{Operand, Writer};
use crate::ir::{Callee, Constant, Domain, Expr, Kind, Op, Overflow, Prim, Ty};
use proc_macro2::Span;

/// The float methods that fast math replaces by the hardware's approximations.
const FAST_METHODS: [&str; 10] =
    ["sqrt", "exp", "exp2", "ln", "log2", "log10", "powf", "sin", "cos", "tan"];

fn product(expr: &Expr) -> Option<&[Expr]> {
    if let Kind::Operate(Op::Mul, Domain::Float, factors) = &expr.kind {
        Some(factors)
    } else {
        None
    }
}

impl Writer<'_> {
    pub fn fast_function(&self, callee: &Callee) -> Option<String> {
        let method = callee
            .name
            .strip_prefix("Float_")
            .filter(|method| self.body.fast_math && FAST_METHODS.contains(method))?;
        Some(format!("fast_{method}"))
    }

    pub fn cast(&mut self, value: &Expr, ty: &Ty) -> Operand {
        let operand = if value.ty.adt().is_some() {
            self.value(value).part(".tag")
        } else {
            self.value(value)
        };
        Operand::of(format!("cast<{}>({})", self.text.ty(ty), operand.text), true, &[operand])
    }

    pub fn operate(&mut self, op: Op, domain: Domain, exprs: &[Expr], span: Span) -> Operand {
        if self.body.fast_math && matches!(op, Op::Add | Op::Sub) {
            let sign = if op == Op::Sub { "-" } else { "" };
            if let Some(factors) = product(&exprs[0]) {
                let parts = self.operands(factors.iter().chain(&exprs[1..]));
                return Operand::of(
                    format!(
                        "fused({}, {}, {sign}{})",
                        parts[0].text,
                        parts[1].text,
                        parts[2].atom()
                    ),
                    true,
                    &parts,
                );
            }
            if let Some(factors) = product(&exprs[1]) {
                let parts = self.operands(exprs[..1].iter().chain(factors));
                return Operand::of(
                    format!(
                        "fused({sign}{}, {}, {})",
                        parts[1].atom(),
                        parts[2].text,
                        parts[0].text
                    ),
                    true,
                    &parts,
                );
            }
        }
        let operands = self.operands(exprs);
        self.combine(op, domain, &exprs[0].ty, &operands, &exprs[exprs.len() - 1], span)
    }

    /// `place op= value`. Rust evaluates the value first, unless the type is generic.
    pub fn update(&mut self, op: Op, domain: Domain, target: &Expr, value: &Expr, span: Span) {
        let early = target.ty.prim().is_none().then(|| self.place(target, Access::Change));
        let factors =
            product(value).filter(|_| self.body.fast_math && matches!(op, Op::Add | Op::Sub));
        let exprs = factors.unwrap_or(std::slice::from_ref(value));
        let (mut values, place) = match early {
            Some(place) => (self.operands(exprs), place),
            None => self.values_then_place(exprs, target),
        };
        let result = if factors.is_some() {
            format!(
                "fused({}{}, {}, {})",
                if op == Op::Sub { "-" } else { "" },
                values[0].atom(),
                values[1].text,
                place.text
            )
        } else {
            self.combine(op, domain, &target.ty, &[place.clone(), values.remove(0)], value, span)
                .text
        };
        self.line(format!("{} = {result};", place.text));
    }

    pub fn values_then_place(&mut self, values: &[Expr], target: &Expr) -> (Vec<Operand>, Operand) {
        let (mut values, start) = (self.operands(values), self.frame.lines.len());
        let place = self.place(target, Access::Change);
        if self.frame.lines.len() > start {
            values
                .iter_mut()
                .filter(|value| !value.stable)
                .for_each(|value| self.save_at(value, start));
        }
        (values, place)
    }

    fn combine(
        &mut self,
        op: Op,
        domain: Domain,
        ty: &Ty,
        operands: &[Operand],
        last: &Expr,
        span: Span,
    ) -> Operand {
        let (_, method, symbol) = op.names();
        let list =
            operands.iter().map(|operand| operand.text.as_str()).collect::<Vec<_>>().join(", ");
        let infix = match operands {
            [only] => format!(
                "{}{}",
                if op == Op::Not && *ty != Ty::BOOL { "~" } else { symbol },
                only.atom()
            ),
            _ => format!("{} {symbol} {}", operands[0].atom(), operands[1].atom()),
        };
        let call = |function: &str| Operand::of(format!("{function}({list})"), true, operands);
        let known = match (&last.kind, ty.prim()) {
            (Kind::Constant(Constant::Int(value)), Some(prim)) => Some((*value, prim)),
            _ => None,
        };
        let checks = match (op, domain, self.body.overflow) {
            (Op::Rem, Domain::Float, _) => return call("float_rem"),
            (Op::Div, Domain::Float, _) if self.body.fast_math => return call("fast_div"),
            (_, Domain::Float, _) => return Operand::of(infix, false, operands),
            _ if op.compares() => return Operand::of(infix, false, operands),
            (Op::Not, ..) if ty.prim().is_none() => return call("bit_not"),
            (Op::BitAnd | Op::BitOr | Op::BitXor | Op::Not, ..) => {
                return self.narrowed(infix, ty, operands);
            }
            (Op::Div | Op::Rem, ..) if known.is_some_and(|(divisor, _)| divisor > 0) => {
                return self.narrowed(infix, ty, operands);
            }
            (Op::Div | Op::Rem, ..) => "",
            (Op::Shl | Op::Shr, ..)
                if known.is_some_and(|(count, prim)| (0..prim.bits().into()).contains(&count)) =>
            {
                return call(&format!("wrapping_{method}"));
            }
            // Through a trait, as in generic code, arithmetic is std's.
            _ if ty.prim().is_none() && !self.in_library() => "<overflow_checks>",
            (.., Overflow::Inherited) => "<overflow_checks>",
            (.., Overflow::Panics) => "<true>",
            (.., Overflow::Wraps) => return call(&format!("wrapping_{method}")),
        };
        let result = self.spill(&format!("checked_{method}{checks}(cx, {list})"));
        self.check(Some(span));
        result
    }

    /// C++ widens narrow operands, so the result is narrowed again.
    fn narrowed(&mut self, text: String, ty: &Ty, operands: &[Operand]) -> Operand {
        match ty.prim() {
            Some(Prim::I32 | Prim::U32 | Prim::I64 | Prim::U64 | Prim::Usize) => {
                Operand::of(text, false, operands)
            }
            _ => Operand::of(format!("{}({text})", self.text.ty(ty)), true, operands),
        }
    }
}
