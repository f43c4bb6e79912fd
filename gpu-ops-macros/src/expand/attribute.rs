//! The first step of both attributes: sorts the input into Rust for rustc and items to translate.

use super::close::finish;
use super::host::{attributes, for_rustc, strip};
use super::operator;
use crate::carrier::{Carried, define_macro};
use crate::front::{Options, is_gpu_attribute, is_translated};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Item, parse_quote};

#[derive(Default)]
pub(super) struct Expansion {
    /// Items for rustc, and errors.
    pub host: TokenStream,
    pub device: Vec<Item>,
}

/// `name` is `gpu` or `gpu_operator`.
pub fn attribute(name: &str, args: TokenStream, input: TokenStream) -> TokenStream {
    let name = Ident::new(name, Span::call_site());
    // rustc reports a syntax error better, and an editor keeps working.
    let Ok(item) = syn::parse2::<Item>(quote!(#[#name(#args)] #input)) else { return input };
    let is_operator = name == "gpu_operator";
    let mut out = Expansion::default();
    match item {
        Item::Mod(module) => return self::module(module, is_operator),
        Item::Struct(item) if is_operator => return operator_struct(item),
        Item::Impl(item) if is_operator => return operator_impl(item),
        Item::Impl(ref impl_) if is_translated(&item) => {
            out.refuse(Error::new_spanned(&impl_.self_ty, "an `impl` has no name by which other items could find it\nhelp: put it and its type in one `#[gpu] mod`, or mark both `#[gpu_operator]`"));
            for_rustc(item).to_tokens(&mut out.host);
            return out.host;
        }
        item => out.add(item),
    }
    out.host.extend(finish(out.device, true, Carried::default()));
    out.host
}

fn module(mut module: syn::ItemMod, is_operator: bool) -> TokenStream {
    let mut out = Expansion::default();
    let fast_math = Options::parse(&module.attrs)
        .map_err(|error| out.refuse(error))
        .is_ok_and(|options| options.fast_math);
    if is_operator {
        out.refuse(Error::new_spanned(&module.ident, operator::MISPLACED));
    }
    strip(&mut module.attrs);
    let Some((_, items)) = &mut module.content else {
        let error =
            Error::new_spanned(&module, "`#[gpu]` needs the module's items inline, in braces")
                .to_compile_error();
        return quote!(#module #error);
    };
    // Private items need carriers only if something in here is translated on its own.
    let all_carriers = items.iter().any(|item| matches!(item, Item::Mod(_) | Item::Macro(_)));
    for mut item in items.drain(..) {
        if fast_math
            && let Item::Fn(syn::ItemFn { attrs, .. }) | Item::Impl(syn::ItemImpl { attrs, .. }) =
                &mut item
        {
            attrs.push(parse_quote!(#[gpu(fast_math)]));
        }
        out.add(item);
    }
    items.extend([
        Item::Verbatim(out.host),
        Item::Verbatim(finish(out.device, all_carriers, Carried::default())),
    ]);
    module.into_token_stream()
}

/// The name of the macro by which a struct hands its tokens to its impl.
fn handover(ident: &Ident) -> Ident {
    format_ident!("{}_needs_gpu_operator_on_its_struct_too", ident, span = ident.span())
}

fn operator_struct(item: syn::ItemStruct) -> TokenStream {
    let rule = quote!(($($impl_:tt)*) => { ::gpu_ops::__private::translate! { #item $($impl_)* } });
    let carrier = define_macro("struct", rule, &syn::Visibility::Inherited, &handover(&item.ident));
    let item = for_rustc(Item::Struct(item));
    quote!(#item #carrier)
}

fn operator_impl(item: syn::ItemImpl) -> TokenStream {
    let (mut out, name) =
        (Expansion::default(), operator::type_ident(&item.self_ty).map(handover).into_iter());
    out.add(Item::Impl(item));
    let (host, device) = (out.host, out.device);
    let device = quote!(#(#device)*);
    quote!(#host #(#name! { #device })*)
}

/// Translates items that rustc has already, such as an operator's struct and its impl.
pub fn translate(input: TokenStream) -> TokenStream {
    syn::parse2::<syn::File>(input).map_or_else(
        |error| error.to_compile_error(),
        |file| finish(file.items, true, Carried::default()),
    )
}

impl Expansion {
    fn refuse(&mut self, error: Error) {
        self.host.extend(error.to_compile_error());
    }

    fn add(&mut self, mut item: Item) {
        let mut is_operator = false;
        for (index, attrs) in attributes(&mut item).into_iter().enumerate() {
            is_operator |=
                index == 0 && attrs.iter().any(|attr| is_gpu_attribute(attr, "gpu_operator"));
            Options::parse(attrs).map(drop).unwrap_or_else(|error| self.refuse(error));
        }
        if !is_translated(&item) {
            attributes(&mut item).into_iter().for_each(strip);
            return item.to_tokens(&mut self.host);
        }
        if is_operator {
            operator::expand(&mut item, self).unwrap_or_else(|error| self.refuse(error));
        }
        for_rustc(item.clone()).to_tokens(&mut self.host);
        self.device.push(item);
    }
}
