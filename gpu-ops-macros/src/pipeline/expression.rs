//! `pipeline![a, b]`: a list of values.

use super::closure::callers_generics;
use super::{check_count, fuse, spelling, then_tree};
use crate::expand::closure_stage;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprClosure, Result, Token, parse_quote};

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let (mut host, mut device, mut outlines) = (TokenStream::new(), Vec::new(), Vec::new());
    let value = Joiner(&mut |closure| {
        let name = format_ident!("Closure{}", outlines.len() + 1, span = closure.or1_token.span);
        let stage =
            closure_stage(closure, &name, &callers_generics(|it| it.visit_expr_closure(closure)))?;
        host.extend(stage.host);
        device.extend(stage.device);
        outlines.push(parse_quote!(#name));
        Ok(Expr::Verbatim(stage.value))
    })
    .list(input.clone(), Span::call_site())?;

    // The same again for the translator, with each closure as the struct of its parameters.
    let mut outlines = outlines.into_iter();
    let mut next = |_: &_| Ok(outlines.next().expect("both passes meet the same closures"));
    let outline = Joiner(&mut next).list(input, Span::call_site())?;
    Ok(fuse::begin(quote!({ #(#device)* } { #host } (#value) #outline)))
}

/// Joins a list of stages into one value, and replaces each closure by what its function gives.
struct Joiner<'f>(&'f mut dyn FnMut(&ExprClosure) -> Result<Expr>);

impl Joiner<'_> {
    fn list(&mut self, input: TokenStream, span: Span) -> Result<Expr> {
        self.chain(Punctuated::parse_terminated.parse2(input)?, span)
    }

    fn chain(&mut self, stages: Punctuated<Expr, Token![,]>, span: Span) -> Result<Expr> {
        check_count(&stages, span)?;
        let stages = stages.into_iter().map(|it| self.stage(it)).collect::<Result<Vec<_>>>()?;
        Ok(then_tree(&stages, &|a, b| parse_quote!(::gpu_ops::stages::Then(#a, #b))))
    }

    /// Brackets are a chain only where a stage is expected: in other fields they are an array.
    fn stage(&mut self, value: Expr) -> Result<Expr> {
        match value {
            Expr::Group(group) => self.stage(*group.expr),
            // A cast alone would let a literal in the value default to another type first.
            Expr::Cast(syn::ExprCast { expr, ty, .. }) => {
                Ok(parse_quote!(::core::convert::identity::<#ty>(#expr) as #ty))
            }
            Expr::Array(array) => self.chain(array.elems, array.bracket_token.span.join()),
            Expr::Tuple(mut tuple) => {
                if !(2..=8).contains(&tuple.elems.len()) {
                    let message = "a tuple has two to eight sinks\nhelp: tuples can nest";
                    return Err(Error::new(tuple.span(), message));
                }
                let sinks = tuple.elems.into_iter().map(|sink| self.stage(sink));
                tuple.elems = sinks.collect::<Result<_>>()?;
                Ok(tuple.into())
            }
            mut other => self.replace_within(&mut other).map(|()| other),
        }
    }

    /// Replaces the closures and inner pipelines that are the stage, or are among its fields.
    fn replace_within(&mut self, value: &mut Expr) -> Result<()> {
        let is_pipeline =
            |path: &syn::Path| path.segments.last().is_some_and(|it| it.ident == "pipeline");
        match value {
            Expr::Closure(closure) => *value = (self.0)(closure)?,
            Expr::Macro(call) if is_pipeline(&call.mac.path) => {
                *value = self.list(call.mac.tokens.clone(), call.span())?;
            }
            Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => {
                self.replace_within(expr)?;
            }
            Expr::Struct(literal) => {
                literal
                    .fields
                    .iter_mut()
                    .try_for_each(|field| self.replace_within(&mut field.expr))?;
            }
            Expr::Call(call) if spelling::is_constructor(&call.func) => {
                let holds_stages = spelling::holds_stages(&call.func) && call.args.len() == 2;
                for (position, field) in call.args.iter_mut().enumerate() {
                    match holds_stages && position == 1 {
                        true => *field = self.stage(field.clone())?,
                        false => self.replace_within(field)?,
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
