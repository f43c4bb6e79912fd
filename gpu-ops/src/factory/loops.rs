//! The `steps` stage of a recipe, with its `until` and `every`.

use super::assembly::{Assembly, Place, list_of};
use super::forms::{Made, Request, Role};
use super::parameters::Parameters;
use super::recipe::named;
use super::{Outcome, registry};
use crate::Result;
use crate::dynamic::AnyLoop;
use crate::dynamic::erased::{AnyTransform, Stream};
use serde_value::Value;
use std::ops::Range;

impl Assembly {
    /// Only a loop that is `alone` in its recipe can have observers.
    pub(super) fn steps(
        &mut self,
        given: &Value,
        stream: Stream,
        place: &Place,
        alone: bool,
    ) -> Result<Box<dyn AnyTransform>> {
        let (steps, stages) = range_and_body(given).map_err(|reason| place.refuse(reason))?;
        let (mut whole, mut observers) = (None::<Box<dyn AnyLoop>>, Vec::new());
        let state = Stream { filtered: false, ..stream };
        for (stage, number) in stages.iter().zip(1..) {
            let (place, name, given) = self.enter(stage, place, number)?;
            let refuse = |reason: &str| place.refuse(reason.to_owned());
            if name == "every" {
                if !alone {
                    return Err(refuse("a loop with observers must be the recipe's only stage"));
                }
                let (period, sink) = period_and_sink(given).map_err(|reason| refuse(&reason))?;
                observers.push((period, self.branch(sink, state, &place)?));
            } else if !observers.is_empty() {
                return Err(refuse("observers come last in a loop"));
            } else {
                let part = part(name, given, state).map_err(|reason| refuse(&reason))?;
                match &mut whole {
                    Some(whole) => whole.append(part),
                    None => whole = Some(part),
                }
            }
        }
        let mut whole =
            whole.ok_or_else(|| place.refuse("its `body` has no operator".to_owned()))?;
        observers.into_iter().for_each(|(period, sink)| whole.observe(period, sink));
        Ok(whole.close(steps, stream.filtered))
    }
}

/// A loop of one operator or one `until`.
fn part(name: &str, given: &Value, state: Stream) -> Outcome<Box<dyn AnyLoop>> {
    let (role, (name, parameters)) = match name {
        "until" => (Role::Until, named(given)?),
        "steps" => return Err("loops do not nest".to_owned()),
        _ => (Role::Step, (name, given)),
    };
    let form = registry::find(name, role, state, &["until", "every"])?;
    match (form.make)(&Request { parameters, first: &Value::Unit, filtered: false })? {
        Made::Loop(part) => Ok(part),
        _ => unreachable!("the forms of these roles make loops"),
    }
}

fn range_and_body(given: &Value) -> Outcome<(Range<u64>, &[Value])> {
    let given = Parameters::new(given, &["first", "count", "body"])?;
    let (first, count) = (given.get::<Option<u64>>("first")?.unwrap_or(0), given.get("count")?);
    let end = first.checked_add(count).ok_or("its last step does not fit in a `u64`")?;
    Ok((first..end, list_of(given.raw("body")?)))
}

fn period_and_sink(given: &Value) -> Outcome<(u64, &[Value])> {
    let given = Parameters::new(given, &["period", "sink"])?;
    match (given.get("period")?, list_of(given.raw("sink")?)) {
        (0, _) => Err("its `period` must be at least 1".to_owned()),
        (_, []) => Err("its `sink` has no stage".to_owned()),
        both => Ok(both),
    }
}
