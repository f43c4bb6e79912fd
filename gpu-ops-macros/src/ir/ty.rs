//! Types. Lifetimes are erased: rustc checks them, and they change no result.

use super::{Generic, Name, Program};
use nanoserde::{DeBin, SerBin};

#[derive(Clone, Copy, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Prim {
    I8,
    I16,
    I32,
    I64,
    I128,
    Isize,
    U8,
    U16,
    U32,
    U64,
    U128,
    Usize,
    F32,
    F64,
    Bool,
    Char,
    Str,
}

/// Name and size in bytes, in the order of the variants.
const PRIMS: [(Prim, &str, usize); 17] = [
    (Prim::I8, "i8", 1),
    (Prim::I16, "i16", 2),
    (Prim::I32, "i32", 4),
    (Prim::I64, "i64", 8),
    (Prim::I128, "i128", 16),
    (Prim::Isize, "isize", 8),
    (Prim::U8, "u8", 1),
    (Prim::U16, "u16", 2),
    (Prim::U32, "u32", 4),
    (Prim::U64, "u64", 8),
    (Prim::U128, "u128", 16),
    (Prim::Usize, "usize", 8),
    (Prim::F32, "f32", 4),
    (Prim::F64, "f64", 8),
    (Prim::Bool, "bool", 1),
    (Prim::Char, "char", 4),
    (Prim::Str, "str", 1),
];

impl Prim {
    pub fn parse(name: &str) -> Option<Self> {
        PRIMS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        PRIMS[self as usize].1
    }

    pub fn size(self) -> usize {
        PRIMS[self as usize].2
    }

    pub fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    pub fn is_int(self) -> bool {
        self as usize <= Self::Usize as usize
    }

    pub fn is_signed(self) -> bool {
        self as usize <= Self::Isize as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer of the same width with the given signedness.
    pub fn with_sign(self, signed: bool) -> Self {
        let width = match self {
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            int => int,
        };
        PRIMS[width as usize % 6 + if signed { 0 } else { 6 }].0
    }

    /// Truncates to this type's width, then extends to 128 bits as its sign says.
    pub fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits();
        if self.is_signed() {
            value << spare >> spare
        } else {
            ((value as u128) << spare >> spare) as i128
        }
    }
}

/// A type constructor. The comments give its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Head {
    Prim(Prim),
    Never,
    Tuple,
    /// The element, the length.
    Array,
    Slice,
    /// Mutable or not. The referent.
    Ref(bool),
    Adt(Name),
    /// The tuple of parameters, the result, then the generics of the enclosing function.
    Closure(Name),
    /// An associated type. The arguments of its trait, `Self` first.
    Assoc(Name),
}

/// A type, or a const argument of one.
#[derive(Clone, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Ty {
    Con(Head, Vec<Ty>),
    Param(Name),
    Const(i128),
    /// Not inferred yet. Never in a finished body.
    Var(usize),
    /// Stands in after a reported error, and fits everything so that no further error follows.
    Error,
}

impl From<Prim> for Ty {
    fn from(prim: Prim) -> Self {
        Self::Con(Head::Prim(prim), Vec::new())
    }
}

impl Ty {
    /// A type left for inference, as `_` is. The checker makes a variable of each.
    pub const HOLE: Self = Self::Var(usize::MAX);
    pub const UNIT: Self = Self::Con(Head::Tuple, Vec::new());
    pub const NEVER: Self = Self::Con(Head::Never, Vec::new());
    pub const BOOL: Self = Self::Con(Head::Prim(Prim::Bool), Vec::new());
    pub const USIZE: Self = Self::Con(Head::Prim(Prim::Usize), Vec::new());

    pub fn tuple(fields: Vec<Ty>) -> Self {
        Self::Con(Head::Tuple, fields)
    }

    pub fn array(element: Ty, len: Ty) -> Self {
        Self::Con(Head::Array, vec![element, len])
    }

    pub fn slice(element: Ty) -> Self {
        Self::Con(Head::Slice, vec![element])
    }

    pub fn reference(self, mutable: bool) -> Self {
        Self::Con(Head::Ref(mutable), vec![self])
    }

    pub fn library(name: &str, args: Vec<Ty>) -> Self {
        Self::Con(Head::Adt(Name::new(name)), args)
    }

    pub fn head(&self) -> Option<Head> {
        if let Self::Con(head, _) = self { Some(*head) } else { None }
    }

    pub fn args(&self) -> &[Ty] {
        if let Self::Con(_, args) = self { args } else { &[] }
    }

    pub fn is(&self, head: Head) -> bool {
        self.head() == Some(head)
    }

    pub fn prim(&self) -> Option<Prim> {
        if let Self::Con(Head::Prim(prim), _) = self { Some(*prim) } else { None }
    }

    pub fn adt(&self) -> Option<Name> {
        if let Self::Con(Head::Adt(name), _) = self { Some(*name) } else { None }
    }

    /// What a reference points to, and whether mutably.
    pub fn referent(&self) -> Option<(&Ty, bool)> {
        if let Self::Con(Head::Ref(mutable), args) = self {
            Some((&args[0], *mutable))
        } else {
            None
        }
    }

    /// Whether this type or any inside it passes the test.
    pub fn any(&self, test: &mut dyn FnMut(&Ty) -> bool) -> bool {
        test(self) || self.args().iter().any(|arg| arg.any(test))
    }

    /// Whether the type is fully known, with no generic parameter in it.
    pub fn is_closed(&self) -> bool {
        !self.any(&mut |ty| !matches!(ty, Self::Con(..) | Self::Const(_)))
    }

    pub fn map_args(&self, map: impl FnMut(&Ty) -> Ty) -> Ty {
        match self {
            Self::Con(head, args) if !args.is_empty() => {
                Self::Con(*head, args.iter().map(map).collect())
            }
            leaf => leaf.clone(),
        }
    }

    /// The type as Rust spells it, for messages.
    pub fn show(&self, program: &dyn Program) -> String {
        let args: Vec<_> = self.args().iter().map(|arg| arg.show(program)).collect();
        let list = args.join(", ");
        match self {
            Self::Param(name) => name.to_string(),
            Self::Const(value) => value.to_string(),
            Self::Var(_) | Self::Error => "_".into(),
            Self::Con(head, _) => match *head {
                Head::Prim(prim) => prim.name().into(),
                Head::Never => "!".into(),
                Head::Tuple => format!("({list})"),
                Head::Array => format!("[{}; {}]", args[0], args[1]),
                Head::Slice => format!("[{list}]"),
                Head::Ref(mutable) => format!("&{}{list}", if mutable { "mut " } else { "" }),
                Head::Adt(name) if args.is_empty() => program.item(name).label.to_string(),
                Head::Adt(name) => format!("{}<{list}>", program.item(name).label),
                Head::Closure(_) => "{closure}".into(),
                Head::Assoc(name) => format!("{}::{}", args[0], program.item(name).label),
            },
        }
    }
}

/// Arguments for an item's generic parameters.
#[derive(Clone, Copy)]
pub struct Substitution<'a>(pub &'a [Generic], pub &'a [Ty]);

impl Substitution<'_> {
    pub fn apply(self, ty: &Ty) -> Ty {
        match ty {
            Ty::Param(name) => {
                let position = self.0.iter().position(|generic| generic.name == *name);
                position.and_then(|i| self.1.get(i)).unwrap_or(ty).clone()
            }
            _ => ty.map_args(|arg| self.apply(arg)),
        }
    }

    pub fn all(self, types: &[Ty]) -> Vec<Ty> {
        types.iter().map(|ty| self.apply(ty)).collect()
    }
}
