//! Statements, branches and loops.

use super::expr::has_no_value;
use super::function::{Dest, Target, Writer};
use crate::ir::{Expr, Kind, LocalId, Pat, TargetId};

/// One branch of a choice: a pattern, a condition, both or neither, and the value.
type Branch<'e> = (Option<&'e Pat>, Option<&'e Expr>, &'e Expr);

fn is_nothing(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Block(statements, value) => statements.is_empty() && is_nothing(value),
        kind => matches!(kind, Kind::Aggregate(_, fields) if fields.is_empty()),
    }
}

impl Writer<'_> {
    /// Writes the statements that compute the value and deliver it.
    pub fn emit(&mut self, expr: &Expr, dest: &Dest) {
        if *dest != Dest::Discard && has_no_value(expr) {
            self.emit(expr, &Dest::Discard);
            if *dest == Dest::Return
                && self.frame.lines.last().is_none_or(|line| !line.starts_with("return "))
            {
                self.line("return {};");
            }
            return;
        }
        match &expr.kind {
            // Variables have unique names, so a block needs no scope of its own.
            Kind::Block(statements, value) => {
                statements.iter().for_each(|statement| self.emit(statement, &Dest::Discard));
                self.emit(value, dest);
            }
            Kind::Diverge(inner) => self.emit(inner, &Dest::Discard),
            Kind::Let(pat, value, otherwise) => {
                self.let_(pat, value.as_deref(), otherwise.as_deref())
            }
            Kind::Assign(target, value) => {
                let (value, place) = self.values_then_place(std::slice::from_ref(value), target);
                self.line(format!("{} = {};", place.text, value[0].text));
            }
            Kind::Update(op, domain, target, value) => {
                self.update(*op, *domain, target, value, expr.span)
            }
            Kind::If(condition, then, otherwise) => match &condition.kind {
                Kind::Matches(pat, value) => self.choose(
                    Some(value),
                    &[(Some(pat), None, then), (None, None, otherwise)],
                    dest,
                ),
                _ => self.choose(
                    None,
                    &[(None, Some(condition), then), (None, None, otherwise)],
                    dest,
                ),
            },
            Kind::Match(value, arms) => {
                let branches: Vec<_> = arms
                    .iter()
                    .map(|arm| (Some(&arm.pat), arm.guard.as_ref(), &arm.value))
                    .collect();
                self.choose(Some(value), &branches, dest);
            }
            Kind::Loop(id, body) => self.enclose("while (true) {", *id, true, body, dest),
            Kind::Labelled(id, body) => self.enclose("{", *id, false, body, dest),
            Kind::Count(id, counter, parts) => self.count(*id, *counter, parts),
            Kind::Break(id, value) => {
                let dest = self
                    .frame
                    .targets
                    .iter()
                    .find(|target| target.id == *id)
                    .map_or(Dest::Discard, |target| target.dest.clone());
                self.emit(value, &dest);
                if dest != Dest::Return {
                    self.jump(*id, 0);
                }
            }
            Kind::Continue(id) => self.jump(*id, 1),
            Kind::Return(value) => self.emit(value, &Dest::Return),
            Kind::Panic(format, values) => self.panic(format, values, expr.span),
            Kind::Print(format, values) => self.print(format, values),
            _ => {
                let value = self.value(expr).text;
                match dest {
                    Dest::Discard => {}
                    Dest::Return => self.line(format!("return {value};")),
                    Dest::Assign(name) => self.line(format!("{name} = {value};")),
                }
            }
        }
    }

    fn let_(&mut self, pat: &Pat, value: Option<&Expr>, otherwise: Option<&Expr>) {
        match (pat.plain(), value) {
            (_, None) => self.declare_all(pat),
            (Some(local), Some(value)) => {
                if !self.body.locals[local].mutable
                    && let Some(table) = self.table(value)
                {
                    let (ty, name) = (self.text.ty(&value.ty), self.local(local));
                    return self.line(format!("{ty} const& {name} = {};", table.text));
                }
                let value = self.value(value);
                let declaration = self.declaration(local, &value.text);
                self.line(declaration);
            }
            (None, Some(value)) => {
                let place = self.subject(value, &[pat]);
                self.destructure(pat, &place, otherwise);
            }
        }
    }

    /// The first branch that applies. rustc has proved that one does, so the last needs no test.
    fn choose(&mut self, value: Option<&Expr>, branches: &[Branch], dest: &Dest) {
        let pats: Vec<_> = branches.iter().filter_map(|branch| branch.0).collect();
        let place = value.map(|value| self.subject(value, &pats));
        let mut open = 0;
        for (index, &(pat, condition, value)) in branches.iter().enumerate() {
            let is_last = index + 1 == branches.len();
            if is_last && *dest == Dest::Discard && is_nothing(value) && condition.is_none() {
                break;
            }
            let start = self.frame.lines.len();
            let (test, bindings) = match (pat.zip(place.as_ref()), condition) {
                (Some((pat, place)), guard) => self.entry(pat, place, guard),
                (None, Some(condition)) => (self.value(condition).text, Vec::new()),
                (None, None) => (String::new(), Vec::new()),
            };
            let header = if is_last { "{".into() } else { format!("if ({test}) {{") };
            if index > 0 && self.frame.lines.len() == start {
                self.line(format!("}} else {header}"));
            } else {
                // The test's statements must not run if an earlier branch applies.
                self.frame.lines.splice(start..start, (index > 0).then(|| "} else {".into()));
                self.line(header);
                open += 1;
            }
            self.frame.lines.extend(bindings);
            self.emit(value, dest);
        }
        (0..open).for_each(|_| self.line("}"));
    }

    fn count(&mut self, id: TargetId, counter: LocalId, [start, end, body]: &[Expr; 3]) {
        let mut ends = self.operands([start, end]);
        if !ends[1].stable {
            ends[1] = self.spill(&ends[1].text);
        }
        let (first, name) = (self.declaration(counter, &ends[0].text), self.local(counter));
        self.enclose(
            &format!("for ({first} {name} < {}; ++{name}) {{", ends[1].atom()),
            id,
            true,
            body,
            &Dest::Discard,
        );
    }

    /// A loop or a labelled block.
    fn enclose(&mut self, header: &str, id: TargetId, is_loop: bool, body: &Expr, dest: &Dest) {
        self.line(if is_loop { format!("GPU_LOOP {header}") } else { header.to_owned() });
        let start = self.frame.lines.len();
        self.frame.targets.push(Target { id, is_loop, dest: dest.clone(), labels: [None, None] });
        self.emit(body, if is_loop { &Dest::Discard } else { dest });
        let [after, next] =
            self.frame.targets.pop().map(|target| target.labels).unwrap_or_default();
        if let Some(next) = next {
            // A `goto` may not pass a declaration that is still in scope at its label.
            self.frame.lines.insert(start, "{".into());
            self.line("}");
            self.line(format!("{next}:;"));
        }
        self.line("}");
        self.frame.lines.extend(after.map(|after| format!("{after}:;")));
    }

    /// `break` (0) or `continue` (1).
    fn jump(&mut self, id: TargetId, kind: usize) {
        let keyword = ["break", "continue"][kind];
        if self
            .frame
            .targets
            .iter()
            .rfind(|target| target.is_loop)
            .is_some_and(|target| target.id == id)
        {
            return self.line(format!("{keyword};"));
        }
        let fresh = self.fresh(keyword);
        if let Some(target) = self.frame.targets.iter_mut().find(|target| target.id == id) {
            let line = format!("goto {};", target.labels[kind].get_or_insert(fresh));
            self.line(line);
        }
    }
}
