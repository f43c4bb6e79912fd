// Scans, and the placing of filtered elements, which is a scan of their number. The whole block
// takes part in every function, and each has two barriers.
#pragma once
#include "items.cuh"
#include "tree.cuh"

namespace gpu::kernel {

// Enough for the 2^31 tiles that a grid can have.
constexpr u32 LEVELS = 7;

template <class T, class Count> struct Prefix {
  Total<T, Count> total;  // of all the elements before this lane's
  Place place;
};

// `mine` is the total of this lane's items, and `kept` says which they are.
template <u32 PORT, class Op, class Count, class T>
GPU_FN Prefix<T, Count> look_back(const Warp& warp, const T& mine, u32 kept) {
  using Node = Total<T, Count>;
  __shared__ Total<T, u32> warps[WARPS];  // each one's total, and then the total before it
  __shared__ Node elders[LEVELS];         // at each level of the tree, the total before the tile
  const Block& block = warp.block;
  // A fault here is blamed on the tile's end. The element that causes it fails too, and is lower.
  const u64 index = block.index_up_to((block.tile + 1) * block.tile_len() - 1);

  const auto through_lane = warp_scan<Op>(block, Total<T, u32>{mine, u32(__popc(kept))}, index);
  if (lane_id() == 31) warps[warp_id()] = through_lane;
  const Total<T, u32> before_lane{shuffle(through_lane.value, lane_id() - 1), through_lane.count - __popc(kept)};
  const u32 count = shuffle(through_lane.count, 31);
  __syncthreads();

  if (warp_id() == WARPS - 1) {
    const auto through = warp_scan<Op, WARPS>(block, warps[lane_id() % WARPS], index);
    const auto all = shuffle(through, WARPS - 1);
    __syncwarp();
    if (lane_id() < WARPS) warps[(lane_id() + 1) % WARPS] = {through.value, lane_id() + 1 < WARPS ? through.count : 0};
    if (!block.has_last_tile()) Level<PORT, Op, T, Count>{block}.climb({all.value, Count(all.count)});
  }
  const u32 levels = (36 - __clz(block.tile)) / 5;
#pragma unroll 1
  for (u32 height = warp_id(); height < levels; height += WARPS) {
    Level<PORT, Op, T, Count> level{block};
#pragma unroll 1
    for (u32 i = 0; i < height; i++) level.ascend();
    const Node total = level.gather({});
    if (lane_id() == 0) elders[height] = total;
  }
  __syncthreads();

  Node before_warp{warps[warp_id()].value, Count(warps[warp_id()].count)};
#pragma unroll 1
  for (u32 height = 0; height < levels; height++) before_warp = join<Op>(block, index, elders[height], before_warp);
  return {join<Op>(block, index, before_warp, {before_lane.value, Count(before_lane.count)}),
          {before_warp.count, count, before_lane.count, kept}};
}

template <bool COUNTS> struct CountOf { using Type = bool; };
template <> struct CountOf<true> { using Type = u64; };

// With an `Initial` the scan is exclusive. After a filter it places the elements on the way.
template <u32 PORT, class Op, class... Initial, class T, Order ORDER>
GPU_FN auto scan(const Warp& warp, const Items<T, ORDER>& x) {
  constexpr bool EXCLUSIVE = sizeof...(Initial) > 0, FILTERED = ORDER != Order::Source;
  using Count = typename CountOf<FILTERED>::Type;
  const Block& block = warp.block;

  const u32 kept = x.mask();
  T local[ITEMS];
  Total<T> running{};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (EXCLUSIVE) local[i] = running.value;
    running = join<Op>(block, warp.index(i), running, {x.at[i], x.has(i)});
    if (!EXCLUSIVE) local[i] = running.value;
  }

  const auto prefix = look_back<PORT, Op, Count>(warp, running.value, kept);
  Total<T> before{prefix.total.value, prefix.total.count != 0};
  if (kept) ((before = join<Op>(block, warp.index(0), {Initial::of(block), true}, before)), ...);

  Items<T, FILTERED ? Order::Placed : ORDER> y;
  y.live = flags(FILTERED ? opaque(kept) : kept), y.place = prefix.place;
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (!FILTERED) y.at[i] = {};
    const bool has_local = !EXCLUSIVE || kept & ((1u << i) - 1);
    if (y.has(i)) y.at[i] = combine<Op>(block, warp.index(i), before.value, before.count, local[i], has_local);
  }
  return y;
}

// Finds where each element goes, unless a scan has, and delivers their number.
template <u32 PORT, class T, Order ORDER> GPU_FN auto place(const Warp& warp, const Items<T, ORDER>& x) {
  Items<T, Order::Placed> y{{}, x.live, x.place};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) y.at[i] = x.at[i];
  if constexpr (ORDER != Order::Placed) {
    y.place = look_back<PORT, NoOperator, u64>(warp, Unit{}, x.mask()).place;
  }
  if (warp.block.has_last_tile() && threadIdx.x == THREADS - 1) {
    deliver<PORT>(warp.block, y.place.start + y.place.count);
  }
  return y;
}

}  // namespace gpu::kernel
