//! The macros of gpu-ops.
