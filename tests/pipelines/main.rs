//! Devices, buffers and pipelines, on both back ends.

mod buffers;
