//! Turns a recipe into erased stages, following the type of the elements from one to the next.

use super::forms::{self, Form, Made, Request, Role};
use super::recipe::{label, named, refusal};
use super::{Outcome, registry};
use crate::dynamic::erased::Stream;
use crate::dynamic::{Chain, MAX_DYN_STAGES};
use crate::pipeline::{Dense, Storable};
use crate::{Error, Result};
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
        self.branch(stages, self.input, &[])
    }

    /// `place` numbers the stage and the branch at each level above this one.
    fn branch(&mut self, list: &[Value], mut stream: Stream, place: &[String]) -> Result<Chain> {
        let (mut stages, mut sinks, mut at) = (Vec::new(), Vec::new(), String::new());
        for (stage, number) in list.iter().zip(1..) {
            let place = [place, &[format!("{number}")]].concat();
            let position = place.join(".");
            let (name, given) =
                named(stage).map_err(|reason| refusal(format!("stage {position}"), reason))?;
            at = label(&position, name);
            let refuse = |reason: String| refusal(at.clone(), reason);
            self.stages += 1;
            if self.stages > MAX_DYN_STAGES {
                return Err(refuse(format!(
                    "a run-time pipeline has at most {MAX_DYN_STAGES} stages"
                )));
            } else if !sinks.is_empty() {
                return Err(refuse(
                    "no stage can follow a sink; to feed several, list them in `sinks`".to_owned(),
                ));
            } else if name == "sinks" {
                for (branch, number) in
                    branches(given, place.len()).map_err(refuse)?.into_iter().zip(1..)
                {
                    let place = [&place[..], &[format!("{number}")]].concat();
                    sinks.push(Box::new(self.branch(branch, stream, &place)?) as _);
                }
                continue;
            }
            match self.stage(name, given, stream).map_err(refuse)? {
                Made::Sink(sink) => sinks.push(sink),
                Made::Transform(stage) => {
                    stream = stage.output();
                    stages.push(stage);
                }
            }
        }
        if sinks.is_empty()
            && let Made::Sink(store) =
                self.stage("store", &Value::Unit, stream).map_err(|reason| refusal(at, reason))?
        {
            sinks.push(store);
        }
        Ok(Chain::new(stages, sinks))
    }

    fn stage(&self, name: &str, given: &Value, stream: Stream) -> Outcome<Made> {
        let request = Request { parameters: given, first: &Value::Unit, filtered: stream.filtered };
        let keywords: Vec<_> = ROLES.iter().map(|role| role.0).chain(["store", "sinks"]).collect();
        if name == "store" {
            let own = self.store.filter(|store| store.element == stream.element);
            let form = own.or_else(|| registry::store(stream));
            if *given != Value::Unit && *given != Value::Map([].into()) {
                return Err("it takes no parameters".to_owned());
            }
            let unstorable = || format!("a buffer cannot hold `{}`", (stream.name)());
            return (form.ok_or_else(unstorable)?.make)(&request);
        }
        let Some(&(_, role)) = ROLES.iter().find(|role| role.0 == name) else {
            return (registry::find(name, Role::Plain, stream, &keywords)?.make)(&request);
        };
        let (op, first) =
            if role == Role::ExclusiveScan { op_and_first(given)? } else { (given, request.first) };
        let (name, parameters) = named(op)?;
        let made = registry::find(name, role, stream, &[])
            .and_then(|form| (form.make)(&Request { parameters, first, ..request }));
        made.map_err(|reason| format!("in `{}`, {reason}", name.escape_debug()))
    }
}

fn branches(given: &Value, levels: usize) -> Outcome<Vec<&[Value]>> {
    if levels / 2 >= MAX_DEPTH {
        return Err(format!("`sinks` can nest at most {MAX_DEPTH} deep"));
    }
    let lists = if let Value::Seq(lists) = given { &lists[..] } else { &[] };
    let branches = Vec::from_iter(lists.iter().map(|branch| match branch {
        Value::Seq(stages) => &stages[..],
        stage => std::slice::from_ref(stage),
    }));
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
