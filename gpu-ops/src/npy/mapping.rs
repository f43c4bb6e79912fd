//! Where each part of an element lies in memory and in a file, and which values it may have.

use super::dtype::{self, TAG, describe, with_data};
use crate::Element;
use crate::form::{Field, Form, Kind, Variant};
use npyz::DType;
use std::mem::MaybeUninit;

/// Indexes the pairs of sizes and offsets below.
#[derive(Clone, Copy)]
enum Side {
    Memory,
    File,
}

type Bytes = [MaybeUninit<u8>];

/// How to copy one value, in either direction. It reads no padding.
pub struct Mapping {
    sizes: [usize; 2],
    rule: Rule,
}

enum Rule {
    /// Any bytes are valid, and are the same on both sides.
    Verbatim,
    Bool,
    Char,
    Array(Box<Mapping>),
    Record(Vec<Part>),
    Enum {
        tag: Box<Part>,
        variants: Vec<(i128, Option<Part>)>,
    },
}

struct Part {
    name: &'static str,
    offsets: [usize; 2],
    mapping: Mapping,
}

impl Mapping {
    /// For a simplified form. Fields are matched by name; an error says how the types differ.
    pub fn new(form: &Form, found: &DType) -> Result<Self, String> {
        let wanted = dtype::of(form);
        let rule = match (&form.kind, found) {
            (Kind::Array(item), DType::Array(len, items))
                if *len == (form.size / item.size) as u64 =>
            {
                Rule::Array(Self::new(item, items)?.into())
            }
            (Kind::Struct(fields), _) => return Self::record(form.size, fields, found),
            (Kind::Enum { tag, variants }, _) => enumeration(form.size, tag, variants, found)?,
            _ if !dtype::same(found, &wanted) => {
                return Err(format!("found {} in place of {}", describe(found), describe(&wanted)));
            }
            (Kind::Bool, _) => Rule::Bool,
            (Kind::Char, _) => Rule::Char,
            _ => Rule::Verbatim,
        };
        Ok(Self::merged([form.size, size_of_dtype(found)?], rule))
    }

    fn record(size: usize, fields: &[Field], found: &DType) -> Result<Self, String> {
        let places = places(fields.iter().map(|field| field.name), found)?;
        let parts = fields.iter().zip(places).map(|(field, (offset, found))| {
            Part::new(field.name, [field.offset, offset], Self::new(&field.form, found))
        });
        Ok(Self::merged(
            [size, size_of_dtype(found)?],
            Rule::Record(parts.collect::<Result<_, _>>()?),
        ))
    }

    /// Makes one copy of many, where both sides are the same and have no gaps.
    fn merged(sizes: [usize; 2], rule: Rule) -> Self {
        let is_verbatim = |mapping: &Self| matches!(mapping.rule, Rule::Verbatim);
        let is_whole = match &rule {
            Rule::Array(item) => is_verbatim(item),
            Rule::Record(parts) => {
                parts
                    .iter()
                    .all(|part| is_verbatim(&part.mapping) && part.offsets[0] == part.offsets[1])
                    && sizes == [parts.iter().map(|part| part.mapping.sizes[0]).sum::<usize>(); 2]
            }
            _ => false,
        };
        Self { sizes, rule: if is_whole { Rule::Verbatim } else { rule } }
    }

    pub fn memory_size(&self) -> usize {
        self.sizes[Side::Memory as usize]
    }

    pub fn file_size(&self) -> usize {
        self.sizes[Side::File as usize]
    }

    /// The variants that an enum does not hold are left as zeros.
    ///
    /// # Safety
    ///
    /// The mapping must have been made from the form of `T`.
    pub unsafe fn to_file<T: Element>(&self, elements: &[T]) -> Vec<u8> {
        let mut bytes = vec![0; elements.len() * self.file_size()];
        // SAFETY: `copy` reads only the parts that hold a value, and so writes only initialised bytes.
        unsafe {
            let from = std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements));
            let to = std::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len());
            self.copy_all(Side::Memory, from, to).expect("a value in memory is valid");
        }
        bytes
    }

    /// An error has the position of the first invalid element, and what is wrong with it.
    ///
    /// # Safety
    ///
    /// The mapping must have been made from the form of `T`.
    pub unsafe fn to_memory<T: Element>(&self, bytes: &[u8]) -> Result<Vec<T>, (usize, String)> {
        let len = bytes.len() / self.file_size();
        let mut elements = Vec::<T>::with_capacity(len);
        // SAFETY: all the file's bytes are initialised, and `copy` writes every part of a valid value.
        unsafe {
            let from = std::slice::from_raw_parts(bytes.as_ptr().cast(), len * self.file_size());
            let to =
                std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), len * size_of::<T>());
            self.copy_all(Side::File, from, to)?;
            elements.set_len(len);
        }
        Ok(elements)
    }

    /// [`copy`](Self::copy), for values in a row.
    unsafe fn copy_all(
        &self,
        source: Side,
        from: &Bytes,
        to: &mut Bytes,
    ) -> Result<(), (usize, String)> {
        if let Rule::Verbatim = self.rule {
            to.copy_from_slice(from);
            return Ok(());
        }
        let [read, written] = source.first(self.sizes);
        for (i, (from, to)) in from.chunks(read).zip(to.chunks_mut(written)).enumerate() {
            // SAFETY: the caller's promise is passed on.
            unsafe { self.copy(source, from, to) }.map_err(|invalid| (i, invalid))?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// All of `from` that is not padding must be initialised.
    unsafe fn copy(&self, source: Side, from: &Bytes, to: &mut Bytes) -> Result<(), String> {
        // SAFETY: only bools, chars and tags are read, and they have no padding. Each part that is
        // copied holds a value, so the caller's promise covers it.
        unsafe {
            match &self.rule {
                Rule::Bool if number(from) > 1 => Err(format!("{} is not a `bool`", number(from))),
                Rule::Char if char::from_u32(number(from) as u32).is_none() => {
                    Err(format!("{:#x} is not a `char`", number(from)))
                }
                Rule::Verbatim | Rule::Bool | Rule::Char => {
                    to.copy_from_slice(from);
                    Ok(())
                }
                Rule::Array(item) => item.copy_all(source, from, to).map_err(|invalid| invalid.1),
                Rule::Record(parts) => {
                    parts.iter().try_for_each(|part| part.copy(source, from, to))
                }
                Rule::Enum { tag, variants } => {
                    tag.copy(source, from, to)?;
                    let (size, in_memory) =
                        (tag.mapping.memory_size(), [from, to][source as usize]);
                    let (found, mask) = (number(&in_memory[..size]), u128::MAX >> (128 - 8 * size));
                    match variants.iter().find(|variant| variant.0 as u128 & mask == found) {
                        Some((_, data)) => {
                            data.iter().try_for_each(|data| data.copy(source, from, to))
                        }
                        None => Err(format!("the enum has no variant with the tag {found}")),
                    }
                }
            }
        }
    }
}

impl Side {
    /// A pair, with this side's entry first.
    fn first(self, pair: [usize; 2]) -> [usize; 2] {
        [pair[self as usize], pair[1 - self as usize]]
    }
}

impl Part {
    fn new(
        name: &'static str,
        offsets: [usize; 2],
        mapping: Result<Mapping, String>,
    ) -> Result<Self, String> {
        Ok(Self { name, offsets, mapping: mapping.map_err(within(name))? })
    }

    /// As [`Mapping::copy`], given the bytes of the whole.
    unsafe fn copy(&self, source: Side, from: &Bytes, to: &mut Bytes) -> Result<(), String> {
        let (start, size) = (source.first(self.offsets), source.first(self.mapping.sizes));
        let (from, to) = (&from[start[0]..][..size[0]], &mut to[start[1]..][..size[1]]);
        // SAFETY: the caller's promise is passed on.
        unsafe { self.mapping.copy(source, from, to) }.map_err(within(self.name))
    }
}

fn within(name: &str) -> impl Fn(String) -> String {
    move |error| if name.is_empty() { error } else { format!("in `{name}`, {error}") }
}

/// # Safety
///
/// The bytes must be initialised.
unsafe fn number(bytes: &Bytes) -> u128 {
    // SAFETY: the caller has promised this.
    unsafe { bytes.assume_init_ref() }.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte))
}

fn enumeration(
    size: usize,
    tag: &Form,
    variants: &[Variant],
    found: &DType,
) -> Result<Rule, String> {
    let names = Vec::from_iter(with_data(variants).map(|variant| variant.name));
    let (label, places) = match names[..] {
        [] => ("", vec![(0, found)]),
        _ => (TAG, places([TAG].into_iter().chain(names), found)?),
    };
    let tag = Part::new(label, [0, places[0].0], Mapping::new(tag, places[0].1))?.into();
    let mut places = places[1..].iter();
    let variants = variants.iter().map(|Variant { name, discriminant, fields }| {
        let data = fields.first().and_then(|_| places.next()).map(|&(offset, found)| {
            Part::new(name, [0, offset], Mapping::record(size, fields, found))
        });
        Ok((*discriminant, data.transpose()?))
    });
    Ok(Rule::Enum { tag, variants: variants.collect::<Result<_, String>>()? })
}

/// The offset and type of each of these fields, which must be all that the file's record has.
fn places(
    names: impl Iterator<Item = &'static str>,
    found: &DType,
) -> Result<Vec<(usize, &DType)>, String> {
    let DType::Record(fields) = found else {
        return Err(format!("found {} in place of a structured type", describe(found)));
    };
    let (mut left, mut end) = (Vec::new(), 0);
    for field in fields {
        // NumPy writes padding as a field with no name.
        left.extend((!field.name.is_empty()).then_some((&field.name, (end, &field.dtype))));
        end = size_of_dtype(&field.dtype)?.saturating_add(end);
    }
    let places = names.map(|name| match left.iter().position(|field| field.0 == name) {
        Some(position) => Ok(left.remove(position).1),
        None => Err(format!("the field `{name}` is missing")),
    });
    let places = places.collect::<Result<_, _>>()?;
    left.first().map_or(Ok(places), |extra| Err(format!("found an extra field `{}`", extra.0)))
}

fn size_of_dtype(dtype: &DType) -> Result<usize, String> {
    dtype.num_bytes().ok_or_else(|| format!("{} has no fixed size", describe(dtype)))
}
