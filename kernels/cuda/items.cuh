// A lane's elements, and the stages that need no other lane.
#pragma once
#include "fault.cuh"

namespace gpu::kernel {

// What is known of where elements go when they are stored.
enum class Order {
  Source,    // each to its position in the source
  Filtered,  // nothing yet
  Placed,    // what their `Place` says
};

struct Place {
  u64 start;  // the elements kept before this warp's
  u32 count;  // those that this warp kept,
  u32 rank;   // and of them, those before this lane's
  u32 kept;   // a bit for each of this lane's items
  // Known when compiling. `start` is not set until it is found.
  enum { Published, Found, Delivered } state;
};

// Hides where a mask came from. The compiler would otherwise keep each bit that it has tested for
// the next test, in the few registers that are made for flags.
GPU_FN u32 opaque(u32 mask) {
  asm volatile("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(mask));
  return mask;
}

template <class T, Order ORDER> struct Items {
  T at[ITEMS];
  // Whether each item exists, was kept and has not failed. No operator sees the others. Where all
  // are always live the compiler knows, and removes the tests.
  Array<bool, ITEMS> live;
  Place place;

  GPU_FN bool has(u32 item) const { return live.at[item]; }

  // A bit for each live item.
  GPU_FN u32 mask() const {
    u32 bits = 0;
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      if (has(i)) bits |= 1u << i;
    }
    return ORDER == Order::Source ? bits : opaque(bits);
  }
};

GPU_FN Array<bool, ITEMS> flags(u32 mask) {
  Array<bool, ITEMS> live;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) live.at[i] = mask & 1u << i;
  return live;
}

// Which items of this lane are within the source.
GPU_FN Array<bool, ITEMS> existing(const Warp& warp) {
  const int mine = warp.full ? ITEMS : min(int(warp.count) - int(lane_id() * ITEMS), int(ITEMS));
  return flags(mine > 0 ? ~0u >> (32 - mine) : 0);
}

// Applies a function that cannot fail to every item, live or not.
template <class T, Order ORDER, class F> GPU_FN auto project(const Items<T, ORDER>& x, F f) {
  Items<decltype(f(x.at[0])), ORDER> y{{}, x.live, x.place};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) y.at[i] = f(x.at[i]);
  return y;
}

// How far a stage that takes these items advances the stream of random numbers.
template <class Op, class T, Order ORDER>
GPU_FN u64 streams(const Warp& warp, const Items<T, ORDER>&) {
  return streams_of<T>(Op::of(warp.block));
}

template <class Op, class T, Order ORDER>
GPU_FN auto map(const Warp& warp, const Items<T, ORDER>& x, u64 stream = 0) {
  // What is never stored is left undefined, so that the compiler may skip the test instead.
  Items<Output<Op, T>, ORDER> y;
  y.live = x.live, y.place = x.place;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (ORDER != Order::Filtered) y.at[i] = {};
    if (!x.has(i)) continue;
    const auto outcome = attempt<Op>(warp.block, warp.index(i), x.at[i], stream, warp.step);
    y.at[i] = outcome.value;
    if (!outcome.ok) y.live.at[i] = false;
  }
  return y;
}

template <class Op, class T, Order ORDER>
GPU_FN auto filter(const Warp& warp, const Items<T, ORDER>& x, u64 stream = 0) {
  Items<T, Order::Filtered> y{};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    y.at[i] = x.at[i];
    if (!x.has(i)) continue;
    const auto outcome = attempt<Op>(warp.block, warp.index(i), x.at[i], stream, warp.step);
    y.live.at[i] = outcome.ok & outcome.value;
  }
  return y;
}

template <class Op, class T, Order ORDER>
GPU_FN auto filter_map(const Warp& warp, const Items<T, ORDER>& x, u64 stream = 0) {
  Items<decltype(Output<Op, T>{}.Some._0), Order::Filtered> y{};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (!x.has(i)) continue;
    const auto outcome = attempt<Op>(warp.block, warp.index(i), x.at[i], stream, warp.step);
    y.at[i] = outcome.value.Some._0;
    y.live.at[i] = outcome.ok & (outcome.value.tag != 0);
  }
  return y;
}

}  // namespace gpu::kernel
