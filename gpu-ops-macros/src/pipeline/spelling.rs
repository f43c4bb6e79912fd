//! Reads the type of a value from the way that it is written, by Rust's naming conventions.
//!
//! A wrong reading cannot run a wrong kernel, since kernels are looked up by the real types.

use syn::{Expr, Ident, Member, Path, Type, TypePath};

/// What an expression shows of its type.
pub struct Spelling<'e> {
    /// Its generic arguments may be missing.
    pub ty: Type,
    /// The values of its fields, if it is a struct literal or a tuple struct.
    pub fields: Vec<(Member, &'e Expr)>,
}

/// Looks through what does not change the type that a stage has.
pub fn bare(value: &Expr) -> &Expr {
    match value {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        Expr::Try(attempt) => bare(&attempt.expr),
        other => other,
    }
}

pub fn spelling(value: &Expr) -> Option<Spelling<'_>> {
    let (path, fields) = match bare(value) {
        Expr::Cast(cast) => return Some(Spelling { ty: (*cast.ty).clone(), fields: Vec::new() }),
        Expr::Struct(literal) => {
            let fields = literal.fields.iter().map(|field| (field.member.clone(), &field.expr));
            (&literal.path, fields.collect())
        }
        Expr::Path(unit) => (&unit.path, Vec::new()),
        Expr::Call(call) => {
            let Expr::Path(function) = bare(&call.func) else { return None };
            (&function.path, call.args.iter().enumerate().map(|(i, it)| (i.into(), it)).collect())
        }
        _ => return None,
    };
    let of = |path| Type::Path(TypePath { qself: None, path });
    match owner(path) {
        // A variant, an associated const, or a function that is taken to return `Self`.
        Some(owner) => Some(Spelling { ty: of(owner), fields: Vec::new() }),
        None => {
            is_type(&path.segments.last()?.ident).then(|| Spelling { ty: of(path.clone()), fields })
        }
    }
}

/// Whether calling this builds a tuple struct.
pub fn is_constructor(function: &Expr) -> bool {
    let Expr::Path(function) = bare(function) else { return false };
    function.path.segments.last().is_some_and(|last| is_type(&last.ident))
}

/// Whether this builds a loop or an observer, whose second field is a list of stages.
pub fn holds_stages(function: &Expr) -> bool {
    let Expr::Path(function) = bare(function) else { return false };
    function.path.segments.last().is_some_and(|last| last.ident == "Steps" || last.ident == "Every")
}

/// The `a::Type` of `a::Type::member`.
fn owner(path: &Path) -> Option<Path> {
    let mut owner = path.clone();
    owner.segments.pop();
    owner.segments.pop_punct();
    is_type(&owner.segments.last()?.ident).then_some(owner)
}

/// `Square` or `F32`, but neither `square` nor `GAIN_TABLE`.
fn is_type(name: &Ident) -> bool {
    let name = name.to_string();
    !name.starts_with(char::is_lowercase) && !name.contains('_')
}
