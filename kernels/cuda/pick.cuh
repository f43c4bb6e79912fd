// Stores the elements that have been chosen by their source index.
#pragma once
#include "items.cuh"

namespace gpu::kernel {

constexpr u32 NOT_CHOSEN = ~0u;

// The place in the output of each of this lane's items.
template <class Chosen> GPU_FN Array<u32, ITEMS> find_chosen(const Warp& warp) {
  const Pick& chosen = Chosen::of(warp.block);
  Array<u32, ITEMS> places;
  usize next = 0;
  for (usize end = chosen.len; next < end;) {
    const usize middle = (next + end) / 2;
    if (chosen.sorted[middle]._0 < warp.index(0))
      next = middle + 1;
    else
      end = middle;
  }
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    const bool found = next < chosen.len && chosen.sorted[next]._0 == warp.index(i);
    places.at[i] = found ? chosen.sorted[next++]._1 : NOT_CHOSEN;
  }
  return places;
}

template <class T, u32 PORT>
GPU_FN void pick(const Warp& warp, const Items<T, Order::Source>& x, Array<u32, ITEMS> places) {
  const Port& port = warp.block.launch.ports[PORT];
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (places.at[i] != NOT_CHOSEN && x.has(i))
      global<T>(port.address)[warp.row * port.row_len + places.at[i]] = x.at[i];
  }
}

}  // namespace gpu::kernel
