//! Gives the translator Rust that has been damaged at random. It may refuse it, but must neither
//! panic nor hang.
//!
//! `GPU_OPS_MANGLE="SEED MODULES"` tries others than the tests do.

use fastrand::Rng;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use std::mem::discriminant;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{fs, panic, thread};

const SAMPLES: [&str; 3] = ["conformance", "features", "."];
/// That of rustc's threads.
const STACK: usize = 8 << 20;
/// A thousand times what a module takes.
const PATIENCE: Duration = Duration::from_secs(60);

/// The items of each module that the language's tests translate.
fn samples() -> Vec<TokenStream> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/language/");
    let files = SAMPLES.iter().flat_map(|folder| fs::read_dir(root.to_owned() + folder).unwrap());
    let mut paths: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|it| it.is_file()).collect();
    paths.sort();
    let items = paths.iter().flat_map(|path| {
        syn::parse_file(&fs::read_to_string(path).unwrap()).expect("the tests are Rust").items
    });
    let is_marked = |attrs: &[syn::Attribute]| {
        attrs.iter().any(|it| {
            it.path().segments.last().is_some_and(|it| it.ident.to_string().starts_with("gpu"))
        })
    };
    let sample = |item| match item {
        syn::Item::Mod(syn::ItemMod { attrs, content: Some((_, items)), .. })
            if is_marked(&attrs) =>
        {
            Some(quote!(#(#items)*))
        }
        syn::Item::Fn(function) if is_marked(&function.attrs) => Some(quote!(#function)),
        _ => None,
    };
    items.filter_map(sample).collect()
}

/// Every token, at any depth.
fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let with_inside = |token: TokenTree| match &token {
        TokenTree::Group(group) => [vec![token.clone()], flatten(group.stream())].concat(),
        _ => vec![token],
    };
    tokens.into_iter().flat_map(with_inside).collect()
}

/// Puts `new` in place of the tokens that `flatten` numbers `at..at + count`, within their group.
fn splice(tokens: TokenStream, at: &mut isize, count: usize, new: &[TokenTree]) -> TokenStream {
    let (mut out, mut tokens) = (Vec::new(), tokens.into_iter());
    while let Some(token) = tokens.next() {
        *at -= 1;
        match token {
            _ if *at == -1 => {
                out.extend_from_slice(new);
                tokens.by_ref().take(count - 1).for_each(drop);
            }
            TokenTree::Group(group) => {
                out.push(
                    Group::new(group.delimiter(), splice(group.stream(), at, count, new)).into(),
                );
            }
            other => out.push(other),
        }
    }
    out.into_iter().collect()
}

/// Deletes a few tokens, or replaces one with another of its kind, until the result parses.
fn damaged(sample: &TokenStream, rng: &mut Rng) -> TokenStream {
    let all = flatten(sample.clone());
    loop {
        let at = rng.usize(..all.len());
        let alike: Vec<_> =
            all.iter().filter(|it| discriminant(*it) == discriminant(&all[at])).collect();
        let (count, new) = match rng.u8(..3) {
            0 => (rng.usize(1..5), Vec::new()),
            _ => (1, vec![alike[rng.usize(..alike.len())].clone()]),
        };
        let items = splice(sample.clone(), &mut (at as isize), count, &new);
        if !items.is_empty() && syn::parse2::<syn::File>(items.clone()).is_ok() {
            return items;
        }
    }
}

#[test]
fn damaged_rust_is_translated_or_refused() {
    let plan = std::env::var("GPU_OPS_MANGLE").unwrap_or("1 300".to_owned());
    let numbers = plan.split_once(' ').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    let (seed, modules) = numbers.expect("GPU_OPS_MANGLE is a seed and a count");
    let (announce, announced) = channel();
    let worker = thread::Builder::new().stack_size(STACK).spawn(move || {
        let (samples, mut rng, mut panics) = (samples(), Rng::with_seed(seed), Vec::new());
        for _ in 0_u64..modules {
            let sample = samples[rng.usize(..samples.len())].clone();
            let items = (0..rng.u8(1..4)).fold(sample, |items, _| damaged(&items, &mut rng));
            announce.send(items.to_string()).unwrap();
            let translate =
                || crate::expand::attribute("gpu", quote!(), quote!(mod damaged { #items }));
            if panic::catch_unwind(panic::AssertUnwindSafe(translate)).is_err() {
                panics.push(items.to_string());
            }
        }
        panics
    });
    let mut latest = String::new();
    loop {
        match announced.recv_timeout(PATIENCE) {
            Ok(text) => latest = text,
            Err(RecvTimeoutError::Timeout) => panic!("the translator hangs on: {latest}"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let panics = worker.unwrap().join().unwrap();
    assert!(panics.is_empty(), "the translator panics on:\n\n{}", panics.join("\n\n"));
}
