//! Structs, enums and trait dispatch, which are written from declarations alone.

use super::text::{
    DISPATCH, FORWARD, PROTOTYPES, TYPES, Text, field, int, param, string, template,
};
use crate::ir::{
    Adt, Def, Function, Generic, Head, Impl, Item, Name, Owner, Ty, Variant, find, layout, offsets,
};

/// The class template for a trait's function or const. A default body has the plain name.
pub(super) fn dispatcher(member: &Item) -> String {
    if member.function().is_some_and(|function| function.has_body) {
        format!("{}_dispatch", member.name)
    } else {
        member.name.to_string()
    }
}

/// The trait that a function, const or associated type belongs to.
pub(super) fn trait_of(member: &Item) -> Option<Name> {
    match &member.def {
        Def::Assoc(trait_) | Def::Function(Function { owner: Owner::Trait(trait_), .. }) => {
            Some(*trait_)
        }
        _ => None,
    }
}

impl Text<'_> {
    pub(super) fn adt(&mut self, item: &Item, adt: &Adt) {
        let (generics, name) = (template(&item.generics), item.name);
        let align = if adt.align > 1 { format!("alignas({}) ", adt.align) } else { String::new() };
        let fields = |text: &mut Self, variant: &Variant| -> String {
            variant
                .fields
                .iter()
                .map(|(label, ty)| format!(" {} {};", text.ty(ty), field(adt, *label)))
                .collect()
        };
        let members = match adt.tag {
            None => fields(self, &adt.variants[0]),
            Some(tag) => {
                // The initialisers make `{}` the first variant, and so a valid value.
                let mut members =
                    format!(" {} tag = {};", tag.name(), int(adt.variants[0].discriminant, tag));
                let mut union = String::new();
                for (index, variant) in adt
                    .variants
                    .iter()
                    .enumerate()
                    .filter(|(_, variant)| !variant.fields.is_empty())
                {
                    members +=
                        &format!("\n  struct Variant{index} {{{} }};", fields(self, variant));
                    union += &format!(" Variant{index} {};", field(adt, variant.label));
                }
                if union.is_empty() {
                    members
                } else {
                    format!("{members}\n  union Payload {{{union} }} as = {{}};\n")
                }
            }
        };
        self.add(FORWARD, format!("{generics}struct {name};"));
        self.add(TYPES, format!("{generics}struct {align}{name} {{{members} }};"));

        let Some(whole) = item
            .generics
            .is_empty()
            .then(|| layout(self.program, &Ty::Con(Head::Adt(name), Vec::new())))
            .flatten()
        else {
            return;
        };
        let mut facts =
            format!("sizeof({name}) == {} && alignof({name}) == {}", whole.size, whole.align);
        if adt.tag.is_none() {
            let starts =
                offsets(self.program, &self.program.field_types(name, &[], 0)).unwrap_or_default();
            for ((label, _), start) in adt.variants[0].fields.iter().zip(starts).skip(1) {
                facts += &format!(" && GPU_OFFSET({name}, {}) == {start}", field(adt, *label));
            }
        }
        self.add(TYPES, format!("static_assert({facts});"));
    }

    pub(super) fn declare_member(&mut self, member: &Item) {
        self.add(FORWARD, format!("{}struct {};", template(&member.generics), dispatcher(member)));
    }

    /// The primary template for a trait's member that has a default.
    pub(super) fn default_member(&mut self, member: &Item) {
        let call = self.forward(member.name, &member.params(), None);
        self.add(
            DISPATCH,
            format!(
                "{}struct {} {{\n  {call}\n}};",
                template(&member.generics),
                dispatcher(member)
            ),
        );
    }

    /// What one impl gives for a trait's member.
    pub(super) fn specialisation(&mut self, item: &Item, impl_: &Impl, member: &Item) {
        let own = find(&impl_.members, member.label)
            .filter(|_| member.function().is_some())
            .map(|name| self.program.item(name));
        let extra = own.as_ref().map_or(&[][..], |own| &own.generics[item.generics.len()..]);
        let in_header = |generic: &&Generic| {
            impl_.header.args.iter().any(|arg| arg.any(&mut |ty| *ty == Ty::Param(generic.name)))
        };
        let deduced: Vec<_> = item.generics.iter().filter(in_header).collect();
        let aliases =
            self.implied_params(item, deduced.iter().map(|generic| generic.name).collect());

        let args: Vec<_> = impl_
            .header
            .args
            .iter()
            .cloned()
            .chain(extra.iter().map(|generic| Ty::Param(generic.name)))
            .collect();
        let (target, classes) =
            (self.applied(&dispatcher(member), &args), class_bounds(item, &deduced));
        let header = match template(deduced.into_iter().chain(extra)) {
            generics if generics.is_empty() => format!("template <> struct {target}"),
            // Without a constraint, a blanket impl would not count as a specialisation.
            generics => format!("{generics}requires ({classes}) struct {target}"),
        };
        match (&own, impl_.header.binding(member.name)) {
            (Some(own), _) => {
                let call = self.forward(own.name, &own.params(), impl_.operator_name.as_deref());
                self.add(DISPATCH, format!("{header} {{{aliases}\n  {call}\n}};"));
            }
            (None, Some(ty)) => {
                let ty = self.ty(ty);
                self.add(PROTOTYPES, format!("{header} {{{aliases} using type = {ty}; }};"));
            }
            (None, None) => {}
        }
    }

    /// Aliases for the parameters that only a bound fixes, as `R` in `F: Fn() -> R`.
    fn implied_params(&mut self, item: &Item, mut known: Vec<Name>) -> String {
        let mut aliases = String::new();
        for predicate in item
            .predicates
            .iter()
            .cycle()
            .take(item.predicates.len() * (item.generics.len() - known.len()))
        {
            if predicate.args.iter().any(|arg| {
                arg.any(&mut |ty| matches!(ty, Ty::Param(name) if !known.contains(name)))
            }) {
                continue;
            }
            for (assoc, value) in &predicate.bindings {
                let mut parts =
                    vec![(value, self.ty(&Ty::Con(Head::Assoc(*assoc), predicate.args.clone())))];
                while let Some((ty, text)) = parts.pop() {
                    match ty {
                        Ty::Param(name) if !known.contains(name) => {
                            known.push(*name);
                            let is_const = item
                                .generics
                                .iter()
                                .any(|generic| generic.name == *name && generic.constant.is_some());
                            aliases += &if is_const {
                                format!(" static constexpr auto {} = {text}::value;", param(*name))
                            } else {
                                format!(" using {} = {text};", param(*name))
                            };
                        }
                        Ty::Con(Head::Assoc(_) | Head::Closure(_), _) => {}
                        _ => parts.extend(
                            ty.args()
                                .iter()
                                .enumerate()
                                .map(|(index, arg)| (arg, format!("Argument<{index}, {text}>"))),
                        ),
                    }
                }
            }
        }
        aliases
    }

    fn forward(&mut self, function: Name, args: &[Ty], operator: Option<&str>) -> String {
        let code = self.program.code(function);
        let mut call = self.applied(&function, args);
        match (code.value.is_some(), code.effectful, operator) {
            (true, ..) => {}
            (_, false, _) => call += "(args...)",
            (_, true, None) => call += "(cx, args...)",
            (_, true, Some(name)) => {
                call = format!("blame(cx, {}, {call}(cx, args...))", string(name))
            }
        }
        format!("static GPU_FN auto call(Context& cx, auto const&... args) {{ return {call}; }}")
    }
}

/// Rust tells apart impls for all numbers and for all references by their bounds. So must C++.
fn class_bounds(item: &Item, deduced: &[&Generic]) -> String {
    let mut tests = Vec::new();
    for predicate in item.predicates.iter().filter(|predicate| {
        matches!(&*predicate.trait_, "Scalar" | "Bitwise" | "Number" | "Int" | "Float")
    }) {
        if let Some(generic) =
            deduced.iter().find(|generic| predicate.args[0] == Ty::Param(generic.name))
        {
            tests.push(format!("is_{}<{}>", predicate.trait_.to_lowercase(), param(generic.name)));
        }
    }
    if tests.is_empty() { "true".into() } else { tests.join(" && ") }
}
