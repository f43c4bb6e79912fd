//! Writes one operator, by filling the holes of rules with more rules.

use crate::grammar::{RULES, Rule};
use crate::scope::{Exit, Scope, Variable, fresh_name};
use crate::types::{self, Bindings};
use crate::{Case, WORDS, values};
use fastrand::Rng;
use std::collections::HashMap;

type Candidates = HashMap<String, Vec<&'static Rule>>;

pub struct Writer<'a> {
    rng: Rng,
    /// The rules for each type met so far.
    candidates: &'a mut Candidates,
    /// The kind of value in each word of the input.
    inputs: Vec<String>,
    /// Declared at the top of the function when first needed.
    globals: Vec<Variable>,
    declarations: String,
    /// The rule that the next hole of this type must use.
    forced: Option<(String, &'static Rule)>,
    /// The variables of the patterns being written.
    bound: Vec<Variable>,
}

impl<'a> Writer<'a> {
    pub fn new(rng: Rng, candidates: &'a mut Candidates) -> Self {
        let (inputs, globals, declarations, bound) = Default::default();
        Self { rng, candidates, inputs, globals, declarations, forced: None, bound }
    }

    /// A function that uses each of `roots`, and returns digests of their values and effects.
    pub fn case(mut self, name: String, roots: &[&'static Rule], depth: u32) -> Case {
        let exits = vec![Exit { keywords: "return".into(), value: Some("[u64; 2]".into()) }];
        let scope = Scope { exits, depth, ..Scope::default() };
        let tolerance = roots[0].ulps.map(|ulps| (roots[0].template.replace('`', ""), ulps));
        let body = if tolerance.is_some() {
            format!("    {}\n", self.expand(roots[0], &roots[0].result, &scope))
        } else {
            let values: Vec<_> = roots.iter().map(|root| self.root(root, &scope)).collect();
            let changed = self.globals.iter().filter(|global| global.is_mutable);
            let effects: Vec<_> =
                changed.map(|global| format!("{}.digest()", global.name)).collect();
            let digest = |parts: Vec<_>| {
                parts
                    .into_iter()
                    .reduce(|a, b| format!("mix({a},\n     {b})"))
                    .unwrap_or("0".into())
            };
            format!("    [{},\n     {}]\n", digest(values), digest(effects))
        };
        let source =
            format!("fn {name}(input: &Input) -> [u64; 2] {{\n{}{body}}}\n", self.declarations);
        Case { name, source, inputs: self.inputs, tolerance }
    }

    /// An expression of type `u64` around a use of this rule.
    fn root(&mut self, rule: &'static Rule, scope: &Scope) -> String {
        let ty = Bindings::default().apply(&rule.result, &[], &mut self.rng);
        self.forced = Some((ty.clone(), rule));
        let scope = Scope { depth: scope.depth + 1, ..scope.clone() };
        self.write(&format!("Root<{ty}>"), &scope)
    }

    fn write(&mut self, ty: &str, scope: &Scope) -> String {
        match types::split(ty) {
            ("Lit", ty) => return values::literal(ty, false, &mut self.rng),
            ("Bare", ty) => return values::literal(ty, true, &mut self.rng),
            ("Range", ty) => return values::range(ty, &mut self.rng),
            ("In", kind) => return self.input(kind, false),
            ("Bind", ty) => return self.bind(ty, false, scope),
            ("Mut", ty) => return self.bind(ty, true, scope),
            ("Place", ty) => return self.place(ty, scope),
            ("Exit", _) => return self.exit(scope),
            _ => {}
        }
        if let Some((_, rule)) = self.forced.take_if(|forced| forced.0 == ty) {
            return self.expand(rule, ty, scope);
        }
        let is_leaf = scope.depth == 0 || (types::is_value(ty) && self.rng.u8(..3) == 0);
        if let Some(leaf) = is_leaf.then(|| self.leaf(ty, scope)).flatten() {
            return leaf;
        }
        let rule = self.choose(ty, |rule| {
            (rule.is_leaf || !is_leaf)
                && (rule.is_const || !scope.is_const)
                && !(scope.exits.is_empty() && rule.template.contains("Exit`"))
                && !(scope.is_frozen && rule.template.contains("Place<"))
        });
        self.expand(rule, ty, scope)
    }

    fn choose(&mut self, ty: &str, is_usable: impl Fn(&Rule) -> bool) -> &'static Rule {
        let candidates = self.candidates.entry(ty.into()).or_insert_with(|| {
            let fits =
                |rule: &&Rule| rule.weight > 0 && Bindings::matching(&rule.result, ty).is_some();
            RULES.iter().filter(fits).collect()
        });
        let mut usable = candidates.iter().filter(|rule| is_usable(rule));
        let total: usize = usable.clone().map(|rule| rule.weight).sum();
        assert!(total > 0, "no rule can write a `{ty}` here");
        let (wanted, mut seen) = (self.rng.usize(..total), 0);
        let is_reached = |rule: &&&Rule| {
            seen += rule.weight;
            seen > wanted
        };
        usable.find(is_reached).expect("the weights add up")
    }

    fn expand(&mut self, rule: &Rule, ty: &str, scope: &Scope) -> String {
        let familiar: Vec<_> =
            scope.variables.iter().chain(&self.globals).map(|it| &*it.ty).collect();
        let mut bindings =
            Bindings::matching(&rule.result, ty).expect("the rule was chosen for it");
        let label = format!("'l{}", scope.exits.len());
        let template =
            bindings.apply(&rule.template, &familiar, &mut self.rng).replace("'l", &label);
        let mut scope = Scope { depth: scope.depth.saturating_sub(1), ..scope.clone() };
        let is_pattern = types::is_pattern(ty);
        let outer = (!is_pattern).then(|| std::mem::take(&mut self.bound));

        let (parts, mut out): (Vec<_>, _) = (template.split('`').collect(), String::new());
        let mut were_seen = false;
        for (index, part) in parts.iter().enumerate() {
            if index % 2 == 0 {
                // Line breaks show which part of an expression takes the blame for a panic.
                let breaks = index > 0 && part.starts_with(['.', ' ']) && self.rng.u8(..5) == 0;
                out.extend([if breaks { "\n        " } else { "" }, part]);
                scope.exits.extend(exits(part, &label, ty));
                continue;
            }
            let (marks, hole) = part.split_at(part.find(|c| !"+>*=?#!&".contains(c)).unwrap_or(0));
            let is_plain = types::is_pattern(hole);
            if is_plain && std::mem::take(&mut were_seen) {
                self.bound.clear();
            }
            were_seen |= marks.contains(['+', '>', '*']);
            let text = self.hole(marks, hole, &scope);
            let is_bare =
                is_plain || hole == "Stmt" || !needs_parentheses(&out, &text, parts[index + 1]);
            out += &if is_bare { text } else { format!("({text})") };
        }
        self.bound = outer.unwrap_or_else(|| std::mem::take(&mut self.bound));
        out
    }

    fn hole(&mut self, marks: &str, ty: &str, scope: &Scope) -> String {
        let mut scope = scope.clone();
        if marks.contains('#') {
            scope = Scope {
                depth: scope.depth + 1,
                is_const: true,
                is_frozen: true,
                ..Scope::default()
            };
        }
        if marks.contains(['!', '>']) {
            scope.freeze();
        }
        scope.is_borrowed |= marks.contains('&');
        if marks.contains(['>', '*']) {
            scope.exits.clear();
        }
        if marks.contains(['+', '>', '*']) {
            scope.declare(&self.bound);
        }
        if marks.contains('?') && types::is_scalar(ty) && self.rng.u8(..4) == 0 {
            return values::literal(ty, true, &mut self.rng);
        }
        let text = self.write(ty, &scope);
        // A copy, in case the template borrows it while another hole changes it.
        let is_mutable = |variable: &Variable| variable.is_mutable && variable.name == text;
        let must_copy = types::is_value(ty) && !marks.contains('=');
        if must_copy && scope.variables.iter().chain(&self.globals).any(is_mutable) {
            return format!("{{ {text} }}");
        }
        text
    }

    /// The variables of this type that are within reach.
    fn visible(&self, ty: &str, scope: &Scope) -> Vec<Variable> {
        let is_reached =
            |global: &&Variable| !(scope.is_const || (scope.is_frozen && global.is_mutable));
        let all = self.globals.iter().filter(is_reached).chain(&scope.variables);
        all.filter(|variable| variable.ty == ty).cloned().collect()
    }

    /// A variable, an input or a literal.
    fn leaf(&mut self, ty: &str, scope: &Scope) -> Option<String> {
        let visible = self.visible(ty, scope);
        let is_local = visible
            .last()
            .is_some_and(|last| scope.variables.iter().any(|it| it.name == last.name));
        let has_room =
            !scope.is_const && self.inputs.len() < WORDS && values::decode(ty, "").is_some();
        let reuses = self.rng.u8(..8) < if is_local || !has_room { 7 } else { 2 };
        if reuses && !visible.is_empty() {
            let index = self.rng.usize(..visible.len()).max(self.rng.usize(..visible.len()));
            let Variable { name, is_borrowed, .. } = &visible[index];
            return Some(format!("{}{name}", if *is_borrowed { "*" } else { "" }));
        }
        if has_room && self.rng.u8(..12) > 0 {
            return Some(self.input(ty, false));
        }
        types::is_scalar(ty).then(|| values::literal(ty, false, &mut self.rng))
    }

    fn input(&mut self, kind: &str, is_mutable: bool) -> String {
        let (ty, word) =
            (kind.trim_start_matches("unit "), format!("input[{}]", self.inputs.len()));
        self.inputs.push(kind.into());
        self.global(ty, is_mutable, &values::decode(ty, &word).expect("it is a scalar"))
    }

    fn global(&mut self, ty: &str, is_mutable: bool, value: &str) -> String {
        let name = format!("g{}", self.globals.len());
        let keyword = if is_mutable { "let mut" } else { "let" };
        self.declarations += &format!("    {keyword} {name} = {value};\n");
        self.globals.push(Variable {
            name: name.clone(),
            ty: ty.into(),
            is_mutable,
            is_borrowed: false,
        });
        name
    }

    fn place(&mut self, ty: &str, scope: &Scope) -> String {
        let mut visible = self.visible(ty, scope);
        visible.retain(|variable| variable.is_mutable);
        if let Some(variable) = self.rng.choice(visible) {
            return variable.name;
        }
        let mut start = Scope::default();
        start.freeze();
        let value = self.write(ty, &start);
        self.global(ty, true, &value)
    }

    fn bind(&mut self, ty: &str, is_mutable: bool, scope: &Scope) -> String {
        let name = fresh_name(&self.bound, &mut self.rng);
        let by_ref = !is_mutable && !scope.is_borrowed && !scope.is_const && self.rng.u8(..8) == 0;
        let is_borrowed = by_ref || scope.is_borrowed;
        self.bound.push(Variable { name: name.clone(), ty: ty.into(), is_mutable, is_borrowed });
        format!(
            "{}{name}",
            if is_mutable {
                "mut "
            } else if by_ref {
                "ref "
            } else {
                ""
            }
        )
    }

    fn exit(&mut self, scope: &Scope) -> String {
        // Most often the innermost.
        let index = self.rng.usize(..scope.exits.len()).max(self.rng.usize(..scope.exits.len()));
        let Exit { keywords, value } = &scope.exits[index];
        let value = value.as_ref().map(|ty| format!(" ({})", self.hole("=", ty, scope)));
        format!("{keywords}{}", value.unwrap_or_default())
    }
}

/// The jumps to a label that this part of a template declares.
fn exits(part: &str, label: &str, ty: &str) -> Vec<Exit> {
    let Some((_, construct)) = part.split_once(&format!("{label}: ")) else { return Vec::new() };
    let value = (ty != "Stmt").then(|| ty.to_owned());
    let mut exits = vec![Exit { keywords: format!("break {label}"), value }];
    if !construct.starts_with('{') {
        exits.push(Exit { keywords: format!("continue {label}"), value: None });
    }
    exits
}

fn needs_parentheses(before: &str, text: &str, after: &str) -> bool {
    let (before, after) = (before.trim_end(), after.trim_start());
    let opens = before.ends_with(['(', '[', '{', ',', ';'])
        || before.ends_with(" =")
        || before.ends_with("=>");
    let is_word = text.chars().all(|c| c.is_alphanumeric() || "_#".contains(c));
    !(is_word || (opens && after.starts_with([')', ']', '}', ',', ';'])))
}
