//! One function with its closures: the frame around the statements, and the state of writing them.

use super::text::{BODIES, DISPATCH, FORWARD, PROTOTYPES, TYPES, Text, param, string, template};
use crate::ir::{
    Body, Closure, Code, Generic, Head, Item, LocalId, Name, Program, Routine, TargetId, Ty, holds,
};
use proc_macro2::Span;

/// Larger functions are called, not inlined, so that nested calls cannot multiply code without bound.
const MAX_INLINED_WEIGHT: usize = 20_000;

/// Longer arrays are passed by reference.
const MAX_COPIED_LEN: i128 = 4;

pub(super) struct Writer<'a> {
    pub text: Text<'a>,
    pub item: &'a Item,
    pub body: &'a Body,
    pub frame: Frame,
    pub weight: usize,
    names: usize,
    closures: Vec<Name>,
}

/// The routine being written.
#[derive(Default)]
pub(super) struct Frame {
    pub lines: Vec<String>,
    /// Declarations at the top, for variables that must outlive the C++ block that sets them.
    pub hoisted: Vec<String>,
    pub targets: Vec<Target>,
    pub effectful: bool,
}

pub(super) struct Target {
    pub id: TargetId,
    pub is_loop: bool,
    pub dest: Dest,
    /// The labels that a `goto` has used, for `break` and for `continue`.
    pub labels: [Option<String>; 2],
}

/// Where a value goes.
#[derive(Clone, PartialEq)]
pub(super) enum Dest {
    Discard,
    Return,
    Assign(String),
}

/// A C++ expression with no effects: whatever has one is a statement already written.
#[derive(Clone)]
pub(super) struct Operand {
    pub text: String,
    /// Whether no later statement can change its value.
    pub stable: bool,
    /// Whether it needs no parentheses inside another expression.
    pub atomic: bool,
}

impl Operand {
    pub fn fixed(text: String) -> Self {
        Self { atomic: !text.starts_with('-'), text, stable: true }
    }

    /// An expression made of others.
    pub fn of(text: String, atomic: bool, parts: &[Operand]) -> Self {
        Self { text, atomic, stable: parts.iter().all(|part| part.stable) }
    }

    pub fn atom(&self) -> String {
        if self.atomic { self.text.clone() } else { format!("({})", self.text) }
    }

    /// A field or element of this.
    pub fn part(&self, suffix: &str) -> Self {
        Self { text: self.atom() + suffix, atomic: true, stable: self.stable }
    }
}

pub fn write_function(program: &dyn Program, item: &Item, body: &Body) -> Code {
    let mut writer = Writer {
        text: Text::new(program, item.name),
        item,
        body,
        frame: Frame::default(),
        weight: 1,
        names: body.locals.len(),
        closures: Vec::new(),
    };
    let is_data =
        item.generics.is_empty() && item.function().is_some_and(|function| function.is_const_item);
    let value = is_data.then(|| program.value(item.name, &[])).flatten();
    let mut calls = Vec::new();
    if let Some(value) = &value {
        writer.text.define_constant(&item.name, value, &body.main.ret);
    } else {
        calls.extend(body.calls.iter().map(|call| call.0.clone()));
        writer.main();
    }
    let Writer { text, frame, weight, .. } = writer;
    let weight = if weight > MAX_INLINED_WEIGHT { 1 } else { weight };
    Code {
        sections: text.sections.into(),
        needs: text.needs,
        calls,
        effectful: frame.effectful,
        weight,
        value,
    }
}

impl Writer<'_> {
    pub fn line(&mut self, line: impl Into<String>) {
        self.frame.lines.push(line.into());
    }

    pub fn hoist(&mut self, ty: &Ty, name: &str) {
        let line = format!("{} {name};", self.text.ty(ty));
        if !self.frame.hoisted.contains(&line) {
            self.frame.hoisted.push(line);
        }
    }

    /// A name that no variable has.
    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }

    pub fn local(&self, local: LocalId) -> String {
        format!("{}_{local}", self.body.locals[local].label.ascii())
    }

    /// Computes the value now, into a variable.
    pub fn spill(&mut self, text: &str) -> Operand {
        let name = self.fresh("t");
        self.line(format!("auto {name} = {text};"));
        Operand::fixed(name)
    }

    pub fn in_library(&self) -> bool {
        self.text.program.in_library(self.item.name)
    }

    /// Leaves if the last statement panicked. A fault from the library takes the user's line.
    pub fn check(&mut self, span: Option<Span>) {
        self.frame.effectful = true;
        match span.filter(|_| !self.in_library()) {
            Some(span) => self.line(format!(
                "if (failed_at(cx, {})) return {{}};",
                string(&format!("{}:{}", span.file(), span.start().line))
            )),
            None => self.line("if (cx.failed) return {};"),
        }
    }

    /// Whether a parameter of this type is passed by reference. A copy of a table that is then
    /// indexed at run time would be made in local memory, by every thread.
    pub fn is_large(&self, ty: &Ty) -> bool {
        let is_table =
            |ty: &Ty| ty.is(Head::Array) && !matches!(ty.args()[1], Ty::Const(..=MAX_COPIED_LEN));
        ty.referent().is_none() && holds(self.text.program, ty, &is_table)
    }

    fn main(&mut self) {
        let params = match &self.body.cuda {
            Some(cuda) => self.foreign(cuda),
            None => self.routine(&self.body.main),
        };
        let context = self.frame.effectful.then(|| "Context& cx".to_owned());
        self.define(
            &self.item.name,
            context.into_iter().chain(params).collect(),
            &self.body.main.ret,
        );
    }

    /// Writes the statements, and gives the parameters.
    fn routine(&mut self, routine: &Routine) -> Vec<String> {
        let mut params = Vec::new();
        for pat in &routine.params {
            let name = match pat.plain() {
                Some(local) => self.local(local),
                None => self.fresh("arg"),
            };
            let is_fixed = pat.plain().is_some_and(|local| !self.body.locals[local].mutable);
            let reference = if is_fixed && self.is_large(&pat.ty) { " const&" } else { "" };
            params.push(format!("{}{reference} {name}", self.text.ty(&pat.ty)));
            if pat.plain().is_none() {
                self.destructure(pat, &Operand::fixed(name), None);
            }
        }
        self.emit(&routine.value, &Dest::Return);
        params
    }

    /// A body in CUDA, which knows the parameters and generics by their Rust names.
    fn foreign(&mut self, cuda: &str) -> Vec<String> {
        let mentions = |name: Name| {
            cuda.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == &*name)
        };
        for generic in self.item.generics.iter().filter(|generic| mentions(generic.name)) {
            self.line(format!(
                "{} {} = {};",
                if generic.constant.is_some() { "constexpr auto" } else { "using" },
                generic.name,
                param(generic.name)
            ));
        }
        // Only the library's own text is known to have no effects.
        self.frame.effectful = !self.in_library();
        self.line(cuda);
        if self.body.main.ret == Ty::UNIT {
            self.line("return {};");
        }
        let label =
            |local: LocalId| Some(self.body.locals[local].label).filter(|label| mentions(*label));
        let names: Vec<_> = self
            .body
            .main
            .params
            .iter()
            .map(|pat| pat.plain().and_then(label).map_or("", Name::as_str))
            .collect();
        self.body
            .main
            .params
            .iter()
            .zip(names)
            .map(|(pat, name)| format!("{} {name}", self.text.ty(&pat.ty)))
            .collect()
    }

    /// Ends the current frame's routine.
    fn define(&mut self, name: &str, params: Vec<String>, ret: &Ty) {
        let kind = if self.weight > MAX_INLINED_WEIGHT { "GPU_LARGE_FN" } else { "GPU_FN" };
        let header = format!(
            "{}{kind} {} {name}({})",
            template(&self.item.generics),
            self.text.ty(ret),
            params.join(", ")
        );
        self.text.add(PROTOTYPES, format!("{header};"));
        self.text.add(BODIES, format!("{header} {{"));
        let mut depth = 1;
        for line in self.frame.hoisted.iter().chain(&self.frame.lines) {
            depth -= usize::from(line.starts_with('}') && depth > 1);
            self.text.add(BODIES, "  ".repeat(depth.min(24)) + line);
            depth += usize::from(line.ends_with('{'));
        }
        self.text.add(BODIES, "}\n");
    }

    /// A closure is a struct of its captures, and a function that `Fn` dispatches to.
    pub fn closure(&mut self, closure: &Closure, ty: &Ty) -> Operand {
        let captured = closure.captures.iter().map(|(local, copied)| {
            format!("{}{}", if *copied { "" } else { "&" }, self.local(*local))
        });
        let captured: Vec<_> = captured.collect();
        if let Some(Head::Closure(name)) = ty.head()
            && !self.closures.contains(&name)
        {
            self.closures.push(name);
            self.define_closure(name, closure, ty);
        }
        Operand {
            text: format!("{}{{{}}}", self.text.ty(ty), captured.join(", ")),
            stable: captured.is_empty(),
            atomic: true,
        }
    }

    fn define_closure(&mut self, name: Name, closure: &Closure, ty: &Ty) {
        let outer = std::mem::take(&mut self.frame);
        let (generics, own) = (template(&self.item.generics), self.text.ty(ty));
        let mut fields = String::new();
        for &(local, copied) in &closure.captures {
            let (variable, star) = (self.local(local), if copied { "" } else { "*" });
            let (ty, is_fixed) =
                (self.text.ty(&self.body.locals[local].ty), !self.body.locals[local].mutable);
            fields += &format!(
                " {ty}{}{star} {variable};",
                if is_fixed && !copied { " const" } else { "" }
            );
            self.line(format!("auto& {variable} = {star}captures->{variable};"));
        }
        self.text.add(FORWARD, format!("{generics}struct {name};"));
        self.text.add(TYPES, format!("{generics}struct {name} {{{fields} }};"));

        let params = self.routine(&closure.routine);
        let args: String = (0..params.len()).map(|index| format!(", args._{index}")).collect();
        let function = format!("{name}_call");
        self.define(
            &function,
            ["Context& cx".into(), format!("{own}* captures")].into_iter().chain(params).collect(),
            &closure.routine.ret,
        );
        self.frame = outer;

        let (ret, function) =
            (self.text.ty(&ty.args()[1]), self.text.applied(&function, &ty.args()[2..]));
        let takes = Generic { name: Name::new("closure_args"), constant: None, default: None };
        let (generics, takes) =
            (template(self.item.generics.iter().chain([&takes])), param(takes.name));
        self.text.add(
            PROTOTYPES,
            format!("{generics}struct Fn_Output<{own}, {takes}> {{ using type = {ret}; }};"),
        );
        // Whether a call may change the captures is for rustc to check.
        let call = format!("return {function}(cx, const_cast<{own}*>(f){args});");
        self.text.add(DISPATCH, format!("{generics}struct Fn_call<{own}, {takes}> {{\n  static GPU_FN auto call(Context& cx, {own} const* f, {takes} args) {{ {call} }}\n}};"));
    }
}
