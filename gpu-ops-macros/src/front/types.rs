//! Reads types, generic arguments and trait bounds.

use super::resolve::{Namespace, Res, Resolved, Segment, plain, segments};
use super::{Env, check};
use crate::infer::elaborate;
use crate::ir::{Def, Generic, Head, Name, Predicate, Prim, Substitution, Ty, find};
use syn::{Expr, GenericArgument, PathArguments, QSelf, ReturnType, Type};

/// The most that `core.cuh` defines.
pub const MAX_TUPLE: usize = 8;

impl<'a> Env<'a> {
    pub fn ty(&mut self, ty: &'a Type) -> Ty {
        match ty {
            Type::Paren(inner) => self.ty(&inner.elem),
            Type::Group(inner) => self.ty(&inner.elem),
            Type::Infer(_) => self.hole(),
            Type::Never(_) => Ty::NEVER,
            Type::Tuple(tuple) if tuple.elems.len() > MAX_TUPLE => self.error(ty, format!("a tuple in GPU code has at most {MAX_TUPLE} fields\nhelp: use a struct")),
            Type::Tuple(tuple) => Ty::tuple(tuple.elems.iter().map(|field| self.ty(field)).collect()),
            Type::Array(array) => Ty::array(self.ty(&array.elem), self.const_arg(&array.len, Prim::Usize)),
            Type::Slice(slice) => Ty::slice(self.ty(&slice.elem)),
            Type::Reference(reference) => self.ty(&reference.elem).reference(reference.mutability.is_some()),
            Type::Path(path) => self.path_type(path.qself.as_ref(), &segments(&path.path.segments), false),
            Type::ImplTrait(bounds) if self.takes_impl_trait => {
                let param = self.add_type_param(Name::new(&format!("impl{}", self.generics.len())));
                self.bound(&param, &bounds.bounds);
                param
            }
            Type::ImplTrait(_) => self.error(ty, "`impl Trait` cannot stand here in GPU code\nhelp: use an associated type or a generic parameter"),
            Type::TraitObject(_) => self.error(ty, "`dyn` needs virtual calls, which a fused kernel does not make\nhelp: use a generic parameter, or an enum"),
            Type::BareFn(_) => self.error(ty, "GPU code has no function pointers\nhelp: take `impl Fn(..)`, or match on an enum"),
            Type::Ptr(_) => self.error(ty, "GPU code has no raw pointers\nhelp: use a reference or a slice"),
            Type::Macro(call) if call.mac.path.is_ident("result_of") => self.result_of(&call.mac),
            _ => self.error(ty, "this type cannot be read in GPU code\nhelp: write it out, without a macro"),
        }
    }

    /// What a closure stage's function returns, which Rust has no way to write.
    fn result_of(&self, call: &syn::Macro) -> Ty {
        let function = call.parse_body().ok().and_then(|ident| self.unit.lookup(Name::of(&ident)));
        function
            .and_then(|name| Some(self.program.item(name).function()?.ret.clone()))
            .unwrap_or_else(|| self.broken())
    }

    /// A type as an expression writes it: each argument left out is a hole.
    pub fn expression_type(&mut self, ty: &'a Type) -> Ty {
        match ty {
            Type::Group(inner) => self.expression_type(&inner.elem),
            Type::Path(path) => {
                self.path_type(path.qself.as_ref(), &segments(&path.path.segments), true)
            }
            _ => self.ty(ty),
        }
    }

    pub(super) fn return_type(&mut self, output: &'a ReturnType) -> Ty {
        if let ReturnType::Type(_, ty) = output { self.ty(ty) } else { Ty::UNIT }
    }

    /// An array's length or a const argument.
    pub(super) fn const_arg(&mut self, value: &'a Expr, prim: Prim) -> Ty {
        match check::innermost(value) {
            Expr::Infer(_) => return self.hole(),
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. }) => {
                return int.base10_parse().map_or(Ty::Error, Ty::Const);
            }
            Expr::Path(path) => {
                if let Some(generic) =
                    path.path.get_ident().and_then(|ident| self.generic(Name::of(ident)))
                {
                    return Ty::Param(generic.name);
                }
            }
            _ => {}
        }
        check::constant(self, value, prim).map_or(Ty::Error, Ty::Const)
    }

    /// In an expression, a type's arguments may be left out for inference.
    pub(super) fn path_type(
        &mut self,
        qself: Option<&'a QSelf>,
        path: &[Segment<'a>],
        in_expr: bool,
    ) -> Ty {
        let (base, rest) = match qself {
            Some(qself) if qself.position > 0 => {
                let subject = self.ty(&qself.ty);
                let trait_ = self.trait_ref(&subject, &path[..qself.position]);
                let assoc =
                    trait_.and_then(|trait_| self.projection(&[trait_], &path[qself.position]));
                (assoc.unwrap_or(Ty::Error), path[qself.position + 1..].to_vec())
            }
            Some(qself) => (self.ty(&qself.ty), path.to_vec()),
            None => match self.param_or_self(path[0].name) {
                Some(ty) => (ty, path[1..].to_vec()),
                None => {
                    let resolved = self.resolve(path, Namespace::Type);
                    (self.resolved_type(&resolved, &path[0], in_expr), resolved.rest)
                }
            },
        };
        rest.iter().fold(base, |base, segment| {
            self.associated_type(&base, segment, &*path[0].name == "Self")
        })
    }

    pub(super) fn param_or_self(&self, name: Name) -> Option<Ty> {
        if &*name == "Self" {
            self.self_ty.clone()
        } else {
            self.generic(name).map(|_| Ty::Param(name))
        }
    }

    pub(super) fn resolved_type(
        &mut self,
        resolved: &Resolved<'a>,
        start: &Segment,
        in_expr: bool,
    ) -> Ty {
        let item = match resolved.res {
            Res::Prim(prim) => return prim.into(),
            Res::Item(name) => self.program.item(name),
            Res::Error => return Ty::Error,
            _ => return self.error(&start.ident, "expected a type"),
        };
        let args = match &item.def {
            Def::Adt(_) | Def::Alias(_) => {
                self.generic_args(&item.generics, Vec::new(), resolved.args, in_expr, start)
            }
            Def::Broken => return self.broken(),
            _ => return self.error(&start.ident, format!("`{}` is not a type", item.label)),
        };
        if let Def::Alias(ty) = &item.def {
            item.with(&args).apply(ty)
        } else {
            Ty::Con(Head::Adt(item.name), args)
        }
    }

    /// The type of something whose error has been reported.
    pub(super) fn broken(&self) -> Ty {
        self.unit.report.trouble();
        Ty::Error
    }

    /// Completes `args`, which has the leading arguments, from those written and the defaults.
    pub(super) fn generic_args(
        &mut self,
        generics: &[Generic],
        mut args: Vec<Ty>,
        written: Option<&'a PathArguments>,
        in_expr: bool,
        at: &Segment,
    ) -> Vec<Ty> {
        match written {
            Some(PathArguments::AngleBracketed(list)) => self.angle_args(generics, &mut args, list),
            Some(PathArguments::Parenthesized(list)) => {
                args.push(Ty::tuple(list.inputs.iter().map(|ty| self.ty(ty)).collect()))
            }
            _ => {}
        }
        for generic in generics.iter().skip(args.len()) {
            args.push(match &generic.default {
                Some(default) if !in_expr || written.is_some() => {
                    Substitution(generics, &args).apply(default)
                }
                _ if in_expr => Ty::HOLE,
                _ => self.error(
                    &at.ident,
                    format!(
                        "`{}` needs an argument for `{}`{}",
                        at.name,
                        generic.name,
                        self.shadow_help(at)
                    ),
                ),
            });
        }
        if args.len() > generics.len() {
            self.error(
                &at.ident,
                format!("`{}` has too many arguments{}", at.name, self.shadow_help(at)),
            );
            args = vec![Ty::Error; generics.len()];
        }
        args
    }

    pub(super) fn shadow_help(&self, at: &Segment) -> String {
        let is_builtin = self.unit.lookup(at.name).is_none()
            && self.program.library_item(&at.name).is_some_and(|item| item.1);
        if is_builtin {
            format!(
                "\nhelp: this name is taken to be the built-in one; for your own, write `self::{}`",
                at.name
            )
        } else {
            String::new()
        }
    }

    pub(super) fn angle_args(
        &mut self,
        generics: &[Generic],
        args: &mut Vec<Ty>,
        list: &'a syn::AngleBracketedGenericArguments,
    ) {
        for arg in &list.args {
            let constant = generics.get(args.len()).and_then(|generic| generic.constant);
            args.push(match (arg, constant) {
                (GenericArgument::Const(value), _) => {
                    self.const_arg(value, constant.unwrap_or(Prim::Usize))
                }
                // The parser cannot tell a const's name from a type's.
                (GenericArgument::Type(Type::Path(path)), Some(_)) => {
                    self.named_const(&segments(&path.path.segments))
                }
                (GenericArgument::Type(ty), _) => self.ty(ty),
                _ => continue,
            });
        }
    }

    fn named_const(&mut self, path: &[Segment<'a>]) -> Ty {
        if let Some(param) = self.param_or_self(path[0].name) {
            return param;
        }
        let Res::Item(name) = self.resolve(path, Namespace::Value).res else {
            return self.broken();
        };
        match self.program.value(name, &[]).and_then(|value| value.as_int()) {
            Some(value) => Ty::Const(value),
            None => self.error(&path[0].ident, check::NOT_CONSTANT),
        }
    }

    /// `subject: path`, without its bindings. `None` for a trait that is ignored, or after an error.
    pub(super) fn trait_ref(&mut self, subject: &Ty, path: &[Segment<'a>]) -> Option<Predicate> {
        let resolved = self.resolve(path, Namespace::Trait);
        let Res::Item(name) = resolved.res else { return None };
        let item = self.program.item(name);
        if item.trait_().is_none() {
            match item.def {
                Def::Broken => self.broken(),
                _ => self.error(&path[0].ident, format!("`{}` is not a trait", item.label)),
            };
            return None;
        }
        Some(Predicate::new(
            name,
            self.generic_args(
                &item.generics,
                vec![subject.clone()],
                resolved.args,
                false,
                &path[path.len() - 1],
            ),
        ))
    }

    /// What a bound says: the trait, then any bindings of its supertraits' types.
    pub(super) fn predicates_of(&mut self, subject: &Ty, path: &'a syn::Path) -> Vec<Predicate> {
        let path = segments(&path.segments);
        let Some(trait_) = self.trait_ref(subject, &path) else { return Vec::new() };
        let mut bindings = Vec::new();
        match path[path.len() - 1].args {
            Some(PathArguments::Parenthesized(call)) => {
                bindings.push((Name::new("Output"), self.return_type(&call.output)))
            }
            Some(PathArguments::AngleBracketed(list)) => {
                for arg in &list.args {
                    match arg {
                        GenericArgument::AssocType(binding) => {
                            bindings.push((Name::of(&binding.ident), self.ty(&binding.ty)))
                        }
                        GenericArgument::Constraint(bound) => {
                            let assoc = self
                                .projection(std::slice::from_ref(&trait_), &plain(&bound.ident));
                            self.bound(&assoc.unwrap_or(Ty::Error), &bound.bounds);
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        let mut predicates = vec![trait_];
        for (label, value) in bindings {
            match self.find_assoc(&predicates[..1], label) {
                Some((assoc, owner)) if owner.trait_ == predicates[0].trait_ => {
                    predicates[0].bindings.push((assoc, value))
                }
                Some((assoc, owner)) => {
                    predicates.push(Predicate { bindings: vec![(assoc, value)], ..owner })
                }
                None => _ = self.error(&path[0].ident, format!("this trait has no type `{label}`")),
            }
        }
        predicates
    }

    /// An associated type among these traits or, failing that, their supertraits.
    fn find_assoc(&self, traits: &[Predicate], label: Name) -> Option<(Name, Predicate)> {
        let own = |predicate: &Predicate| {
            Some((
                find(&self.program.item(predicate.trait_).trait_()?.types, label)?,
                Predicate::new(predicate.trait_, predicate.args.clone()),
            ))
        };
        traits.iter().find_map(own).or_else(|| elaborate(self.program, traits).iter().find_map(own))
    }

    fn projection(&self, traits: &[Predicate], segment: &Segment) -> Option<Ty> {
        let found = self
            .find_assoc(traits, segment.name)
            .map(|(assoc, owner)| Ty::Con(Head::Assoc(assoc), owner.args));
        found.or_else(|| {
            Some(self.error(
                &segment.ident,
                format!("no associated type `{}` is known here", segment.name),
            ))
        })
    }

    /// `base::Name`, through the bounds on `base` and, if it is written `Self`, the trait at hand.
    pub(super) fn associated_type(&mut self, base: &Ty, segment: &Segment, is_self: bool) -> Ty {
        if *base == Ty::Error {
            return Ty::Error;
        }
        let mut traits: Vec<_> = self
            .self_trait
            .iter()
            .filter(|trait_| is_self && trait_.args[0] == *base)
            .cloned()
            .collect();
        // A bound may mention `base::Name` itself, so it is set aside while it is read.
        let has_type = |env: &Self, trait_: &Predicate| {
            env.program
                .item(trait_.trait_)
                .trait_()
                .is_some_and(|it| find(&it.types, segment.name).is_some())
        };
        for index in 0..self.written_bounds.len() {
            if Ty::Param(self.written_bounds[index].0) == *base
                && !traits.iter().any(|trait_| has_type(self, trait_))
            {
                let bound = self.written_bounds.remove(index);
                traits.extend(self.trait_ref(base, &segments(&bound.1.segments)));
                self.written_bounds.insert(index, bound);
            }
        }
        // The trait being declared cannot be asked for its supertraits yet; its written ones answer.
        traits.sort_by_key(|trait_| Some(trait_) == self.self_trait.as_ref());
        let found = traits
            .iter()
            .filter(|trait_| has_type(self, trait_))
            .chain(&traits)
            .find_map(|trait_| self.find_assoc(std::slice::from_ref(trait_), segment.name));
        match found {
            Some((assoc, owner)) => Ty::Con(Head::Assoc(assoc), owner.args),
            None if self.unit.report.troubles.get() > 0 => Ty::Error,
            None => self.projection(&[], segment).unwrap_or(Ty::Error),
        }
    }
}
