//! Joins the library, the carriers' entries and one unit into a `Program`, and runs each pass on demand.

use crate::carrier::Carried;
use crate::cuda::{self, Reach};
use crate::front::{self, Env, Outline, Role, Unit};
use crate::infer::Solver;
use crate::ir::{
    Body, Callee, Code, Constant, Def, Function, Head, Item, Name, Overflow, Owner, Program, Ty,
    Walk, evaluate, holds_reference, named_in,
};
use crate::library::{Cache, Library};
use gpu_ops_kernels::Piece;
use proc_macro2::Span;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

pub struct Translator<'a> {
    pub unit: &'a Unit<'a>,
    library: &'static Library,
    overflow_checks: bool,
    /// For the unit's items and the carried ones.
    cache: Cache,
    values: RefCell<FxHashMap<Callee, Option<Constant>>>,
    members: FxHashMap<Name, Vec<Name>>,
    /// The trait impls of the unit and the carriers.
    impls: Vec<Name>,
    /// The items being declared, outermost first.
    declaring: RefCell<Vec<Name>>,
}

impl<'a> Translator<'a> {
    pub fn new(unit: &'a Unit<'a>, carried: &Carried, overflow_checks: bool) -> Self {
        let (cache, mut members, mut impls) =
            (Cache::default(), FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for entry in carried.entries() {
            let item = &entry.item;
            match &item.def {
                Def::Function(function)
                    if matches!(function.owner, Owner::Inherent(_) | Owner::Trait(_)) =>
                {
                    members.entry(item.label).or_default().push(item.name)
                }
                Def::Impl(_) => impls.push(item.name),
                _ => {}
            }
            cache.items.borrow_mut().insert(item.name, item.clone());
            cache.codes.borrow_mut().extend(entry.code.clone().map(|code| (item.name, code)));
        }
        for name in &unit.order {
            match &unit.outlines[name] {
                (syn::Item::Impl(impl_), outline) if impl_.trait_.is_some() => {
                    impls.extend((outline.role == Role::Whole).then_some(*name))
                }
                (_, Outline { role: Role::Member(_), label, .. }) => {
                    members.entry(*label).or_default().push(*name)
                }
                _ => {}
            }
        }
        Self {
            unit,
            library: Library::get(),
            overflow_checks,
            cache,
            values: RefCell::default(),
            members,
            impls,
            declaring: RefCell::default(),
        }
    }

    /// Translates every item of the unit.
    pub fn translate_all(&self) {
        let has_body =
            |name: &&Name| self.item(**name).function().is_some_and(|function| function.has_body);
        let functions: Vec<_> = self.unit.order.iter().filter(has_body).collect();
        functions.iter().for_each(|name| _ = self.body(**name));
        if !self.unit.report.is_incomplete() {
            functions.iter().for_each(|name| _ = self.code(**name));
        }
        if !self.is_sound() {
            return;
        }
        functions.iter().for_each(|name| self.refuse_dangling_const(**name));
        self.unit.order.iter().for_each(|name| self.normalize_declaration(*name));
        // Only through an impl of the unit can a call come back unseen by `code`.
        if self.unit.order.iter().any(|name| {
            self.item(*name).impl_().is_some() && !front::is_generated(self.unit.outlines[name].0)
        }) {
            let mut walk = Walk::default();
            functions
                .iter()
                .for_each(|name| self.refuse_recursion_through_traits(**name, &mut walk));
        }
    }

    /// Whether nothing has failed, and no carrier is missing.
    pub fn is_sound(&self) -> bool {
        self.unit.report.troubles.get() == 0
    }

    /// A type as an expression writes it, with `Ty::HOLE` for `_` and for arguments left out.
    /// `generics` are the parameters in scope, which become `Ty::Param`.
    pub fn read_type(&self, ty: &syn::Type, generics: &syn::Generics) -> Ty {
        let mut env = Env::new(self, self.unit, 0);
        env.add_params(generics);
        env.expression_type(ty)
    }

    /// The CUDA for these types, and for those of them that are operators.
    pub fn link(&self, types: &[Ty], reach: Reach) -> Vec<Piece> {
        cuda::link(self, types, reach, self.overflow_checks)
    }

    fn cache(&self, name: Name) -> &Cache {
        if self.library.has(name) { &self.library.cache } else { &self.cache }
    }

    /// Runs a pass of the front end on an item of the unit or the library.
    fn with_syntax<T>(
        &self,
        name: Name,
        pass: impl for<'s> FnOnce(&'s Unit<'s>, &'s syn::Item, &Outline) -> T,
    ) -> Option<T> {
        match self.unit.outlines.get(&name) {
            Some((syntax, outline)) => Some(pass(self.unit, syntax, outline)),
            None => self.library.has(name).then(|| self.library.with_syntax(name, pass)),
        }
    }

    fn declare(&self, name: Name) -> Option<Item> {
        if self.declaring.borrow().contains(&name) {
            let message = "GPU code cannot have a recursive type, or a declaration that depends on itself\nhelp: refer to other values by their index in an array";
            self.with_syntax(name, |unit, syntax, _| {
                unit.report.error_at(front::ident_span(syntax), message)
            });
            return None;
        }
        self.declaring.borrow_mut().push(name);
        let mut item = self.with_syntax(name, |unit, syntax, outline| {
            front::declare(self, unit, name, syntax, outline)
        });
        if let Some(Item { def: Def::Function(function), .. }) = &mut item
            && function.ret.any(&mut |ty| *ty == Ty::HOLE)
        {
            function.ret = self.body(name).map_or(Ty::Error, |body| body.main.ret.clone());
        }
        self.declaring.borrow_mut().pop();
        item
    }

    /// C++ must not meet an associated type of a known type before the impl that gives it.
    fn normalize_declaration(&self, name: Name) {
        let mut item = Item::clone(&self.item(name));
        let types: Vec<_> = match &mut item.def {
            Def::Adt(adt) => {
                adt.variants.iter_mut().flat_map(|variant| &mut variant.fields).collect()
            }
            Def::Impl(impl_) => impl_.header.bindings.iter_mut().collect(),
            _ => return,
        };
        for (_, ty) in types
            .into_iter()
            .filter(|ty| ty.1.any(&mut |ty| matches!(ty.head(), Some(Head::Assoc(_)))))
        {
            *ty = Solver::new(self, &item.predicates).normal_form(ty);
        }
        self.cache.items.borrow_mut().insert(name, Rc::new(item));
    }

    /// A const that the device must compute has nowhere to keep what it borrows.
    fn refuse_dangling_const(&self, name: Name) {
        let is_dangling = |function: &Function| {
            function.is_const_item
                && holds_reference(self, &function.ret)
                && self.value(name, &[]).is_none()
        };
        if self.item(name).function().is_some_and(is_dangling) {
            self.unit
                .report
                .error_at(front::ident_span(self.unit.outlines[&name].0), front::NOT_CONSTANT);
        }
    }

    fn refuse_recursion(&self, cycle: &[Name]) {
        let Some(at) = cycle.iter().position(|name| self.unit.outlines.contains_key(name)) else {
            return;
        };
        let next = cycle[(at + 1) % cycle.len()];
        let call = self.body(cycle[at]).and_then(|body| {
            Some(body.calls.iter().find(|call| call.0.name == next).or(body.calls.first())?.1)
        });
        let message = format!(
            "`{}` calls itself, and GPU code cannot be recursive\nhelp: use a loop, with an array as its stack if it needs one",
            self.item(cycle[at]).label
        );
        self.unit.report.error_at(call.unwrap_or_else(Span::call_site), message);
    }

    fn refuse_recursion_through_traits(&self, start: Name, walk: &mut Walk<Callee>) {
        walk.with_cycles(
            Callee::new(start, self.item(start).params()),
            |caller| caller.callees(self),
            |cycle| {
                self.refuse_recursion(&cycle.iter().map(|callee| callee.name).collect::<Vec<_>>())
            },
        );
    }

    fn user_impls(&self) -> impl Iterator<Item = Rc<Item>> {
        // A closure stage's impl names what its body returns, so that body must not ask for it.
        let is_ready = |name: &&Name| {
            let declaring = self.declaring.borrow();
            let is_closure = || {
                matches!(self.unit.outlines.get(name), Some((syn::Item::Impl(it), _))
                    if front::Options::of(&it.attrs).operator.is_some_and(|it| it == "closure"))
            };
            declaring.is_empty() || !(declaring.contains(name) || is_closure())
        };
        self.impls.iter().filter(is_ready).map(|name| self.item(*name))
    }
}

impl Program for Translator<'_> {
    fn item(&self, name: Name) -> Rc<Item> {
        let cache = &self.cache(name).items;
        if let Some(item) = cache.borrow().get(&name) {
            return item.clone();
        }
        let item = Rc::new(self.declare(name).unwrap_or_else(|| Item::broken(name)));
        cache.borrow_mut().insert(name, item.clone());
        item
    }

    fn body(&self, name: Name) -> Option<Rc<Body>> {
        let cache = &self.cache(name).bodies;
        if let Some(body) = cache.borrow().get(&name) {
            return body.clone();
        }
        // A const that needs itself finds nothing here, and rustc reports the cycle.
        cache.borrow_mut().insert(name, None);
        let overflow = if self.overflow_checks && !self.in_library(name) {
            Overflow::Panics
        } else {
            Overflow::Wraps
        };
        let body = self
            .with_syntax(name, |unit, syntax, outline| {
                front::check_body(self, unit, name, syntax, outline, overflow)
            })
            .flatten()
            .map(Rc::new);
        cache.borrow_mut().insert(name, body.clone());
        body
    }

    fn code(&self, name: Name) -> Rc<Code> {
        let known = |name: Name| self.cache(name).codes.borrow().get(&name).cloned();
        known(name).unwrap_or_else(|| {
            let callees = |caller: &Name| {
                let body = self.body(*caller);
                let is_new = |callee: &&Callee| !callee.dispatched && known(callee.name).is_none();
                body.iter()
                    .flat_map(|body| &body.calls)
                    .map(|call| &call.0)
                    .filter(is_new)
                    .map(|callee| callee.name)
                    .collect()
            };
            let order =
                Walk::default().with_cycles(name, callees, |cycle| self.refuse_recursion(cycle));
            for function in order {
                let body =
                    self.body(function).filter(|_| self.is_sound() || self.in_library(function));
                let code = body.map(|body| cuda::write_function(self, &self.item(function), &body));
                self.cache(function)
                    .codes
                    .borrow_mut()
                    .insert(function, Rc::new(code.unwrap_or_default()));
            }
            known(name).unwrap_or_default()
        })
    }

    fn value(&self, name: Name, args: &[Ty]) -> Option<Constant> {
        if !self.library.has(name) && !self.unit.outlines.contains_key(&name) {
            return self.cache.codes.borrow().get(&name)?.value.clone();
        }
        let key = Callee::new(name, args.to_vec());
        if let Some(value) = self.values.borrow().get(&key) {
            return value.clone();
        }
        self.values.borrow_mut().insert(key.clone(), None);
        let value =
            self.body(name).and_then(|body| evaluate(self, &body, self.item(name).with(args)));
        self.values.borrow_mut().insert(key, value.clone());
        value
    }

    fn resolve(&self, callee: &Callee) -> Callee {
        let mut solver = Solver::new(self, &[]);
        let args = callee.args.iter().map(|arg| solver.normal_form(arg)).collect();
        solver.resolve(&Callee::new(callee.name, args))
    }

    fn field_types(&self, adt: Name, args: &[Ty], variant: usize) -> Vec<Ty> {
        let (item, mut solver) = (self.item(adt), Solver::new(self, &[]));
        item.adt()
            .iter()
            .flat_map(|adt| &adt.variants[variant].fields)
            .map(|field| solver.normal_form(&item.with(args).apply(&field.1)))
            .collect()
    }

    fn impls_of(&self, trait_: Name) -> Vec<Name> {
        let own = self
            .user_impls()
            .filter(|item| item.impl_().is_some_and(|impl_| impl_.header.trait_ == trait_));
        self.library
            .impls
            .iter()
            .filter(|impl_| impl_.1 == trait_)
            .map(|impl_| impl_.0)
            .chain(own.map(|item| item.name))
            .collect()
    }

    fn impls_for(&self, adt: Name) -> Vec<Name> {
        let label = self.item(adt).label;
        let likely = self
            .library
            .impls
            .iter()
            .filter(|impl_| self.in_library(adt) && self.library.mentions(impl_.0, &label));
        let all = likely.map(|impl_| self.item(impl_.0)).chain(self.user_impls());
        all.filter(|item| {
            item.impl_().is_some_and(|impl_| named_in(&impl_.header.args).contains(&adt))
        })
        .map(|item| item.name)
        .collect()
    }

    fn members_named(&self, label: Name) -> Vec<Name> {
        self.members
            .get(&label)
            .into_iter()
            .chain(self.library.members.get(&label))
            .flatten()
            .copied()
            .collect()
    }

    fn library_item(&self, label: &str) -> Option<(Name, bool)> {
        self.library.labels.get(label).copied()
    }

    fn in_library(&self, name: Name) -> bool {
        self.library.has(name)
    }
}
