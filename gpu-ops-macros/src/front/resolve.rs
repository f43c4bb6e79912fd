//! What a path names: an item of the unit, of the library, or of a carrier.
//!
//! A macro cannot see the imports around it, so for outside names this goes by their spelling.
//! Each such answer is recorded, and rustc is made to confirm it.

use super::Env;
use super::unit::{HOST_TRAITS, path_key};
use crate::ir::{Def, Name, Prim};
use syn::{Ident, PathArguments};

const STD_CRATES: [&str; 7] = ["std", "core", "alloc", "half", "num", "num_complex", "num_traits"];
const STD_MODULES: [&str; 6] = ["array", "cmp", "iter", "marker", "mem", "ops"];
const HEAP_TYPES: [&str; 11] = [
    "VecDeque",
    "BinaryHeap",
    "String",
    "Box",
    "Rc",
    "Arc",
    "Cow",
    "HashMap",
    "HashSet",
    "BTreeMap",
    "BTreeSet",
];
const SHARED_TYPES: [&str; 5] = ["Cell", "RefCell", "OnceCell", "Mutex", "RwLock"];
const FLOAT_CONSTS: [&str; 21] = [
    "EULER_GAMMA",
    "GOLDEN_RATIO",
    "PI",
    "TAU",
    "E",
    "SQRT_2",
    "LN_2",
    "LN_10",
    "LOG2_E",
    "LOG2_10",
    "LOG10_E",
    "LOG10_2",
    "FRAC_PI_2",
    "FRAC_PI_3",
    "FRAC_PI_4",
    "FRAC_PI_6",
    "FRAC_PI_8",
    "FRAC_1_PI",
    "FRAC_2_PI",
    "FRAC_2_SQRT_PI",
    "FRAC_1_SQRT_2",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Namespace {
    Type,
    Trait,
    Value,
}

#[derive(Clone, Copy)]
pub enum Res {
    Item(Name),
    Prim(Prim),
    /// One of std's `consts`, whose precision the path may not show.
    FloatConst(Name, Option<Prim>),
    /// A trait that GPU code ignores.
    HostTrait,
    /// What `desugar` writes for a panic (true) or a print (false).
    Message(bool),
    Error,
}

#[derive(Clone)]
pub struct Segment<'a> {
    pub ident: Ident,
    pub name: Name,
    pub args: Option<&'a PathArguments>,
}

/// The item that a path starts with, its generic arguments, and the segments that follow.
pub struct Resolved<'a> {
    pub res: Res,
    pub args: Option<&'a PathArguments>,
    pub rest: Vec<Segment<'a>>,
}

pub fn segments<'a>(path: impl IntoIterator<Item = &'a syn::PathSegment>) -> Vec<Segment<'a>> {
    let segment = |s: &'a syn::PathSegment| Segment {
        args: Some(&s.arguments).filter(|args| !args.is_none()),
        ..plain(&s.ident)
    };
    path.into_iter().map(segment).collect()
}

pub fn plain<'a>(ident: &Ident) -> Segment<'a> {
    Segment { ident: ident.clone(), name: Name::of(ident), args: None }
}

/// Whether a name is spelt as a type, trait, variant or const, rather than a module or variable.
pub fn is_capitalised(name: Name) -> bool {
    name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_uppercase())
}

fn at<'a>(res: Res, path: &[Segment<'a>], index: usize) -> Resolved<'a> {
    Resolved { res, args: path[index].args, rest: path[index + 1..].to_vec() }
}

/// The path, with the way to its first segment spelt out.
fn prefixed<'a>(prefix: &[Ident], path: &[Segment<'a>]) -> Vec<Segment<'a>> {
    // Errors then point at the use, not at the import.
    let moved = |ident: &Ident| {
        let mut segment = plain(ident);
        segment.ident.set_span(ident.span().located_at(path[0].ident.span()));
        segment
    };
    prefix.iter().map(moved).chain(path.iter().cloned()).collect()
}

impl<'a> Env<'a> {
    pub(super) fn resolve(&self, path: &[Segment<'a>], namespace: Namespace) -> Resolved<'a> {
        self.resolve_in(self.scope, path.to_vec(), namespace, 0)
    }

    /// Whether a lone name in a pattern is something that the unit defines or imports.
    pub(super) fn is_item(&self, name: Name) -> bool {
        self.scopes_from(self.scope).any(|scope| {
            let scope = &self.unit.scopes[scope];
            let is_const = |item: &Name| !matches!(self.unit.outlines[item].0, syn::Item::Fn(_));
            scope.values.get(&name).is_some_and(is_const)
        })
    }

    /// Fetches the traits that are imported only for their methods, and so never named again.
    pub fn resolve_trait_imports(&self, is_used: impl Fn(Name) -> bool) {
        for (index, scope) in self.unit.scopes.iter().enumerate() {
            for (alias, path) in &scope.imports {
                let path: Vec<_> = path.iter().map(plain).collect();
                let is_std = STD_CRATES.contains(&&*path[0].name) || &*path[0].name == "gpu_ops";
                if !is_std
                    && is_capitalised(path[path.len() - 1].name)
                    && (&**alias == "_" || !is_used(*alias))
                {
                    self.resolve_in(index, path, Namespace::Trait, 0);
                }
            }
        }
    }

    fn scopes_from(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |scope| self.unit.scopes[*scope].parent)
    }

    fn resolve_in(
        &self,
        start: usize,
        path: Vec<Segment<'a>>,
        namespace: Namespace,
        depth: usize,
    ) -> Resolved<'a> {
        let first = usize::from(&*path[0].name == "self" && path.len() > 1);
        let (name, tail) = (path[first].name, &path[first..]);
        for index in self.scopes_from(if first == 1 { 0 } else { start }).filter(|_| depth < 16) {
            let scope = &self.unit.scopes[index];
            let table = if namespace == Namespace::Value && tail.len() == 1 {
                &scope.values
            } else {
                &scope.types
            };
            if let Some(item) = table.get(&name) {
                return at(Res::Item(*item), tail, 0);
            }
            if let Some((_, target)) = scope.imports.iter().find(|import| {
                import.0 == name && import.1.len() > usize::from(import.1[0] == *name)
            }) {
                let mut full = prefixed(target, tail);
                full[target.len() - 1].args = full.remove(target.len()).args;
                return self.resolve_in(index, full, namespace, depth + 1);
            }
            for glob in scope.globs.iter().filter(|_| namespace != Namespace::Trait && depth == 0) {
                if self.glob_has(index, glob, name) {
                    return self.resolve_in(index, prefixed(glob, tail), namespace, depth + 1);
                }
            }
        }
        self.resolve_outside(&path, namespace)
    }

    /// Only an enum's variants and std's modules can be listed. Other globs just leave names to carriers.
    fn glob_has(&self, scope: usize, glob: &[Ident], name: Name) -> bool {
        let Some(last) = glob.last().map(Name::of) else { return false };
        if !is_capitalised(last) {
            let in_module = || {
                (&*last == "consts" && FLOAT_CONSTS.contains(&&*name))
                    || self.program.library_item(&format!("{last}__{name}")).is_some()
            };
            return STD_CRATES.contains(&&*Name::of(&glob[0])) && in_module();
        }
        if !is_capitalised(name) || name == last {
            return false;
        }
        match self.resolve_in(scope, glob.iter().map(plain).collect(), Namespace::Type, 1).res {
            Res::Item(item) => self.variant_labels(item).contains(&name),
            _ => true,
        }
    }

    /// Read from the syntax where possible: the enum's own fields may be what is being resolved.
    fn variant_labels(&self, item: Name) -> Vec<Name> {
        match self.unit.outlines.get(&item) {
            Some((syn::Item::Enum(it), _)) => {
                it.variants.iter().map(|variant| Name::of(&variant.ident)).collect()
            }
            _ => self
                .program
                .item(item)
                .adt()
                .iter()
                .flat_map(|adt| &adt.variants)
                .map(|variant| variant.label)
                .collect(),
        }
    }

    fn resolve_outside(&self, path: &[Segment<'a>], namespace: Namespace) -> Resolved<'a> {
        let names: Vec<&str> = path.iter().map(|segment| segment.name.as_str()).collect();
        let is_type = |name: Name| {
            is_capitalised(name) || Prim::parse(&name).is_some() || matches!(&*name, "f16" | "bf16")
        };
        let key = path.iter().position(|segment| is_type(segment.name)).unwrap_or(path.len() - 1);
        let from_std = STD_CRATES.contains(&names[0]) && path.len() > 1;
        let from_gpu_ops = matches!(names[..key], ["gpu_ops"] | ["gpu_ops", "prelude"]);
        let by_spelling = key == 0 || from_std || from_gpu_ops;
        let last = path.len() - 1;

        match names[..] {
            ["gpu_ops", "__private", "guard", function] => {
                return at(Res::Message(function == "panic"), path, last);
            }
            [.., "consts", name] | [name]
                if FLOAT_CONSTS.contains(&name)
                    && namespace == Namespace::Value
                    && (by_spelling || names[0] == "consts") =>
            {
                return at(Res::FloatConst(path[last].name, Prim::parse(names[key])), path, last);
            }
            ["Some" | "None"] | ["Ok" | "Err"] if namespace != Namespace::Trait => {
                let owner =
                    if matches!(names[0], "Some" | "None") { "Option" } else { "std_Result" };
                return Resolved {
                    res: Res::Item(Name::new(owner)),
                    args: None,
                    rest: path.to_vec(),
                };
            }
            _ => {}
        }
        if let Some(prim) = Prim::parse(names[key]).filter(|_| by_spelling) {
            return at(Res::Prim(prim), path, key);
        }
        let in_std_module = key == 1 && STD_MODULES.contains(&names[0]);
        if by_spelling || in_std_module {
            let label = match names[key] {
                "FnMut" | "FnOnce" => "Fn".into(),
                name if key > 0 && !is_type(path[key].name) => {
                    format!("{}__{name}", names[key - 1])
                }
                name => name.into(),
            };
            let visible = |(item, public): &(Name, bool)| {
                // A stage called `Sum` is not std's trait.
                let fits = namespace == Namespace::Trait
                    || key < last
                    || !matches!(self.program.item(*item).def, Def::Trait(_));
                self.unit.is_library || from_std || in_std_module || (*public && fits)
            };
            if let Some((item, _)) = self.program.library_item(&label).filter(visible) {
                if !from_std {
                    self.assume(&path[..=key], item);
                }
                return at(Res::Item(item), path, key);
            }
        }
        if namespace == Namespace::Trait
            && HOST_TRAITS.contains(&names[last])
            && (by_spelling || names[0] == "fmt")
        {
            return at(Res::HostTrait, path, last);
        }
        let refusal = match names[key] {
            // Without a path these two are as likely to be a simulation's own.
            "Arc" | "Cell" if !from_std => return at(self.fetch(&path[..=key]), path, key),
            name if by_spelling && HEAP_TYPES.contains(&name) => format!(
                "`{name}` lives on the heap, and GPU code has none\nhelp: use an array, `[T; N]`, or a struct of numbers"
            ),
            name if by_spelling && SHARED_TYPES.contains(&name) => {
                format!("`{name}` is not available in GPU code\nhelp: pass `&mut` instead")
            }
            _ if from_std || self.unit.is_library => format!(
                "`{}` is not available in GPU code\nhelp: docs/language.md lists the parts of std that are; write the rest as `#[gpu]` items",
                names[..=key].join("::")
            ),
            _ => return at(self.fetch(&path[..=key]), path, key),
        };
        self.unit.report.error_at(path[key].ident.span(), refusal);
        at(Res::Error, path, last)
    }

    fn fetch(&self, path: &[Segment]) -> Res {
        let (key, report) =
            (path_key(path.iter().map(|segment| &segment.ident)), &self.unit.report);
        match self.unit.carried.get(&key) {
            Some(item) if !matches!(self.program.item(*item).def, Def::Broken) => {
                self.assume(path, *item);
                return Res::Item(*item);
            }
            Some(_) => {}
            None if report.is_new(key) => report.missing.borrow_mut().push(syntax(path)),
            None => {}
        }
        report.trouble();
        Res::Error
    }

    fn assume(&self, path: &[Segment], item: Name) {
        let report = &self.unit.report;
        if !self.unit.is_library
            && report.is_new(path_key(path.iter().map(|segment| &segment.ident)))
        {
            report.assumed.borrow_mut().push((syntax(path), item));
        }
    }
}

fn syntax(path: &[Segment]) -> syn::Path {
    syn::Path {
        leading_colon: None,
        segments: path
            .iter()
            .map(|segment| syn::PathSegment::from(segment.ident.clone()))
            .collect(),
    }
}
