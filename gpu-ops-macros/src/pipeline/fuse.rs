//! The part of `pipeline!` that needs its stages' carriers.

use super::closure::{callers_generics, undeclared_capture};
use super::embed::{Variant, embed};
use super::flow::{Flow, Instance, Mismatch};
use super::item::Item;
use crate::carrier::Carried;
use crate::cuda::{Reach, device_type};
use crate::expand::{Outcome, close};
use crate::ir::{Head, Program, Ty, fixed_bytes};
use crate::translator::Translator;
use gpu_ops_kernels::stencil::Stencil;
use gpu_ops_kernels::{Kernel, Plan, Source, type_id};
use proc_macro2::{Group, Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::HashMap;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Error, Expr, Result};

enum Request {
    Item(Item),
    Expression(Expression),
}

/// It is written only here, so that a carrier which is missing causes no further errors.
struct Expression {
    /// What its closures became, for the translator and for rustc.
    closures: Vec<syn::Item>,
    definitions: Group,
    /// Its stages, for rustc and for the translator.
    value: Group,
    outline: Expr,
}

impl Request {
    fn closures(&self) -> &[syn::Item] {
        if let Self::Expression(expression) = self { &expression.closures } else { &[] }
    }
}

impl Parse for Request {
    fn parse(input: ParseStream) -> Result<Self> {
        if !input.peek(syn::token::Brace) {
            return input.parse().map(Self::Item);
        }
        let closures = syn::parse2::<syn::File>(input.parse::<Group>()?.stream())?.items;
        let (definitions, value, outline) = (input.parse()?, input.parse()?, input.parse()?);
        Ok(Self::Expression(Expression { closures, definitions, value, outline }))
    }
}

/// Expands to the kernels for an item's input, or to the pipeline for an expression's parts.
pub fn begin(request: TokenStream) -> TokenStream {
    quote!(::gpu_ops::__private::fuse! { [] { #request } })
}

pub fn resume(input: TokenStream) -> TokenStream {
    let (payload, mut carried) = Carried::receive(input);
    let request = match syn::parse2::<Request>(payload.clone()) {
        Ok(request) => request,
        Err(error) => return error.into_compile_error(),
    };
    let mut kernels = TokenStream::new();
    let outcome = close(request.closures().to_vec(), &payload, false, &mut carried, |translator| {
        let embedded = match &request {
            Request::Item(item) => of_item(translator, item),
            Request::Expression(expression) => of_expression(translator, &expression.outline),
        };
        kernels = embedded.unwrap_or_else(Error::into_compile_error);
        TokenStream::new()
    });
    match outcome {
        Outcome::Done(items) => match request {
            Request::Item(_) => quote!({ #items #kernels }),
            Request::Expression(Expression { definitions, value, .. }) => {
                let (definitions, value) = (definitions.stream(), value.stream());
                quote!({ #definitions #items ::gpu_ops::Fused::new(#value, #kernels) })
            }
        },
        Outcome::Missing(paths) => match undeclared_capture(request.closures(), &paths) {
            Some(error) => error.into_compile_error(),
            None => carried.fetch(&paths, "fuse", &payload),
        },
    }
}

fn of_expression(translator: &Translator, stages: &Expr) -> Result<TokenStream> {
    let generics = callers_generics(|letters| letters.visit_expr(stages));
    let mut flow = Flow::new(translator, &generics);
    let stages = flow.read_stage(stages);
    // rustc reports a mismatch where the pipeline is run.
    let fits = flow.ending(&stages, flow.input.clone()).is_ok();
    let instances = if fits { flow.instances(&stages) } else { Vec::new() };
    kernels(translator, &instances, None, Span::call_site())
}

fn of_item(translator: &Translator, item: &Item) -> Result<TokenStream> {
    let mut flow = Flow::new(translator, &item.generics);
    let body = flow.read_type(&item.body());
    let stages: Vec<_> = item.stages.iter().map(|stage| flow.read_type(stage)).collect();
    let mut value = flow.input.clone();
    for (i, stage) in stages.iter().enumerate() {
        let check = mismatch_check(item, &flow, i);
        let passed = match stages.get(i + 1) {
            Some(_) => flow.through(stage, value).and_then(|passed| passed.ok_or(Mismatch)),
            None => flow.ending(stage, value).map(|()| Ty::UNIT),
        };
        let Ok(passed) = passed else {
            let check = translator.is_sound().then_some(check);
            return Ok(quote!(#check &[]));
        };
        value = passed;
    }
    kernels(translator, &flow.instances(&body), Some(&item.name), item.name.span())
}

/// Has rustc check the stages up to `last`, for the input that those before it imply.
fn mismatch_check(item: &Item, flow: &Flow, last: usize) -> Option<TokenStream> {
    if item.generics.const_params().next().is_some() {
        return None;
    }
    let parameters = flow.parameters.iter().map(|(name, ty)| {
        let (name, ty) = (format_ident!("{name}"), spell(&flow.resolve(ty)));
        quote!(type #name = #ty;)
    });
    let input = flow.resolve(&flow.input);
    let input = if last == 0 && !matches!(input, Ty::Con(..)) { quote!(_) } else { spell(&input) };
    let steps = item.stages[..=last].iter().enumerate().map(|(i, stage)| {
        let step = if i + 1 == item.stages.len() { "end" } else { "then" };
        let step = Ident::new(step, stage.span());
        quote_spanned!(stage.span()=> .#step::<#stage, _>())
    });
    Some(
        quote!(const _: () = { #(#parameters)* ::gpu_ops::__private::Flow::<#input>::NEW #(#steps)*; };),
    )
}

/// A type as Rust: `f32` where it is open, and `_` for a struct, whose path is not known here.
fn spell(ty: &Ty) -> TokenStream {
    match (ty, ty.args().iter().map(spell).collect::<Vec<_>>().as_slice()) {
        (Ty::Var(_), _) => quote!(f32),
        (Ty::Con(Head::Prim(prim), _), _) => format_ident!("{}", prim.name()).into_token_stream(),
        (Ty::Con(Head::Tuple, _), fields) => quote!((#(#fields,)*)),
        (Ty::Con(Head::Array, _), [element, _]) => quote!([#element; _]),
        _ => quote!(_),
    }
}

fn kernels(
    translator: &Translator,
    instances: &[Instance],
    name: Option<&Ident>,
    span: Span,
) -> Result<TokenStream> {
    if !translator.is_sound() {
        return Ok(quote!(&[]));
    }
    let mut variants = Vec::new();
    for instance in instances {
        let Some((id, plan)) = lower(translator, instance) else { continue };
        let mut operators = Source::default();
        let data = [std::slice::from_ref(&instance.input), &instance.stored];
        let types = [instance.calls.as_flattened(), &data.concat()].concat();
        let calls: Vec<_> =
            instance.calls.iter().map(|[op, input, _]| [op.clone(), input.clone()]).collect();
        operators.add(&translator.link(&types, Reach::Calls(&calls)));
        let kernel = Kernel::new(plan).map_err(|error| Error::new(span, error))?;
        variants.push(Variant { id, kernel, operators });
    }
    embed(&variants, name.map(Ident::to_string).as_deref(), span)
}

/// `None` if it cannot run by itself: it may still be a part of another pipeline.
fn lower(program: &dyn Program, instance: &Instance) -> Option<(u64, Plan)> {
    let fits_buffers = |ty: &Ty| {
        let columns = if ty.is(Head::Tuple) { ty.args() } else { std::slice::from_ref(ty) };
        columns.iter().all(|column| fixed_bytes(program, column).is_some())
    };
    let stores = instance.stored.iter().all(|ty| *ty != Ty::UNIT && fits_buffers(ty));
    stores.then_some(())?;

    let mut outputs = HashMap::new();
    for call in &instance.calls {
        let [operator, input, output] = call.each_ref().map(|ty| device_type(program, ty));
        outputs.insert((operator?.id(), input?.id()), output?);
    }
    let (stages, input) =
        (device_type(program, &instance.stages)?, device_type(program, &instance.input)?);
    let plan = Plan::lower(&stages, &input, &mut |op, input| {
        outputs.get(&(op.id(), input.id())).cloned()
    })?;
    let reads = fits_buffers(&instance.input) || Stencil::of(&plan).is_some();
    reads.then(|| (type_id("", &[stages.id(), input.id()]), plan))
}
