//! Carriers: how one macro call learns what another has translated.
//!
//! Each annotated item also defines a `macro_rules!` of its own name, so whatever imports the item
//! imports that too. Called with a list of macros still to visit, it appends its translation, and
//! that of all it uses, and calls the next. The last in the list is one of our own macros.

use crate::front::path_key;
use crate::ir::{Code, Item, Name, Walk};
use nanoserde::{DeBin, SerBin};
use proc_macro2::{Delimiter, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Each carrier takes one level of rustc's default recursion limit, which is 128.
pub const MAX_CARRIERS: usize = 100;

/// One item, translated.
pub struct Entry {
    pub item: Rc<Item>,
    pub code: Option<Rc<Code>>,
    /// The entries that must travel with it.
    pub needs: Vec<Name>,
}

thread_local! {
    /// Decoding is slow in an unoptimised macro. A name includes a hash of its entry's content.
    static DECODED: &'static RefCell<FxHashMap<Name, Rc<Entry>>> = Box::leak(Box::default());
}

/// What the carriers visited so far have brought.
#[derive(Default)]
pub struct Carried {
    /// The item that each path names, by `path_key`, in the order fetched.
    pub roots: Vec<(String, Name)>,
    order: Vec<Name>,
    entries: FxHashMap<Name, (Rc<Entry>, Literal)>,
    /// The input that brought them, to pass on if more are needed.
    tokens: TokenStream,
}

impl Carried {
    /// Splits the input of a macro that ends a walk into its own payload and what was carried.
    pub fn receive(input: TokenStream) -> (TokenStream, Self) {
        let mut groups = input
            .into_iter()
            .filter_map(
                |token| if let TokenTree::Group(group) = token { Some(group) } else { None },
            )
            .skip(1);
        let payload = groups.next().map(|group| group.stream()).unwrap_or_default();
        let (mut carried, mut keys, mut roots) = (Self::default(), Vec::new(), Vec::new());
        for group in groups {
            let mut inside = group.stream().into_iter();
            if group.delimiter() == Delimiter::Bracket {
                keys.extend(
                    inside
                        .filter_map(|key| syn::parse2::<syn::LitStr>(key.into()).ok())
                        .map(|key| key.value()),
                );
            } else {
                roots.extend(inside.next().map(|root| Name::new(&root.to_string())));
                while let (Some(name), Some(TokenTree::Literal(bytes))) =
                    (inside.next(), inside.next())
                {
                    carried.decode(Name::new(&name.to_string()), bytes);
                }
            }
            carried.tokens.extend([TokenTree::Group(group)]);
        }
        carried.roots = keys.into_iter().zip(roots).collect();
        (payload, carried)
    }

    /// Visits the carriers at `paths`, then calls `::gpu_ops::__private::callback!` for `receive`.
    pub fn fetch(&self, paths: &[syn::Path], callback: &str, payload: &TokenStream) -> TokenStream {
        if let Some(excess) = paths.get(MAX_CARRIERS.saturating_sub(self.roots.len())) {
            let message = format!(
                "one item, module or pipeline can name at most {MAX_CARRIERS} `#[gpu]` items from outside it\nhelp: split it up"
            );
            return syn::Error::new_spanned(excess, message).to_compile_error();
        }
        let keys =
            paths.iter().map(|path| path_key(path.segments.iter().map(|segment| &segment.ident)));
        let (first, rest, callback, seen) =
            (&paths[0], &paths[1..], format_ident!("{callback}"), &self.tokens);
        quote!(#first! { [#([#rest])* [::gpu_ops::__private::#callback]] { #payload } #seen [#(#keys)*] })
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.order.iter().map(|name| &*self.entries[name].0)
    }

    fn decode(&mut self, name: Name, bytes: Literal) {
        if self.entries.contains_key(&name) {
            return;
        }
        let entry = DECODED.with(|decoded| decoded.borrow().get(&name).cloned()).or_else(|| {
            let syn::Lit::ByteStr(bytes) = syn::Lit::new(bytes.clone()) else { return None };
            let (item, code, needs): (Item, Option<Code>, _) =
                DeBin::deserialize_bin(&bytes.value()).ok()?;
            Some(Rc::new(Entry { item: Rc::new(item), code: code.map(Rc::new), needs }))
        });
        entry.into_iter().for_each(|entry| self.insert(entry, bytes.clone()));
    }

    fn insert(&mut self, entry: Rc<Entry>, bytes: Literal) {
        let name = entry.item.name;
        DECODED.with(|decoded| decoded.borrow_mut().insert(name, entry.clone()));
        self.order.push(name);
        self.entries.insert(name, (entry, bytes));
    }

    /// Adds an entry of the unit just translated.
    pub fn add(&mut self, entry: Entry) {
        let mut bytes = entry.item.serialize_bin();
        bytes.push(entry.code.is_some().into());
        entry.code.iter().for_each(|code| code.ser_bin(&mut bytes));
        entry.needs.ser_bin(&mut bytes);
        self.insert(Rc::new(entry), Literal::byte_string(&bytes));
    }

    /// Defines the carrier for an entry, under the name and visibility of its item.
    pub fn define(&self, root: Name, visibility: &syn::Visibility, ident: &Ident) -> TokenStream {
        let needs = |name: &Name| {
            self.entries[name]
                .0
                .needs
                .iter()
                .filter(|name| self.entries.contains_key(name))
                .copied()
                .collect()
        };
        let mut content = vec![TokenTree::from(Ident::new(&root, Span::call_site()))];
        for name in Walk::default().post_order(root, needs) {
            content.extend([
                Ident::new(&name, Span::call_site()).into(),
                self.entries[&name].1.clone().into(),
            ]);
        }
        let content: TokenStream = content.into_iter().collect();
        let rule = quote!(([[$($next:tt)*] $($rest:tt)*] $($seen:tt)*) => { $($next)*! { [$($rest)*] $($seen)* { #content } } });
        define_macro(&root, rule, visibility, ident)
    }
}

/// A macro that is imported, and exported, with the item called `ident`.
pub fn define_macro(
    stem: &str,
    rule: TokenStream,
    visibility: &syn::Visibility,
    ident: &Ident,
) -> TokenStream {
    // Exported macros share one namespace, where a macro may have written the same item twice.
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let unique = format_ident!("__gpu_{stem}_{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let export = matches!(visibility, syn::Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)] #[allow(unused_macros, non_local_definitions)] #export
        macro_rules! #unique { #rule }
        #[doc(hidden)] #[allow(unused_imports, clippy::single_component_path_imports)]
        #visibility use #unique as #ident;
    }
}
