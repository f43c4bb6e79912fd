//! Step loops and their observers, on both back ends.

mod loops;
mod observers;
mod pendulum;
mod run_time;
