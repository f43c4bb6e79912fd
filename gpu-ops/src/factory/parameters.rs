//! Operators from the values in a config.

use super::{Outcome, recipe};
use crate::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_value::Value;
use std::collections::BTreeMap;

/// A parameter of a registered operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its key in a config.
    pub name: &'static str,
    /// Its Rust type.
    pub type_name: String,
}

/// An operator that a config can describe. `#[gpu_operator(register)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be made from a config",
    note = "mark it `#[gpu_operator(register)]`; its parameters need `serde::Deserialize`"
)]
pub trait Configurable: Sized {
    /// What a config must give.
    fn parameters() -> Vec<Parameter>;

    #[doc(hidden)]
    fn read(given: &Parameters) -> Outcome<Self>;

    #[doc(hidden)]
    fn configure(given: &Value) -> Outcome<Self> {
        let names = Vec::from_iter(Self::parameters().into_iter().map(|parameter| parameter.name));
        Self::read(&Parameters::new(given, &names)?)
    }
}

/// An enum of operators that can be made by the name of a variant, in `snake_case`.
/// `#[gpu_operator(register)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be made by name",
    note = "mark the enum, and each operator in it, `#[gpu_operator(register)]`"
)]
pub trait ByName: Sized {
    /// The names of the variants.
    const NAMES: &[&str];

    #[doc(hidden)]
    fn by_name(name: &str, parameters: &Value) -> Outcome<Self>;
}

/// The variant of an enum of operators that has this name. Pass `()` for no parameters.
pub fn create<E: ByName>(name: &str, parameters: impl Serialize) -> Result<E> {
    let parameters = recipe::to_value(name, parameters)?;
    E::by_name(name, &parameters).map_err(|reason| recipe::refusal(format!("`{name}`"), reason))
}

/// The values given for one operator.
pub struct Parameters<'a>(&'a BTreeMap<Value, Value>);

impl<'a> Parameters<'a> {
    /// It refuses any but these `names`.
    pub(super) fn new(given: &'a Value, names: &[&str]) -> Outcome<Self> {
        static NONE: BTreeMap<Value, Value> = BTreeMap::new();
        let given = match given {
            Value::Unit | Value::Option(None) => &NONE,
            Value::Map(given) => given,
            _ => return Err("its parameters must be a table of names and values".to_owned()),
        };
        for key in given.keys() {
            let key = recipe::text(key).ok_or("the name of a parameter must be text")?;
            if !names.contains(&key) {
                return Err(unknown("parameter", key, names));
            }
        }
        Ok(Self(given))
    }

    /// A parameter as it was written.
    pub(super) fn raw(&self, name: &str) -> Outcome<&'a Value> {
        let value = self.0.get(&Value::String(name.to_owned()));
        value.ok_or_else(|| format!("the parameter `{name}` is missing"))
    }

    /// The value of a parameter. An absent `Option` is `None`, which TOML cannot write.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Outcome<T> {
        match self.raw(name) {
            Ok(value) => parse(name, value),
            Err(missing) => parse(name, &Value::Option(None)).map_err(|_| missing),
        }
    }

    /// The same for an array, which serde itself reads only up to 32 elements.
    pub fn array<T: DeserializeOwned, const N: usize>(&self, name: &str) -> Outcome<[T; N]> {
        let wrong = |values: Vec<T>| {
            format!("the parameter `{name}` needs {N} values, not {}", values.len())
        };
        self.get::<Vec<T>>(name)?.try_into().map_err(wrong)
    }
}

pub fn parse<T: DeserializeOwned>(name: &str, value: &Value) -> Outcome<T> {
    value
        .clone()
        .deserialize_into()
        .map_err(|error| format!("the parameter `{name}` is wrong: {error}"))
}

/// Says that there is no such `thing`, and suggests the nearest.
pub fn unknown(thing: &str, name: &str, known: &[&str]) -> String {
    // Comparing takes the product of the lengths, and the name may be any text.
    let name: String = name.chars().take(100).collect();
    let lower = name.to_lowercase();
    let nearest = known.iter().min_by_key(|known| (strsim::osa_distance(&lower, known), **known));
    let hint =
        nearest.map_or("it has none".to_owned(), |nearest| format!("the nearest is `{nearest}`"));
    format!("there is no {thing} `{}`; {hint}", name.escape_debug())
}
