//! Each part of the language, pushed further than the conformance programs push it.

mod closures;
mod constants;
mod foreign_numbers;
mod iterators;
mod known_faults;
mod literal_tables;
mod order;
mod patterns;
mod results;
mod traits;
mod vectors;
