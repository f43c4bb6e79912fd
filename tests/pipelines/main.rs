//! Devices, buffers and pipelines, on both back ends.

mod allocations;
mod big;
mod bins;
mod buffers;
mod environments;
mod factory;
mod faults;
mod filters;
mod forms;
mod mangled_recipes;
mod maps;
mod reductions;
mod results;
mod samples;
mod scans;
mod sources;
mod threads;
