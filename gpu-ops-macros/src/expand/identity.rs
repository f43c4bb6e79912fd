//! Makes rustc confirm that each name from outside is the item that the translator took it for.
//!
//! A carrier is found in the macro namespace. An unannotated item can shadow the annotated one in
//! the other two, and the back ends would then run different code.

use super::check_copy::without_bounds;
use super::value::is_value;
use crate::cuda::device_type;
use crate::front::Role;
use crate::ir::{Constant, Def, Head, Item, Name, Owner, Prim, Program, Ty, fixed_bytes, layout};
use crate::translator::Translator;
use gpu_ops_kernels::type_id;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// A hidden function that only the annotated trait has.
pub(super) fn trait_mark(label: &str) -> Ident {
    format_ident!("__{}_is_marked_gpu", label.trim_start_matches("r#"))
}

/// The type of a const that is compared with a companion. An integer is compared with its value
/// instead: a type of its name would hide it among generic arguments.
fn companion_type(item: &Item) -> Option<&Ty> {
    let ty = &item.function().filter(|function| function.is_const_item)?.ret;
    ty.prim().is_none_or(Prim::is_float).then_some(ty)
}

/// A type of the const's name, which is imported with it and holds a copy of its value.
pub(super) fn companion(
    translator: &Translator,
    name: Name,
    visibility: &syn::Visibility,
    ident: &Ident,
) -> Option<TokenStream> {
    let (syn::Item::Const(syn::ItemConst { ty, .. })
    | syn::Item::Static(syn::ItemStatic { ty, .. })) = translator.unit.outlines[&name].0
    else {
        return None;
    };
    companion_type(&translator.item(name)).filter(|_| translator.is_sound())?;
    Some(quote! {
        #[doc(hidden)] #[allow(dead_code, non_camel_case_types, clippy::all)]
        #visibility enum #ident {}
        #[allow(dead_code, private_interfaces, clippy::all)]
        impl #ident {
            #[doc(hidden)]
            pub const ANNOTATED: &'static #ty = &#ident;
        }
    })
}

/// Items for the block that also holds the check copy.
pub(super) fn checks(translator: &Translator) -> TokenStream {
    let assumed = translator.unit.report.assumed.borrow();
    let names = assumed
        .iter()
        .filter_map(|(path, name)| same_item(translator, path, &translator.item(*name)));
    names
        .chain(
            translator.unit.order.iter().filter_map(|name| unshadowed_methods(translator, *name)),
        )
        .collect()
}

fn same_item(program: &dyn Program, path: &syn::Path, item: &Item) -> Option<TokenStream> {
    let (span, guard) = (path.segments.last()?.ident.span(), quote!(::gpu_ops::__private::guard));
    let message = format!(
        "this `{}` is not the `#[gpu]` item of that name, which another one shadows",
        item.label
    );
    let is_plain = item.generics.is_empty();
    let fact = match &item.def {
        // Inside a function, its lifetimes can be left out.
        Def::Adt(_) if is_plain => {
            let id = type_id(&item.name, &[]);
            return Some(
                quote_spanned!(span=> const _: fn() = || #guard::annotated_type::<#id, #path>();),
            );
        }
        Def::Trait(_) if item.generics.len() == 1 && !program.in_library(item.name) => {
            let mut mark = trait_mark(&item.label);
            mark.set_span(span);
            return Some(
                quote_spanned!(span=> const _: () = { fn __check<__T: #path>() { <__T as #path>::#mark() } };),
            );
        }
        Def::Alias(ty) if is_plain && is_value(program, ty) => {
            let id = device_type(program, ty)?.id();
            quote!(<#path as ::gpu_ops::Value>::ID == #id)
        }
        Def::Function(function) if function.is_const_item => match companion_type(item) {
            Some(ty) => {
                let mask = Literal::byte_string(
                    &comparable_bytes(program, ty).into_iter().map(u8::from).collect::<Vec<_>>(),
                );
                quote!(unsafe { #guard::same_bytes(&#path, #path::ANNOTATED, #mask) })
            }
            None => {
                let (ty, Some(Constant::Int(value))) = (
                    format_ident!("{}", function.ret.prim()?.name()),
                    program.value(item.name, &[]),
                ) else {
                    return None;
                };
                let value = Literal::u128_suffixed(value as u128);
                quote_spanned!(span=> { let value: #ty = #path; value as u128 == #value })
            }
        },
        _ => return None,
    };
    Some(quote_spanned!(span=> const _: () = ::core::assert!(#fact, #message);))
}

/// Which bytes of a value are sure to be plain data, to be repeated over it.
fn comparable_bytes(program: &dyn Program, ty: &Ty) -> Vec<bool> {
    // However Rust orders scalars of one size, it leaves no gap between them.
    let is_dense = |fields: &[Ty]| {
        fields.iter().all(|field| {
            field.prim().is_some() && layout(program, field) == layout(program, &fields[0])
        })
    };
    match (fixed_bytes(program, ty), ty.head()) {
        (Some(bytes), _) => bytes,
        (None, Some(Head::Array)) => comparable_bytes(program, &ty.args()[0]),
        (None, head) => vec![head == Some(Head::Tuple) && is_dense(ty.args())],
    }
}

/// An inherent method written outside the unit would win over an impl's, on the CPU alone.
fn unshadowed_methods(translator: &Translator, name: Name) -> Option<TokenStream> {
    let (syn::Item::Impl(syntax), outline) = &translator.unit.outlines[&name] else { return None };
    let item = translator.item(name);
    let header = &item
        .impl_()
        .filter(|it| {
            outline.scope == 0 && outline.role == Role::Whole && &*it.header.trait_ != "Operator"
        })?
        .header;
    let head = header.args[0].head().filter(|head| matches!(head, Head::Adt(_) | Head::Prim(_)))?;
    let trait_ = translator.item(header.trait_);

    let is_checkable = |&&(label, member): &&(Name, Name)| {
        let declared = translator.item(member);
        let competes =
            |other: Name| match translator.item(other).function().map(|function| &function.owner) {
                Some(Owner::Inherent(ty)) => {
                    ty.head().map_or(matches!(head, Head::Prim(_)), |other| other == head)
                }
                _ => other != member && !translator.in_library(other),
            };
        // The library leaves out some of the bounds on std's iterator adapters.
        let is_adapter = &*trait_.name == "Iterator" && &*label != "next";
        let is_simple = !is_adapter
            && declared.generics.len() == trait_.generics.len()
            && declared.predicates.len() == 1;
        is_simple
            && declared.function().is_some_and(|it| !it.is_const_item)
            && !translator.members_named(label).into_iter().any(competes)
    };
    let (path, ty) = (&syntax.trait_.as_ref()?.1, &syntax.self_ty);
    let span = path.segments.last()?.ident.span();
    let methods = trait_
        .trait_()?
        .members
        .iter()
        .filter(is_checkable)
        .map(|member| Ident::new_raw(&member.0, span));
    let checks: TokenStream = methods.map(|method| quote_spanned!(span=> ::gpu_ops::__private::guard::no_inherent_method_may_shadow(<Self as #path>::#method, Self::#method);)).collect();
    let (segments, leading, (params, args, bounds)) = (
        path.segments.iter().map(|segment| &segment.ident),
        path.leading_colon,
        syntax.generics.split_for_impl(),
    );
    let bare = without_bounds(&syntax.generics);
    (!checks.is_empty()).then(|| {
        quote!(const _: () = {
        use #leading #(#segments)::* as _;
        trait __Check #bare { fn __check(); }
        impl #params __Check #args for #ty #bounds { fn __check() { #checks } }
    };)
    })
}
