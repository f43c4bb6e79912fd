//! Writes `library/index.tsv`, which has a line for each item. Parsing the sources instead would
//! add a quarter of a second to every run of rustc.

use crate::front::{Outline, Report, Role, Unit, add_derives};
use crate::ir::Name;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};

const SOURCES: &[&str] = &[
    include_str!("../../library/traits.rs"),
    include_str!("../../library/compare.rs"),
    include_str!("../../library/convert.rs"),
    include_str!("../../library/int.rs"),
    include_str!("../../library/float.rs"),
    include_str!("../../library/char.rs"),
    include_str!("../../library/option.rs"),
    include_str!("../../library/range.rs"),
    include_str!("../../library/slice.rs"),
    include_str!("../../library/iterator.rs"),
    include_str!("../../library/adapters.rs"),
    include_str!("../../library/counted.rs"),
    include_str!("../../library/list.rs"),
    include_str!("../../library/half.rs"),
    include_str!("../../library/complex.rs"),
];

#[test]
fn the_index_is_current() {
    let (path, index) = (concat!(env!("CARGO_MANIFEST_DIR"), "/library/index.tsv"), index());
    if std::fs::read_to_string(path).is_ok_and(|stored| stored.lines().eq(index.lines())) {
        return;
    }
    std::fs::write(path, index).expect("the index can be written");
    panic!("{path} was out of date, and has been rewritten: commit it");
}

fn index() -> String {
    let mut items = Vec::new();
    for source in SOURCES {
        let tokens = source.parse().expect("the library has valid tokens");
        items.extend(syn::parse2::<syn::File>(repeat(tokens)).expect("the library parses").items);
    }
    add_derives(&mut items);
    let unit = Unit::new(&items, None, Report::default());
    unit.order.iter().map(|name| line(*name, &unit.outlines[name])).collect()
}

fn line(name: Name, (item, outline): &(&syn::Item, Outline)) -> String {
    let Outline { label, role, whole, members, types, supertraits, .. } = outline;
    let [members, types] = [members, types].map(|list| {
        Vec::from_iter(list.iter().map(|(label, name)| format!("{label}={name}"))).join(" ")
    });
    let (found_as, text) = (found_as(item, *role), only(item, *role));
    assert!(!text.contains(['\t', '\n']), "`{name}` has a literal that breaks its line");
    let role = match role {
        Role::Whole => "Whole",
        Role::Supertraits => "Supertraits",
        Role::Member(_) => "Member",
    };
    let supertraits = supertraits.map_or("", Name::as_str);
    format!(
        "{name}\t{label}\t{role}\t{whole}\t{members}\t{types}\t{supertraits}\t{found_as}\t{text}\n"
    )
}

/// How the item is looked up: as an impl of this trait, as a member, or by a label of its own.
fn found_as(item: &syn::Item, role: Role) -> &'static str {
    let visibility = match (item, role) {
        (syn::Item::Impl(syn::ItemImpl { trait_: Some((_, path, _)), .. }), role) => {
            let trait_ = Name::of(&path.segments[path.segments.len() - 1].ident);
            return if role == Role::Whole { trait_.as_str() } else { "" };
        }
        (_, Role::Member(_)) => return "member",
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
        _ => return "",
    };
    if matches!(visibility, syn::Visibility::Public(_)) { "pub" } else { "private" }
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
