//! The operators that have registered themselves.

use super::forms::{Form, Role};
use super::parameters::unknown;
use super::{Outcome, Parameter};
use crate::dynamic::erased::Stream;
use std::collections::{BTreeMap, BTreeSet};

/// An operator or a stock sink, for one input type.
#[allow(missing_docs, reason = "only generated code names the fields")]
pub struct Registration {
    pub name: &'static str,
    pub module: &'static str,
    pub doc: &'static str,
    pub parameters: fn() -> Vec<Parameter>,
    pub input: fn() -> String,
    pub output: fn() -> String,
    pub forms: &'static [Option<Form>],
}

inventory::collect!(Registration);

impl Registration {
    fn path(&self) -> String {
        format!("{}::{}", self.module, self.name)
    }

    fn is_stock(&self) -> bool {
        self.module.starts_with("gpu_ops::")
    }
}

/// A registered operator or stock sink.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// What a recipe calls it.
    pub name: &'static str,
    /// Where it is defined. `module::name` names it too, even if another has the same name.
    pub module: &'static str,
    /// The first paragraph of its documentation.
    pub doc: &'static str,
    /// One for each input type that it is registered for.
    pub signatures: Vec<Signature>,
}

/// An operator's types, for one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// What it takes.
    pub input: String,
    /// What it gives.
    pub output: String,
    /// What a recipe must give it.
    pub parameters: Vec<Parameter>,
}

/// Every registered operator and stock sink, by name.
pub fn operators() -> Vec<Listing> {
    let mut listings = BTreeMap::new();
    for &Registration { name, module, doc, parameters, input, output, .. } in inventory::iter {
        let listing = listings.entry((name, module)).or_insert(Listing {
            name,
            module,
            doc,
            signatures: Vec::new(),
        });
        listing.signatures.push(Signature {
            input: input(),
            output: output(),
            parameters: parameters(),
        });
        listing.signatures.sort_by(|a, b| a.input.cmp(&b.input));
    }
    listings.into_values().collect()
}

fn all() -> impl Iterator<Item = &'static Registration> {
    inventory::iter::<Registration>.into_iter()
}

/// The store for these elements, which whatever returns them has registered.
pub fn store(stream: Stream) -> Option<Form> {
    let mut forms = all().flat_map(|entry| entry.forms).flatten().copied();
    forms.find(|form| form.role == Role::Store && form.element == stream.element)
}

/// The form of the operator called `name`. The user's own operators hide stock ones.
pub fn find(name: &str, role: Role, stream: Stream, keywords: &[&str]) -> Outcome<Form> {
    let is_named = |entry: &&Registration| {
        name.rsplit_once("::").map_or(name == entry.name, |path| path == (entry.module, entry.name))
    };
    let mut named: Vec<_> = all().filter(is_named).collect();
    if named.iter().any(|entry| !entry.is_stock()) {
        named.retain(|entry| !entry.is_stock());
    }
    let Some(first) = named.first() else {
        let known: Vec<_> = all().map(|entry| entry.name).chain(keywords.iter().copied()).collect();
        return Err(unknown("operator", name, &known));
    };
    let forms: Vec<_> = named
        .iter()
        .flat_map(|entry| entry.forms)
        .flatten()
        .filter(|form| form.role == role)
        .collect();
    let fitting: Vec<_> = forms.iter().filter(|form| form.element == stream.element).collect();
    if fitting.len() > 1 || named.iter().any(|entry| entry.module != first.module) {
        let paths = either(named.iter().map(|entry| entry.path()));
        return Err(format!("several operators have this name; write {paths}"));
    }
    match fitting[..] {
        [form] => Ok(**form),
        _ if forms.is_empty() => {
            let needed = match role {
                Role::Filter => "a filter needs an operator that returns `bool`",
                Role::FilterMap => "a filter-map needs an operator that returns an `Option`",
                Role::Until => "`until` needs an operator that returns `bool`",
                Role::Step => "an operator of a loop must return the type that it takes",
                Role::Stencil => "a stencil starts with an operator from `Neighbours` to a cell",
                Role::AfterStencil => "a later stage of a stencil must take and return a cell",
                Role::Plain | Role::Store => "a stage must take and return `Copy` values",
                _ => "a scan or reduction needs an operator that makes one value of two",
            };
            Err(format!(
                "{needed}, but it takes `{}` and returns `{}`",
                (first.input)(),
                (first.output)()
            ))
        }
        _ => {
            let taken = either(forms.iter().map(|form| (form.element_name)()));
            Err(format!("it receives `{}`, but takes {taken}", (stream.name)()))
        }
    }
}

fn either(choices: impl Iterator<Item = String>) -> String {
    Vec::from_iter(choices.map(|choice| format!("`{choice}`")).collect::<BTreeSet<_>>())
        .join(" or ")
}
