//! The arguments of `#[gpu(..)]` and `#[gpu_operator(..)]`.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Ident, LitStr, Meta, Result};

#[derive(Default)]
pub struct Options {
    /// `name = Type`: what to call an operator's type.
    pub name: Option<Ident>,
    pub fast_math: bool,
    /// `register`, or `register(u32, u64)`: the types that a generic operator is registered for.
    pub register: Option<Vec<syn::Type>>,
    /// `host`: an item of a `#[gpu] mod` that is not translated.
    pub host: bool,
    /// `unsafe(cuda = "..")`: statements that stand for the body.
    pub cuda: Option<String>,
    /// `builtin = ".."`: the C++ type that a header defines. For gpu-ops itself.
    pub builtin: Option<String>,
    /// `operator = ".."`: on a generated `impl Operator`, the name that its faults carry.
    pub operator: Option<String>,
    /// `#[checked]`, in the library: overflow panics if the user's build says so.
    pub checked: bool,
}

/// Whether the attribute is the named one of ours, by any path.
pub fn is_gpu_attribute(attr: &Attribute, name: &str) -> bool {
    attr.path().segments.last().is_some_and(|segment| segment.ident == name)
}

impl Options {
    /// For code that runs after `parse` has reported any mistake.
    pub fn of(attrs: &[Attribute]) -> Self {
        Self::parse(attrs).unwrap_or_default()
    }

    pub fn parse(attrs: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attr in attrs {
            match &attr.meta {
                Meta::List(_)
                    if is_gpu_attribute(attr, "gpu") || is_gpu_attribute(attr, "gpu_operator") =>
                {
                    attr.parse_nested_meta(|meta| options.set(&meta))?;
                }
                Meta::List(list) if list.path.is_ident("cuda") => {
                    options.cuda =
                        Some(format!("return {};", list.parse_args::<LitStr>()?.value()));
                }
                Meta::Path(path) if path.is_ident("checked") => options.checked = true,
                _ => {}
            }
        }
        Ok(options)
    }

    fn set(&mut self, meta: &ParseNestedMeta) -> Result<()> {
        let text =
            |meta: &ParseNestedMeta| Ok::<_, Error>(Some(meta.value()?.parse::<LitStr>()?.value()));
        let is_gpu_ops = || std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "gpu_ops");
        match meta.path.get_ident().map(Ident::to_string).unwrap_or_default().as_str() {
            "name" => self.name = Some(meta.value()?.parse()?),
            "fast_math" => self.fast_math = true,
            "register" => {
                let mut types = Vec::new();
                if meta.input.peek(syn::token::Paren) {
                    let list;
                    syn::parenthesized!(list in meta.input);
                    types.extend(list.parse_terminated(
                        <syn::Type as syn::parse::Parse>::parse,
                        syn::Token![,],
                    )?);
                }
                self.register = Some(types);
            }
            "host" => self.host = true,
            "operator" => self.operator = text(meta)?,
            "builtin" if is_gpu_ops() => self.builtin = text(meta)?,
            "cuda" => {
                return Err(
                    meta.error("CUDA text is not checked by rustc: write `unsafe(cuda = \"..\")`")
                );
            }
            "unsafe" => meta.parse_nested_meta(|inner| {
                if !inner.path.is_ident("cuda") {
                    return Err(inner.error("expected `unsafe(cuda = \"..\")`"));
                }
                self.cuda = text(&inner)?;
                if self
                    .cuda
                    .iter()
                    .any(|text| text.contains(|c: char| c.is_control() && !c.is_whitespace()))
                {
                    return Err(inner.error("CUDA text cannot hold control characters"));
                }
                Ok(())
            })?,
            _ => {
                return Err(meta.error(
                    "expected `name = ..`, `register`, `fast_math`, `host` or `unsafe(cuda = \"..\")`",
                ));
            }
        }
        Ok(())
    }
}
