//! Declarations: what other items, and other crates, need to know about an item.

use super::{Constant, Head, Name, Prim, Program, Substitution, Ty};
use nanoserde::{DeBin, SerBin};

/// The library's structs and enums that gpu-ops implements `Value` for.
pub const LIBRARY_VALUES: [&str; 6] =
    ["Option", "std_PhantomData", "std_Vec", "std_Complex", "std_f16", "std_bf16"];

/// The most parts that a generic argument can have. Nested iterators and closures reach hundreds.
const MAX_TYPE_SIZE: usize = 20_000;

#[derive(Clone, SerBin, DeBin)]
pub struct Item {
    /// Unique, and valid in C++.
    pub name: Name,
    /// What Rust calls it.
    pub label: Name,
    /// Those of the enclosing trait or impl first. A trait's begin with `Self`.
    pub generics: Vec<Generic>,
    /// What a use must satisfy. For `Bounds`, what holds of the arguments instead.
    pub predicates: Vec<Predicate>,
    pub def: Def,
}

#[derive(Clone, SerBin, DeBin)]
pub enum Def {
    /// A const is a function of no arguments.
    Function(Function),
    Adt(Adt),
    Alias(Ty),
    Trait(Trait),
    /// An associated type of the named trait. Its bounds are its predicates.
    Assoc(Name),
    /// A trait's supertraits, as predicates. They are apart because they may mention the trait.
    Bounds,
    Impl(Impl),
    /// An item whose error has been reported already.
    Broken,
}

#[derive(Clone, SerBin, DeBin)]
pub struct Generic {
    pub name: Name,
    /// The type of a const parameter.
    pub constant: Option<Prim>,
    pub default: Option<Ty>,
}

/// `args[0]: trait_<args[1..], bindings>`.
#[derive(Clone, PartialEq, SerBin, DeBin)]
pub struct Predicate {
    pub trait_: Name,
    pub args: Vec<Ty>,
    pub bindings: Vec<(Name, Ty)>,
}

#[derive(Clone, SerBin, DeBin)]
pub struct Function {
    pub owner: Owner,
    /// How many of the generics belong to the owner.
    pub inherited: usize,
    pub params: Vec<Ty>,
    pub ret: Ty,
    pub takes_self: bool,
    pub is_const_item: bool,
    pub has_body: bool,
    /// Whether its Rust form has the extra lifetime by which a caller can tell that it is annotated.
    pub marked: bool,
}

#[derive(Clone, SerBin, DeBin)]
pub enum Owner {
    Free,
    Inherent(Ty),
    Trait(Name),
    Impl(Name),
}

/// A struct, which has one variant and no tag, or an enum.
#[derive(Clone, SerBin, DeBin)]
pub struct Adt {
    pub variants: Vec<Variant>,
    pub tag: Option<Prim>,
    /// From `repr(align)`, or 1.
    pub align: usize,
    /// Whether Rust lays it out as C++ does, given that it does so for the fields.
    pub c_layout: bool,
    /// Whether a header defines the C++ type, with the fields under their Rust names.
    pub builtin: bool,
}

#[derive(Clone, SerBin, DeBin)]
pub struct Variant {
    pub label: Name,
    pub discriminant: i128,
    /// A tuple's are labelled by position.
    pub fields: Vec<(Name, Ty)>,
    /// Whether its name alone is a value, rather than a constructor.
    pub is_unit: bool,
}

#[derive(Clone, SerBin, DeBin)]
pub struct Trait {
    /// Label and name of each function and const.
    pub members: Vec<(Name, Name)>,
    /// Label and name of each associated type.
    pub types: Vec<(Name, Name)>,
    /// The `Def::Bounds` item.
    pub supertraits: Name,
}

#[derive(Clone, SerBin, DeBin)]
pub struct Impl {
    /// What is implemented. Its bindings are the associated types.
    pub header: Predicate,
    /// Label and name of each function and const.
    pub members: Vec<(Name, Name)>,
    /// For an `Operator`, the name that its faults carry.
    pub operator_name: Option<String>,
}

/// A function with its generic arguments.
#[derive(Clone, PartialEq, Eq, Hash, SerBin, DeBin)]
pub struct Callee {
    pub name: Name,
    pub args: Vec<Ty>,
    /// Whether the impl is left for C++ to choose, when the template is instantiated.
    pub dispatched: bool,
}

/// A function, translated.
#[derive(Clone, Default, SerBin, DeBin)]
pub struct Code {
    /// As in `Piece`.
    pub sections: Vec<String>,
    /// The items that the text names.
    pub needs: Vec<Name>,
    pub calls: Vec<Callee>,
    /// Whether it can fail or has effects. Only then does it take the context.
    pub effectful: bool,
    /// A measure of its size once everything is inlined.
    pub weight: usize,
    /// For a const computed at build time, which is then a C++ variable.
    pub value: Option<Constant>,
}

impl Item {
    pub fn broken(name: Name) -> Self {
        Self { name, label: name, generics: Vec::new(), predicates: Vec::new(), def: Def::Broken }
    }

    pub fn function(&self) -> Option<&Function> {
        if let Def::Function(function) = &self.def { Some(function) } else { None }
    }

    pub fn adt(&self) -> Option<&Adt> {
        if let Def::Adt(adt) = &self.def { Some(adt) } else { None }
    }

    pub fn trait_(&self) -> Option<&Trait> {
        if let Def::Trait(trait_) = &self.def { Some(trait_) } else { None }
    }

    pub fn impl_(&self) -> Option<&Impl> {
        if let Def::Impl(impl_) = &self.def { Some(impl_) } else { None }
    }

    /// The generic parameters as types.
    pub fn params(&self) -> Vec<Ty> {
        self.generics.iter().map(|generic| Ty::Param(generic.name)).collect()
    }

    pub fn with<'a>(&'a self, args: &'a [Ty]) -> Substitution<'a> {
        Substitution(&self.generics, args)
    }

    /// The other items that this declaration names.
    pub fn mentions(&self) -> Vec<Name> {
        let mut names = Vec::new();
        let mut types: Vec<&Ty> =
            self.generics.iter().flat_map(|generic| &generic.default).collect();
        let mut predicates: Vec<&Predicate> = self.predicates.iter().collect();
        match &self.def {
            Def::Function(function) => {
                types.extend(function.params.iter().chain([&function.ret]));
                match &function.owner {
                    Owner::Free => {}
                    Owner::Inherent(ty) => types.push(ty),
                    Owner::Trait(owner) | Owner::Impl(owner) => names.push(*owner),
                }
            }
            Def::Adt(adt) => {
                types.extend(adt.variants.iter().flat_map(|v| &v.fields).map(|field| &field.1))
            }
            Def::Alias(ty) => types.push(ty),
            Def::Trait(trait_) => {
                names.extend(trait_.members.iter().chain(&trait_.types).map(|member| member.1));
                names.push(trait_.supertraits);
            }
            Def::Assoc(owner) => names.push(*owner),
            Def::Impl(impl_) => {
                names.extend(impl_.members.iter().map(|member| member.1));
                predicates.push(&impl_.header);
            }
            Def::Bounds | Def::Broken => {}
        }
        for predicate in predicates {
            names.push(predicate.trait_);
            types.extend(
                predicate.args.iter().chain(predicate.bindings.iter().map(|binding| &binding.1)),
            );
        }
        names.extend(named_in(types));
        names
    }
}

/// The structs, enums and associated types inside these types.
pub fn named_in<'a>(types: impl IntoIterator<Item = &'a Ty>) -> Vec<Name> {
    let mut names = Vec::new();
    for ty in types {
        ty.any(&mut |ty| {
            if let Some(Head::Adt(name) | Head::Assoc(name)) = ty.head() {
                names.push(name);
            }
            false
        });
    }
    names
}

/// The member with this label.
pub fn find(members: &[(Name, Name)], label: Name) -> Option<Name> {
    members.iter().find(|member| member.0 == label).map(|member| member.1)
}

impl Predicate {
    pub fn new(trait_: Name, args: Vec<Ty>) -> Self {
        Self { trait_, args, bindings: Vec::new() }
    }

    pub fn map(&self, mut map: impl FnMut(&Ty) -> Ty) -> Self {
        Self {
            trait_: self.trait_,
            args: self.args.iter().map(&mut map).collect(),
            bindings: self.bindings.iter().map(|(name, ty)| (*name, map(ty))).collect(),
        }
    }

    pub fn binding(&self, assoc: Name) -> Option<&Ty> {
        self.bindings.iter().find(|binding| binding.0 == assoc).map(|binding| &binding.1)
    }
}

impl Callee {
    pub fn new(name: Name, args: Vec<Ty>) -> Self {
        Self { name, args, dispatched: false }
    }

    /// What this instance calls. A call whose types are not all known stays as it is written.
    pub fn callees(&self, program: &dyn Program) -> Vec<Self> {
        // rustc reports a type that grows without end.
        let mut size = 0..MAX_TYPE_SIZE;
        if self.dispatched || self.args.iter().any(|arg| arg.any(&mut |_| size.next().is_none())) {
            return Vec::new();
        }
        let item = program.item(self.name);
        let instance = |call: &Self| {
            let call = Self { args: item.with(&self.args).all(&call.args), ..*call };
            if call.args.iter().all(Ty::is_closed) { program.resolve(&call) } else { call }
        };
        program.code(self.name).calls.iter().map(instance).collect()
    }
}
