//! How types, constants and names are spelt in C++.

use crate::ir::{Adt, Constant, Generic, Head, Name, Prim, Program, Ty, layout, part_types};
use gpu_ops_kernels::Type;

// The sections of a `Piece`, in order.
pub const FORWARD: usize = 0;
pub const PROTOTYPES: usize = 1;
pub const TYPES: usize = 2;
pub const DISPATCH: usize = 3;
pub const BODIES: usize = 4;

/// The text of one piece while it is written.
pub struct Text<'a> {
    pub program: &'a dyn Program,
    pub name: Name,
    pub sections: [String; 5],
    /// The structs, enums and associated types named so far.
    pub needs: Vec<Name>,
    statics: usize,
}

fn prim_name(prim: Prim) -> &'static str {
    match prim {
        Prim::Char => "char32_t",
        Prim::Str => "char",
        _ => prim.name(),
    }
}

/// A closed type as plans name it, or `None` if it cannot pass between stages.
pub fn device_type(program: &dyn Program, ty: &Ty) -> Option<Type> {
    if let Ty::Const(value) = ty {
        return Some(Type::Const(*value));
    }
    let name = match ty.head()? {
        Head::Prim(prim) => prim_name(prim),
        Head::Tuple if ty.args().is_empty() => "Unit",
        Head::Tuple => "Tuple",
        Head::Array => "Array",
        Head::Adt(name) => name.as_str(),
        _ => return None,
    };
    let args = ty.args().iter().map(|arg| device_type(program, arg)).collect::<Option<_>>()?;
    Some(Type::named(name, args, layout(program, ty)?))
}

/// No keyword ends like a generic parameter, a field or a variable does here.
pub fn param(name: Name) -> String {
    format!("{}_t", name.ascii())
}

pub fn field(adt: &Adt, label: Name) -> String {
    match label.parse::<usize>() {
        Ok(index) => format!("_{index}"),
        Err(_) if adt.builtin => label.to_string(),
        Err(_) => format!("{}_", label.ascii()),
    }
}

/// The way from an enum to a variant's fields.
pub fn payload(adt: &Adt, variant: usize) -> String {
    match (adt.tag, adt.builtin) {
        (None, _) => String::new(),
        (Some(_), true) => format!(".{}", adt.variants[variant].label),
        (Some(_), false) => format!(".as.{}", field(adt, adt.variants[variant].label)),
    }
}

/// `template <..> `, or nothing if there are no parameters.
pub fn template<'g>(generics: impl IntoIterator<Item = &'g Generic>) -> String {
    let declare = |generic: &Generic| {
        format!("{} {}", generic.constant.map_or("class", prim_name), param(generic.name))
    };
    let params: Vec<_> = generics.into_iter().map(declare).collect();
    if params.is_empty() { String::new() } else { format!("template <{}> ", params.join(", ")) }
}

/// A string literal. Whatever the text is, it stays text.
pub fn string(text: &str) -> String {
    let mut out = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'\n' => out += "\\n",
            b'"' | b'\\' => out.extend(['\\', byte.into()]),
            b' '..=b'~' => out.push(byte.into()),
            _ => out += &format!("\\{byte:03o}"),
        }
    }
    out + "\""
}

pub fn int(value: i128, prim: Prim) -> String {
    let (low, high) = (value as u64, (value >> 64) as u64);
    match prim {
        Prim::Bool => (value != 0).to_string(),
        Prim::I32 if value >= 0 => value.to_string(),
        Prim::U32 => format!("{value}u"),
        _ if value.unsigned_abs() < 1 << 63 => format!("{}({value})", prim_name(prim)),
        Prim::I128 | Prim::U128 => format!("{}(u128({high}ull) << 64 | {low}ull)", prim.name()),
        _ => format!("{}({low}ull)", prim.name()),
    }
}

fn float(bits: u64, prim: Prim) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match prim {
        Prim::F32 if single.is_normal() || single == 0.0 => format!("{single:?}f"),
        Prim::F32 => format!("bit_cast<f32>({bits:#x}u)"),
        _ if double.is_normal() || double == 0.0 => format!("{double:?}"),
        _ => format!("bit_cast<f64>({bits:#x}ull)"),
    }
}

impl<'a> Text<'a> {
    pub fn new(program: &'a dyn Program, name: Name) -> Self {
        Self { program, name, sections: Default::default(), needs: Vec::new(), statics: 0 }
    }

    pub fn add(&mut self, section: usize, line: impl AsRef<str>) {
        self.sections[section] += line.as_ref();
        self.sections[section].push('\n');
    }

    fn need(&mut self, name: Name) {
        if !self.needs.contains(&name) {
            self.needs.push(name);
        }
    }

    /// `name<args>`, or just the name.
    pub fn applied(&mut self, name: &str, args: &[Ty]) -> String {
        let args: Vec<_> = args.iter().map(|arg| self.ty(arg)).collect();
        if args.is_empty() { name.into() } else { format!("{name}<{}>", args.join(", ")) }
    }

    pub fn ty(&mut self, ty: &Ty) -> String {
        let (head, args) = match ty {
            Ty::Con(head, args) => (*head, args),
            Ty::Param(name) => return param(*name),
            Ty::Const(value) => return value.to_string(),
            Ty::Var(_) | Ty::Error => return "Unit".into(),
        };
        match head {
            Head::Prim(prim) => prim_name(prim).into(),
            Head::Never | Head::Tuple if args.is_empty() => "Unit".into(),
            Head::Never | Head::Tuple => self.applied("Tuple", args),
            Head::Array => self.applied("Array", args),
            Head::Slice => self.applied("Unsized", args),
            Head::Ref(mutable) => {
                let constness = if mutable { "" } else { " const" };
                match &args[0] {
                    Ty::Con(Head::Slice, element) => {
                        format!("Slice<{}{constness}>", self.ty(&element[0]))
                    }
                    referent => format!("{}{constness}*", self.ty(referent)),
                }
            }
            Head::Adt(name) => {
                self.need(name);
                self.applied(&name, args)
            }
            Head::Closure(name) => self.applied(&name, &args[2..]),
            Head::Assoc(name) => {
                self.need(name);
                format!("typename {}::type", self.applied(&name, args))
            }
        }
    }

    /// A struct, variant, tuple or array, from all its parts in order.
    pub fn aggregate(&mut self, ty: &Ty, variant: usize, parts: &[String]) -> String {
        let (name, list) = (self.ty(ty), parts.join(", "));
        let item = ty.adt().map(|name| self.program.item(name));
        match item.as_ref().and_then(|item| item.adt()).and_then(|adt| Some((adt, adt.tag?))) {
            Some((adt, tag)) => {
                let (variant, tag) =
                    (&adt.variants[variant], int(adt.variants[variant].discriminant, tag));
                match (parts.is_empty(), adt.builtin) {
                    (true, _) => format!("{name}{{{tag}}}"),
                    (false, true) => format!("{name}{{{tag}, {{{list}}}}}"),
                    (false, false) => {
                        format!("{name}{{{tag}, {{.{} = {{{list}}}}}}}", field(adt, variant.label))
                    }
                }
            }
            None if ty.is(Head::Array) => format!("{name}{{{{{list}}}}}"),
            None => format!("{name}{{{list}}}"),
        }
    }

    pub fn constant(&mut self, value: &Constant, ty: &Ty) -> String {
        match (value, ty.prim(), ty.referent()) {
            (_, _, Some((referent, _))) => self.reference_to(value, referent),
            (Constant::Int(value), Some(prim), _) => int(*value, prim),
            (Constant::Float(bits), Some(prim), _) => float(*bits, prim),
            // A literal of the library's, whose type is generic.
            (Constant::Int(value), None, _) => format!("{}({value})", self.ty(ty)),
            (Constant::Float(bits), None, _) => {
                format!("{}({})", self.ty(ty), float(*bits, Prim::F64))
            }
            (Constant::Aggregate(variant, parts), ..) => {
                let types = part_types(self.program, ty, *variant, parts.len());
                let parts: Vec<_> =
                    parts.iter().zip(&types).map(|(part, ty)| self.constant(part, ty)).collect();
                self.aggregate(ty, *variant, &parts)
            }
        }
    }

    pub fn define_constant(&mut self, name: &str, value: &Constant, ty: &Ty) {
        let (ty, value) = (self.ty(ty), self.constant(value, ty));
        self.add(TYPES, format!("GPU_CONSTANT {ty} const {name} = {value};"));
    }

    /// Defines a constant that has no name in Rust, and returns the one that it gets.
    pub fn define_static(&mut self, value: &Constant, ty: &Ty) -> String {
        self.statics += 1;
        let name = format!("{}_constant{}", self.name, self.statics);
        self.define_constant(&name, value, ty);
        name
    }

    fn reference_to(&mut self, value: &Constant, referent: &Ty) -> String {
        if let (Ty::Con(Head::Slice, element), Constant::Aggregate(_, parts)) = (referent, value) {
            let array = Ty::array(element[0].clone(), Ty::Const(parts.len() as i128));
            let name = self.define_static(value, &array);
            return format!(
                "{}{{{name}.at, {}}}",
                self.ty(&referent.clone().reference(false)),
                parts.len()
            );
        }
        format!("(&{})", self.define_static(value, referent))
    }
}
