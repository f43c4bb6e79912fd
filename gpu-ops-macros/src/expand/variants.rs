//! An enum whose variants each hold an operator, as an operator.

use super::attribute::Expansion;
use super::host::for_rustc;
use quote::{ToTokens, quote};
use syn::{Error, Fields, Item, Result, parse_quote};

/// It takes any input that all the variants take, if they all give one type for it.
pub(super) fn from_enum(item: &syn::ItemEnum, out: &mut Expansion) -> Result<()> {
    let operator_of = |variant: &syn::Variant| match &variant.fields {
        Fields::Unnamed(fields) if fields.unnamed.len() == 1 => Ok(fields.unnamed[0].ty.clone()),
        _ => Err(Error::new_spanned(
            variant,
            "each variant of an operator holds one operator\nhelp: write `Name(Operator)`",
        )),
    };
    let types = item.variants.iter().map(operator_of).collect::<Result<Vec<_>>>()?;
    // The translator reports an enum with no variants.
    if types.is_empty() {
        return Ok(());
    }

    let (ident, (own, args, own_bounds), mut all) =
        (&item.ident, item.generics.split_for_impl(), item.generics.clone());
    let operator = quote!(::gpu_ops::Operator);
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    all.params.extend::<[syn::GenericParam; 2]>([
        parse_quote!(__In),
        parse_quote!(__Out: ::gpu_ops::Value),
    ]);
    let bounds = &mut all.make_where_clause().predicates;
    bounds.extend(
        types.iter().map(|ty| -> syn::WherePredicate {
            parse_quote!(#ty: #operator<__In, Output = __Out>)
        }),
    );
    bounds.push(parse_quote!(Self: ::gpu_ops::Value));
    let (params, _, bounds) = all.split_for_impl();
    let dispatch: syn::ItemImpl = parse_quote! {
        #[automatically_derived]
        unsafe impl #params #operator<__In> for #ident #args #bounds {
            type Output = __Out;
            #[inline(always)]
            fn call(&self, x: __In, context: &mut ::gpu_ops::Context) -> __Out {
                match self { #(Self::#variants(operator) => #operator::call(operator, x, context),)* }
            }
            #[inline(always)]
            fn streams(&self) -> u64 {
                match self { #(Self::#variants(operator) => <#types as #operator<__In>>::streams(operator),)* }
            }
        }
    };
    let mut on_host = dispatch.clone();
    on_host.items.push(parse_quote! {
        const DRAWS: bool = #(<#types as #operator<__In>>::DRAWS)||*;
    });
    for_rustc(Item::Impl(on_host)).to_tokens(&mut out.host);
    out.host.extend(quote!(impl #own ::gpu_ops::Elementwise for #ident #args #own_bounds {}));
    out.host.extend(hand_over(item, &types));
    out.device.push(Item::Impl(dispatch));
    Ok(())
}

/// Lets a list of the enum be fused, as the operators that it holds.
fn hand_over(item: &syn::ItemEnum, types: &[syn::Type]) -> proc_macro2::TokenStream {
    let (ident, args, mut all) =
        (&item.ident, item.generics.split_for_impl().1, item.generics.clone());
    all.params.push(parse_quote!(__T: ::gpu_ops::traits::Item + 'static));
    let plain =
        quote!(::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync + 'static);
    all.make_where_clause().predicates.extend(types.iter().map(|ty| -> syn::WherePredicate {
        parse_quote!(for<'v> #ty: ::gpu_ops::Operator<__T, Output = __T> + #plain)
    }));
    let ((params, _, bounds), variants) =
        (all.split_for_impl(), item.variants.iter().map(|variant| &variant.ident));
    quote! {
        #[automatically_derived]
        impl #params ::gpu_ops::traits::Variants<__T> for #ident #args #bounds {
            fn hand_over(&self, list: &mut ::gpu_ops::__private::List<__T>) {
                match self { #(Self::#variants(operator) => list.push(operator),)* }
            }
        }
    }
}
