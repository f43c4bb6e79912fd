//! What an expression may refer to.

use fastrand::Rng;

/// Few, so that they shadow one another, and most of them trouble for C++.
const NAMES: [&str; 14] = [
    "v",
    "w",
    "cx",
    "t_1",
    "new",
    "double",
    "class",
    "threadIdx",
    "this",
    "r#type",
    "größe",
    "θ",
    "__x",
    "auto",
];

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: String,
    pub is_mutable: bool,
    /// Whether it holds a reference to its `ty`.
    pub is_borrowed: bool,
}

/// Where a `return`, `break` or `continue` can go.
#[derive(Clone)]
pub struct Exit {
    /// The jump, up to its value.
    pub keywords: String,
    pub value: Option<String>,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub exits: Vec<Exit>,
    /// How many more rules may nest.
    pub depth: u32,
    pub is_const: bool,
    /// Something may have borrowed the mutable variables.
    pub is_frozen: bool,
    /// In a pattern: the value is behind a reference.
    pub is_borrowed: bool,
}

impl Scope {
    pub fn declare(&mut self, variables: &[Variable]) {
        self.variables.retain(|old| variables.iter().all(|new| new.name != old.name));
        self.variables.extend_from_slice(variables);
    }

    /// Puts the mutable variables declared so far out of reach.
    pub fn freeze(&mut self) {
        self.variables.retain(|variable| !variable.is_mutable);
        self.is_frozen = true;
    }
}

/// A name that none of these variables has.
pub fn fresh_name(taken: &[Variable], rng: &mut Rng) -> String {
    let name = NAMES[rng.usize(..NAMES.len())];
    if taken.iter().any(|it| it.name == name) { format!("v{}", taken.len()) } else { name.into() }
}
