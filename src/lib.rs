//! Support code for the tests, examples and benchmarks.
