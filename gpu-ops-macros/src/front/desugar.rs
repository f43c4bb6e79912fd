//! Rewrites std's macros as plain expressions, and refuses what no later pass should have to see.
//! The result is still valid Rust, so that it can serve as the check copy.

use super::Report;
use super::unit::is_translated;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, Expr, Ident, Item, Lit, LitStr, Macro, Pat, Result, Stmt, Token};

/// Deeper expressions would exhaust the compiler's stack.
const MAX_NESTING: usize = 256;

pub fn desugar(item: &mut Item, debug_assertions: bool, report: &Report) {
    Desugar { report, debug_assertions, depth: 0 }.visit_item_mut(item);
}

struct Desugar<'a> {
    report: &'a Report,
    debug_assertions: bool,
    depth: usize,
}

/// Later passes take this for an error that has been reported.
fn poison() -> Expr {
    Expr::Verbatim(TokenStream::new())
}

impl VisitMut for Desugar<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        if is_translated(item) {
            visit_mut::visit_item_mut(self, item);
        }
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        let options = super::Options::of(&function.attrs);
        if !options.host && options.cuda.is_none() {
            visit_mut::visit_impl_item_fn_mut(self, function);
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        if super::Options::of(&function.attrs).cuda.is_none() {
            visit_mut::visit_item_fn_mut(self, function);
        }
    }

    fn visit_attribute_mut(&mut self, attr: &mut Attribute) {
        if attr.path().is_ident("cfg") {
            self.report.error(attr, "`#[cfg]` inside GPU code is not evaluated before translation\nhelp: put it above `#[gpu]`, on the whole item, or test `cfg!` on the host and pass a parameter");
        }
    }

    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        if let Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = stmt {
            attrs.iter_mut().for_each(|attr| self.visit_attribute_mut(attr));
            *stmt = Stmt::Expr(
                Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: mac.clone() }),
                *semi_token,
            );
        }
        visit_mut::visit_stmt_mut(self, stmt);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Macro(call) = expr {
            *expr = self.expand(&call.mac).unwrap_or_else(|error| {
                self.report.push(error);
                poison()
            });
        }
        if self.depth == MAX_NESTING {
            let message = format!(
                "expressions nest more than {MAX_NESTING} deep here\nhelp: name some parts with `let`"
            );
            self.report.error_at(super::check::start_of(expr), message);
            // Dropping it would recurse as deeply.
            std::mem::forget(std::mem::replace(expr, poison()));
        }
        self.depth += 1;
        visit_mut::visit_expr_mut(self, expr);
        self.depth -= 1;
    }
}

impl Desugar<'_> {
    fn expand(&self, call: &Macro) -> Result<Expr> {
        let ident = &call.path.segments[call.path.segments.len() - 1].ident;
        let (full_name, span) = (ident.to_string(), ident.span());
        let name = full_name
            .strip_prefix("debug_")
            .filter(|name| name.starts_with("assert"))
            .unwrap_or(&full_name);
        let enabled = self.debug_assertions || name == full_name;
        let panic = |format: Format| format.call("panic", span);
        let tokens = match name {
            "panic" => panic(call.parse_body::<Format>()?.or("explicit panic")),
            "unreachable" => panic(
                call.parse_body::<Format>()?.after("internal error: entered unreachable code"),
            ),
            "todo" => panic(call.parse_body::<Format>()?.after("not yet implemented")),
            "unimplemented" => panic(call.parse_body::<Format>()?.after("not implemented")),
            "assert" => {
                let (condition, format) = call.parse_body_with(|input: ParseStream| {
                    Ok((argument(input)?, input.parse::<Format>()?))
                })?;
                let panic = panic(format.or(&format!("assertion failed: {}", source_text(call))));
                quote_spanned!(span=> if #enabled { if #condition {} else { #panic } })
            }
            "assert_eq" | "assert_ne" => {
                let (a, b, format) = call.parse_body_with(|input: ParseStream| {
                    Ok((argument(input)?, argument(input)?, input.parse::<Format>()?))
                })?;
                let symbol = if name == "assert_eq" { "==" } else { "!=" };
                let test = if name == "assert_eq" {
                    quote_spanned!(span=> ==)
                } else {
                    quote_spanned!(span=> !=)
                };
                let mut format = format.after(&format!("assertion `left {symbol} right` failed"));
                format.text += "\n  left: {:?}\n right: {:?}";
                format
                    .values
                    .extend([quote_spanned!(span=> __left), quote_spanned!(span=> __right)]);
                let panic = panic(format);
                quote_spanned!(span=> if #enabled {
                    match (&(#a), &(#b)) { (__left, __right) => if *__left #test *__right {} else { #panic } }
                })
            }
            "print" | "eprint" | "println" | "eprintln" => {
                let mut format = call.parse_body::<Format>()?;
                format.text += if name.ends_with("ln") { "\n" } else { "" };
                format.call("print", span)
            }
            "dbg" => {
                let value = call.parse_body_with(argument)?;
                let start = span.start();
                let text = format!(
                    "[{}:{}:{}] {} = {{:?}}\n",
                    escape(&span.file()),
                    start.line,
                    start.column + 1,
                    source_text(call)
                );
                let print = Format { text, values: vec![quote_spanned!(span=> __value)] }
                    .call("print", span);
                quote_spanned!(span=> match (#value) { __value => { #print; __value } })
            }
            "matches" => call.parse_body_with(|input: ParseStream| {
                let (value, pat) = (argument(input)?, Pat::parse_multi_with_leading_vert(input)?);
                let guard = input
                    .parse::<Option<Token![if]>>()?
                    .map(|_| input.parse::<Expr>())
                    .transpose()?
                    .into_iter();
                input.parse::<Option<Token![,]>>()?;
                Ok(quote_spanned!(span=> match (#value) { #pat #(if #guard)* => true, _ => false }))
            })?,
            "vec" | "format" => {
                return Err(Error::new_spanned(
                    call,
                    format!(
                        "`{name}!` allocates, and GPU code has no heap\nhelp: use an array, `[T; N]`"
                    ),
                ));
            }
            _ => {
                let help = "help: the GPU has `panic!`, the assertions, `matches!`, `println!` and `dbg!`; write a `#[gpu]` function instead";
                return Err(Error::new_spanned(
                    call,
                    format!("`{name}!` cannot be expanded in GPU code\n{help}"),
                ));
            }
        };
        syn::parse2(quote_spanned!(span=> (#tokens)))
    }
}

/// An expression, in parentheses, and the comma after it.
fn argument(input: ParseStream) -> Result<TokenStream> {
    let expr: Expr = input.parse()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(quote_spanned!(expr.span()=> (#expr)))
}

fn escape(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// A macro's only argument as `stringify!` gives it, fit for a format string.
fn source_text(call: &Macro) -> String {
    escape(call.tokens.to_string().trim_end_matches(','))
}

/// A format string whose placeholders take the values in order.
#[derive(Default)]
struct Format {
    text: String,
    values: Vec<TokenStream>,
}

impl Format {
    fn or(self, default: &str) -> Self {
        if self.text.is_empty() { Self { text: default.into(), ..self } } else { self }
    }

    fn after(self, lead: &str) -> Self {
        let separator = if self.text.is_empty() { "" } else { ": " };
        Self { text: format!("{lead}{separator}{}", self.text), ..self }
    }

    fn call(self, function: &str, span: Span) -> TokenStream {
        let (function, text, values) =
            (Ident::new(function, span), LitStr::new(&self.text, span), self.values);
        quote_spanned!(span=> ::gpu_ops::__private::guard::#function(#text, (#(&(#values),)*)))
    }
}

impl Parse for Format {
    fn parse(input: ParseStream) -> Result<Self> {
        let start = input.span();
        let mut args = Punctuated::<Expr, Token![,]>::parse_terminated(input)?.into_iter();
        let literal = match args.next().map(|first| syn::parse2::<Lit>(first.into_token_stream())) {
            None => return Ok(Self::default()),
            Some(Ok(Lit::Str(literal))) => literal,
            Some(_) => {
                return Err(Error::new(start, "a message in GPU code must be a string literal"));
            }
        };
        let args: Vec<_> = args
            .map(|arg| match arg {
                Expr::Assign(named) => (named.left.to_token_stream().to_string(), *named.right),
                positional => (String::new(), positional),
            })
            .collect();

        let (source, mut format, mut next) = (literal.value(), Self::default(), 0);
        let mut used = Vec::new();
        let mut rest = source.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            format.text += before;
            if let Some(after) = after.strip_prefix('{') {
                format.text += "{{";
                rest = after;
                continue;
            }
            let unsupported =
                |what: &str| Error::new(literal.span(), format!("{what} in a GPU format string"));
            let (inside, after) =
                after.split_once('}').ok_or_else(|| unsupported("a `{` is not closed"))?;
            let (name, spec) = inside.split_at(inside.find(':').unwrap_or(inside.len()));
            if spec.contains(['$', '*']) {
                return Err(unsupported("a width or precision must be a literal"));
            }
            let position = match name.trim() {
                "" => {
                    next += 1;
                    Some(next - 1)
                }
                name => name.parse().ok().or_else(|| args.iter().position(|arg| arg.0 == name)),
            };
            let value = match position.map(|position| (position, args.get(position))) {
                // Its effects would happen twice.
                Some((position, Some((_, arg))))
                    if used.contains(&position) && !matches!(arg, Expr::Path(_)) =>
                {
                    return Err(unsupported("only a variable can be shown twice"));
                }
                Some((position, Some((_, arg)))) => {
                    used.push(position);
                    arg.to_token_stream()
                }
                Some((_, None)) => return Err(unsupported("a value is missing")),
                None => {
                    let mut ident: Ident = syn::parse_str(name.trim())
                        .map_err(|_| unsupported("a name is not valid"))?;
                    ident.set_span(literal.span());
                    ident.into_token_stream()
                }
            };
            format.values.push(value);
            format.text += &format!("{{{spec}}}");
            rest = after;
        }
        format.text += rest;
        Ok(format)
    }
}
