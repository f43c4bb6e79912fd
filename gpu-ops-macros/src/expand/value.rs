//! `Value` and `Element` for structs and enums, with the Rust half of the layout guard.

use crate::carrier::Carried;
use crate::cuda::{Reach, device_type};
use crate::flags::Flags;
use crate::front::{Report, Unit};
use crate::ir::{
    Adt, Head, LIBRARY_VALUES, Name, Program, Ty, fixed_bytes, holds, layout, offsets,
};
use crate::translator::Translator;
use gpu_ops_kernels::{Source, type_id};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Fields, GenericParam, parse_quote};

/// The path and fields of a struct, or of one variant.
type Case<'a> = (TokenStream, &'a Fields);

/// Whether the type has a `Value` impl, given that its generic parameters do.
pub(super) fn is_value(program: &dyn Program, ty: &Ty) -> bool {
    !holds(program, ty, &|ty| match ty.head() {
        Some(Head::Ref(_) | Head::Never | Head::Closure(_)) => true,
        Some(Head::Adt(name)) => program.in_library(name) && !LIBRARY_VALUES.contains(&&*name),
        _ => false,
    })
}

/// All that a type needs, as the string that `Source::add_packed` reads.
fn packed(translator: &Translator, name: Name) -> String {
    Source::pack(&translator.link(&[Ty::Con(Head::Adt(name), Vec::new())], Reach::Open))
}

/// `packed` for a type of the library, by its Rust name.
pub fn library_value(input: TokenStream) -> TokenStream {
    let unit = Unit::new(&[], Some(0), Report::default());
    let translator = Translator::new(&unit, &Carried::default(), Flags::get().overflow_checks);
    let text = translator.library_item(&input.to_string()).map(|item| packed(&translator, item.0));
    quote!(#text)
}

pub(super) fn implement(translator: &Translator, name: Name, syntax: &syn::Item) -> TokenStream {
    let (ident, generics, cases): (_, _, Vec<Case>) = match syntax {
        syn::Item::Struct(it) => (&it.ident, &it.generics, vec![(quote!(Self), &it.fields)]),
        syn::Item::Enum(it) => (
            &it.ident,
            &it.generics,
            it.variants
                .iter()
                .map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields))
                .collect(),
        ),
        _ => return TokenStream::new(),
    };
    let (item, (params, args, own_bounds)) = (translator.item(name), generics.split_for_impl());
    let (private, ty, label, id) =
        (quote!(::gpu_ops::__private), quote!(#ident #args), name.as_str(), type_id(&name, &[]));
    let plain_data = quote!(for<'v> Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static);
    let Some(adt) = item.adt().filter(|_| translator.is_sound()) else {
        // The build fails anyway. These keep the error from spreading to every use.
        let bounds = own_bounds.iter().flat_map(|clause| &clause.predicates);
        return quote! {
            unsafe impl #params ::gpu_ops::Value for #ty #own_bounds {
                const ID: u64 = 0;
                const LAYOUT: #private::Layout = #private::Layout::scalar(1);
                fn describe(_: &mut #private::Source) -> #private::Type { ::core::unreachable!() }
                fn encode(&self, _: &mut #private::Encoder) {}
            }
            unsafe impl #params ::gpu_ops::Element for #ty where #(#bounds,)* #plain_data {
                const ANY_BITS: bool = false;
                fn form() -> #private::Form { ::core::unreachable!() }
            }
        };
    };
    let (own, mut out) = (
        Ty::Con(Head::Adt(name), item.params()),
        quote! {
            #[diagnostic::do_not_recommend]
            impl #params #private::guard::Annotated<#id> for #ty #own_bounds {}
            impl #params #private::guard::GpuCodeRunsNoDestructors for #ty #own_bounds {}
        },
    );
    if !is_value(translator, &own) {
        return out;
    }

    let (ids, described): (Vec<_>, Vec<_>) = generics
        .params
        .iter()
        .filter_map(|param| match param {
            GenericParam::Type(syn::TypeParam { ident, .. }) => Some((
                quote!(<#ident as ::gpu_ops::Value>::ID),
                quote!(<#ident as ::gpu_ops::Value>::describe(source)),
            )),
            GenericParam::Const(syn::ConstParam { ident, .. }) => Some((
                quote!(#private::const_id(#ident as i128)),
                quote!(#private::Type::Const(#ident as i128)),
            )),
            GenericParam::Lifetime(_) => None,
        })
        .unzip();
    let fields: Vec<_> = cases.iter().flat_map(|case| case.1).map(|field| &field.ty).collect();
    let open = fields
        .iter()
        .zip(adt.variants.iter().flat_map(|variant| &variant.fields))
        .filter(|field| !field.1.1.is_closed())
        .map(|field| field.0.to_token_stream());
    let subjects = generics.type_params().map(|param| param.ident.to_token_stream()).chain(open);
    let bounds: Vec<syn::WherePredicate> = own_bounds
        .iter()
        .flat_map(|clause| clause.predicates.iter().cloned())
        .chain(subjects.map(|ty| parse_quote!(#ty: ::gpu_ops::Value)))
        .collect();
    let ((whole, arms, decode), source) = (encoding(adt, &cases), packed(translator, name));
    out.extend(quote! {
        #[automatically_derived] #[allow(unused_variables, clippy::all)]
        unsafe impl #params ::gpu_ops::Value for #ty where #(#bounds),* {
            const ID: u64 = #private::type_id(#label, &[#(#ids),*]);
            const LAYOUT: #private::Layout = #whole;
            fn describe(source: &mut #private::Source) -> #private::Type {
                let args = ::std::vec![#(#described),*];
                source.add_packed(#source);
                #private::Type::named(#label, args, <Self as ::gpu_ops::Value>::LAYOUT)
            }
            #[inline]
            fn encode(&self, out: &mut #private::Encoder) {
                out.record(<Self as ::gpu_ops::Value>::LAYOUT, |out| match self { #arms });
            }
            #[inline]
            fn decode(from: &mut #private::Decoder) -> Self {
                from.record(<Self as ::gpu_ops::Value>::LAYOUT, |from| #decode)
            }
        }
    });
    if adt.c_layout && (adt.tag.is_some() || !fields.is_empty()) {
        let (is_struct, form) = (adt.tag.is_none(), form(adt, &cases));
        out.extend(quote! {
            #[automatically_derived] #[allow(clippy::all)] #[diagnostic::do_not_recommend]
            unsafe impl #params ::gpu_ops::Element for #ty where #(#bounds,)* #(for<'v> #fields: ::gpu_ops::Element,)* #plain_data {
                const ANY_BITS: bool = #private::guard::same_layout::<Self>() #(& <#fields as ::gpu_ops::Element>::ANY_BITS)* & #is_struct;
                #[inline]
                fn form() -> #private::Form { #form }
            }
        });
    }
    if generics.params.is_empty() {
        out.extend(layout_guard(translator, &own, ident, &cases));
    }
    out
}

/// The body of `Element::form`.
fn form(adt: &Adt, cases: &[Case]) -> TokenStream {
    let mut members = cases.iter().zip(&adt.variants).map(|((_, fields), variant)| {
        let names = variant.fields.iter().map(|field| field.0.as_str());
        let types = fields.iter().map(|field| &field.ty);
        quote!(&[#((#names, <#types as ::gpu_ops::Element>::form)),*])
    });
    let Some(tag) = adt.tag.map(|tag| format_ident!("{}", tag.name())) else {
        let members = members.next();
        return quote!(::gpu_ops::__private::Form::record::<Self>(#members));
    };
    let names = adt.variants.iter().map(|variant| variant.label.as_str());
    let values = adt.variants.iter().map(|variant| variant.discriminant);
    quote!(::gpu_ops::__private::Form::variants::<Self, ::core::primitive::#tag>(&[#((#names, #values, #members)),*]))
}

/// The device's layout, the match arms that write a value in it, and the expression that reads one.
fn encoding(adt: &Adt, cases: &[Case]) -> (TokenStream, TokenStream, TokenStream) {
    let (layout, align) = (quote!(::gpu_ops::__private::Layout), adt.align);
    let record = |fields: &Fields| {
        let types = fields.iter().map(|field| &field.ty);
        quote!(#layout::record(&[#(<#types as ::gpu_ops::Value>::LAYOUT),*]))
    };
    let payloads: Vec<_> =
        cases.iter().filter(|case| !case.1.is_empty()).map(|case| record(case.1)).collect();
    let union = quote!(#layout::union(&[#(#payloads),*]));
    let whole = match adt.tag.map(|tag| tag.size()) {
        None => record(cases[0].1),
        Some(size) if payloads.is_empty() => quote!(#layout::scalar(#size)),
        Some(size) => quote!(#layout::record(&[#layout::scalar(#size), #union])),
    };
    let arms = cases.iter().zip(&adt.variants).map(|((path, fields), variant)| {
        let (members, names) = (
            fields.members(),
            (0..fields.len()).map(|index| format_ident!("field{index}")).collect::<Vec<_>>(),
        );
        let mut encode = quote!(#(::gpu_ops::Value::encode(#names, out);)*);
        let read = fields.members();
        let mut decode = quote!(#path { #(#read: ::gpu_ops::Value::decode(from)),* });
        if let Some(tag) = adt.tag {
            // The record's own padding, at the end, covers the rest of the union.
            let bytes = Literal::byte_string(&variant.discriminant.to_le_bytes()[..tag.size()]);
            let payload = (!fields.is_empty())
                .then(|| quote!(out.record(const { #union }, |out| { #encode });));
            encode = quote!(out.scalar(#bytes); #payload);
            decode = quote!(#bytes => from.record(const { #union }, |from| #decode),);
        }
        (quote!(#path { #(#members: #names),* } => { #encode }), decode)
    });
    let (encode, mut decode): (TokenStream, TokenStream) = arms.unzip();
    if let Some(size) = adt.tag.map(|tag| tag.size()) {
        decode = quote!(match &from.scalar::<#size>() { #decode _ => ::core::unreachable!() });
    }
    (quote!(#whole.aligned(#align)), encode, decode)
}

/// `static_assert`s hold the C++ type to the same numbers.
fn layout_guard(
    program: &dyn Program,
    ty: &Ty,
    ident: &syn::Ident,
    cases: &[Case],
) -> Option<TokenStream> {
    let (name, whole) = (ty.adt()?, layout(program, ty)?);
    let mut facts = Vec::new();
    for (variant, (_, fields)) in cases.iter().enumerate() {
        for (field, ty) in fields.iter().zip(program.field_types(name, &[], variant)) {
            let (written, id) = (&field.ty, device_type(program, &ty)?.id());
            facts.push(quote!(<#written as ::gpu_ops::Value>::ID == #id));
        }
    }
    if fixed_bytes(program, ty).is_some() {
        let (size, align) = (whole.size, whole.align);
        facts.push(quote!(::core::mem::size_of::<Self>() == #size && ::core::mem::align_of::<Self>() == #align));
        if program.item(name).adt()?.tag.is_none() {
            let starts =
                cases[0].1.members().zip(offsets(program, &program.field_types(name, &[], 0))?);
            facts.extend(
                starts.map(
                    |(member, start)| quote!(::core::mem::offset_of!(Self, #member) == #start),
                ),
            );
        }
    }
    let message = format!(
        "`{ident}` is not laid out as on the GPU: a field's type is not the `#[gpu]` type of that name"
    );
    (!facts.is_empty()).then(|| {
        quote! {
            const _: () = {
                trait __Layout { const AGREES: bool; }
                impl __Layout for #ident { const AGREES: bool = #(#facts)&&*; }
                ::core::assert!(<#ident as __Layout>::AGREES, #message);
            };
        }
    })
}
