//! Types are plain text, and a capital letter on its own is a variable for a class of them.

use fastrand::Rng;

pub const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
pub const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
const OTHER_SCALARS: [&str; 7] = ["f32", "f32", "f64", "f64", "bool", "bool", "char"];
const COMPOUNDS: [&str; 16] = [
    "(T, U)",
    "(T, U, V)",
    "(T, U, V, A)",
    "[T; L]",
    "[T; L]",
    "Option<T>",
    "Option<T>",
    "Result<T, U>",
    "Pair<T, U>",
    "Choice<T>",
    "Complex<F>",
    "Ordering",
    "Level",
    "Fixed",
    "f16",
    "bf16",
];
/// These stand for a kind of syntax, or for many Rust types at once.
const NOT_VALUES: &str =
    "Any Root Stmt Pat Sure Bind Mut Place Iter Double Exact Slice Small Spot Count";

pub fn is_int(ty: &str) -> bool {
    UNSIGNED.contains(&ty) || SIGNED.contains(&ty)
}

pub fn is_float(ty: &str) -> bool {
    matches!(ty, "f32" | "f64")
}

pub fn is_scalar(ty: &str) -> bool {
    is_int(ty) || OTHER_SCALARS.contains(&ty)
}

pub fn is_value(ty: &str) -> bool {
    !NOT_VALUES.split(' ').any(|name| name == split(ty).0)
}

pub fn is_pattern(ty: &str) -> bool {
    matches!(split(ty).0, "Pat" | "Sure" | "Bind" | "Mut")
}

/// A number's width.
pub fn bits(ty: &str) -> u32 {
    ty.trim_start_matches(char::is_alphabetic).parse().unwrap_or(64)
}

/// `Name<inside>` as its two parts.
pub fn split(ty: &str) -> (&str, &str) {
    ty.strip_suffix('>').and_then(|ty| ty.split_once('<')).unwrap_or((ty, ""))
}

fn admits(variable: char, ty: &str) -> bool {
    let lacks = |names: &[&str]| is_value(ty) && !names.iter().any(|name| ty.contains(name));
    match variable {
        'T' | 'U' | 'V' => is_value(ty),
        'D' => lacks(&["Result", "Ordering"]),
        'P' => lacks(&["Complex"]),
        'O' => lacks(&["f16", "f32", "f64", "Complex"]),
        'A' => is_scalar(ty),
        'B' => is_int(ty) || ty == "bool",
        'N' | 'M' => is_int(ty) || is_float(ty),
        'Z' => SIGNED.contains(&ty) || is_float(ty),
        'I' | 'J' => is_int(ty),
        'S' => SIGNED.contains(&ty),
        'W' => UNSIGNED.contains(&ty),
        'F' => is_float(ty),
        'L' | 'Y' => true,
        _ => panic!("`{variable}` is no class of types"),
    }
}

/// The variable at this position, if there is one.
fn variable_at(text: &str, at: usize) -> Option<char> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let letter = char::from(text.as_bytes()[at]);
    let is_alone = letter.is_ascii_uppercase()
        && !text[at + 1..].starts_with(is_word)
        && !text[..at].ends_with(is_word)
        && (!text[..at].ends_with("::") || text[at + 1..].starts_with("::"));
    is_alone.then_some(letter)
}

/// What the variables of one use of a rule stand for.
#[derive(Default)]
pub struct Bindings(Vec<(char, String)>);

impl Bindings {
    /// The bindings under which `pattern` is `ty`.
    pub fn matching(pattern: &str, mut ty: &str) -> Option<Self> {
        let mut bindings = Self::default();
        for (at, c) in pattern.char_indices() {
            let Some(variable) = variable_at(pattern, at) else {
                ty = ty.strip_prefix(c)?;
                continue;
            };
            let mut depth = 0;
            let end = ty.find(|c| {
                depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
                depth < 0 || (depth == 0 && ",;".contains(c))
            });
            let (part, rest) = ty.split_at(end.unwrap_or(ty.len()));
            match bindings.get(variable) {
                Some(known) if known == part => {}
                None if admits(variable, part) => bindings.bind(variable, part.into()),
                _ => return None,
            }
            ty = rest;
        }
        ty.is_empty().then_some(bindings)
    }

    fn get(&self, variable: char) -> Option<&str> {
        self.0.iter().find(|binding| binding.0 == variable).map(|binding| binding.1.as_str())
    }

    /// `S` and `W` are equally wide, and `Y` is the bytes of `N`.
    fn bind(&mut self, variable: char, ty: String) {
        self.0.extend(match variable {
            'S' => Some(('W', ty.replacen('i', "u", 1))),
            'W' => Some(('S', ty.replacen('u', "i", 1))),
            'N' => Some(('Y', (bits(&ty) / 8).to_string())),
            _ => None,
        });
        self.0.push((variable, ty));
    }

    /// Replaces the variables. A new one often takes a `familiar` type, so that values meet.
    pub fn apply(&mut self, text: &str, familiar: &[&str], rng: &mut Rng) -> String {
        let mut out = String::new();
        for (at, c) in text.char_indices() {
            let Some(variable) = variable_at(text, at) else {
                out.push(c);
                continue;
            };
            while self.get(variable).is_none() {
                let ty = match rng.choice(familiar) {
                    _ if variable == 'L' => rng.u8(1..=4).to_string(),
                    Some(ty) if ty.len() < 24 && rng.u8(..3) == 0 => (*ty).into(),
                    _ => random(rng),
                };
                if admits(variable, &ty) {
                    self.bind(variable, ty);
                }
            }
            out.extend(self.get(variable));
        }
        out
    }
}

fn random(rng: &mut Rng) -> String {
    let is_compound = rng.u8(..7) == 0;
    let choices = if is_compound {
        &COMPOUNDS[..]
    } else {
        &[&UNSIGNED[..], &SIGNED, &OTHER_SCALARS].concat()
    };
    Bindings::default().apply(choices[rng.usize(..choices.len())], &[], rng)
}
