//! An operator's arguments, and the `impl Operator` that supplies them.

use super::attribute::Expansion;
use gpu_ops_kernels::streams::{DRAWING, NESTING, SCATTER};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, FnArg, Generics, Item, Pat, Result, ReturnType, Signature, Type, parse_quote,
};

/// Where an argument comes from, if not from the stage before.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Param,
    Index,
    Step,
    Rng,
    Context,
}

impl Role {
    pub fn of(attr: &Attribute) -> Option<Self> {
        match &*attr.path().get_ident()?.to_string() {
            "param" => Some(Self::Param),
            "index" => Some(Self::Index),
            "step" => Some(Self::Step),
            "rng" => Some(Self::Rng),
            "context" => Some(Self::Context),
            _ => None,
        }
    }
}

/// A signature, seen as a stage.
pub(super) struct Shape {
    /// The fields of the operator's struct.
    pub params: Vec<(Ident, Type)>,
    /// The pattern and type of the one value that `call` receives.
    pub input: (TokenStream, TokenStream),
    /// Expressions over that pattern, `this` and `context`.
    args: Vec<TokenStream>,
    pub output: TokenStream,
    /// What `call` returns after a function that changes its input in place.
    pub updated: Option<Ident>,
    /// What makes the generator of its `#[rng]` argument.
    generator: Option<TokenStream>,
    /// Whether it takes the context, and so may call other operators.
    nests: bool,
}

impl Shape {
    pub fn of(sig: &Signature) -> Result<Self> {
        let (mut params, mut args, mut inputs, mut updated) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        let (mut generator, mut seed, mut nests) = (None, None, false);
        for (position, input) in sig.inputs.iter().enumerate() {
            let FnArg::Typed(input) = input else {
                args.push(quote!(this));
                continue;
            };
            let (ty, borrow) = match &*input.ty {
                Type::Reference(reference) => (&*reference.elem, Some(reference.mutability)),
                ty => (ty, None),
            };
            let prefix = borrow.map(|mutability| quote!(& #mutability));
            let role = input.attrs.iter().find_map(Role::of);
            let ty = &match ty {
                Type::Slice(syn::TypeSlice { elem, .. }) if role == Some(Role::Param) => {
                    parse_quote!(::std::vec::Vec<#elem>)
                }
                ty => ty.clone(),
            };
            if matches!(ty, Type::Slice(_) | Type::ImplTrait(_)) {
                return Err(Error::new_spanned(
                    ty,
                    "an operator's argument needs a type of fixed size that has a name\nhelp: use an array, `[T; N]`, or a generic parameter",
                ));
            }
            args.push(match (role, &*input.pat) {
                (Some(Role::Index), _) => quote!(__context.index as #ty),
                (Some(Role::Step), _) => quote!(__context.step as #ty),
                (Some(Role::Rng), _) if generator.is_some() || !matches!(borrow, Some(Some(_))) => return Err(Error::new_spanned(input, "an operator takes one generator, as `#[rng] rng: &mut Rng`")),
                (Some(Role::Rng), pat) => {
                    let seed = seed.insert(Ident::new("seed", pat.span()));
                    generator = Some(quote!(<#ty>::for_stage(this.#seed, __context)));
                    quote!(&mut __rng)
                }
                (Some(Role::Context), _) => {
                    nests = true;
                    quote!(__context)
                }
                (Some(Role::Param), _) if sig.receiver().is_some() => return Err(Error::new_spanned(input, "the struct's fields are this operator's parameters\nhelp: make this a field")),
                (Some(Role::Param), _) if matches!(borrow, Some(Some(_))) => return Err(Error::new_spanned(input, "every element shares a parameter, so it cannot be `&mut`")),
                (Some(Role::Param), Pat::Ident(syn::PatIdent { ident, .. })) => {
                    params.push((ident.clone(), ty.clone()));
                    quote!(#prefix this.#ident)
                }
                (Some(Role::Param), pat) => return Err(Error::new_spanned(pat, "a `#[param]` needs a plain name, for its field")),
                (None, _) => {
                    let (name, mutability) = (format_ident!("input{position}"), borrow.flatten());
                    if mutability.is_some() && (updated.is_some() || !matches!(sig.output, ReturnType::Default)) {
                        return Err(Error::new_spanned(input, "an operator that takes `&mut` passes that one value on, and returns nothing itself"));
                    }
                    updated = mutability.map(|_| (name.clone(), ty.clone())).or(updated);
                    inputs.push((quote!(#mutability #name), ty.clone()));
                    quote!(#prefix #name)
                }
            });
        }
        let seed = seed.filter(|seed| params.iter().all(|param| param.0 != *seed));
        params.extend(seed.map(|seed| (seed, parse_quote!(u64))));
        let (pats, types): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let input = if pats.len() == 1 {
            (quote!(#(#pats)*), quote!(#(#types)*))
        } else {
            (quote!((#(#pats),*)), quote!((#(#types),*)))
        };
        let output = match (&sig.output, &updated) {
            (ReturnType::Type(_, ty), _)
                if matches!(**ty, Type::ImplTrait(_) | Type::Reference(_)) =>
            {
                return Err(Error::new_spanned(
                    ty,
                    "an operator returns a value whose type has a name",
                ));
            }
            (ReturnType::Type(_, ty), _) => ty.to_token_stream(),
            (_, Some((_, ty))) => ty.to_token_stream(),
            _ => quote!(()),
        };
        match &sig.unsafety {
            Some(keyword) => Err(Error::new_spanned(
                keyword,
                "safe code runs operators, so one cannot be `unsafe`",
            )),
            None => {
                let updated = updated.map(|updated| updated.0);
                Ok(Self { params, input, args, output, updated, generator, nests })
            }
        }
    }

    /// The statements of `call`, where `this` is the operator.
    fn body(&self, function: &TokenStream) -> TokenStream {
        let (args, updated) = (&self.args, self.updated.iter());
        let (generator, streams) = (self.generator.iter(), self.streams());
        let call = quote!(#function(#(#args),*) #(; #updated)*);
        let advance = quote!(__context.stream = __context.stream.wrapping_add(#streams););
        let call = match streams {
            0 => call,
            DRAWING => quote!(#advance #call),
            _ => quote! {
                #advance
                let __after = __context.stream;
                __context.stream = __after.wrapping_mul(#SCATTER);
                let __result = { #call };
                __context.stream = __after;
                __result
            },
        };
        quote!(#(let mut __rng = #generator;)* #call)
    }

    /// How far `call` advances the context's stream.
    pub fn streams(&self) -> u64 {
        DRAWING * u64::from(self.generator.is_some()) + NESTING * u64::from(self.nests)
    }

    /// `body`, for the host, where a panic is caught.
    pub fn blamed(&self, function: &TokenStream, name: &str) -> TokenStream {
        let body = self.body(function);
        quote!(::gpu_ops::__private::blame(#name, __context.index, #[inline(always)] || { #body }))
    }

    pub fn device_impl(
        &self,
        generics: &Generics,
        ty: &TokenStream,
        function: &TokenStream,
        name: &str,
    ) -> Item {
        let (call, (params, _, bounds)) =
            (self.call(&self.body(function)), generics.split_for_impl());
        let input = &self.input.1;
        parse_quote!(#[automatically_derived] #[gpu(operator = #name)] impl #params ::gpu_ops::Operator<#input> for #ty #bounds { #call })
    }

    fn call(&self, body: &TokenStream) -> TokenStream {
        let ((pat, input), output) = (&self.input, &self.output);
        let (streams, draws) = (self.streams(), self.generator.is_some());
        let streams = (streams != 0).then(|| {
            quote!(const DRAWS: bool = #draws; #[inline(always)] fn streams(&self) -> u64 { #streams })
        });
        quote! {
            type Output = #output;
            #streams
            #[inline(always)]
            fn call(&self, #pat: #input, __context: &mut ::gpu_ops::Context) -> #output { let this = self; #body }
        }
    }

    /// `own` are the type's generics; `all` adds those that only the input fixes.
    pub fn implement(
        &self,
        own: &Generics,
        all: &Generics,
        ty: &TokenStream,
        function: &TokenStream,
        name: &str,
        out: &mut Expansion,
    ) {
        out.device.push(self.device_impl(all, ty, function, name));
        let (mut all, (input, output)) = (all.clone(), (&self.input.1, &self.output));
        // With a binder these may be false, so that a type which failed to translate gets no second error.
        all.make_where_clause().predicates.extend::<[syn::WherePredicate; 2]>([
            parse_quote!(for<'v> #ty: ::gpu_ops::Value),
            parse_quote!(for<'v> #output: ::gpu_ops::Value),
        ]);
        let (call, (params, _, bounds), (own, _, own_bounds)) =
            (self.call(&self.blamed(function, name)), all.split_for_impl(), own.split_for_impl());
        out.host.extend(quote! {
            #[automatically_derived] #[allow(unused_variables, clippy::all)]
            unsafe impl #params ::gpu_ops::Operator<#input> for #ty #bounds { #call }
            impl #own ::gpu_ops::Elementwise for #ty #own_bounds {}
        });
    }
}
