//! Writes out the impls that std's derives stand for, so that they translate like any other.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Fields, Generics, Ident, Item, Path, Stmt, Token, parse_quote};

/// Whether a macro wrote the item, so that rustc need not be asked to confirm its translation.
pub fn is_generated(item: &Item) -> bool {
    matches!(item, Item::Impl(impl_) if impl_.attrs.iter().any(|attr| attr.path().is_ident("automatically_derived")))
}

/// Adds the derived impls of these items, and of those in their bodies.
pub fn add_derives(items: &mut Vec<Item>) {
    struct Blocks;
    impl VisitMut for Blocks {
        fn visit_block_mut(&mut self, block: &mut syn::Block) {
            visit_mut::visit_block_mut(self, block);
            let items = block
                .stmts
                .iter()
                .filter_map(|stmt| if let Stmt::Item(item) = stmt { Some(item) } else { None });
            let impls: Vec<_> = items.flat_map(derived).map(Stmt::Item).collect();
            block.stmts.splice(..0, impls);
        }
    }
    items.iter_mut().for_each(|item| Blocks.visit_item_mut(item));
    let impls: Vec<_> = items.iter().flat_map(derived).collect();
    items.extend(impls);
}

/// A struct or a variant.
struct Case<'a> {
    path: TokenStream,
    fields: &'a Fields,
    is_default: bool,
}

impl Case<'_> {
    fn names(&self, prefix: &str) -> Vec<Ident> {
        (0..self.fields.len()).map(|i| format_ident!("{prefix}{i}")).collect()
    }

    /// A pattern or a literal, with these for the fields.
    fn with(&self, values: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
        let (path, members, values) = (&self.path, self.fields.members(), values.into_iter());
        quote!(#path { #(#members: #values),* })
    }
}

fn derived(item: &Item) -> Vec<Item> {
    let (attrs, ident, generics, cases): (&[Attribute], _, _, Vec<_>) = match item {
        Item::Struct(item) => (
            &item.attrs,
            &item.ident,
            &item.generics,
            vec![Case { path: quote!(Self), fields: &item.fields, is_default: true }],
        ),
        Item::Enum(item) => {
            let cases = item.variants.iter().map(|variant| {
                let (ident, is_default) = (
                    &variant.ident,
                    variant.attrs.iter().any(|attr| attr.path().is_ident("default")),
                );
                Case { path: quote!(Self::#ident), fields: &variant.fields, is_default }
            });
            (&item.attrs, &item.ident, &item.generics, cases.collect())
        }
        _ => return Vec::new(),
    };
    let lists = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    let paths = lists
        .flat_map(|attr| attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated))
        .flatten();
    let traits = paths
        .filter(|_| super::is_translated(item))
        .filter_map(|path| Some(path.segments.last()?.ident.clone()));
    traits
        .filter_map(|trait_| {
            implement(&trait_, ident, generics, &cases, matches!(item, Item::Enum(_)))
        })
        .collect()
}

fn implement(
    trait_: &Ident,
    ident: &Ident,
    generics: &Generics,
    cases: &[Case],
    is_enum: bool,
) -> Option<Item> {
    // The variants are compared first, so one arm for each variant with fields is enough.
    let compare = |each: &dyn Fn(&Ident, &Ident) -> TokenStream, equal: TokenStream| {
        let arms = cases.iter().filter(|case| !case.fields.is_empty()).map(|case| {
            let (a, b) = (case.names("a"), case.names("b"));
            let steps = a.iter().zip(&b).map(|(a, b)| each(a, b));
            let (a, b) = (case.with(&a), case.with(&b));
            quote!((#a, #b) => { #(#steps)* })
        });
        let tags = is_enum.then(|| {
            let step = each(&format_ident!("a"), &format_ident!("b"));
            quote!(let (a, b) = (&::core::mem::variant_tag(self), &::core::mem::variant_tag(other)); #step)
        });
        quote!({ #tags match (self, other) { #(#arms)* _ => {} } #equal })
    };
    let ordering = quote!(::core::cmp::Ordering);
    let method = match trait_.to_string().as_str() {
        "Clone" => quote!(),
        "Default" => {
            let case = cases.iter().find(|case| case.is_default)?;
            let value =
                case.with(case.fields.iter().map(|_| quote!(::core::default::Default::default())));
            quote!(fn default() -> Self { #value })
        }
        "PartialEq" => {
            let body = compare(&|a, b| quote!(if *#a != *#b { return false; }), quote!(true));
            quote!(fn eq(&self, other: &Self) -> bool #body)
        }
        "PartialOrd" => {
            let some = quote!(::core::option::Option::Some);
            let step = |a: &Ident, b: &Ident| quote!(match ::core::cmp::PartialOrd::partial_cmp(#a, #b) { #some(#ordering::Equal) => {} order => return order });
            let body = compare(&step, quote!(#some(#ordering::Equal)));
            quote!(fn partial_cmp(&self, other: &Self) -> ::core::option::Option<#ordering> #body)
        }
        "Ord" => {
            let step = |a: &Ident, b: &Ident| quote!(match ::core::cmp::Ord::cmp(#a, #b) { #ordering::Equal => {} order => return order });
            let body = compare(&step, quote!(#ordering::Equal));
            quote!(fn cmp(&self, other: &Self) -> #ordering #body)
        }
        _ => return None,
    };
    let module = format_ident!(
        "{}",
        if trait_ == "Clone" || trait_ == "Default" {
            trait_.to_string().to_lowercase()
        } else {
            "cmp".into()
        }
    );
    let mut generics = generics.clone();
    generics
        .type_params_mut()
        .for_each(|param| param.bounds.push(parse_quote!(::core::#module::#trait_)));
    let (params, args, bounds) = generics.split_for_impl();
    Some(
        parse_quote!(#[automatically_derived] impl #params ::core::#module::#trait_ for #ident #args #bounds { #method }),
    )
}
