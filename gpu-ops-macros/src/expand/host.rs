//! The Rust that rustc gets for an annotated item. Bodies stay as they are written.

use super::identity::trait_mark;
use super::shape::Role;
use crate::front::{enum_tag, is_gpu_attribute, is_marked};
use proc_macro2::TokenTree;
use quote::format_ident;
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, TraitItem, parse_quote};

/// The item's attributes, then those of each member. A nested module's are rustc's alone.
pub(super) fn attributes(item: &mut Item) -> Vec<&mut Vec<Attribute>> {
    match item {
        Item::Impl(it) => {
            let members = it.items.iter_mut().filter_map(|member| match member {
                ImplItem::Fn(syn::ImplItemFn { attrs, .. })
                | ImplItem::Const(syn::ImplItemConst { attrs, .. }) => Some(attrs),
                _ => None,
            });
            [&mut it.attrs].into_iter().chain(members).collect()
        }
        Item::Trait(it) => {
            let members = it.items.iter_mut().filter_map(|member| {
                if let TraitItem::Fn(function) = member { Some(&mut function.attrs) } else { None }
            });
            [&mut it.attrs].into_iter().chain(members).collect()
        }
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Union(syn::ItemUnion { attrs, .. })
        | Item::Const(syn::ItemConst { attrs, .. })
        | Item::Static(syn::ItemStatic { attrs, .. })
        | Item::Type(syn::ItemType { attrs, .. })
        | Item::Use(syn::ItemUse { attrs, .. }) => vec![attrs],
        _ => Vec::new(),
    }
}

pub(super) fn strip(attrs: &mut Vec<Attribute>) {
    attrs.retain(|attr| !is_gpu_attribute(attr, "gpu") && !is_gpu_attribute(attr, "gpu_operator"));
}

/// The item with a fixed layout, or with the marks by which callers can tell that it is annotated.
pub(super) fn for_rustc(mut item: Item) -> Item {
    attributes(&mut item).into_iter().for_each(strip);
    match &mut item {
        Item::Fn(function) => {
            prepare_function(&mut function.attrs, &mut function.sig, &function.block, true)
        }
        Item::Impl(impl_) => {
            for member in &mut impl_.items {
                if let ImplItem::Fn(function) = member {
                    prepare_function(
                        &mut function.attrs,
                        &mut function.sig,
                        &function.block,
                        impl_.trait_.is_none(),
                    );
                }
            }
        }
        Item::Trait(trait_) => {
            for member in &mut trait_.items {
                if let TraitItem::Fn(syn::TraitItemFn {
                    attrs, sig, default: Some(block), ..
                }) = member
                {
                    prepare_function(attrs, sig, block, false);
                }
            }
            let mark = trait_mark(&trait_.ident.to_string());
            trait_.items.push(parse_quote!(#[doc(hidden)] #[allow(non_snake_case, dead_code)] fn #mark() where Self: ::core::marker::Sized {}));
        }
        Item::Struct(it) if !has_repr(&it.attrs) => it.attrs.push(parse_quote!(#[repr(C)])),
        Item::Enum(it) if !has_repr(&it.attrs) && !it.variants.is_empty() => {
            let tag = format_ident!("{}", enum_tag(it).name());
            let has_fields = it.variants.iter().any(|variant| !variant.fields.is_empty());
            it.attrs.push(if has_fields {
                parse_quote!(#[repr(C, #tag)])
            } else {
                parse_quote!(#[repr(#tag)])
            });
        }
        _ => {}
    }
    item
}

fn has_repr(attrs: &[Attribute]) -> bool {
    let lists = attrs
        .iter()
        .filter(|attr| attr.path().is_ident("repr"))
        .filter_map(|attr| attr.meta.require_list().ok());
    lists
        .flat_map(|list| list.tokens.clone())
        .any(|token| matches!(token, TokenTree::Ident(word) if word != "align"))
}

/// Adds an `inline` attribute, unless the user has chosen one.
pub(super) fn inline(attrs: &mut Vec<Attribute>, attribute: Attribute) {
    if !attrs.iter().any(|attr| attr.path().is_ident("inline")) {
        attrs.push(attribute);
    }
}

fn prepare_function(
    attrs: &mut Vec<Attribute>,
    sig: &mut syn::Signature,
    body: &syn::Block,
    takes_mark: bool,
) {
    if takes_mark && is_marked(sig) {
        sig.generics.params.insert(0, parse_quote!('gpu: 'gpu));
    }
    for input in &mut sig.inputs {
        if let syn::FnArg::Typed(input) = input {
            input.attrs.retain(|attr| Role::of(attr).is_none());
        }
    }
    // The CPU back end picks its instruction set at run time, which reaches only what is inlined.
    // Forcing that on functions that each call several others could multiply code without bound.
    let mut calls = FreeCalls(0);
    calls.visit_block(body);
    inline(
        attrs,
        if calls.0 < 2 {
            parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))])
        } else {
            parse_quote!(#[inline])
        },
    );
}

/// Counts calls of free functions.
struct FreeCalls(usize);

impl Visit<'_> for FreeCalls {
    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        let is_function = |path: &syn::Path| {
            path.segments
                .iter()
                .all(|segment| !segment.ident.to_string().starts_with(char::is_uppercase))
        };
        self.0 +=
            usize::from(matches!(&*call.func, syn::Expr::Path(path) if is_function(&path.path)));
        visit::visit_expr_call(self, call);
    }
}
