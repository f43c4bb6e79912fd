//! Translated operators as CUDA text, in pieces that merge without duplicates.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

/// A control character, which translated text never holds.
const SEPARATOR: &str = "\x1f";

/// The CUDA C++ for one function, type or trait member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Unique to the content: two pieces with one name are the same piece.
    pub name: Cow<'static, str>,
    /// Forward declarations, prototypes, type definitions, trait dispatch and function bodies.
    /// Every piece's first section precedes any piece's second, so C++ sees no name too early.
    pub sections: [Cow<'static, str>; 5],
}

impl Piece {
    /// Whether this is `Rng::for_stage`, which every operator with an `#[rng]` argument calls.
    pub fn draws(&self) -> bool {
        self.name.starts_with("Rng_for_stage_")
    }
}

/// The pieces that a kernel needs. It displays as C++ that belongs inside `namespace gpu`, after
/// `core.cuh`.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pieces: Vec<Piece>,
    names: HashSet<Cow<'static, str>>,
}

impl Source {
    /// Pieces as one string, which is far cheaper for rustc to compile than an array of them.
    pub fn pack(pieces: &[Piece]) -> String {
        let fields =
            pieces.iter().flat_map(|piece| [&piece.name].into_iter().chain(&piece.sections));
        fields.flat_map(|field| [field, SEPARATOR]).collect()
    }

    /// `add`, for what `pack` gave.
    pub fn add_packed(&mut self, packed: &'static str) {
        let mut fields = packed.split_terminator(SEPARATOR).map(Cow::Borrowed);
        while let Some(name) = fields.next() {
            self.add(&[Piece {
                name,
                sections: std::array::from_fn(|_| fields.next().unwrap_or_default()),
            }]);
        }
    }

    /// Whether any operator draws random numbers.
    pub fn draws(&self) -> bool {
        self.pieces.iter().any(Piece::draws)
    }

    /// Adds the pieces not yet present. A type's piece must follow those of its fields.
    pub fn add(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            if self.names.insert(piece.name.clone()) {
                self.pieces.push(piece.clone());
            }
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in 0..5 {
            for piece in &self.pieces {
                f.write_str(&piece.sections[section])?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
