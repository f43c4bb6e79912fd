//! The parts of std that GPU code can use. They are written in the operator language, in
//! `library/`, and each is translated when first needed.

#[cfg(test)]
mod index;

use crate::front::{Outline, Report, Role, Unit, desugar};
use crate::ir::{Body, Code, Item, Name};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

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
    sources: FxHashMap<Name, (&'static str, Outline)>,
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

    /// Reads the lines that `index.rs` writes.
    fn load() -> Self {
        let mut library = Self::default();
        let pairs = |list: &str| {
            let pairs = list.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.map(|(label, name)| (Name::new(label), Name::new(name))).collect()
        };
        for line in include_str!("../../library/index.tsv").lines() {
            let mut columns = line.split('\t');
            let [name, label, role, whole, members, types, supertraits, found_as, text] =
                std::array::from_fn(|_| columns.next().expect("the index has all its columns"));
            let [name, label, whole] = [name, label, whole].map(Name::new);
            match found_as {
                "" => {}
                "member" => library.members.entry(label).or_default().push(name),
                "pub" | "private" => {
                    library.labels.insert(label.as_str(), (name, found_as == "pub"));
                }
                trait_ => library.impls.push((name, Name::new(trait_))),
            }
            let role = match role {
                "Whole" => Role::Whole,
                "Supertraits" => Role::Supertraits,
                _ => Role::Member(0),
            };
            let (members, types) = (pairs(members), pairs(types));
            let supertraits = (!supertraits.is_empty()).then(|| Name::new(supertraits));
            let outline = Outline { label, role, scope: 0, whole, members, types, supertraits };
            library.sources.insert(name, (text, outline));
        }
        library
    }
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
