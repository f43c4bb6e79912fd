//! Turns a recipe into erased stages, following the type of the elements from one to the next.

use super::forms::{self, Form, Made, Request, Role};
use super::recipe::{label, named, refusal};
use super::{Outcome, registry};
use crate::dynamic::erased::Stream;
use crate::dynamic::{Chain, MAX_DYN_STAGES, too_many_stages};
use crate::pipeline::{Dense, Storable};
use crate::{Error, Result};
use gpu_ops_kernels::RECIPE_KEYWORDS;
use serde_value::Value;

/// How deep `sinks` can nest.
const MAX_DEPTH: usize = 8;

const ROLES: [(&str, Role); 5] = [
    ("filter", Role::Filter),
    ("filter_map", Role::FilterMap),
    ("scan", Role::Scan),
    ("exclusive_scan", Role::ExclusiveScan),
    ("reduce", Role::Reduce),
];

pub struct Assembly {
    input: Stream,
    /// No operator need return the input's type, so its store comes with it.
    store: Option<Form>,
    stages: usize,
}

impl Assembly {
    pub fn of<In: Storable<Buffers: Send + 'static> + 'static>() -> Self {
        Self { input: Stream::of::<In, Dense>(), store: forms::store::<In>(), stages: 0 }
    }

    pub fn chain(mut self, stages: &[Value]) -> Result<Chain> {
        if stages.is_empty() {
            return Err(Error::invalid("a recipe needs at least one stage"));
        }
        self.branch(stages, self.input, &Place::default())
    }

    /// Counts the stage that has this number within `outer`. Returns its place, name and parameters.
    pub(super) fn enter<'v>(
        &mut self,
        stage: &'v Value,
        outer: &Place,
        number: usize,
    ) -> Result<(Place, &'v str, &'v Value)> {
        let mut place = outer.within(number);
        let (name, given) = named(stage).map_err(|reason| place.refuse(reason))?;
        place.name = Some(name.to_owned());
        self.stages += 1;
        if self.stages > MAX_DYN_STAGES {
            return Err(place.refuse(too_many_stages().to_string()));
        }
        Ok((place, name, given))
    }

    pub(super) fn branch(
        &mut self,
        list: &[Value],
        mut stream: Stream,
        outer: &Place,
    ) -> Result<Chain> {
        let (mut stages, mut sinks, mut last) = (Vec::new(), Vec::new(), Place::default());
        for (stage, number) in list.iter().zip(1..) {
            let (name, given);
            (last, name, given) = self.enter(stage, outer, number)?;
            let refuse = |reason: String| last.refuse(reason);
            if !sinks.is_empty() {
                return Err(refuse(
                    "no stage can follow a sink; to feed several, list them in `sinks`".to_owned(),
                ));
            } else if name == "sinks" {
                let branches = branches(given, last.numbers.len()).map_err(refuse)?;
                for (branch, number) in branches.into_iter().zip(1..) {
                    sinks.push(Box::new(self.branch(branch, stream, &last.within(number))?) as _);
                }
                continue;
            } else if name == "steps" {
                let alone = list.len() == 1 && outer.numbers.is_empty();
                stages.push(self.steps(given, stream, &last, alone)?);
                continue;
            }
            match self.stage(name, given, stream).map_err(refuse)? {
                Made::Sink(sink) => sinks.push(sink),
                Made::Transform(stage) => {
                    stream = stage.output();
                    stages.push(stage);
                }
                Made::Loop(_) | Made::Link(_) => unreachable!("only other roles have such forms"),
            }
        }
        if sinks.is_empty()
            && let Made::Sink(store) =
                self.stage("store", &Value::Unit, stream).map_err(|reason| last.refuse(reason))?
        {
            sinks.push(store);
        }
        Ok(Chain::new(stages, sinks))
    }

    fn stage(&self, name: &str, given: &Value, stream: Stream) -> Outcome<Made> {
        let request = Request { parameters: given, first: &Value::Unit, filtered: stream.filtered };
        match (name, given) {
            ("until" | "every", _) => return Err("it belongs in the `body` of `steps`".to_owned()),
            ("pick", Value::Seq(_)) => return (self.store(stream)?.make)(&request),
            ("pick", _) => return Err("it takes a list of positions".to_owned()),
            ("store", _) if *given != Value::Unit && *given != Value::Map([].into()) => {
                return Err("it takes no parameters".to_owned());
            }
            ("store", _) => return (self.store(stream)?.make)(&request),
            _ => {}
        }
        let Some(&(_, role)) = ROLES.iter().find(|role| role.0 == name) else {
            return (registry::find(name, Role::Plain, stream, &RECIPE_KEYWORDS)?.make)(&request);
        };
        let (op, first) =
            if role == Role::ExclusiveScan { op_and_first(given)? } else { (given, request.first) };
        let (name, parameters) = named(op)?;
        let made = registry::find(name, role, stream, &[])
            .and_then(|form| (form.make)(&Request { parameters, first, ..request }));
        made.map_err(|reason| format!("in `{}`, {reason}", name.escape_debug()))
    }

    fn store(&self, stream: Stream) -> Outcome<Form> {
        let own = self.store.filter(|store| store.element == stream.element);
        let form = own.or_else(|| registry::store(stream));
        form.ok_or_else(|| format!("a buffer cannot hold `{}`", (stream.name)()))
    }
}

/// Where a stage stands in a recipe.
#[derive(Default)]
pub struct Place {
    /// Its own number, after those of the stages and branches around it.
    numbers: Vec<usize>,
    name: Option<String>,
}

impl Place {
    fn within(&self, number: usize) -> Self {
        Self { numbers: [&self.numbers[..], &[number]].concat(), name: None }
    }

    pub fn refuse(&self, reason: String) -> Error {
        let position = Vec::from_iter(self.numbers.iter().map(usize::to_string)).join(".");
        let unnamed = || format!("stage {position}");
        refusal(self.name.as_ref().map_or_else(unnamed, |name| label(&position, name)), reason)
    }
}

/// A list of stages, or a stage by itself.
pub fn list_of(stages: &Value) -> &[Value] {
    if let Value::Seq(stages) = stages { stages } else { std::slice::from_ref(stages) }
}

fn branches(given: &Value, levels: usize) -> Outcome<Vec<&[Value]>> {
    if levels / 2 >= MAX_DEPTH {
        return Err(format!("`sinks` can nest at most {MAX_DEPTH} deep"));
    }
    let lists = if let Value::Seq(lists) = given { &lists[..] } else { &[] };
    let branches = Vec::from_iter(lists.iter().map(list_of));
    if branches.is_empty() || branches.iter().any(|branch| branch.is_empty()) {
        return Err("it takes a list of sinks, each a stage or a list of stages".to_owned());
    }
    Ok(branches)
}

fn op_and_first(given: &Value) -> Outcome<(&Value, &Value)> {
    let field = |name: &str| match given {
        Value::Map(table) if table.len() == 2 => table.get(&Value::String(name.to_owned())),
        _ => None,
    };
    field("op").zip(field("first")).ok_or_else(|| "it takes `op` and `first`".to_owned())
}
