//! Translates a unit once its carriers have come, and writes what follows from the translation.

use super::{check_copy, identity, value};
use crate::carrier::{Carried, Entry};
use crate::flags::Flags;
use crate::front::{Env, Report, Role, Unit, add_derives, desugar};
use crate::ir::{Def, Function, Item, Name, Owner, Program, named_in};
use crate::translator::Translator;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

/// A carrier named like one of these would make each use of either macro ambiguous.
const STD_MACROS: &str = "assert assert_eq assert_ne cfg column compile_error concat dbg debug_assert \
    debug_assert_eq debug_assert_ne env eprint eprintln file format format_args include include_bytes \
    include_str line matches module_path option_env panic print println stringify thread_local todo \
    try unimplemented unreachable vec write writeln";

pub enum Outcome {
    Done(TokenStream),
    /// Fetch these with `Carried::fetch`, and call again.
    Missing(Vec<syn::Path>),
}

/// `close` for the attributes, which comes back through `resume` if it needs carriers.
pub(super) fn finish(
    items: Vec<syn::Item>,
    all_carriers: bool,
    mut carried: Carried,
) -> TokenStream {
    let payload = quote!(#all_carriers #(#items)*);
    let registered = super::register::registrations(&items);
    match close(items, &payload, all_carriers, &mut carried, |_| registered) {
        Outcome::Done(tokens) => tokens,
        Outcome::Missing(paths) => carried.fetch(&paths, "close", &payload),
    }
}

pub fn resume(input: TokenStream) -> TokenStream {
    let (payload, carried) = Carried::receive(input);
    let mut payload = payload.into_iter();
    let all_carriers = payload.next().is_some_and(|flag| flag.to_string() == "true");
    syn::parse2::<syn::File>(payload.collect()).map_or_else(
        |error| error.to_compile_error(),
        |file| finish(file.items, all_carriers, carried),
    )
}

/// Translates the items, which rustc has been given separately. It writes their errors, carriers,
/// `Value` impls and guards, and whatever `extra` writes.
///
/// `source` is the tokens that the items came from. Private items get carriers only if
/// `all_carriers`. `extra` may read more types, and so find more carriers missing.
pub fn close(
    mut items: Vec<syn::Item>,
    source: &TokenStream,
    all_carriers: bool,
    carried: &mut Carried,
    extra: impl FnOnce(&Translator) -> TokenStream,
) -> Outcome {
    let (flags, report) = (Flags::get(), Report::default());
    add_derives(&mut items);
    items.iter_mut().for_each(|item| desugar(item, flags.debug_assertions, &report));
    let text = source.to_string();
    let mut unit = Unit::new(&items, Some(unit_id(&text, source, carried)), report);
    unit.carried.extend(carried.roots.iter().cloned());

    let translator = Translator::new(&unit, carried, flags.overflow_checks);
    let uses = |name: Name| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| *word == &*name)
            .count()
    };
    Env::new(&translator, &unit, 0).resolve_trait_imports(|name| uses(name) > 1);
    translator.translate_all();
    let mut out = extra(&translator);
    if unit.report.is_incomplete() {
        return Outcome::Missing(unit.report.missing.take());
    }
    let checks = translator.is_sound().then(|| identity::checks(&translator));
    out.extend(publish(&translator, all_carriers, carried));
    out.extend(unit.report.errors.take().iter().map(syn::Error::to_compile_error));

    let guards = unit.report.guards.take();
    if let Some(checks) = checks {
        let copies = check_copy::write(&mut items, &guards);
        out.extend(quote! {
            #[cfg(not(clippy))]
            #[allow(warnings, unused, nonstandard_style, non_local_definitions, late_bound_lifetime_arguments, overflowing_literals, unconditional_panic, arithmetic_overflow)]
            const _: () = { #checks #copies };
        });
    }
    Outcome::Done(out)
}

/// What other code needs in order to use the unit's items.
fn publish(translator: &Translator, all_carriers: bool, carried: &mut Carried) -> TokenStream {
    let (unit, is_sound, mut out) = (translator.unit, translator.is_sound(), TokenStream::new());
    // What uses a broken item is broken in silence, so one mistake gives one error.
    let broken = Name::new("Broken");
    if is_sound {
        add_entries(translator, carried);
    } else {
        carried.add(Entry { item: Rc::new(Item::broken(broken)), code: None, needs: Vec::new() });
    }
    let is_operator = |name: Name| {
        translator.impls_for(name).iter().any(|impl_| {
            translator.item(*impl_).impl_().is_some_and(|it| &*it.header.trait_ == "Operator")
        })
    };
    for (name, (visibility, ident)) in
        unit.order.iter().filter_map(|name| Some((*name, public_face(unit, *name)?)))
    {
        out.extend(value::implement(translator, name, unit.outlines[&name].0));
        if !all_carriers && matches!(visibility, syn::Visibility::Inherited) && !is_operator(name) {
            continue;
        }
        if STD_MACROS.split_whitespace().any(|name| ident == name) {
            unit.report.errors.borrow_mut().push(syn::Error::new_spanned(ident, format!("a `#[gpu]` item cannot share its name with the macro `{ident}!`\nhelp: rename it, or keep it private to a `#[gpu] mod`")));
            continue;
        }
        out.extend(carried.define(if is_sound { name } else { broken }, visibility, ident));
        out.extend(identity::companion(translator, name, visibility, ident));
    }
    out
}

/// Depends on everything that the translation does, except where the item is: an edit above it
/// would otherwise rebuild its kernels. Twins in one crate are told apart by their order.
fn unit_id(text: &str, source: &TokenStream, carried: &Carried) -> u64 {
    thread_local!(static PLACES: &'static RefCell<FxHashMap<u64, Vec<String>>> = Box::leak(Box::default()));
    let mut hasher = DefaultHasher::new();
    let package = ["CARGO_CRATE_NAME", "CARGO_PKG_VERSION"].map(|name| std::env::var(name).ok());
    let roots: Vec<_> = carried.roots.iter().map(|root| root.1.as_str()).collect();
    let last =
        source.clone().into_iter().last().as_ref().map_or_else(Span::call_site, TokenTree::span);
    (text, package, Flags::get(), roots).hash(&mut hasher);
    let place = format!("{}:{}:{}", last.file(), last.start().line, Span::call_site().start().line);
    PLACES.with(|places| {
        let mut places = places.borrow_mut();
        let places = places.entry(hasher.finish()).or_default();
        places.extend((!places.contains(&place)).then(|| place.clone()));
        places.iter().position(|each| *each == place).hash(&mut hasher);
    });
    hasher.finish()
}

/// The visibility and name of an item that other units can refer to.
fn public_face<'a>(unit: &Unit<'a>, name: Name) -> Option<(&'a syn::Visibility, &'a Ident)> {
    let (syntax, outline) = &unit.outlines[&name];
    let face = match syntax {
        _ if outline.scope != 0 || outline.role != Role::Whole => return None,
        syn::Item::Fn(it) => (&it.vis, &it.sig.ident),
        syn::Item::Struct(syn::ItemStruct { vis, ident, .. })
        | syn::Item::Enum(syn::ItemEnum { vis, ident, .. })
        | syn::Item::Union(syn::ItemUnion { vis, ident, .. })
        | syn::Item::Const(syn::ItemConst { vis, ident, .. })
        | syn::Item::Static(syn::ItemStatic { vis, ident, .. })
        | syn::Item::Type(syn::ItemType { vis, ident, .. })
        | syn::Item::Trait(syn::ItemTrait { vis, ident, .. }) => (vis, ident),
        _ => return None,
    };
    Some(face).filter(|face| face.1 != "_")
}

/// Impls have no names, so each travels with the unit's types and traits that it is about, or
/// with every item if there are none.
fn add_entries(translator: &Translator, carried: &mut Carried) {
    let unit = translator.unit;
    let (mut riders, mut strays) = (FxHashMap::<Name, Vec<Name>>::default(), Vec::new());
    for &name in &unit.order {
        let mut about = match &translator.item(name).def {
            Def::Impl(impl_) => [named_in(&impl_.header.args), vec![impl_.header.trait_]].concat(),
            Def::Function(Function { owner: Owner::Inherent(ty), .. }) => named_in([ty]),
            _ => continue,
        };
        about.retain(|item| unit.outlines.contains_key(item));
        strays.extend(about.is_empty().then_some(name));
        about.into_iter().for_each(|item| riders.entry(item).or_default().push(name));
    }
    for &name in &unit.order {
        let item = translator.item(name);
        let code =
            item.function().filter(|function| function.has_body).map(|_| translator.code(name));
        let mut needs =
            [item.mentions(), riders.remove(&name).unwrap_or_default(), strays.clone()].concat();
        needs.extend(code.iter().flat_map(|code| {
            code.needs.iter().copied().chain(code.calls.iter().map(|call| call.name))
        }));
        needs.retain(|need| !translator.in_library(*need));
        needs.sort_by_key(|need| need.as_str());
        needs.dedup();
        carried.add(Entry { item, code, needs });
    }
}
