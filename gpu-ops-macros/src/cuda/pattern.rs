//! Patterns, as tests on a place and assignments from its parts.

use super::expr::{Access, deref};
use super::function::{Dest, Operand, Writer};
use super::text::int;
use crate::ir::{Expr, Head, Kind, LocalId, Pat, PatKind, Ty};

/// One way for a pattern to match. There are several only where `|` joins patterns that bind.
#[derive(Clone, Default)]
struct Way {
    tests: Vec<String>,
    bindings: Vec<(LocalId, String)>,
    /// For each `|` that binds nothing, how many of its alternatives match.
    counts: Vec<String>,
}

impl Way {
    fn test(&self) -> String {
        if self.tests.is_empty() { "true".into() } else { self.tests.join(" && ") }
    }

    /// In how many ways it matches, once the alternatives are told apart.
    fn count(&self) -> String {
        let product = if self.counts.is_empty() { "1".into() } else { self.counts.join(" * ") };
        format!("({} ? {product} : 0)", self.test())
    }
}

impl Writer<'_> {
    /// The place that these patterns look at.
    pub fn subject(&mut self, value: &Expr, pats: &[&Pat]) -> Operand {
        let borrows = |mutably: bool| {
            pats.iter()
                .any(|pat| pat.borrows(&|local| self.body.locals[local].ty.is(Head::Ref(mutably))))
        };
        let access = if borrows(true) {
            Access::Change
        } else if borrows(false) {
            Access::Borrow
        } else {
            Access::Read
        };
        let place = self.place(value, access);
        let is_named =
            place.stable && place.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_named
            || access != Access::Read
            || matches!(
                value.kind,
                Kind::Local(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_)
            )
        {
            place
        } else {
            self.spill(&place.text)
        }
    }

    pub fn declaration(&mut self, local: LocalId, value: &str) -> String {
        let (ty, name) = (self.text.ty(&self.body.locals[local].ty), self.local(local));
        let is_long = ty.len() > 48 && self.body.locals[local].ty.referent().is_none();
        format!("{} {name} = {value};", if is_long { "auto" } else { &ty })
    }

    /// Declares the pattern's variables, with no values yet.
    pub fn declare_all(&mut self, pat: &Pat) {
        if let PatKind::Bind(local, ..) = pat.kind {
            self.hoist(&self.body.locals[local].ty, &self.local(local));
        }
        pat.inner().into_iter().for_each(|pat| self.declare_all(pat));
    }

    /// `let pat = place else { otherwise }`.
    pub fn destructure(&mut self, pat: &Pat, place: &Operand, otherwise: Option<&Expr>) {
        let (test, bindings) = self.entry(pat, place, None);
        if let Some(otherwise) = otherwise {
            self.line(format!("if (!({test})) {{"));
            self.emit(otherwise, &Dest::Discard);
            self.line("}");
        }
        self.frame.lines.extend(bindings);
    }

    /// The condition for entering a branch, and the declarations that start it.
    pub fn entry(
        &mut self,
        pat: &Pat,
        place: &Operand,
        guard: Option<&Expr>,
    ) -> (String, Vec<String>) {
        match (&self.ways(pat, place)[..], guard) {
            ([only], None) => (
                only.test(),
                only.bindings
                    .iter()
                    .map(|(local, value)| self.declaration(*local, value))
                    .collect(),
            ),
            _ => (self.test_and_bind(pat, place, guard).text, Vec::new()),
        }
    }

    /// Whether the place matches and the guard holds. As in Rust, each way gets its turn at the guard.
    pub fn test_and_bind(&mut self, pat: &Pat, place: &Operand, guard: Option<&Expr>) -> Operand {
        self.declare_all(pat);
        let matched = self.fresh("matched");
        self.line(format!("bool {matched} = false;"));
        for (index, way) in self.ways(pat, place).into_iter().enumerate() {
            let first = if index == 0 { String::new() } else { format!("!{matched} && ") };
            self.line(format!("if ({first}{}) {{", way.test()));
            for (local, value) in &way.bindings {
                self.line(format!("{} = {value};", self.local(*local)));
            }
            let start = self.frame.lines.len();
            let holds = guard.map_or_else(|| "true".into(), |guard| self.value(guard).text);
            // Only a guard with statements can have effects, and so answer otherwise next time.
            let repeats = !way.counts.is_empty() && self.frame.lines.len() > start;
            self.line(format!("{matched} = {holds};"));
            if repeats {
                let (turns, again) = (self.fresh("turns"), self.fresh("again"));
                let head = [format!("int {turns} = {};", way.count()), format!("{again}:;")];
                self.frame.lines.splice(start..start, head);
                self.line(format!("if (!{matched} && --{turns}) goto {again};"));
            }
            self.line("}");
        }
        Operand::fixed(matched)
    }

    fn ways(&mut self, pat: &Pat, place: &Operand) -> Vec<Way> {
        let mut own = Way::default();
        let parts: Vec<(&Pat, Operand)> = match &pat.kind {
            PatKind::Wild => Vec::new(),
            PatKind::Bind(local, borrows, inner) => {
                own.bindings.push((
                    *local,
                    if *borrows && !pat.ty.is(Head::Slice) {
                        format!("&{}", place.atom())
                    } else {
                        place.text.clone()
                    },
                ));
                vec![(inner, place.clone())]
            }
            PatKind::Deref(inner) => vec![(inner, deref(place, &inner.ty))],
            PatKind::Fields(variant, fields) => {
                let item = pat.ty.adt().map(|name| self.text.program.item(name));
                if let Some((adt, tag)) =
                    item.as_ref().and_then(|item| item.adt()).and_then(|adt| Some((adt, adt.tag?)))
                {
                    own.tests.push(format!(
                        "{}.tag == {}",
                        place.atom(),
                        int(adt.variants[*variant].discriminant, tag)
                    ));
                }
                fields
                    .iter()
                    .map(|(index, field)| {
                        (field, place.part(&self.field(&pat.ty, *variant, *index)))
                    })
                    .collect()
            }
            PatKind::Elements(first, rest, last) => {
                let (len, named) = (self.length(place, &pat.ty), first.len() + last.len());
                if pat.ty.is(Head::Slice) {
                    own.tests.push(format!(
                        "{len} {} {named}",
                        if rest.is_some() { ">=" } else { "==" }
                    ));
                }
                let from_start = first
                    .iter()
                    .enumerate()
                    .map(|(i, pat)| (pat, place.part(&format!(".at[{i}]"))));
                let from_end = last
                    .iter()
                    .enumerate()
                    .map(|(i, pat)| (pat, place.part(&format!(".at[{len} - {}]", last.len() - i))));
                let middle = rest.iter().map(|rest| {
                    let text = match rest.ty.args().get(1) {
                        Some(Ty::Const(len)) => {
                            format!("sub_array<{len}>({}, {})", place.text, first.len())
                        }
                        _ => format!("sub_slice({}, {}, {len} - {named})", place.text, first.len()),
                    };
                    (&**rest, Operand { text, stable: false, atomic: true })
                });
                from_start.chain(middle).chain(from_end).collect()
            }
            PatKind::Compare(tests) => {
                own.tests.extend(tests.iter().map(|(op, bound)| {
                    format!("{} {} {}", place.atom(), op.names().2, self.value(bound).atom())
                }));
                Vec::new()
            }
            PatKind::Any(options) => {
                let ways: Vec<_> =
                    options.iter().flat_map(|option| self.ways(option, place)).collect();
                if ways.iter().any(|way| !way.bindings.is_empty()) {
                    return ways;
                }
                let counts: Vec<_> = ways.iter().map(Way::count).collect();
                own.counts.push(format!("({})", counts.join(" + ")));
                own.tests.push(format!(
                    "({})",
                    ways.iter()
                        .map(|way| format!("({})", way.test()))
                        .collect::<Vec<_>>()
                        .join(" || ")
                ));
                Vec::new()
            }
        };
        parts.into_iter().fold(vec![own], |before, (pat, place)| {
            let after = self.ways(pat, &place);
            let join = |a: &Way, b: &Way| Way {
                tests: [&a.tests[..], &b.tests].concat(),
                bindings: [&a.bindings[..], &b.bindings].concat(),
                counts: [&a.counts[..], &b.counts].concat(),
            };
            before.iter().flat_map(|a| after.iter().map(move |b| join(a, b))).collect()
        })
    }
}
