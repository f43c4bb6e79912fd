//! Reads the rules in `grammar/`, whose notation the fuzzer's README explains.

use std::sync::LazyLock;

/// Each file, and how often it is drawn from.
const FILES: [(&str, usize); 7] = [
    (include_str!("../grammar/language.txt"), 10),
    (include_str!("../grammar/patterns.txt"), 2),
    (include_str!("../grammar/numbers.txt"), 3),
    (include_str!("../grammar/containers.txt"), 2),
    (include_str!("../grammar/iterators.txt"), 2),
    (include_str!("../grammar/crates.txt"), 1),
    (include_str!("../grammar/approximate.txt"), 0),
];

/// One way to write a value of some type.
pub struct Rule {
    pub result: String,
    pub template: String,
    /// Whether its holes are all of simpler types, so that it can end the recursion.
    pub is_leaf: bool,
    /// Whether a const can hold it: it is `const` Rust, and never panics.
    pub is_const: bool,
    /// How far the result may be from Rust's, if it is not exact.
    pub ulps: Option<u32>,
    pub weight: usize,
}

impl Rule {
    /// Whether it has control flow, statements or closures with random parts.
    pub fn has_structure(&self) -> bool {
        ["Stmt`", "Exit`", "`+", "`*", "`>", "`#"].iter().any(|hole| self.template.contains(hole))
    }
}

pub static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| FILES.into_iter().flat_map(|(text, weight)| read(text, weight)).collect());

fn read(text: &str, weight: usize) -> Vec<Rule> {
    let (mut rules, mut flags) = (Vec::new(), "");
    let text = text.replace("\n    ", " ");
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        if let Some(header) = line.strip_prefix('#') {
            flags = header;
            continue;
        }
        let lines = alternatives(line, 1);
        // A line with many alternatives must not crowd out the others.
        let weight = weight * 60 / lines.len().isqrt();
        rules.extend(lines.iter().map(|line| {
            let (result, template) = line.split_once(" = ").expect("a rule has an `=`");
            Rule {
                result: result.into(),
                template: template.into(),
                is_leaf: flags.contains("leaf"),
                is_const: flags.contains("const"),
                ulps: flags.split(' ').find_map(|word| word.parse().ok()),
                weight,
            }
        }));
    }
    rules
}

/// The line once for each word of each `$(a b c)`. `$1` repeats the word of the first.
fn alternatives(line: &str, group: usize) -> Vec<String> {
    let Some((before, rest)) = line.split_once("$(") else { return vec![line.into()] };
    let (words, after) = rest.split_once(')').expect("a `$(` is closed");
    let with = |word: &str| format!("{before}{word}{after}").replace(&format!("${group}"), word);
    words.split(' ').flat_map(|word| alternatives(&with(word), group + 1)).collect()
}
