//! Types as the device sees them. The macros and the running program describe a type alike.

use std::borrow::Cow;
use std::fmt;

/// The size and alignment of a type in CUDA C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// In bytes; never zero, since C++ gives an empty struct one byte.
    pub size: usize,
    /// A power of two.
    pub align: usize,
}

impl Layout {
    /// A number, aligned to its own size.
    pub const fn scalar(size: usize) -> Self {
        Self { size, align: size }
    }

    /// An array. An empty one keeps room for one element, as C++ has no empty arrays.
    pub const fn array(element: Self, len: usize) -> Self {
        let len = if len == 0 { 1 } else { len };
        Self { size: element.size * len, align: element.align }
    }

    /// A struct with these fields, in order.
    pub const fn record(fields: &[Self]) -> Self {
        let mut whole = Self { size: 0, align: 1 };
        let mut i = 0;
        while i < fields.len() {
            whole.size = whole.size.next_multiple_of(fields[i].align) + fields[i].size;
            whole = whole.with_alignment(fields[i].align);
            i += 1;
        }
        whole.padded()
    }

    /// A union with these members.
    pub const fn union(members: &[Self]) -> Self {
        let mut whole = Self { size: 0, align: 1 };
        let mut i = 0;
        while i < members.len() {
            if members[i].size > whole.size {
                whole.size = members[i].size;
            }
            whole = whole.with_alignment(members[i].align);
            i += 1;
        }
        whole.padded()
    }

    /// This layout under `repr(align(align))`.
    pub const fn aligned(self, align: usize) -> Self {
        self.with_alignment(align).padded()
    }

    const fn with_alignment(self, align: usize) -> Self {
        if align > self.align { Self { align, ..self } } else { self }
    }

    const fn padded(self) -> Self {
        let size = if self.size == 0 { 1 } else { self.size };
        Self { size: size.next_multiple_of(self.align), ..self }
    }
}

/// A concrete type, or a const argument of one. It displays as C++, inside `namespace gpu`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `f32`, `Array<f32, 3>`, `Tuple<f32, u8>`, `Option<f32>`, `Relax_1f0c33a9<f64>`.
    Named {
        /// The C++ name. A user's type ends in a hash of its definition.
        name: Cow<'static, str>,
        /// The template arguments.
        args: Vec<Type>,
        /// The layout on the device.
        layout: Layout,
    },
    /// The `3` of `Array<f32, 3>`.
    Const(i128),
}

impl Type {
    /// A named type.
    pub fn named(name: impl Into<Cow<'static, str>>, args: Vec<Type>, layout: Layout) -> Self {
        Self::Named { name: name.into(), args, layout }
    }

    /// The hash that `Value::ID` gives for the same type.
    pub fn id(&self) -> u64 {
        match self {
            Self::Named { name, args, .. } => {
                type_id(name, &args.iter().map(Self::id).collect::<Vec<_>>())
            }
            Self::Const(value) => const_id(*value),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(value) => write!(f, "{value}"),
            Self::Named { name, args, .. } if args.is_empty() => f.write_str(name),
            Self::Named { name, args, .. } => {
                let args: Vec<_> = args.iter().map(Self::to_string).collect();
                write!(f, "{name}<{}>", args.join(", "))
            }
        }
    }
}

/// Identifies a type by its C++ name and its arguments' ids. It is FNV-1a, so that it is `const`.
pub const fn type_id(name: &str, args: &[u64]) -> u64 {
    let mut hash = fnv(0xcbf2_9ce4_8422_2325, name.as_bytes());
    let mut i = 0;
    while i < args.len() {
        hash = fnv(hash, &args[i].to_le_bytes());
        i += 1;
    }
    hash
}

/// Identifies a const argument.
pub const fn const_id(value: i128) -> u64 {
    type_id("", &[value as u64, (value >> 64) as u64])
}

const fn fnv(mut hash: u64, bytes: &[u8]) -> u64 {
    let mut i = 0;
    while i < bytes.len() {
        hash = (hash ^ bytes[i] as u64).wrapping_mul(0x0100_0000_01b3);
        i += 1;
    }
    hash
}
