//! The examples, against what theory says of them.
#![allow(clippy::duplicate_mod, reason = "each example brings the common module")]

mod ion_trap;
mod ode_sweep;
mod option_pricing;
