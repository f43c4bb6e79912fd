//! Pools, queues, recordings and other CUDA code, on both back ends.

mod big;
mod failures;
mod interop;
mod pool;
mod queues;
mod recording;
mod slow;
mod tracing;
