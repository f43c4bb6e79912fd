//! Random recipes, as text and as damaged text. Each is built or refused, with no panic.

use fastrand::Rng;
use gpu_ops::factory::{Recipe, operators};
use gpu_ops::prelude::*;

const NUMBERS: [&str; 9] =
    ["0", "1", "3", "-1", "0.5", "1e300", "2147483648", "9223372036854775807", "[]"];

struct Writer {
    rng: Rng,
    /// Each stock operator, with its parameters.
    stock: Vec<(&'static str, Vec<&'static str>)>,
}

impl Writer {
    fn number(&mut self) -> &'static str {
        // Mostly the first three, which fit any parameter.
        let end = if self.rng.u8(..8) == 0 { NUMBERS.len() } else { 3 };
        NUMBERS[self.rng.usize(..end)]
    }

    fn list(&mut self, depth: u32) -> String {
        format!(
            "[{}]",
            Vec::from_iter((0..self.rng.u8(1..3)).map(|_| self.stage(depth))).join(", ")
        )
    }

    fn operator(&mut self) -> String {
        let (name, parameters) = self.stock[self.rng.usize(..self.stock.len())].clone();
        let given = parameters.iter().map(|parameter| format!("{parameter} = {}", self.number()));
        format!("{{ {name} = {{ {} }} }}", Vec::from_iter(given).join(", "))
    }

    fn stage(&mut self, depth: u32) -> String {
        let (a, inner) = (self.number(), depth.saturating_sub(1));
        match self.rng.u8(..if depth == 0 { 8 } else { 12 }) {
            0 => {
                let roles = ["filter", "filter_map", "scan", "reduce", "until"];
                format!("{{ {} = {} }}", roles[self.rng.usize(..roles.len())], self.operator())
            }
            1 => ["'store'", "{ scan = 'plus' }", "{ reduce = 'plus' }"][self.rng.usize(..3)]
                .to_owned(),
            2 => format!("{{ exclusive_scan = {{ op = 'plus', first = {a} }} }}"),
            3 => format!("{{ pick = [{a}, {}] }}", self.number()),
            8 | 9 => {
                format!("{{ steps = {{ first = {a}, count = 3, body = {} }} }}", self.list(inner))
            }
            10 => format!("{{ sinks = [{}, {}] }}", self.list(inner), self.stage(inner)),
            11 => format!("{{ every = {{ period = {a}, sink = {} }} }}", self.list(inner)),
            _ => self.operator(),
        }
    }

    fn damage(&mut self, text: &str) -> String {
        let mut letters: Vec<_> = text.chars().collect();
        let (from, to) = (self.rng.usize(..letters.len()), self.rng.usize(..letters.len()));
        letters[to] = if self.rng.bool() { letters[from] } else { self.rng.char(..) };
        letters.into_iter().collect()
    }
}

/// Whether the recipe was accepted, as far as the text of its kernel.
fn builds(recipe: gpu_ops::Result<Recipe>) -> bool {
    recipe.and_then(|recipe| recipe.build::<f32>()?.cuda()).is_ok()
}

#[test]
fn any_text_is_built_or_refused() -> gpu_ops::Result<()> {
    let stock = operators().into_iter().filter(|listing| listing.module.starts_with("gpu_ops::"));
    let stock =
        stock.map(|it| (it.name, it.signatures[0].parameters.iter().map(|it| it.name).collect()));
    let (mut writer, mut built) = (Writer { rng: Rng::with_seed(1), stock: stock.collect() }, 0);
    for _ in 0..3000 {
        let toml = format!("stages = {}", writer.list(3));
        let recipe = Recipe::from_toml(&toml)?;
        let json = recipe.to_json()?;
        let is_valid = builds(Ok(recipe.clone()));
        assert_eq!(builds(Recipe::from_json(&json)), is_valid, "{toml}");
        builds(Recipe::from_toml(&writer.damage(&toml)));
        builds(Recipe::from_json(&writer.damage(&json)));
        if is_valid {
            let (pipeline, mut xs) = (recipe.build::<f32>()?, Device::cpu().upload(&[0.5; 4])?);
            built += usize::from(pipeline.run(&xs).is_ok() | pipeline.simulate(&mut xs).is_ok());
        }
    }
    assert!(built > 300, "only {built} recipes ran");
    Ok(())
}

#[test]
fn deep_nesting_is_refused() {
    let nested = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    assert!(!builds(Recipe::from_toml(&format!("stages = {}", nested("[", "]")))));
    assert!(!builds(Recipe::from_toml(&format!("stages = [{}]", nested("{ sinks = [", "] }")))));
    assert!(!builds(Recipe::from_json(&format!(r#"{{"stages": {}}}"#, nested("[", "]")))));
}
