//! The parts of std that GPU code can use. They are written in the operator language, in
//! `library/`, and each is translated when first needed.

use crate::front::{Outline, Report, Role, Unit, add_derives, desugar};
use crate::ir::{Body, Code, Item, Name};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

const SOURCES: &[&str] = &[
    include_str!("../library/traits.rs"),
    include_str!("../library/compare.rs"),
    include_str!("../library/convert.rs"),
    include_str!("../library/int.rs"),
    include_str!("../library/float.rs"),
    include_str!("../library/char.rs"),
    include_str!("../library/option.rs"),
    include_str!("../library/range.rs"),
    include_str!("../library/slice.rs"),
    include_str!("../library/iterator.rs"),
    include_str!("../library/adapters.rs"),
    include_str!("../library/counted.rs"),
    include_str!("../library/list.rs"),
    include_str!("../library/half.rs"),
    include_str!("../library/complex.rs"),
];

/// What has been worked out about some items so far.
#[derive(Default)]
pub struct Cache {
    pub items: RefCell<FxHashMap<Name, Rc<Item>>>,
    pub bodies: RefCell<FxHashMap<Name, Option<Rc<Body>>>>,
    pub codes: RefCell<FxHashMap<Name, Rc<Code>>>,
}

/// It outlives one macro call and tokens do not, so each item is kept as text.
#[derive(Default)]
pub struct Library {
    sources: FxHashMap<Name, (String, Outline)>,
    /// By Rust name: the item, and whether it is `pub`, which lets users name it with no path.
    pub labels: FxHashMap<&'static str, (Name, bool)>,
    pub members: FxHashMap<Name, Vec<Name>>,
    /// Each trait impl, with its trait.
    pub impls: Vec<(Name, Name)>,
    pub cache: Cache,
}

impl Library {
    pub fn get() -> &'static Self {
        thread_local!(static LIBRARY: &'static Library = Box::leak(Box::new(Library::load())));
        LIBRARY.with(|library| *library)
    }

    pub fn has(&self, name: Name) -> bool {
        self.sources.contains_key(&name)
    }

    #[cfg(test)]
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.sources.keys().copied()
    }

    pub fn mentions(&self, name: Name, word: &str) -> bool {
        self.sources[&name].0.contains(word)
    }

    /// Lends an item's syntax, and a unit to read it in.
    pub fn with_syntax<T>(
        &self,
        name: Name,
        read: impl for<'s> FnOnce(&'s Unit<'s>, &'s syn::Item, &Outline) -> T,
    ) -> T {
        let (text, outline) = &self.sources[&name];
        let mut item = syn::parse_str(text).expect("the library parses");
        let unit = Unit::new(&[], None, Report::default());
        desugar(&mut item, false, &unit.report);
        let result = read(&unit, &item, outline);
        if let Some(error) = unit.report.errors.borrow().first() {
            panic!("gpu-ops cannot translate its own `{name}`: {error}\n{text}");
        }
        result
    }

    fn load() -> Self {
        let mut items = Vec::new();
        for source in SOURCES {
            let tokens = source.parse().expect("the library has valid tokens");
            items.extend(
                syn::parse2::<syn::File>(repeat(tokens)).expect("the library parses").items,
            );
        }
        add_derives(&mut items);
        let (unit, mut library) = (Unit::new(&items, None, Report::default()), Self::default());
        for &name in &unit.order {
            let (item, outline) = &unit.outlines[&name];
            library.index(name, item, outline);
            let role =
                if let Role::Member(_) = outline.role { Role::Member(0) } else { outline.role };
            library
                .sources
                .insert(name, (only(item, outline.role), Outline { role, ..outline.clone() }));
        }
        library
    }

    fn index(&mut self, name: Name, item: &syn::Item, outline: &Outline) {
        let visibility = match (item, outline.role) {
            (syn::Item::Impl(syn::ItemImpl { trait_: Some((_, path, _)), .. }), role) => {
                return self.impls.extend(
                    (role == Role::Whole)
                        .then(|| (name, Name::of(&path.segments[path.segments.len() - 1].ident))),
                );
            }
            (_, Role::Member(_)) => {
                return self.members.entry(outline.label).or_default().push(name);
            }
            (
                syn::Item::Struct(syn::ItemStruct { vis, .. })
                | syn::Item::Enum(syn::ItemEnum { vis, .. })
                | syn::Item::Trait(syn::ItemTrait { vis, .. }),
                Role::Whole,
            ) => vis,
            (
                syn::Item::Fn(syn::ItemFn { vis, .. })
                | syn::Item::Const(syn::ItemConst { vis, .. })
                | syn::Item::Type(syn::ItemType { vis, .. }),
                _,
            ) => vis,
            _ => return,
        };
        self.labels.insert(
            outline.label.as_str(),
            (name, matches!(visibility, syn::Visibility::Public(_))),
        );
    }
}

/// The item's text, less the members that this role does not need.
fn only(item: &syn::Item, role: Role) -> String {
    let (header, members) = match (item, role) {
        (syn::Item::Impl(it), _) => {
            let (generics, self_ty, bounds) =
                (&it.generics, &it.self_ty, &it.generics.where_clause);
            let trait_ = it.trait_.iter().map(|trait_| &trait_.1);
            let is_kept = |(index, member): &(usize, &syn::ImplItem)| {
                role == Role::Member(*index)
                    || (role == Role::Whole && matches!(member, syn::ImplItem::Type(_)))
            };
            let members = it.items.iter().enumerate().filter(is_kept).map(|member| member.1);
            (quote!(impl #generics #(#trait_ for)* #self_ty #bounds), quote!(#(#members)*))
        }
        (syn::Item::Trait(it), _) => {
            let (ident, generics, supertraits) = (&it.ident, &it.generics, &it.supertraits);
            let member = if let Role::Member(index) = role { Some(&it.items[index]) } else { None };
            (quote!(trait #ident #generics: #supertraits), quote!(#member))
        }
        _ => return item.to_token_stream().to_string(),
    };
    quote!(#header { #members }).to_string()
}

/// Expands each `each! { [A B] [a1 b1] [a2 b2] => items }` into the items once for every row.
fn repeat(tokens: TokenStream) -> TokenStream {
    let (mut out, mut tokens) = (Vec::new(), tokens.into_iter());
    while let Some(token) = tokens.next() {
        if !matches!(&token, TokenTree::Ident(ident) if ident == "each") {
            // An impl or a trait may have one among its members.
            out.push(match token {
                TokenTree::Group(group)
                    if group.delimiter() == Delimiter::Brace
                        && group.to_string().replace(' ', "").contains("each!") =>
                {
                    Group::new(Delimiter::Brace, repeat(group.stream())).into()
                }
                token => token,
            });
            continue;
        }
        let Some(TokenTree::Group(group)) = tokens.nth(1) else { continue };
        let mut inside = group.stream().into_iter();
        let rows: Vec<Vec<_>> = inside
            .by_ref()
            .map_while(|row| {
                if let TokenTree::Group(row) = row {
                    Some(row.stream().into_iter().collect())
                } else {
                    None
                }
            })
            .collect();
        let (keys, template): (Vec<_>, TokenStream) =
            (rows[0].iter().map(TokenTree::to_string).collect(), inside.skip(1).collect());
        out.extend(rows[1..].iter().flat_map(|row| repeat(replace(template.clone(), &keys, row))));
    }
    out.into_iter().collect()
}

/// A value in braces stands for the tokens inside them.
fn replace(template: TokenStream, keys: &[String], values: &[TokenTree]) -> TokenStream {
    let mut out = Vec::new();
    for token in template {
        match &token {
            TokenTree::Group(group) => out
                .push(Group::new(group.delimiter(), replace(group.stream(), keys, values)).into()),
            TokenTree::Ident(ident) => {
                match keys.iter().position(|key| ident == key).map(|index| &values[index]) {
                    Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                        out.extend(group.stream())
                    }
                    value => out.push(value.cloned().unwrap_or(token)),
                }
            }
            _ => out.push(token),
        }
    }
    out.into_iter().collect()
}

#[test]
fn every_item_translates() {
    use crate::ir::Program;
    let unit = Unit::new(&[], Some(0), Report::default());
    let translator = crate::translator::Translator::new(&unit, &Default::default(), true);
    let translates = |name: &&Name| {
        let attempt = || {
            translator
                .item(**name)
                .function()
                .is_none_or(|it| !it.has_body || !translator.code(**name).sections.is_empty())
        };
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)).unwrap_or(false)
    };
    let failed: Vec<_> = Library::get()
        .sources
        .keys()
        .filter(|name| !translates(name))
        .map(|name| name.as_str())
        .collect();
    assert!(failed.is_empty(), "{failed:?}");
}
