//! The macros of gpu-ops. Use them through that crate.
//!
//! `front` turns Rust into the typed `ir`, with `infer` for types and `library` for std, and
//! `cuda` writes that as C++. `translator` runs them on demand. `carrier` takes translations from
//! one macro call to another, and `expand` writes each macro's Rust.

mod carrier;
#[cfg(test)]
mod census;
mod cuda;
mod expand;
mod flags;
mod front;
mod infer;
mod ir;
mod library;
#[cfg(test)]
mod mangle;
mod pipeline;
mod translator;

use proc_macro::TokenStream;

/// Makes a function, struct, enum, trait, const, type alias or inline module usable in operators.
///
/// The item stays ordinary Rust. Structs and enums get a fixed layout, so that buffers can hold
/// them. An `impl` must be in the same `#[gpu] mod` as its type or trait.
///
/// | Argument | Meaning |
/// |---|---|
/// | `fast_math` | On the GPU, fuse multiplies with adds and use approximate division and functions |
/// | `host` | Inside a `#[gpu] mod`: leave this item or method untranslated |
/// | `unsafe(cuda = "..")` | Use these CUDA statements as the function's body on the GPU |
#[proc_macro_attribute]
pub fn gpu(args: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute("gpu", args.into(), item.into()).into()
}

/// Makes an operator from a function, or from a struct and its `impl` with `fn apply(&self, ..)`.
///
/// A function `soft_clip` also defines the type `SoftClip`, or the one that `name = ..` gives, with
/// a field for each `#[param]` argument. An `#[index]` argument receives the element's position,
/// and a `#[step]` argument the step of the enclosing loop. `#[rng] rng: &mut Rng` is a generator of
/// random numbers, and adds the field `seed`.
/// The other arguments are the input; several make a tuple.
///
/// `register` lets a config name the operator, and needs the `factory` feature. A generic operator is
/// registered for `f32` and `f64`, or for the types in `register(..)`. The arguments of [`macro@gpu`] apply too.
#[proc_macro_attribute]
pub fn gpu_operator(args: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute("gpu_operator", args.into(), item.into()).into()
}

/// Fuses stages into a pipeline, and compiles its kernel during the build.
#[proc_macro]
pub fn pipeline(input: TokenStream) -> TokenStream {
    pipeline::expand(input.into()).into()
}

/// The end of a pipeline's walk through carriers.
#[doc(hidden)]
#[proc_macro]
pub fn fuse(input: TokenStream) -> TokenStream {
    pipeline::resume(input.into()).into()
}

/// The end of an attribute's walk through carriers.
#[doc(hidden)]
#[proc_macro]
pub fn close(input: TokenStream) -> TokenStream {
    expand::resume(input.into()).into()
}

/// Translates items that rustc has in another form, and defines their carriers.
#[doc(hidden)]
#[proc_macro]
pub fn translate(input: TokenStream) -> TokenStream {
    expand::translate(input.into()).into()
}

/// The CUDA for a type that the translator has built in.
#[doc(hidden)]
#[proc_macro]
pub fn library_value(input: TokenStream) -> TokenStream {
    expand::library_value(input.into()).into()
}
