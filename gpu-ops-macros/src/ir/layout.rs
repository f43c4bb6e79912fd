//! Sizes and offsets on the device, which both compilers are then made to confirm.

use super::{Adt, Head, Prim, Program, Ty};
use gpu_ops_kernels::Layout;

/// The layout of a closed type that holds no reference or closure.
pub fn layout(program: &dyn Program, ty: &Ty) -> Option<Layout> {
    let record = |fields: &[Ty]| Some(Layout::record(&layouts(program, fields)?));
    Some(match (ty.head()?, ty.args()) {
        (Head::Prim(prim), _) if prim != Prim::Str => Layout::scalar(prim.size()),
        (Head::Tuple, fields) => record(fields)?,
        (Head::Array, [element, Ty::Const(len)]) => {
            let element = layout(program, element)?;
            element.size.checked_mul(*len as usize).filter(|size| *size < 1 << 48)?;
            Layout::array(element, *len as usize)
        }
        (Head::Adt(name), args) => {
            let item = program.item(name);
            let adt = item.adt()?;
            let whole = match adt.tag {
                None => record(&program.field_types(name, args, 0))?,
                Some(tag) => {
                    let mut payloads = Vec::new();
                    for variant in
                        (0..adt.variants.len()).filter(|v| !adt.variants[*v].fields.is_empty())
                    {
                        payloads.push(record(&program.field_types(name, args, variant))?);
                    }
                    let tag = Layout::scalar(tag.size());
                    if payloads.is_empty() {
                        tag
                    } else {
                        Layout::record(&[tag, Layout::union(&payloads)])
                    }
                }
            };
            whole.aligned(adt.align)
        }
        _ => return None,
    })
}

fn layouts(program: &dyn Program, types: &[Ty]) -> Option<Vec<Layout>> {
    types.iter().map(|ty| layout(program, ty)).collect()
}

/// Whether a value of this type can hold something that passes the test, at any depth.
pub fn holds(program: &dyn Program, ty: &Ty, test: &dyn Fn(&Ty) -> bool) -> bool {
    ty.any(&mut |ty| {
        let in_fields = |adt: &Adt| {
            let mut fields = adt.variants.iter().flat_map(|variant| &variant.fields);
            // The arguments are visited on their own, so the parameters count for nothing here.
            fields.any(|field| {
                holds(program, &field.1, &|ty| !matches!(ty, Ty::Param(_)) && test(ty))
            })
        };
        test(ty) || ty.adt().is_some_and(|name| program.item(name).adt().is_some_and(in_fields))
    })
}

/// Whether a value of this type can point to a variable. A `&str` is always a literal.
pub fn holds_reference(program: &dyn Program, ty: &Ty) -> bool {
    holds(program, ty, &|ty| ty.referent().is_some_and(|inner| inner.0.prim() != Some(Prim::Str)))
}

/// The types of the `count` parts of a struct, variant, array or tuple.
pub fn part_types(program: &dyn Program, ty: &Ty, variant: usize, count: usize) -> Vec<Ty> {
    match ty.head() {
        Some(Head::Adt(name)) => program.field_types(name, ty.args(), variant),
        Some(Head::Array) => vec![ty.args()[0].clone(); count],
        _ => ty.args().to_vec(),
    }
}

/// Where each of a struct's fields starts.
pub fn offsets(program: &dyn Program, fields: &[Ty]) -> Option<Vec<usize>> {
    let mut end = 0usize;
    let place = |field: Layout| {
        let start = end.next_multiple_of(field.align);
        end = start + field.size;
        start
    };
    Some(layouts(program, fields)?.into_iter().map(place).collect())
}

/// For a type that Rust lays out as the device does: which of its bytes are never padding.
/// An array's answer is its element's, to be repeated.
pub fn fixed_bytes(program: &dyn Program, ty: &Ty) -> Option<Vec<bool>> {
    let size = layout(program, ty)?.size;
    match (ty.head()?, ty.args()) {
        (Head::Prim(_), _) => Some(vec![true; size]),
        (Head::Array, [element, Ty::Const(1..)]) => fixed_bytes(program, element),
        (Head::Adt(name), args) => {
            let item = program.item(name);
            let adt = item.adt().filter(|adt| adt.c_layout)?;
            let mut bytes = vec![false; size];
            for variant in 0..adt.variants.len() {
                let fields = program.field_types(name, args, variant);
                for (field, start) in fields.iter().zip(offsets(program, &fields)?) {
                    let (period, size) =
                        (fixed_bytes(program, field)?, layout(program, field)?.size);
                    if adt.tag.is_none() {
                        (0..size).for_each(|i| bytes[start + i] = period[i % period.len()]);
                    }
                }
            }
            bytes[..adt.tag.map_or(0, Prim::size)].fill(true);
            bytes.contains(&true).then_some(bytes)
        }
        _ => None,
    }
}
