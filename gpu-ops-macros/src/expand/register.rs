//! What `#[gpu_operator(register)]` adds: construction from a config, and an entry in the registry.

use super::operator::{summary, type_ident};
use crate::front::Options;
use gpu_ops_kernels::RECIPE_KEYWORDS;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, Item, Member, PathArguments, Result, Type, parse_quote};

/// `items` are those to be translated, among which is the `Operator` impl of each operator.
pub(super) fn registrations(items: &[Item]) -> TokenStream {
    let each = items.iter().filter_map(|item| match item {
        Item::Struct(it) => Some(of_struct(it, Options::of(&it.attrs).register?, items)),
        Item::Enum(it) => Options::of(&it.attrs).register.map(|_| Ok(of_enum(it))),
        _ => None,
    });
    let code: TokenStream =
        each.map(|code| code.unwrap_or_else(Error::into_compile_error)).collect();
    // Stock operators register only if the feature is on. Anyone else's need it.
    let is_stock = std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "gpu_ops");
    let only_if = is_stock.then(|| quote!(#[cfg(feature = "factory")]));
    if code.is_empty() { code } else { quote!(#only_if ::gpu_ops::__with_factory! { #code }) }
}

fn of_struct(item: &syn::ItemStruct, types: Vec<Type>, items: &[Item]) -> Result<TokenStream> {
    let (operator, name, input) =
        items.iter().find_map(|it| operator_impl(it, &item.ident)).ok_or_else(|| {
            Error::new_spanned(
                &item.ident,
                "only an operator can be registered\nhelp: give it an `impl` with `fn apply`",
            )
        })?;
    if let Some(constant) = operator.generics.const_params().next() {
        let message = "an operator with a const parameter cannot be registered\nhelp: register one that calls it with a fixed value";
        return Err(Error::new_spanned(constant, message));
    }
    let parameters: Vec<_> = operator.generics.type_params().map(|it| &it.ident).collect();
    let types = match (parameters.is_empty(), &types[..]) {
        (true, []) => vec![parse_quote!(())],
        (true, [first, ..]) => {
            return Err(Error::new_spanned(
                first,
                "this operator is not generic\nhelp: write `register` alone",
            ));
        }
        (false, []) => vec![parse_quote!(f32), parse_quote!(f64)],
        (false, _) => types,
    };
    let doc = summary(&item.attrs).lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let (ty, name) = (&operator.self_ty, snake_case(&name));
    if RECIPE_KEYWORDS.contains(&&*name) {
        let message = format!(
            "in a recipe `{name}` is a keyword, so it cannot name an operator\nhelp: rename this one"
        );
        return Err(Error::new_spanned(&item.ident, message));
    }
    let entries = types.iter().map(|choice| {
        quote!(const _: () = { #(type #parameters = #choice;)* ::gpu_ops::__register!(#ty, #input, #name, #doc); };)
    });
    let configurable = configurable(item);
    Ok(quote!(#configurable #(#entries)*))
}

/// The generated `Operator` impl for `ident`, with the operator's name and input.
fn operator_impl<'i>(
    item: &'i Item,
    ident: &Ident,
) -> Option<(&'i syn::ItemImpl, String, &'i GenericArgument)> {
    let Item::Impl(impl_) = item else { return None };
    let name =
        Options::of(&impl_.attrs).operator.filter(|_| type_ident(&impl_.self_ty) == Some(ident))?;
    let PathArguments::AngleBracketed(input) = &impl_.trait_.as_ref()?.1.segments.last()?.arguments
    else {
        return None;
    };
    Some((impl_, name, input.args.first()?))
}

fn configurable(item: &syn::ItemStruct) -> TokenStream {
    let (factory, mut generics) = (quote!(::gpu_ops::factory), item.generics.clone());
    let (mut listed, mut read) = (Vec::new(), Vec::new());
    for (field, member) in item.fields.iter().zip(item.fields.members()) {
        let name = match &member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        };
        let (ty, (getter, parsed)) = (
            &field.ty,
            match &field.ty {
                Type::Array(array) => (quote!(array), &*array.elem),
                other => (quote!(get), other),
            },
        );
        if !item.generics.params.is_empty() {
            generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(#parsed: #factory::__private::DeserializeOwned));
        }
        listed.push(quote!(#factory::Parameter { name: #name, type_name: #factory::__private::short_name::<#ty>() }));
        let getter = Ident::new(&getter.to_string(), ty.span());
        read.push(quote_spanned!(ty.span()=> #member: __given.#getter(#name)?));
    }
    let (ident, (parameters, arguments, bounds)) = (&item.ident, generics.split_for_impl());
    // One span for the name and its uses, whatever macro wrote the fields.
    let given = Ident::new(
        "__given",
        item.fields.iter().next().map_or(ident.span(), |field| field.ty.span()),
    );
    quote! {
        #[automatically_derived]
        impl #parameters #factory::Configurable for #ident #arguments #bounds {
            fn parameters() -> ::std::vec::Vec<#factory::Parameter> { ::std::vec![#(#listed),*] }
            fn read(#given: &#factory::__private::Parameters) -> ::core::result::Result<Self, ::std::string::String> {
                ::core::result::Result::Ok(Self { #(#read),* })
            }
        }
    }
}

fn of_enum(item: &syn::ItemEnum) -> TokenStream {
    let (factory, mut generics) = (quote!(::gpu_ops::factory), item.generics.clone());
    let cases = item
        .variants
        .iter()
        .filter_map(|variant| Some((&variant.ident, &variant.fields.iter().next()?.ty)));
    let (variants, types): (Vec<_>, Vec<_>) = cases.unzip();
    let names: Vec<_> = variants
        .iter()
        .map(|variant| snake_case(&variant.unraw().to_token_stream().to_string()))
        .collect();
    generics.make_where_clause().predicates.extend(
        types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #factory::Configurable) }),
    );
    let (ident, (parameters, arguments, bounds)) = (&item.ident, generics.split_for_impl());
    quote! {
        #[automatically_derived]
        impl #parameters #factory::ByName for #ident #arguments #bounds {
            const NAMES: &'static [&'static str] = &[#(#names),*];
            fn by_name(name: &str, given: &#factory::__private::Value) -> ::core::result::Result<Self, ::std::string::String> {
                match name {
                    #(#names => <#types as #factory::Configurable>::configure(given).map(Self::#variants),)*
                    _ => ::core::result::Result::Err(#factory::__private::unknown("variant", name, <Self as #factory::ByName>::NAMES)),
                }
            }
        }
    }
}

/// `EndCap` and `RFField` as `end_cap` and `rf_field`. A function's name stays as it is.
fn snake_case(name: &str) -> String {
    let (letters, mut out) = (Vec::from_iter(name.chars()), String::new());
    for (i, letter) in letters.iter().enumerate() {
        let follows_a_word = i > 0
            && (!letters[i - 1].is_uppercase()
                || letters.get(i + 1).is_some_and(|next| next.is_lowercase()));
        out.extend((letter.is_uppercase() && follows_a_word && !out.ends_with('_')).then_some('_'));
        out.extend(letter.to_lowercase());
    }
    out
}
