//! What the bytes of an element mean, for the code that writes them to files.

use crate::Element;

/// A field's name, and the function that gives its form.
type Member = (&'static str, fn() -> Form);

/// An element type, down to its numbers.
#[derive(Clone, Debug)]
pub struct Form {
    /// In bytes.
    pub size: usize,
    /// A power of two.
    pub align: usize,
    /// What it is.
    pub kind: Kind,
}

/// The kinds of [`Form`].
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the variants are Rust's own kinds of type")]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
    BrainFloat,
    Bool,
    Char,
    Complex(Box<Form>),
    Array(Box<Form>),
    Struct(Vec<Field>),
    Enum { tag: Box<Form>, variants: Vec<Variant> },
}

/// A field of a struct or a variant.
#[derive(Clone, Debug)]
pub struct Field {
    /// As in the source.
    pub name: &'static str,
    /// From the start of the struct or enum.
    pub offset: usize,
    /// Its type.
    pub form: Form,
}

/// A variant of an enum.
#[derive(Clone, Debug)]
pub struct Variant {
    /// As in the source.
    pub name: &'static str,
    /// The value of the tag.
    pub discriminant: i128,
    /// Its data.
    pub fields: Vec<Field>,
}

impl Form {
    pub(crate) fn new<T>(kind: Kind) -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>(), kind }
    }

    /// A `repr(C)` struct.
    pub fn record<T>(members: &[Member]) -> Self {
        Self::new::<T>(Kind::Struct(fields(0, members)))
    }

    /// A `repr(C, Tag)` enum: the tag, then a union of the variants.
    pub fn variants<T, Tag: Element>(variants: &[(&'static str, i128, &[Member])]) -> Self {
        let aligns = variants.iter().flat_map(|variant| variant.2).map(|member| member.1().align);
        let start = size_of::<Tag>().next_multiple_of(aligns.max().unwrap_or(1));
        let variants = variants.iter().map(|&(name, discriminant, members)| Variant {
            name,
            discriminant,
            fields: fields(start, members),
        });
        Self::new::<T>(Kind::Enum { tag: Box::new(Tag::form()), variants: variants.collect() })
    }
}

fn fields(mut end: usize, members: &[Member]) -> Vec<Field> {
    let place = |&(name, form): &Member| {
        let form = form();
        let offset = end.next_multiple_of(form.align);
        end = offset + form.size;
        Field { name, offset, form }
    };
    members.iter().map(place).collect()
}
