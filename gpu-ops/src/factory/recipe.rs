//! A pipeline as data.

use super::assembly::Assembly;
use super::unique::UniqueKeys;
use super::{ByName, Outcome};
use crate::pipeline::{Load, Storable};
use crate::{DynPipeline, Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_value::Value;
use std::collections::BTreeMap;
use std::ops::Range;

/// A list of stages by name, each with its parameters.
///
/// | Stage | In TOML |
/// |---|---|
/// | An operator or sink | `"square"`, `{ offset = { amount = 3 } }` |
/// | A filter, scan or reduction | `{ filter = stage }`, and likewise `filter_map`, `scan`, `reduce` |
/// | An exclusive scan | `{ exclusive_scan = { op = stage, first = 0 } }` |
/// | Several sinks, or lists that end in one | `{ sinks = ["store", ["square", "total"]] }` |
/// | The elements at some positions | `{ pick = [0, 17] }` |
/// | A step loop, from step `first` or 0 | `{ steps = { first = 0, count = 100, body = [stage, ..] } }` |
/// | In its body | `{ until = stage }`, `{ every = { period = 10, sink = [stage, ..] } }` |
///
/// It serialises as that list, so it can be a field of your own config. Names only select registered
/// code and values only become parameters: no text of a recipe reaches CUDA source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe(pub(super) Vec<Value>);

impl Recipe {
    /// A recipe with no stages.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a stage. Pass `()` for no parameters.
    pub fn then(mut self, name: &str, parameters: impl Serialize) -> Result<Self> {
        let (key, parameters) = (Value::String(name.to_owned()), to_value(name, parameters)?);
        self.0.push(if parameters == Value::Unit {
            key
        } else {
            Value::Map([(key, parameters)].into())
        });
        Ok(self)
    }

    /// The recipe of one loop through `steps`, with these stages as its body.
    pub fn repeat(self, steps: Range<u64>) -> Self {
        let table = |fields: Vec<(&str, Value)>| {
            Value::Map(
                fields.into_iter().map(|(key, it)| (Value::String(key.into()), it)).collect(),
            )
        };
        let (first, count) = (steps.start, steps.end.saturating_sub(steps.start));
        let (first, count, body) = (Value::U64(first), Value::U64(count), Value::Seq(self.0));
        let fields = table(vec![("first", first), ("count", count), ("body", body)]);
        Self(vec![table(vec![("steps", fields)])])
    }

    /// Reads a document whose only key is `stages`.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::from_document(toml::from_str(text).map_err(unreadable)?)
    }

    /// Reads an object whose only key is `stages`.
    pub fn from_json(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        serde_json::from_str::<UniqueKeys>(text).map_err(unreadable)?;
        Self::from_document(serde_json::from_str(text).map_err(unreadable)?)
    }

    fn from_document(mut document: BTreeMap<String, Value>) -> Result<Self> {
        match document.remove("stages") {
            Some(Value::Seq(stages)) if document.is_empty() => Ok(Self(stages)),
            _ => Err(unreadable("it must have `stages`, a list, and nothing else")),
        }
    }

    /// The document that [`from_toml`](Self::from_toml) reads.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(&BTreeMap::from([("stages", self)])).map_err(unwritable)
    }

    /// The document that [`from_json`](Self::from_json) reads.
    pub fn to_json(&self) -> Result<String> {
        if self.0.iter().any(holds_non_finite) {
            return Err(unwritable("JSON has no infinity or NaN"));
        }
        serde_json::to_string_pretty(&BTreeMap::from([("stages", self)])).map_err(unwritable)
    }

    /// The pipeline for elements of type `In`, which is a tuple for a zip. Nothing is compiled yet.
    pub fn build<In: Load + Storable<Buffers: Send + 'static> + 'static>(
        &self,
    ) -> Result<DynPipeline<In>> {
        Assembly::of::<In>().chain(&self.0).map(DynPipeline::new)
    }

    /// The stages as a list of an enum of operators, which runs with no NVRTC.
    pub fn to_list<E: ByName>(&self) -> Result<Vec<E>> {
        let make = |(stage, number): (&Value, usize)| {
            let (name, parameters) =
                named(stage).map_err(|reason| refusal(format!("stage {number}"), reason))?;
            E::by_name(name, parameters)
                .map_err(|reason| refusal(label(&number.to_string(), name), reason))
        };
        self.0.iter().zip(1..).map(make).collect()
    }
}

impl Serialize for Recipe {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Recipe {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self)
    }
}

pub fn text(value: &Value) -> Option<&str> {
    if let Value::String(text) = value { Some(text) } else { None }
}

/// The name of a stage, and what it is given.
pub fn named(stage: &Value) -> Outcome<(&str, &Value)> {
    let parts = match stage {
        Value::Map(table) if table.len() == 1 => table.iter().next(),
        _ => Some((stage, &Value::Unit)),
    };
    let parts = parts.and_then(|(name, given)| Some((text(name)?, given)));
    parts.ok_or_else(|| "a stage is a name, or a table of one name and its parameters".to_owned())
}

pub fn to_value(name: &str, parameters: impl Serialize) -> Result<Value> {
    serde_value::to_value(parameters)
        .map_err(|error| refusal(format!("`{name}`"), error.to_string()))
}

pub fn label(position: &str, name: &str) -> String {
    format!("stage {position} (`{}`)", name.escape_debug())
}

pub fn refusal(stage: String, reason: String) -> Error {
    Error::Recipe { stage, reason }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot read the recipe: {cause}"))
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("cannot write the recipe: {cause}"))
}

fn holds_non_finite(value: &Value) -> bool {
    match value {
        Value::F32(x) => !x.is_finite(),
        Value::F64(x) => !x.is_finite(),
        Value::Option(Some(inner)) | Value::Newtype(inner) => holds_non_finite(inner),
        Value::Seq(values) => values.iter().any(holds_non_finite),
        Value::Map(table) => table.values().any(holds_non_finite),
        _ => false,
    }
}
