//! The check copy: each body again, never run, with the translator's assumptions spelt out so
//! that rustc rejects any that is wrong. The body that the CPU runs stays as it was written.

use crate::front::{Guard, Options, address, is_generated, start_of};
use gpu_ops_kernels::type_id;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use rustc_hash::FxHashMap;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Expr, FnArg, GenericParam, Generics, ImplItem, Item, Pat, Signature, Stmt,
    TraitItem, parse_quote,
};

type Guards = FxHashMap<usize, Guard>;

/// The items must be where they were when the guards were recorded.
pub(super) fn write(items: &mut [Item], guards: &Guards) -> TokenStream {
    let mut out = TokenStream::new();
    for item in items.iter_mut().filter(|item| !is_generated(item)) {
        let mut copier = Copier { guards, has_guards: false };
        let tokens = copier.item(item);
        out.extend(copier.has_guards.then(|| quote!(const _: () = { #tokens };)));
    }
    out
}

pub(super) fn without_bounds(generics: &Generics) -> TokenStream {
    let params = generics.params.iter().map(|param| match param {
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident: ?::core::marker::Sized),
        GenericParam::Lifetime(param) => param.lifetime.to_token_stream(),
        GenericParam::Const(_) => param.to_token_stream(),
    });
    quote!(<#(#params),*>)
}

struct Copier<'a> {
    guards: &'a Guards,
    has_guards: bool,
}

/// A copied function, as a trait declares it and in full.
struct Copied {
    declaration: Signature,
    definition: TokenStream,
}

impl Copier<'_> {
    fn item(&mut self, item: &mut Item) -> TokenStream {
        match item {
            Item::Fn(it) => self
                .function(&it.attrs, &it.sig, &mut it.block)
                .map(|copy| copy.definition)
                .unwrap_or_default(),
            Item::Const(syn::ItemConst { ident, ty, expr, .. })
            | Item::Static(syn::ItemStatic { ident, ty, expr, .. }) => {
                self.constant(ident, ty, expr).definition
            }
            Item::Impl(it) => {
                let copies = it.items.iter_mut().filter_map(|member| match member {
                    ImplItem::Fn(member) => {
                        self.function(&member.attrs, &member.sig, &mut member.block)
                    }
                    ImplItem::Const(member) => {
                        Some(self.constant(&member.ident, &member.ty, &mut member.expr))
                    }
                    _ => None,
                });
                let (declarations, definitions): (Vec<_>, Vec<_>) =
                    copies.map(|copy| (copy.declaration, copy.definition)).unzip();
                let (ty, (params, args, bounds)) = (&it.self_ty, it.generics.split_for_impl());
                let Some((_, trait_, _)) = &it.trait_ else {
                    return quote!(impl #params #ty #bounds { #(#definitions)* });
                };
                // As a subtrait's impl, it sees the associated types as the original does.
                let sized =
                    (!matches!(**ty, syn::Type::Slice(_))).then(|| quote!(+ ::core::marker::Sized));
                quote! {
                    trait __Check #params: #trait_ #sized #bounds { #(#declarations;)* }
                    impl #params __Check #args for #ty #bounds { #(#definitions)* }
                }
            }
            Item::Trait(it) => {
                let copies = it.items.iter_mut().filter_map(|member| match member {
                    TraitItem::Fn(member) => {
                        self.function(&member.attrs, &member.sig, member.default.as_mut()?)
                    }
                    TraitItem::Const(member) => Some(self.constant(
                        &member.ident,
                        &member.ty,
                        &mut member.default.as_mut()?.1,
                    )),
                    _ => None,
                });
                let definitions: Vec<_> = copies.map(|copy| copy.definition).collect();
                let (ident, (params, args, bounds)) = (&it.ident, it.generics.split_for_impl());
                quote!(trait __Check #params: #ident #args #bounds { #(#definitions)* })
            }
            _ => TokenStream::new(),
        }
    }

    fn function(
        &mut self,
        attrs: &[Attribute],
        original: &Signature,
        body: &mut syn::Block,
    ) -> Option<Copied> {
        let options = Options::of(attrs);
        if options.host || options.cuda.is_some() {
            return None;
        }
        self.visit_block_mut(body);
        let mut sig =
            Signature { ident: copy_name(&original.ident), constness: None, ..original.clone() };
        let mut checks = TokenStream::new();
        for (input, copied) in original.inputs.iter().zip(&mut sig.inputs) {
            if let (FnArg::Typed(input), FnArg::Typed(copied)) = (input, copied) {
                copied.attrs.clear();
                if let Some(Guard::Adt(name)) = self
                    .take(&*input.ty)
                    .filter(|_| !input.ty.to_token_stream().to_string().contains("impl "))
                {
                    let (id, ty) = (type_id(&name, &[]), &input.ty);
                    checks.extend(quote_spanned!(ty.span()=> ::gpu_ops::__private::guard::annotated_type::<#id, #ty>();));
                }
            }
        }
        // Nothing after `never` is borrow-checked or compiled, but its types are checked.
        let definition = quote!(#sig { ::gpu_ops::__private::guard::never(); #checks #body });
        for input in &mut sig.inputs {
            match input {
                FnArg::Typed(input) => *input.pat = parse_quote!(_),
                FnArg::Receiver(receiver) if receiver.reference.is_none() => {
                    receiver.mutability = None
                }
                FnArg::Receiver(_) => {}
            }
        }
        Some(Copied { declaration: sig, definition })
    }

    fn constant(&mut self, ident: &Ident, ty: &syn::Type, value: &mut Expr) -> Copied {
        self.visit_expr_mut(value);
        let name = copy_name(ident);
        let definition =
            quote!(fn #name() { ::gpu_ops::__private::guard::never(); let _: #ty = #value; });
        Copied { declaration: parse_quote!(fn #name()), definition }
    }

    fn take<T>(&mut self, node: &T) -> Option<Guard> {
        let guard = self.guards.get(&address(node)).cloned();
        self.has_guards |= guard.is_some();
        guard
    }
}

fn copy_name(ident: &Ident) -> Ident {
    format_ident!("__gpu_check_{}", ident)
}

fn add_mark(arguments: &mut syn::AngleBracketedGenericArguments, span: Span) {
    arguments.args.insert(0, syn::GenericArgument::Lifetime(syn::Lifetime::new("'static", span)));
}

fn no_arguments(span: Span) -> syn::AngleBracketedGenericArguments {
    syn::parse_quote_spanned!(span=> ::<>)
}

impl VisitMut for Copier<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let guard = self.take(expr).map(|guard| (guard, start_of(expr)));
        // The parts first: they keep their addresses only until this node is replaced.
        match expr {
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        let Some((guard, span)) = guard else { return };
        let from_std = matches!(expr, Expr::Path(path) if path.path.segments[0].ident == "std" || path.path.segments[0].ident == "core");
        let tokens = match (guard, &mut *expr) {
            (Guard::Marked, Expr::MethodCall(call)) => {
                return add_mark(
                    call.turbofish.get_or_insert_with(|| no_arguments(call.method.span())),
                    call.method.span(),
                );
            }
            (Guard::Marked, Expr::Path(path)) => {
                let Some(last) = path.path.segments.last_mut() else { return };
                if last.arguments.is_none() {
                    last.arguments =
                        syn::PathArguments::AngleBracketed(no_arguments(last.ident.span()));
                }
                if let syn::PathArguments::AngleBracketed(arguments) = &mut last.arguments {
                    add_mark(arguments, last.ident.span());
                }
                return;
            }
            (Guard::Literal(prim), _) => {
                let ty = Ident::new(prim.name(), span);
                quote_spanned!(span=> ::gpu_ops::__private::guard::literal::<#ty, _>(#expr))
            }
            (Guard::Adt(name), _) => {
                let id = type_id(&name, &[]);
                quote_spanned!(span=> ::gpu_ops::__private::guard::annotated::<#id, _>(#expr))
            }
            (Guard::StdConst(prim, label), _) if !from_std => {
                let (ty, label) = (Ident::new(prim.name(), span), Ident::new(&label, span));
                let message = format!(
                    "the translator took this for `std::{ty}::consts::{label}`: write the full path, or `self::{label}` for a `#[gpu]` const of your own"
                );
                let assertion = quote_spanned!(span=> ::core::assert!(#expr as f64 == ::core::#ty::consts::#label as f64, #message));
                quote!(({ const _: () = #assertion; #expr }))
            }
            (Guard::StdFunction(label), _) if !from_std => {
                let path = label.split("__").map(|segment| Ident::new(segment, span));
                quote_spanned!(span=> ::gpu_ops::__private::guard::same(::core::#(#path)::*, #expr))
            }
            _ => return,
        };
        *expr = Expr::Verbatim(tokens);
    }

    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        if matches!(pat, Pat::Range(_) | Pat::Lit(_)) {
            return;
        }
        visit_mut::visit_pat_mut(self, pat);
        // A const cannot stand before `@`.
        if let (Some(Guard::Binding), Pat::Ident(binding)) = (self.take(pat), pat) {
            binding.subpat.get_or_insert_with(|| (Default::default(), parse_quote!(_)));
        }
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        visit_mut::visit_block_mut(self, block);
        block.stmts.retain(|stmt| !matches!(stmt, Stmt::Item(item) if is_generated(item)));
    }

    // Consts in these places have their types given, and must stay simple.
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_variant_mut(&mut self, _: &mut syn::Variant) {}
}
