//! `pipeline!`.
//!
//! `item` and `expression` write the Rust side at once, and rustc alone decides whether it is right.
//! `fuse` then visits the stages' carriers, `flow` works out the input types that fit, and `embed`
//! compiles a kernel for each.

mod build;
mod closure;
mod embed;
mod expression;
mod flow;
mod fuse;
mod item;
mod spelling;

pub use fuse::resume;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Result, Token};

/// Each may need a carrier, and those use up rustc's recursion limit.
const MAX_STAGES: usize = 64;

pub fn expand(input: TokenStream) -> TokenStream {
    let form = |input: ParseStream| {
        let expand = if item::Item::begins(input) { item::expand } else { expression::expand };
        expand(input.parse()?)
    };
    // Several errors are one statement only inside braces, which an item cannot be.
    form.parse2(input).unwrap_or_else(|error| Error::new(error.span(), error).into_compile_error())
}

fn check_count(stages: &Punctuated<impl ToTokens, Token![,]>, span: Span) -> Result<()> {
    if stages.is_empty() {
        return Err(Error::new(span, "a pipeline needs at least one stage"));
    }
    stages.get(MAX_STAGES).map_or(Ok(()), |excess| {
        let help =
            "help: name some of them with `pipeline!(Part = <..>)`, and use that as one stage";
        Err(Error::new_spanned(excess, format!("a list has at most {MAX_STAGES} stages\n{help}")))
    })
}

/// Joins stages in pairs. A balanced tree keeps rustc's trait solver shallow.
fn then_tree<T: Clone>(stages: &[T], then: &impl Fn(T, T) -> T) -> T {
    if let [only] = stages {
        return only.clone();
    }
    let (first, rest) = stages.split_at(stages.len() / 2);
    then(then_tree(first, then), then_tree(rest, then))
}
