//! Stencils on both back ends, against plain loops and against known physics.

mod faults;
mod grids;
mod physics;
mod reference;
mod runs;
