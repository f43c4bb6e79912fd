// Tuning that is the same for every plan; tuning.rs has the rest. Times are for a filter followed
// by a scan over 2^28 floats on an H100, which takes 590 us with these values.
#pragma once
#include "core.cuh"

namespace gpu::kernel {

// So many groups of 32 tiles are read tile by tile, since their nodes come one wait later.
// 1: 2% slower. 4: 2% slower.
constexpr u32 RECENT_GROUPS = 3;

// How many tiles ahead their nodes are brought into L2. 640, which is evicted again: 8% slower.
constexpr u32 NODES_AHEAD = 256;

// Polling too early delays the stores that it waits for. 0: 3% slower.
constexpr u32 FIRST_POLL_NS = 700;

// Persistent blocks draw one tile in so many from a counter. A histogram with none drawn is 3%
// slower, and with half drawn 2% slower.
constexpr u32 DRAWN_SHARE = 8;

}  // namespace gpu::kernel
