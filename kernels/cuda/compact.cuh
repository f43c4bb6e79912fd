// Stores filtered elements without gaps. The whole block takes part.
//
// The operators between the last filter and the store run here, once the gaps are closed: then
// every lane has work, however few elements were kept.
#pragma once
#include "memory.cuh"
#include "scan.cuh"

namespace gpu::kernel {

// Runs operators in turn until one fails. `Out` is what the last one gives.
template <class Out, class T> GPU_FN Out attempt_all(const Block&, u64, const T& x) { return x; }

template <class Out, class Op, class... Rest, class T>
GPU_FN Out attempt_all(const Block& block, u64 index, const T& x) {
  const auto outcome = attempt<Op>(block, index, x);
  return outcome.ok ? attempt_all<Out, Rest...>(block, index, outcome.value) : Out{};
}

// Finds the source of an element from its rank among those that the warp kept. The compiler drops
// the search if nothing asks for the index.
struct Origins {
  const Warp& warp;
  uint2* lanes = shared_array<uint2, THREADS, Origins>() + 32 * warp_id();

  GPU_FN Origins(const Warp& warp, const Place& place) : warp(warp) {
    lanes[lane_id()] = {place.rank, place.kept};
  }

  GPU_FN u64 index(u32 rank) const {
    u32 lane = 0, item = 0;
#pragma unroll
    for (u32 step = 16; step > 0; step /= 2) lane += lanes[lane + step].x <= rank ? step : 0;
    const uint2 found = lanes[lane];
#pragma unroll
    for (u32 step = ITEMS / 2; step > 0; step /= 2) {
      item += found.x + __popc(found.y & ((1u << (item + step)) - 1)) <= rank ? step : 0;
    }
    return warp.block.launch.first_index + warp.first + lane * ITEMS + item;
  }
};

// Calls `write(byte, item)` for each item kept, with its offset in an array of `Out`.
template <class Out, class T, class Write>
GPU_FN void for_kept(const Items<T, Order::Placed>& x, Write write) {
  const u32 kept = opaque(x.place.kept);
  u32 byte = x.place.rank * sizeof(Out);
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (!(kept & 1u << i)) continue;
    write(byte, x.at[i]);
    byte += sizeof(Out);
  }
}

// Applies `Ops` and stores the results. What does not fit in the buffer is not written.
template <class Out, u32 PORT, u32 COUNT_PORT, class... Ops, class T>
GPU_FN void compact(const Warp& warp, const Items<T, Order::Placed>& x, Place& place);

template <class Out, u32 PORT, u32 COUNT_PORT, class Op, class... Rest, class T>
GPU_FN void map_then_compact(const Warp& warp, const Items<T, Order::Placed>& x, Place& place) {
  compact<Out, PORT, COUNT_PORT, Rest...>(warp, map<Op>(warp, x), place);
}

template <class Out, u32 PORT, u32 COUNT_PORT, class... Ops, class T>
GPU_FN void compact(const Warp& warp, const Items<T, Order::Placed>& x, Place& place) {
  const auto destination = [&] {
    settle<COUNT_PORT>(warp.block, place);
    const Port& port = warp.block.launch.ports[PORT];
    const u32 room = place.start < port.len ? min(u64(place.count), port.len - place.start) : 0;
    return Extent(port.address + place.start * sizeof(Out), room * sizeof(Out));
  };

  if constexpr (sizeof...(Ops) > 0 && (IS_HUGE<Out> || sizeof(Out) % sizeof(T) > 0)) {
    // An element cannot wait in the place of its result.
    map_then_compact<Out, PORT, COUNT_PORT, Ops...>(warp, x, place);
  } else if constexpr (IS_HUGE<Out>) {
    const Extent to = destination();
    for_kept<Out>(x, [&](u32 byte, const T& item) {
      if (to.begin + byte < to.end) *global<Out>(to.base + to.begin + byte) = item;
    });
  } else {
    // All this goes on while earlier tiles publish their counts.
    const Staging<Out> staging(0);
    __syncwarp();
    for_kept<Out>(x, [&](u32 byte, const T& item) { staging.write(byte, item); });
    if constexpr (sizeof...(Ops) > 0) {
      const Origins origins(warp, x.place);
      __syncwarp();
#pragma unroll 2
      for (u32 rank = lane_id(); rank < x.place.count; rank += 32) {
        const T item = staging.template read<T>(rank * sizeof(Out));
        staging.write(rank * sizeof(Out),
                      attempt_all<Out, Ops...>(warp.block, origins.index(rank), item));
      }
    }
    __syncwarp();
    staging.flush(destination());
  }
}

}  // namespace gpu::kernel
