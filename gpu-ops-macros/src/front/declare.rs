//! Reads one item's declaration: everything but function bodies.

use super::resolve::segments;
use super::unit::is_marked;
use super::{Env, Options, Outline, Role, Unit};
use crate::ir::{
    Adt, Def, Function, Head, Impl, Item, Name, Owner, Predicate, Prim, Program, Trait, Ty,
    Variant, find,
};
use quote::ToTokens;
use syn::{Attribute, Fields, FnArg, ImplItem, Signature, TraitItem};

/// A function or a const, wherever it is declared.
#[derive(Clone, Copy)]
pub enum Routine<'a> {
    Function(&'a Signature, Option<&'a syn::Block>),
    Const(&'a syn::Type, Option<&'a syn::Expr>),
}

/// The routine that an outline stands for, if any, with its attributes.
pub fn routine(item: &syn::Item, role: Role) -> Option<(Routine<'_>, &[Attribute])> {
    Some(match (item, role) {
        (syn::Item::Fn(it), _) => (Routine::Function(&it.sig, Some(&it.block)), &it.attrs),
        (syn::Item::Const(it), _) => (Routine::Const(&it.ty, Some(&it.expr)), &it.attrs),
        (syn::Item::Static(it), _) if matches!(it.mutability, syn::StaticMutability::None) => {
            (Routine::Const(&it.ty, Some(&it.expr)), &it.attrs)
        }
        (syn::Item::Impl(impl_), Role::Member(index)) => match &impl_.items[index] {
            ImplItem::Fn(it) => (Routine::Function(&it.sig, Some(&it.block)), &it.attrs),
            ImplItem::Const(it) => (Routine::Const(&it.ty, Some(&it.expr)), &it.attrs),
            _ => return None,
        },
        (syn::Item::Trait(trait_), Role::Member(index)) => match &trait_.items[index] {
            TraitItem::Fn(it) => (Routine::Function(&it.sig, it.default.as_ref()), &it.attrs),
            TraitItem::Const(it) => {
                (Routine::Const(&it.ty, it.default.as_ref().map(|default| &default.1)), &it.attrs)
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// An `impl Trait` in a function's result is left as a hole, for its body to fill.
pub fn declare<'a>(
    program: &'a dyn Program,
    unit: &'a Unit<'a>,
    name: Name,
    syntax: &'a syn::Item,
    outline: &Outline,
) -> Item {
    let mut env = Env { infers: false, ..Env::new(program, unit, outline.scope) };
    let def = match routine(syntax, outline.role) {
        Some((routine, _)) => {
            let mut function = env.function(syntax, outline, routine);
            function.ret = env.result(routine, &function.owner, &mut |_, _| Ty::HOLE);
            Def::Function(function)
        }
        None => env.definition(syntax, outline),
    };
    Item { name, label: outline.label, generics: env.generics, predicates: env.predicates, def }
}

impl<'a> Env<'a> {
    fn definition(&mut self, syntax: &'a syn::Item, outline: &Outline) -> Def {
        match (syntax, outline.role) {
            (syn::Item::Struct(it), _) => self.adt(outline, &it.attrs, &it.generics, vec![(&it.ident, &it.fields, None)], None),
            (syn::Item::Enum(it), _) if it.variants.is_empty() => self.refuse(&it.ident, "an enum in GPU code needs at least one variant"),
            (syn::Item::Enum(it), _) => {
                let variants = it.variants.iter().map(|v| (&v.ident, &v.fields, v.discriminant.as_ref().map(|value| &value.1)));
                self.adt(outline, &it.attrs, &it.generics, variants.collect(), Some(enum_tag(it)))
            }
            (syn::Item::Type(it), _) => {
                self.add_params(&it.generics);
                Def::Alias(self.ty(&it.ty))
            }
            (syn::Item::Trait(it), role) => self.trait_part(it, outline, role),
            (syn::Item::Impl(it), _) => self.impl_(it, outline),
            (syn::Item::Static(it), _) => self.refuse(&it.ident, "a `static mut` would be shared by every thread, and not with the host\nhelp: pass the value in and return the new one"),
            (other, _) => self.refuse(other, "GPU code has no unions\nhelp: use an enum, or `to_bits` and `from_bits`"),
        }
    }

    fn refuse(&self, node: impl ToTokens, message: &str) -> Def {
        self.error(node, message);
        Def::Broken
    }

    fn adt(
        &mut self,
        outline: &Outline,
        attrs: &[Attribute],
        generics: &'a syn::Generics,
        cases: Vec<(&syn::Ident, &'a Fields, Option<&'a syn::Expr>)>,
        tag: Option<Prim>,
    ) -> Def {
        let repr = Repr::of(attrs);
        if let Some(packed) = repr.packed {
            return self.refuse(packed, "the GPU cannot read a packed struct's unaligned fields\nhelp: remove `packed`, and order the fields from widest to narrowest");
        }
        self.add_params(generics);
        let (mut variants, mut discriminant) = (Vec::new(), 0);
        for (ident, fields, explicit) in cases {
            // Without a `repr`, Rust computes discriminants as `isize`.
            if let Some(Ty::Const(value)) =
                explicit.map(|value| self.const_arg(value, repr.int.unwrap_or(Prim::Isize)))
            {
                discriminant = value;
            }
            let labels = fields.members().map(|member| super::check::member_name(&member));
            let types =
                labels.zip(fields).map(|(label, field)| (label, self.ty(&field.ty))).collect();
            variants.push(Variant {
                label: Name::of(ident),
                discriminant,
                fields: types,
                is_unit: matches!(fields, Fields::Unit),
            });
            discriminant = discriminant.wrapping_add(1);
        }
        // Under a bare `repr(u8)`, Rust puts a tag inside each variant instead of before them all.
        let tag_inside = repr.int.is_some()
            && !repr.c
            && variants.iter().any(|variant| !variant.fields.is_empty());
        let c_layout = if self.unit.is_library {
            repr.c
        } else {
            outline.scope == 0 && !tag_inside && !repr.rust
        };
        let builtin = Options::of(attrs).builtin.is_some()
            || attrs.iter().any(|attr| attr.path().is_ident("builtin"));
        Def::Adt(Adt { variants, tag, align: repr.align.max(1), c_layout, builtin })
    }

    /// Enters a trait: `Self`, its parameters, and the fact that `Self` implements it.
    fn enter_trait(&mut self, trait_: &'a syn::ItemTrait, name: Name) -> Predicate {
        let self_name = Name::new("Self");
        self.self_ty = Some(self.add_type_param(self_name));
        self.note_bounds(self_name, &trait_.supertraits);
        self.add_params(&trait_.generics);
        self.self_trait
            .insert(Predicate::new(
                name,
                self.generics.iter().map(|generic| Ty::Param(generic.name)).collect(),
            ))
            .clone()
    }

    fn trait_part(&mut self, trait_: &'a syn::ItemTrait, outline: &Outline, role: Role) -> Def {
        let header = self.enter_trait(trait_, outline.whole);
        match role {
            Role::Whole => Def::Trait(Trait {
                members: outline.members.clone(),
                types: outline.types.clone(),
                supertraits: outline.supertraits.unwrap_or(outline.whole),
            }),
            Role::Supertraits => {
                self.bound(&header.args[0], &trait_.supertraits);
                self.add_bounds(&trait_.generics);
                self.predicates.retain(|bound| bound.args[0] == header.args[0]);
                Def::Bounds
            }
            Role::Member(index) => {
                let TraitItem::Type(assoc) = &trait_.items[index] else { return Def::Broken };
                if assoc.generics.type_params().next().is_some()
                    || assoc.generics.const_params().next().is_some()
                {
                    return self.refuse(&assoc.generics, "an associated type cannot be generic in GPU code\nhelp: make the trait generic instead");
                }
                let name = self
                    .program
                    .item(outline.whole)
                    .trait_()
                    .and_then(|it| find(&it.types, outline.label));
                self.bound(
                    &Ty::Con(Head::Assoc(name.unwrap_or(outline.whole)), header.args),
                    &assoc.bounds,
                );
                Def::Assoc(outline.whole)
            }
        }
    }

    /// Enters an impl: its parameters and bounds, `Self`, and the trait if there is one.
    fn enter_impl(&mut self, impl_: &'a syn::ItemImpl) -> Ty {
        self.add_params(&impl_.generics);
        let self_ty = self.ty(&impl_.self_ty);
        self.self_ty = Some(self_ty.clone());
        self.self_trait = impl_
            .trait_
            .as_ref()
            .and_then(|trait_| self.trait_ref(&self_ty, &segments(&trait_.1.segments)));
        self.add_bounds(&impl_.generics);
        self_ty
    }

    fn impl_(&mut self, impl_: &'a syn::ItemImpl, outline: &Outline) -> Def {
        self.enter_impl(impl_);
        // An inherent impl is only its members.
        let Some(mut header) = self.self_trait.clone() else { return Def::Bounds };
        let trait_ = self.program.item(header.trait_);
        let Some(declared) = trait_.trait_() else { return Def::Broken };
        for member in &impl_.items {
            let (ident, known) = match member {
                ImplItem::Type(it) => {
                    let assoc = find(&declared.types, Name::of(&it.ident));
                    header.bindings.extend(assoc.map(|assoc| (assoc, self.ty(&it.ty))));
                    (&it.ident, assoc)
                }
                ImplItem::Fn(it) => {
                    (&it.sig.ident, find(&declared.members, Name::of(&it.sig.ident)))
                }
                _ => continue,
            };
            if let ImplItem::Fn(it) = member
                && &*trait_.name == "Clone"
                && it.block.to_token_stream().to_string().replace([' ', '\n'], "") != "{*self}"
            {
                self.error(ident, "in GPU code a clone is a plain copy\nhelp: derive `Clone`, and give this method another name");
            }
            if known.is_none() {
                self.error(
                    ident,
                    format!(
                        "`{}` has no `{ident}` in GPU code\nhelp: remove it, and keep the default",
                        trait_.label
                    ),
                );
            }
        }
        Def::Impl(Impl {
            header,
            members: outline.members.clone(),
            operator_name: Options::of(&impl_.attrs).operator,
        })
    }

    /// Enters a routine and reads its parameters. `result` reads the rest.
    pub(super) fn function(
        &mut self,
        syntax: &'a syn::Item,
        outline: &Outline,
        routine: Routine<'a>,
    ) -> Function {
        let owner = match syntax {
            syn::Item::Trait(trait_) => {
                let header = self.enter_trait(trait_, outline.whole);
                self.predicates.push(header);
                self.add_bounds(&trait_.generics);
                Owner::Trait(outline.whole)
            }
            syn::Item::Impl(impl_) => {
                let self_ty = self.enter_impl(impl_);
                if impl_.trait_.is_some() {
                    Owner::Impl(outline.whole)
                } else {
                    Owner::Inherent(self_ty)
                }
            }
            _ => Owner::Free,
        };
        let mut function = Function {
            owner,
            inherited: self.generics.len(),
            params: Vec::new(),
            ret: Ty::Error,
            takes_self: false,
            is_const_item: true,
            has_body: false,
            marked: false,
        };
        let (sig, body) = match routine {
            Routine::Const(_, value) => return Function { has_body: value.is_some(), ..function },
            Routine::Function(sig, body) => (sig, body),
        };
        if let Some(keyword) = &sig.asyncness {
            self.error(
                keyword,
                "GPU code cannot be `async`\nhelp: launches are asynchronous already",
            );
        }
        self.add_params(&sig.generics);
        self.add_bounds(&sig.generics);
        self.takes_impl_trait = true;
        for input in &sig.inputs {
            function.params.push(match input {
                FnArg::Receiver(receiver) => self.ty(&receiver.ty),
                FnArg::Typed(input) => self.ty(&input.ty),
            });
        }
        self.takes_impl_trait = false;
        let marked = !self.unit.is_library
            && outline.scope == 0
            && is_marked(sig)
            && matches!(function.owner, Owner::Free | Owner::Inherent(_));
        Function {
            takes_self: sig.receiver().is_some(),
            is_const_item: false,
            has_body: body.is_some(),
            marked,
            ..function
        }
    }

    /// The type that a routine gives. `opaque` supplies a type for each `impl Trait` in it, and
    /// gets the bounds that the type must meet.
    pub(super) fn result(
        &mut self,
        routine: Routine<'a>,
        owner: &Owner,
        opaque: &mut dyn FnMut(Name, &[Predicate]) -> Ty,
    ) -> Ty {
        let (generics, predicates) = (self.generics.len(), self.predicates.len());
        self.takes_impl_trait = matches!(owner, Owner::Free | Owner::Inherent(_));
        let ty = match routine {
            Routine::Function(sig, _) => self.return_type(&sig.output),
            Routine::Const(ty, _) => self.ty(ty),
        };
        self.takes_impl_trait = false;
        let (hidden, bounds) =
            (self.generics.split_off(generics), self.predicates.split_off(predicates));
        let types: Vec<_> = hidden.iter().map(|generic| opaque(generic.name, &bounds)).collect();
        crate::ir::Substitution(&hidden, &types).apply(&ty)
    }
}

#[derive(Default)]
struct Repr<'a> {
    c: bool,
    rust: bool,
    int: Option<Prim>,
    align: usize,
    packed: Option<&'a Attribute>,
}

impl<'a> Repr<'a> {
    fn of(attrs: &'a [Attribute]) -> Self {
        let mut repr = Self::default();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("repr")) {
            // rustc reports one that is malformed.
            _ = attr.parse_nested_meta(|meta| {
                match meta.path.require_ident()?.to_string().as_str() {
                    "C" => repr.c = true,
                    "Rust" => repr.rust = true,
                    "packed" => repr.packed = Some(attr),
                    "align" => {
                        let value;
                        syn::parenthesized!(value in meta.input);
                        repr.align = value.parse::<syn::LitInt>()?.base10_parse()?;
                    }
                    other => repr.int = Prim::parse(other).or(repr.int),
                }
                Ok(())
            });
        }
        repr
    }
}

/// The type of an enum's tag: its `repr`, or else the one that `#[gpu]` gives it.
pub fn enum_tag(item: &syn::ItemEnum) -> Prim {
    let repr = Repr::of(&item.attrs);
    if let Some(prim) = repr.int.or(repr.c.then_some(Prim::I32)) {
        return prim;
    }
    let (mut next, mut low, mut high) = (0i128, 0, 0);
    for variant in &item.variants {
        if let Some((_, value)) = &variant.discriminant {
            // Only a plain number means the same in a narrower type.
            let text = quote::quote!(#value).to_string().replace([' ', '_'], "");
            let Ok(value) = text.parse::<i64>() else { return Prim::Isize };
            next = value.into();
        }
        (low, high, next) = (low.min(next), high.max(next), next + 1);
    }
    let narrow = [Prim::U8, Prim::I8, Prim::U16, Prim::I16, Prim::I32];
    narrow
        .into_iter()
        .find(|prim| prim.wrap(low) == low && prim.wrap(high) == high)
        .unwrap_or(Prim::Isize)
}
