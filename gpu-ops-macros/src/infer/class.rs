//! The library's traits that stand for families of primitive types, and so need no impls.

use super::VarKind;
use crate::ir::{Name, Prim, Ty};

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// A number, `bool` or `char`.
    Scalar,
    /// An integer or `bool`.
    Bitwise,
    Number,
    Int,
    Float,
}

const CLASSES: [(Class, &str); 5] = [
    (Class::Scalar, "Scalar"),
    (Class::Bitwise, "Bitwise"),
    (Class::Number, "Number"),
    (Class::Int, "Int"),
    (Class::Float, "Float"),
];

impl Class {
    pub fn of_trait(name: Name) -> Option<Self> {
        CLASSES.iter().find(|class| class.1 == name.as_str()).map(|class| class.0)
    }

    pub fn trait_(self) -> Name {
        Name::new(CLASSES[self as usize].1)
    }

    pub fn has(self, prim: Prim) -> bool {
        match self {
            Self::Scalar => prim != Prim::Str,
            Self::Bitwise => prim.is_int() || prim == Prim::Bool,
            Self::Number => prim.is_int() || prim.is_float(),
            Self::Int => prim.is_int(),
            Self::Float => prim.is_float(),
        }
    }

    /// Whether it has every type that a literal of this kind can take.
    pub fn has_literal(self, kind: VarKind) -> bool {
        match kind {
            VarKind::Int => self.has(Prim::I32),
            VarKind::Float => self.has(Prim::F64),
            VarKind::Any | VarKind::Diverging => false,
        }
    }
}

/// One of `Number`'s associated types, which `language.cuh` defines alike.
pub fn associated(assoc: Name, prim: Prim) -> Ty {
    match &*assoc {
        "Number_Signed" => prim.with_sign(true).into(),
        "Number_Unsigned" => prim.with_sign(false).into(),
        _ => Ty::array(Prim::U8.into(), Ty::Const(prim.size() as i128)),
    }
}
