//! An operator's type, from a function, an `apply` method or a closure.

use super::attribute::Expansion;
use super::host::{for_rustc, inline};
use super::shape::Shape;
use crate::front::{Options, ident_span};
use crate::ir::Name;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Error, FnArg, GenericParam, Generics, ImplItem, Item, Pat, Result, ReturnType, Type,
    parse_quote,
};

pub(super) const MISPLACED: &str = "`#[gpu_operator]` goes on a function, on an enum of operators, or on a struct and its `impl`\nhelp: use `#[gpu]` for other items";

pub(super) fn expand(item: &mut Item, out: &mut Expansion) -> Result<()> {
    match item {
        Item::Fn(function) => {
            inline(&mut function.attrs, parse_quote!(#[inline(always)]));
            from_function(function, out)
        }
        Item::Impl(impl_) => from_impl(impl_, out),
        Item::Enum(item) => super::variants::from_enum(item, out),
        Item::Struct(_) => Ok(()),
        _ => Err(Error::new(ident_span(item), MISPLACED)),
    }
}

fn mentions(tokens: TokenStream, ident: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == *ident,
        TokenTree::Group(group) => mentions(group.stream(), ident),
        _ => false,
    })
}

fn param_ident(param: &GenericParam) -> Option<&Ident> {
    match param {
        GenericParam::Type(syn::TypeParam { ident, .. })
        | GenericParam::Const(syn::ConstParam { ident, .. }) => Some(ident),
        GenericParam::Lifetime(_) => None,
    }
}

/// Without lifetimes, which an operator's types cannot have.
fn type_generics(generics: &Generics) -> Generics {
    Generics {
        params: generics
            .params
            .iter()
            .filter(|param| param_ident(param).is_some())
            .cloned()
            .collect(),
        ..generics.clone()
    }
}

/// `function::<..>`, with the signature's generics as its arguments.
fn turbofish(function: TokenStream, generics: &Generics) -> TokenStream {
    let args = generics.params.iter().filter_map(param_ident);
    quote!(#function::<#(#args),*>)
}

/// The struct of an operator's parameters, and its generics: those that the parameters mention.
fn parameter_struct(
    shape: &Shape,
    generics: &Generics,
    doc: &str,
    vis: &syn::Visibility,
    ident: &Ident,
) -> (Item, Generics) {
    let (names, types): (Vec<_>, Vec<_>) = shape.params.iter().cloned().unzip();
    let mut own = Generics::default();
    for mut param in generics
        .params
        .iter()
        .filter(|param| param_ident(param).is_some_and(|name| mentions(quote!(#(#types)*), name)))
        .cloned()
    {
        if let GenericParam::Type(param) = &mut param {
            param.bounds.clear();
        }
        own.params.push(param);
    }
    let docs = names.iter().map(|name| format!("The `{name}` parameter."));
    let fields = if names.is_empty() {
        quote!(;)
    } else {
        quote!({ #(#[doc = #docs] #vis #names: #types),* })
    };
    (
        parse_quote!(#[doc = #doc] #[allow(dead_code, non_snake_case)] #vis struct #ident #own #fields),
        own,
    )
}

/// Refuses a generic parameter that the operator's type and input leave open.
fn check_inferable(shape: &Shape, generics: &Generics, help: &str) -> Result<()> {
    let (input, types, bounds) =
        (&shape.input.1, shape.params.iter().map(|param| &param.1), &generics.where_clause);
    let param_bounds = generics.type_params().map(|param| &param.bounds);
    let fixed = quote!(#input #(#types)* #(#param_bounds)* #bounds);
    let free =
        generics.params.iter().filter_map(param_ident).find(|it| !mentions(fixed.clone(), it));
    free.map_or(Ok(()), |free| {
        let message = format!("neither the input nor a `#[param]` says what `{free}` is");
        Err(Error::new_spanned(free, format!("{message}\nhelp: {help}")))
    })
}

fn from_function(function: &syn::ItemFn, out: &mut Expansion) -> Result<()> {
    let (sig, name) = (&function.sig, Name::of(&function.sig.ident));
    let ident =
        Options::of(&function.attrs).name.map_or_else(|| type_name(&name, sig.ident.span()), Ok)?;
    let (shape, generics) = (Shape::of(sig)?, type_generics(&sig.generics));
    check_inferable(&shape, &generics, "write the operator as a struct that is generic over it")?;

    let doc = format!("{}\n\nThe operator that runs [`{name}()`].", summary(&function.attrs));
    let (mut item, own) =
        parameter_struct(&shape, &generics, doc.trim_start_matches('\n'), &function.vis, &ident);
    let args = own.split_for_impl().1;
    let (ty, callee) = (quote!(#ident #args), &sig.ident);
    for_rustc(item.clone()).to_tokens(&mut out.host);
    out.host.extend(conveniences(&shape, &own, &ident));
    if let (Some(types), Item::Struct(item)) = (Options::of(&function.attrs).register, &mut item) {
        item.attrs[0] = {
            let doc = summary(&function.attrs);
            parse_quote!(#[doc = #doc])
        };
        item.attrs.push(parse_quote!(#[gpu(register(#(#types),*))]));
    }
    out.device.push(item);
    shape.implement(&own, &generics, &ty, &turbofish(quote!(#callee), &generics), &name, out);
    Ok(())
}

/// The first paragraph of the docs. The rest may hold doctests, which must not run twice.
pub(super) fn summary(attrs: &[Attribute]) -> String {
    let docs = attrs
        .iter()
        .filter(|attr| attr.path().is_ident("doc"))
        .filter_map(|attr| attr.meta.require_name_value().ok());
    let lines = docs
        .filter_map(|doc| syn::parse2::<syn::LitStr>(doc.value.to_token_stream()).ok())
        .map(|line| line.value());
    lines
        .take_while(|line| !line.trim().is_empty() && !line.contains("```"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// `snake_case` as `SnakeCase`.
fn type_name(function: &str, span: Span) -> Result<Ident> {
    let capitalised = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let name: String = function.split('_').map(capitalised).collect();
    match syn::parse_str::<Ident>(&name) {
        Ok(_) if name != function => Ok(Ident::new(&name, span)),
        _ => Err(Error::new(
            span,
            "no type name follows from this function's\nhelp: give one, with `#[gpu_operator(name = ..)]`",
        )),
    }
}

/// The traits that a derive would give, each only if the parameters have it.
fn conveniences(shape: &Shape, generics: &Generics, ident: &Ident) -> TokenStream {
    let (names, types): (Vec<_>, Vec<_>) = shape.params.iter().cloned().unzip();
    let ((params, args, _), label) = (generics.split_for_impl(), ident.to_string());
    let implement = |trait_: TokenStream, body: TokenStream| quote!(#[automatically_derived] #[allow(clippy::all)] impl #params #trait_ for #ident #args where #(for<'v> #types: #trait_),* { #body });
    [
        implement(quote!(::core::marker::Copy), quote!()),
        implement(quote!(::core::clone::Clone), quote!(#[inline] fn clone(&self) -> Self { Self { #(#names: ::core::clone::Clone::clone(&self.#names)),* } })),
        implement(quote!(::core::cmp::PartialEq), quote!(fn eq(&self, _other: &Self) -> bool { true #(&& self.#names == _other.#names)* })),
        implement(quote!(::core::fmt::Debug), quote! {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { f.debug_struct(#label) #(.field(::core::stringify!(#names), &self.#names))* .finish() }
        }),
        if names.is_empty() { implement(quote!(::core::default::Default), quote!(fn default() -> Self { Self })) } else { quote!() },
    ]
    .into_iter()
    .collect()
}

pub(super) fn type_ident(ty: &Type) -> Option<&Ident> {
    match ty {
        Type::Group(group) => type_ident(&group.elem),
        Type::Path(path) => path.path.segments.last().map(|segment| &segment.ident),
        _ => None,
    }
}

fn from_impl(impl_: &mut syn::ItemImpl, out: &mut Expansion) -> Result<()> {
    if Options::of(&impl_.attrs).register.is_some() {
        return Err(Error::new_spanned(
            &impl_.self_ty,
            "`register` goes on the struct, not on its `impl`",
        ));
    }
    let apply = impl_.items.iter_mut().find_map(|member| match member {
        ImplItem::Fn(function) if function.sig.ident == "apply" => Some(function),
        _ => None,
    });
    let takes_shared_self = |function: &&mut syn::ImplItemFn| {
        function.sig.receiver().is_some_and(|it| it.reference.is_some() && it.mutability.is_none())
    };
    let (Some(apply), Some(ident), None) =
        (apply.filter(takes_shared_self), type_ident(&impl_.self_ty), &impl_.trait_)
    else {
        return Err(Error::new_spanned(
            &impl_.self_ty,
            "an operator's `impl` needs a method `fn apply(&self, x: In) -> Out`\nhelp: every element shares the operator, so it cannot take `&mut self`",
        ));
    };
    inline(&mut apply.attrs, parse_quote!(#[inline(always)]));
    let (shape, extra) = (Shape::of(&apply.sig)?, type_generics(&apply.sig.generics));
    let mut all = impl_.generics.clone();
    all.params.extend(extra.params.iter().cloned());
    all.make_where_clause()
        .predicates
        .extend(extra.where_clause.iter().flat_map(|clause| clause.predicates.iter().cloned()));
    shape.implement(
        &impl_.generics,
        &all,
        &impl_.self_ty.to_token_stream(),
        &turbofish(quote!(Self::apply), &extra),
        &ident.to_string(),
        out,
    );
    Ok(())
}

/// A closure of `pipeline!`, as an operator.
pub struct ClosureStage {
    /// Items for rustc.
    pub host: TokenStream,
    /// Items for `close`. The struct among them is the stage's type on the device.
    pub device: Vec<Item>,
    /// The stage, which reads each `#[param]` from the variable of that name.
    pub value: TokenStream,
}

/// `ident` names the stage's struct. `generics` are those of the caller's that its types mention.
pub fn closure_stage(
    closure: &syn::ExprClosure,
    ident: &Ident,
    generics: &Generics,
) -> Result<ClosureStage> {
    let typed = |pat: &Pat| match pat {
        Pat::Type(typed) => Ok(FnArg::Typed(typed.clone())),
        _ => Err(Error::new_spanned(
            pat,
            "a closure stage needs the type of each argument written out",
        )),
    };
    let inputs = closure.inputs.iter().map(typed).collect::<Result<Vec<_>>>()?;
    let (name, body, output, (params, _, bounds)) = (
        format_ident!("closure_stage_{ident}"),
        &closure.body,
        &closure.output,
        generics.split_for_impl(),
    );
    let mut function: syn::ItemFn =
        parse_quote!(fn #name #params(#(#inputs),*) #output #bounds { #body });
    let mut shape = Shape::of(&function.sig)?;
    check_inferable(&shape, generics, "capture a value of that type with `#[param]`")?;
    if matches!(output, ReturnType::Default) && shape.updated.is_none() {
        function.sig.output = parse_quote!(-> impl ::core::marker::Sized);
        shape.output = quote!(result_of!(#name));
    }
    let (item, own) = parameter_struct(
        &shape,
        generics,
        "A closure's parameters.",
        &syn::Visibility::Inherited,
        ident,
    );
    let args = own.split_for_impl().1;
    let (ty, host) = (quote!(#ident #args), for_rustc(item.clone()));
    let traits = conveniences(&shape, &own, ident);
    let device_impl =
        shape.device_impl(generics, &ty, &turbofish(quote!(#name), generics), "closure");

    let mut plain = closure.clone();
    plain.inputs.iter_mut().for_each(|pat| {
        if let Pat::Type(typed) = pat {
            typed.attrs.clear()
        }
    });
    let (names, (pat, input), call) = (
        shape.params.iter().map(|param| &param.0),
        &shape.input,
        shape.blamed(&quote!(body), "closure"),
    );
    let streams = shape.streams();
    let value = quote!({
        let (params, body) = (#ident { #(#names),* }, ::core::convert::identity(#[inline(always)] #plain));
        let call = ::core::convert::identity(#[inline(always)] move |this: &#ty, #pat: #input, __context: &mut ::gpu_ops::Context| { let _ = this; #call });
        // SAFETY: the struct's CUDA is translated from this closure.
        unsafe { ::gpu_ops::__private::Closure::<_, #input, _, #streams>::new(params, call) }
    });
    Ok(ClosureStage {
        host: quote!(#host #traits),
        device: vec![item, Item::Fn(function), device_impl],
        value,
    })
}
