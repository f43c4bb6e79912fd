//! Lists the items that are translated together, names them, and records the scopes they are in.

use super::{Options, Report, address};
use crate::ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};
use syn::{Ident, ImplItem, Item, Stmt, TraitItem, Type, UseTree};

/// Traits that GPU code never calls: their impls stay on the host, and bounds on them are dropped.
pub(super) const HOST_TRAITS: [&str; 19] = [
    "Sized",
    "Send",
    "Sync",
    "Unpin",
    "Debug",
    "Display",
    "LowerExp",
    "Hash",
    "Error",
    "FromStr",
    "Serialize",
    "Deserialize",
    "Pod",
    "Zeroable",
    "Value",
    "Element",
    "Elementwise",
    "Eq",
    "Copy",
];

/// One annotated item, or the contents of one `#[gpu] mod`.
#[derive(Default)]
pub struct Unit<'s> {
    pub outlines: FxHashMap<Name, (&'s Item, Outline)>,
    /// Every name, in source order.
    pub order: Vec<Name>,
    /// What each path from outside names, by `path_key`.
    pub carried: FxHashMap<String, Name>,
    pub report: Report,
    pub is_library: bool,
    pub(super) scopes: Vec<Scope>,
    /// The scope of each block that has items, by its address.
    pub(super) blocks: FxHashMap<usize, usize>,
    /// What makes its names differ from those of every other unit.
    suffix: String,
    taken: FxHashSet<Name>,
    current: usize,
}

/// What is known of an item before any name in it is resolved.
#[derive(Clone)]
pub struct Outline {
    pub label: Name,
    pub role: Role,
    pub scope: usize,
    /// The name of the whole syntax item.
    pub whole: Name,
    pub members: Vec<(Name, Name)>,
    pub types: Vec<(Name, Name)>,
    pub supertraits: Option<Name>,
}

/// Which part of a syntax item a name stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Whole,
    Supertraits,
    Member(usize),
}

#[derive(Default)]
pub(super) struct Scope {
    pub parent: Option<usize>,
    pub types: FxHashMap<Name, Name>,
    pub values: FxHashMap<Name, Name>,
    pub imports: Vec<(Name, Vec<Ident>)>,
    pub globs: Vec<Vec<Ident>>,
}

pub fn path_key<'a>(idents: impl IntoIterator<Item = &'a Ident>) -> String {
    idents.into_iter().map(Ident::to_string).collect::<Vec<_>>().join("::")
}

/// Whether the item is GPU code, rather than host code that sits beside it in a module.
pub fn is_translated(item: &Item) -> bool {
    let attrs = match item {
        Item::Mod(_) | Item::ExternCrate(_) => return false,
        Item::Macro(item) => {
            return !matches!(&*last_name(&item.mac.path), "macro_rules" | "pipeline");
        }
        Item::Impl(item)
            if item.trait_.iter().any(|trait_| HOST_TRAITS.contains(&&*last_name(&trait_.1))) =>
        {
            return false;
        }
        Item::Impl(item) => &item.attrs,
        Item::Fn(item) if item.attrs.iter().any(|attr| attr.path().is_ident("test")) => {
            return false;
        }
        Item::Fn(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Const(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => return true,
    };
    !Options::of(attrs).host
}

/// Whether a free or inherent function is given the lifetime that marks it as annotated.
/// A caller would have to supply any lifetimes of its own too.
pub fn is_marked(sig: &syn::Signature) -> bool {
    sig.generics.lifetimes().next().is_none()
}

fn last_name(path: &syn::Path) -> Name {
    Name::of(&path.segments[path.segments.len() - 1].ident)
}

/// A word for the type that an impl is for, to make the names of its functions readable.
fn describe(ty: &Type, generics: &syn::Generics) -> Name {
    match ty {
        Type::Path(path) => {
            let param = generics.type_params().find(|param| path.path.is_ident(&param.ident));
            match param.and_then(|param| param.bounds.first()) {
                Some(syn::TypeParamBound::Trait(bound)) => last_name(&bound.path),
                _ => last_name(&path.path),
            }
        }
        Type::Reference(reference) => describe(&reference.elem, generics),
        Type::Group(group) => describe(&group.elem, generics),
        Type::Array(_) => Name::new("Array"),
        Type::Slice(_) => Name::new("Slice"),
        _ => Name::new("Tuple"),
    }
}

impl<'s> Unit<'s> {
    /// `id` is a hash of the items and of all they use; the library has none.
    pub fn new(items: &'s [Item], id: Option<u64>, report: Report) -> Self {
        let suffix = id.map(|id| format!("_{:012x}", id >> 16)).unwrap_or_default();
        let mut unit = Self {
            report,
            is_library: id.is_none(),
            scopes: vec![Scope::default()],
            suffix,
            ..Self::default()
        };
        items.iter().for_each(|item| unit.visit_item(item));
        unit
    }

    /// The module-level types and traits, then the functions and consts, with this label.
    pub fn lookup(&self, label: Name) -> Option<Name> {
        self.scopes[0].types.get(&label).or(self.scopes[0].values.get(&label)).copied()
    }

    fn unique(&mut self, stem: &str) -> Name {
        let stem = Name::new(stem).ascii();
        let mut numbered = (1..).map(|n| {
            if n == 1 {
                format!("{stem}{}", self.suffix)
            } else {
                format!("{stem}_{n}{}", self.suffix)
            }
        });
        numbered
            .find_map(|name| Some(Name::new(&name)).filter(|name| self.taken.insert(*name)))
            .expect("the numbers do not end")
    }

    fn add(&mut self, item: &'s Item, name: Name, label: Name, role: Role, whole: Name) {
        let outline = Outline {
            label,
            role,
            scope: self.current,
            whole,
            members: Vec::new(),
            types: Vec::new(),
            supertraits: None,
        };
        self.outlines.insert(name, (item, outline));
        self.order.push(name);
    }

    fn define(
        &mut self,
        item: &'s Item,
        ident: &Ident,
        attrs: &[syn::Attribute],
        as_type: bool,
        as_value: bool,
    ) -> Name {
        let label = Name::of(ident);
        // A trait has no C++ name of its own, so it cannot clash with a skeleton's.
        let prefix = if self.is_library && !matches!(item, Item::Trait(_)) { "std_" } else { "" };
        let builtin = Options::of(attrs).builtin.or_else(|| {
            attrs.iter().any(|attr| attr.path().is_ident("builtin")).then(|| label.to_string())
        });
        let name = builtin
            .map_or_else(|| self.unique(&format!("{prefix}{label}")), |name| Name::new(&name));
        self.add(item, name, label, Role::Whole, name);
        let scope = &mut self.scopes[self.current];
        scope.types.extend(as_type.then_some((label, name)));
        scope.values.extend(as_value.then_some((label, name)));
        name
    }

    fn add_member(
        &mut self,
        item: &'s Item,
        whole: Name,
        stem: &str,
        index: usize,
        ident: &Ident,
        is_type: bool,
    ) {
        let label = Name::of(ident);
        let name = self.unique(&format!("{stem}_{label}"));
        self.add(item, name, label, Role::Member(index), whole);
        let outline = &mut self.outlines.get_mut(&whole).expect("added before its members").1;
        if is_type { &mut outline.types } else { &mut outline.members }.push((label, name));
    }

    fn add_trait(&mut self, item: &'s Item, trait_: &syn::ItemTrait) {
        let (name, label) =
            (self.define(item, &trait_.ident, &[], true, false), Name::of(&trait_.ident));
        let supertraits = self.unique(&format!("{label}_Supertraits"));
        self.add(item, supertraits, label, Role::Supertraits, name);
        self.outlines.get_mut(&name).expect("just defined").1.supertraits = Some(supertraits);
        for (index, member) in trait_.items.iter().enumerate() {
            match member {
                TraitItem::Fn(member) => {
                    self.add_member(item, name, &label, index, &member.sig.ident, false)
                }
                TraitItem::Const(member) => {
                    self.add_member(item, name, &label, index, &member.ident, false)
                }
                TraitItem::Type(member) => {
                    self.add_member(item, name, &label, index, &member.ident, true)
                }
                other => self.refuse_macro(other),
            }
        }
    }

    fn add_impl(&mut self, item: &'s Item, impl_: &syn::ItemImpl) {
        let mut stem = describe(&impl_.self_ty, &impl_.generics).to_string();
        if let Some((_, path, _)) = &impl_.trait_ {
            if &*last_name(path) == "Drop" {
                return self.report.error(path, "GPU code does not run destructors\nhelp: do this work in a method, and call it");
            }
            stem = format!("{stem}_{}", last_name(path));
        }
        let name = self.unique(&format!("{stem}_Impl"));
        self.add(item, name, name, Role::Whole, name);
        for (index, member) in impl_.items.iter().enumerate() {
            match member {
                ImplItem::Fn(member)
                    if Options::of(&member.attrs).host && impl_.trait_.is_none() => {}
                ImplItem::Const(member)
                    if Options::of(&member.attrs).host && impl_.trait_.is_none() => {}
                ImplItem::Fn(member) => {
                    self.add_member(item, name, &stem, index, &member.sig.ident, false)
                }
                ImplItem::Const(member) => {
                    self.add_member(item, name, &stem, index, &member.ident, false)
                }
                ImplItem::Type(_) => {}
                other => self.refuse_macro(other),
            }
        }
    }

    fn refuse_macro(&self, call: impl quote::ToTokens) {
        self.report.error(call, "a macro that writes items cannot be expanded inside GPU code\nhelp: let the macro write the whole `#[gpu]` item instead");
    }

    fn import(&mut self, tree: &UseTree, mut path: Vec<Ident>) {
        let (ident, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.clone());
                return self.import(&step.tree, path);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path.clone()));
            }
            UseTree::Glob(_) => return self.scopes[self.current].globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(&rename.rename)),
        };
        path.extend((ident != "self").then(|| ident.clone()));
        if let Some(alias) = alias.or(path.last()) {
            let alias = Name::of(alias);
            self.scopes[self.current].imports.push((alias, path));
        }
    }
}

impl<'s> Visit<'s> for Unit<'s> {
    fn visit_item(&mut self, item: &'s Item) {
        if !is_translated(item) {
            return;
        }
        match item {
            Item::Fn(it) => _ = self.define(item, &it.sig.ident, &[], false, true),
            Item::Const(it) => _ = self.define(item, &it.ident, &[], false, true),
            Item::Static(it) => _ = self.define(item, &it.ident, &[], false, true),
            Item::Struct(it) => {
                _ = self.define(
                    item,
                    &it.ident,
                    &it.attrs,
                    true,
                    !matches!(it.fields, syn::Fields::Named(_)),
                )
            }
            Item::Enum(it) => _ = self.define(item, &it.ident, &it.attrs, true, false),
            Item::Union(it) => _ = self.define(item, &it.ident, &[], true, false),
            Item::Type(it) => _ = self.define(item, &it.ident, &[], true, false),
            Item::Trait(it) => self.add_trait(item, it),
            Item::Impl(it) => self.add_impl(item, it),
            Item::Use(it) => self.import(&it.tree, Vec::new()),
            Item::Macro(call) => self.refuse_macro(call),
            other => self.report.error(
                other,
                "this kind of item cannot be GPU code\nhelp: move it out of the `#[gpu] mod`",
            ),
        }
        if !self.is_library {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &'s syn::ImplItemFn) {
        if !Options::of(&function.attrs).host {
            visit::visit_impl_item_fn(self, function);
        }
    }

    fn visit_block(&mut self, block: &'s syn::Block) {
        let outer = self.current;
        if block.stmts.iter().any(|stmt| matches!(stmt, Stmt::Item(_))) {
            self.current = self.scopes.len();
            self.scopes.push(Scope { parent: Some(outer), ..Scope::default() });
            self.blocks.insert(address(block), self.current);
        }
        visit::visit_block(self, block);
        self.current = outer;
    }
}

/// Where to report an error about a whole item.
pub fn ident_span(item: &Item) -> proc_macro2::Span {
    match item {
        Item::Struct(syn::ItemStruct { ident, .. })
        | Item::Enum(syn::ItemEnum { ident, .. })
        | Item::Trait(syn::ItemTrait { ident, .. }) => ident.span(),
        Item::Const(syn::ItemConst { ident, .. })
        | Item::Static(syn::ItemStatic { ident, .. })
        | Item::Type(syn::ItemType { ident, .. }) => ident.span(),
        Item::Fn(function) => function.sig.ident.span(),
        other => syn::spanned::Spanned::span(other),
    }
}
