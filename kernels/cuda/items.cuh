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
};

template <class T, Order ORDER> struct Items {
  T at[ITEMS];
  // A bit for each item that exists, was kept and has not failed. No operator sees the others.
  // Where every bit is always set the compiler knows, and removes the tests.
  u32 live;
  Place place;

  GPU_FN bool has(u32 item) const { return live >> item & 1; }
};

// The items of this lane that are within the source.
GPU_FN u32 existing(const Warp& warp) {
  const int mine = warp.full ? ITEMS : min(int(warp.count) - int(lane_id() * ITEMS), int(ITEMS));
  return mine > 0 ? ~0u >> (32 - mine) : 0;
}

// Applies a function that cannot fail to every item, live or not.
template <class T, Order ORDER, class F> GPU_FN auto project(const Items<T, ORDER>& x, F f) {
  Items<decltype(f(x.at[0])), ORDER> y{{}, x.live, x.place};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) y.at[i] = f(x.at[i]);
  return y;
}

template <class Op, class T, Order ORDER>
GPU_FN auto map(const Warp& warp, const Items<T, ORDER>& x) {
  Items<Output<Op, T>, ORDER> y{{}, x.live, x.place};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (!x.has(i)) continue;
    const auto outcome = attempt<Op>(warp.block, warp.index(i), x.at[i]);
    y.at[i] = outcome.value;
    if (!outcome.ok) y.live &= ~(1u << i);
  }
  return y;
}

template <class T, Order ORDER, Order ANY>
GPU_FN auto keep(const Items<T, ORDER>& x, const Items<bool, ANY>& verdicts) {
  Items<T, Order::Filtered> y{};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    y.at[i] = x.at[i];
    if (verdicts.at[i]) y.live |= 1u << i;
  }
  y.live &= verdicts.live;
  return y;
}

template <class Op, class T, Order ORDER>
GPU_FN auto filter(const Warp& warp, const Items<T, ORDER>& x) {
  return keep(x, map<Op>(warp, x));
}

template <class Op, class T, Order ORDER>
GPU_FN auto filter_map(const Warp& warp, const Items<T, ORDER>& x) {
  const auto options = map<Op>(warp, x);
  return keep(project(options, [](const auto& option) { return option.Some._0; }),
              project(options, [](const auto& option) { return option.tag != 0; }));
}

}  // namespace gpu::kernel
