//! The NumPy type that stands for each element type.

use crate::Element;
use crate::form::{Field, Form, Kind, Variant};
use npyz::DType;

/// The field that holds the discriminant of an enum with data.
pub const TAG: &str = "tag";

/// The same bytes, with a struct for each number that NumPy lacks.
pub fn simplify(form: Form) -> Form {
    let simple = |fields: Vec<Field>| {
        Vec::from_iter(fields.into_iter().map(|it| Field { form: simplify(it.form), ..it }))
    };
    let kind = match form.kind {
        Kind::Unsigned if form.size == 16 => halves::<u64>(),
        Kind::Signed if form.size == 16 => halves::<i64>(),
        Kind::BrainFloat => Form::record::<u16>(&[("bf16", u16::form)]).kind,
        Kind::Complex(part) if !matches!((&part.kind, part.size), (Kind::Float, 4 | 8)) => {
            let parts = [("re", 0), ("im", part.size)];
            let field = |(name, offset)| Field { name, offset, form: (*part).clone() };
            Kind::Struct(simple(parts.map(field).into()))
        }
        Kind::Array(item) => Kind::Array(simplify(*item).into()),
        Kind::Struct(fields) => Kind::Struct(simple(fields)),
        Kind::Enum { tag, variants } => {
            let variants =
                variants.into_iter().map(|it| Variant { fields: simple(it.fields), ..it });
            Kind::Enum { tag: simplify(*tag).into(), variants: variants.collect() }
        }
        kind => kind,
    };
    Form { kind, ..form }
}

fn halves<High: Element>() -> Kind {
    Form::record::<u128>(&[("low", u64::form), ("high", High::form)]).kind
}

/// For a simplified form. It has no padding, and no variant overlaps another.
pub fn of(form: &Form) -> DType {
    let plain = |text: String| DType::Plain(text.parse().expect("NumPy has this type"));
    let number =
        |letter| plain(format!("{}{letter}{}", if form.size == 1 { '|' } else { '<' }, form.size));
    match &form.kind {
        Kind::Unsigned | Kind::BrainFloat => number('u'),
        Kind::Signed => number('i'),
        Kind::Float => number('f'),
        Kind::Complex(_) => number('c'),
        Kind::Bool => number('b'),
        Kind::Char => plain("<U1".into()),
        Kind::Array(item) => DType::Array((form.size / item.size) as u64, of(item).into()),
        Kind::Struct(fields) => record(fields),
        Kind::Enum { tag, variants } if with_data(variants).next().is_none() => of(tag),
        Kind::Enum { tag, variants } => {
            let data =
                with_data(variants).map(|variant| named(variant.name, record(&variant.fields)));
            DType::Record([named(TAG, of(tag))].into_iter().chain(data).collect())
        }
    }
}

/// A single byte has no order, though some writers give it one.
pub fn same(a: &DType, b: &DType) -> bool {
    match (a, b) {
        (DType::Plain(a), DType::Plain(b)) if [a.num_bytes(), b.num_bytes()] == [Some(1); 2] => {
            a.type_char() == b.type_char()
        }
        _ => a == b,
    }
}

pub fn with_data(variants: &[Variant]) -> impl Iterator<Item = &Variant> {
    variants.iter().filter(|variant| !variant.fields.is_empty())
}

fn record(fields: &[Field]) -> DType {
    DType::Record(fields.iter().map(|field| named(field.name, of(&field.form))).collect())
}

fn named(name: &str, dtype: DType) -> npyz::Field {
    npyz::Field { name: name.to_owned(), dtype }
}

/// The lengths of nested arrays, and what the innermost holds.
pub fn axes(mut dtype: &DType) -> (Vec<u64>, &DType) {
    let mut lengths = Vec::new();
    while let DType::Array(len, item) = dtype {
        lengths.push(*len);
        dtype = item;
    }
    (lengths, dtype)
}

/// As NumPy would print it.
pub fn describe(dtype: &DType) -> String {
    match axes(dtype) {
        (lengths, item) if lengths.is_empty() => item.descr(),
        (lengths, item) => format!("{} of shape {lengths:?}", item.descr()),
    }
}
