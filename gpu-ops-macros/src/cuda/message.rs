//! Panics, which the host formats later, and prints, which go to the device's `printf`.

use super::function::{Operand, Writer};
use super::text::string;
use crate::ir::{Expr, Head, Prim, Ty};
use proc_macro2::Span;

/// What `printf` takes on the device, besides its format.
const MAX_PRINTF_ARGS: usize = 32;

/// Text for `printf`, with the argument for its conversion if it has one.
type Conversion = (String, Option<String>);

impl Writer<'_> {
    pub fn panic(&mut self, format: &str, values: &[Expr], span: Span) {
        let mut args: Vec<_> =
            self.operands(values).into_iter().map(|operand| operand.text).collect();
        // `expect` passes its message like this.
        let is_message = format == "{}" || (self.in_library() && format.starts_with("{}"));
        if !(is_message && values[0].ty.referent().is_some()) {
            args.insert(0, string(format));
        }
        self.line(format!("panic(cx, {});", args.join(", ")));
        self.check(Some(span));
    }

    pub fn print(&mut self, format: &str, values: &[Expr]) {
        let operands = self.operands(values);
        let mut values = values.iter().zip(&operands);
        let (mut out, mut rest) = (Vec::new(), format);
        let literal = |text: &str| (text.replace("}}", "}").replace('%', "%%"), None);
        while let Some((before, after)) = rest.split_once('{') {
            out.push(literal(before));
            rest = after;
            if let Some(after) = after.strip_prefix('{') {
                out.push(literal("{"));
                rest = after;
            } else if let (Some((spec, after)), Some((value, operand))) =
                (after.split_once('}'), values.next())
            {
                self.convert(spec.trim_start_matches(':'), &value.ty, operand, &mut out);
                rest = after;
            }
        }
        out.push(literal(rest));

        // One call where possible, so that the lines of different threads do not mix.
        let mut count = 0;
        let calls = out.chunk_by(|_, next| {
            count += usize::from(next.1.is_some());
            next.1.is_none() || count % MAX_PRINTF_ARGS != 0
        });
        for call in calls.collect::<Vec<_>>() {
            let format: String = call.iter().map(|part| part.0.as_str()).collect();
            let args: String =
                call.iter().flat_map(|part| &part.1).map(|arg| format!(", {arg}")).collect();
            self.line(format!("printf({}{args});", string(&format)));
        }
        self.frame.effectful = true;
    }

    fn convert(&mut self, spec: &str, ty: &Ty, value: &Operand, out: &mut Vec<Conversion>) {
        let (open, close, parts): (String, _, Vec<(String, Ty, Operand)>) =
            match (ty.head(), ty.args()) {
                (Some(Head::Array), [element, Ty::Const(len)]) => (
                    "[".into(),
                    "]",
                    (0..*len)
                        .map(|i| (String::new(), element.clone(), value.part(&format!(".at[{i}]"))))
                        .collect(),
                ),
                (Some(Head::Tuple), fields) => (
                    "(".into(),
                    ")",
                    fields
                        .iter()
                        .enumerate()
                        .map(|(i, ty)| (String::new(), ty.clone(), value.part(&format!("._{i}"))))
                        .collect(),
                ),
                (Some(Head::Adt(name)), args) => {
                    let item = self.text.program.item(name);
                    let labels = item
                        .adt()
                        .into_iter()
                        .flat_map(|adt| &adt.variants[0].fields)
                        .map(|field| format!("{}: ", field.0));
                    let fields =
                        labels.zip(self.text.program.field_types(name, args, 0)).enumerate();
                    (
                        format!("{} {{ ", item.label),
                        " }",
                        fields
                            .map(|(i, (label, field))| {
                                (label, field, value.part(&self.field(ty, 0, i)))
                            })
                            .collect(),
                    )
                }
                _ => return out.push(scalar(spec, ty, &value.text)),
            };
        out.push((open, None));
        for (index, (label, ty, part)) in parts.iter().enumerate() {
            out.push((format!("{}{label}", if index > 0 { ", " } else { "" }), None));
            self.convert(spec, ty, part, out);
        }
        out.push((close.into(), None));
    }
}

/// The nearest that `printf` has to a Rust placeholder.
fn scalar(spec: &str, ty: &Ty, value: &str) -> Conversion {
    let number = spec
        .trim_start_matches(|c: char| !c.is_ascii_digit() && c != '.')
        .trim_end_matches(|c: char| !c.is_ascii_digit());
    let (width, precision) = number
        .split_once('.')
        .map_or((number, None), |(width, digits)| (width, digits.parse::<u16>().ok()));
    let flags = format!(
        "{}{}",
        if spec.contains('+') { "+" } else { "" },
        if width.parse::<u16>().is_ok() { width } else { "" }
    );
    let (conversion, argument) = match (ty.prim(), precision) {
        (Some(Prim::Bool), _) => ("s".into(), format!("({value}) ? \"true\" : \"false\"")),
        (Some(Prim::Char), _) => ("c".into(), format!("int({value})")),
        (Some(prim), _) if prim.is_int() && prim.size() <= 8 => match spec.chars().last() {
            Some(hex @ ('x' | 'X')) => {
                (format!("ll{hex}"), format!("u64({}({value}))", prim.with_sign(false).name()))
            }
            _ if prim.is_signed() => ("lld".into(), format!("i64({value})")),
            _ => ("llu".into(), format!("u64({value})")),
        },
        (_, Some(digits)) => (
            format!(".{digits}{}", if spec.ends_with('e') { 'e' } else { 'f' }),
            format!("f64({value})"),
        ),
        (prim, None) => (
            if spec.ends_with('e') {
                "e"
            } else if prim == Some(Prim::F32) {
                ".7g"
            } else {
                ".15g"
            }
            .into(),
            format!("f64({value})"),
        ),
    };
    (format!("%{flags}{conversion}"), Some(argument))
}
