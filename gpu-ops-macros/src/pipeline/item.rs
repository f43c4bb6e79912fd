//! `pipeline!(Name = <A, B>)`: a list of types.

use super::{check_count, fuse, then_tree};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Generics, Ident, Result, Token, Type, Visibility, parse_quote};

pub struct Item {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    pub name: Ident,
    pub generics: Generics,
    pub stages: Vec<Type>,
}

impl Item {
    /// Whether the input is an item's, and not a list of values.
    pub fn begins(input: ParseStream) -> bool {
        let named = input.peek(Ident) && (input.peek2(Token![=]) || input.peek2(Token![<]));
        named || input.peek(Token![pub]) || input.peek(Token![#])
    }

    /// The stages as one type.
    pub fn body(&self) -> Type {
        then_tree(&self.stages, &|a, b| parse_quote!(::gpu_ops::stages::Then<#a, #b>))
    }
}

impl Parse for Item {
    fn parse(input: ParseStream) -> Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let (name, mut generics) = (input.parse::<Ident>()?, input.parse::<Generics>()?);
        for parameter in generics.type_params_mut().filter(|it| it.bounds.is_empty()) {
            parameter.bounds.push(parse_quote!(::gpu_ops::Float));
        }
        input.parse::<Token![=]>()?;
        input.parse::<Token![<]>()?;
        let mut stages = Punctuated::<Type, Token![,]>::new();
        while !input.peek(Token![>]) {
            stages.push(input.parse()?);
            if !input.peek(Token![>]) {
                input.parse::<Token![,]>()?;
            }
        }
        input.parse::<Token![>]>()?;
        check_count(&stages, name.span())?;
        Ok(Self { attributes, visibility, name, generics, stages: stages.into_iter().collect() })
    }
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let item: Item = syn::parse2(input.clone())?;
    let Item { attributes, visibility, name, generics, stages } = &item;
    let (parameters, arguments, _) = generics.split_for_impl();
    let (declared, body) = (&generics.params, item.body());

    let values: Vec<_> = (0..stages.len()).map(|i| format_ident!("stage_{i}")).collect();
    let leaves: Vec<_> = values.iter().map(|value| quote!(#value)).collect();
    let tree = then_tree(&leaves, &|a, b| quote!(::gpu_ops::stages::Then(#a, #b)));
    let summary = (!attributes.iter().any(|attribute| attribute.path().is_ident("doc")))
        .then(|| quote!(#[doc = "A pipeline of the stages that [`Self::new`] takes."]));
    let kernels = fuse::begin(input);

    Ok(quote! {
        #(#attributes)*
        #summary
        #visibility struct #name #generics(#body);

        #[allow(dead_code, clippy::too_many_arguments, clippy::type_complexity)]
        impl #parameters #name #arguments {
            /// The pipeline of these stages, in order.
            pub const fn new(#(#values: #stages),*) -> Self {
                Self(#tree)
            }

            /// The stages, in order.
            pub const fn stages(&self) -> (#(&#stages,)*) {
                let #tree = &self.0;
                (#(#values,)*)
            }

            /// The stages, to change their parameters.
            pub const fn stages_mut(&mut self) -> (#(&mut #stages,)*) {
                let #tree = &mut self.0;
                (#(#values,)*)
            }
        }

        ::gpu_ops::__forward!([#declared] #name #arguments = #body, |this| &this.0);

        impl #parameters ::gpu_ops::Pipeline for #name #arguments {
            fn kernels(&self) -> &'static [::gpu_ops::__private::Embedded] {
                #kernels
            }
        }

        ::gpu_ops::__private::translate!(#visibility type #name #generics = #body;);
    })
}
