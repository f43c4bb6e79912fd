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

// `mine` is the total of this lane's `live` items.
template <u32 PORT, class Op, class Count, class T>
GPU_FN Prefix<T, Count> look_back(const Warp& warp, const T& mine, u32 live) {
  using Node = Total<T, Count>;
  static_assert(LEVELS + WARPS <= 32);
  // In the order of the source: what precedes the tile at each level, then the tile's own warps.
  __shared__ Node totals[LEVELS + WARPS];
  const Block& block = warp.block;
  // A fault here is blamed on the tile's end. The element that causes it fails too, and is lower.
  const u64 end = (block.tile + 1) * block.tile_len(), index = block.index_up_to(end - 1);

  const auto through_lane = warp_scan<Op>(block, Total<T, u32>{mine, u32(__popc(live))}, index);
  if (lane_id() == 31) totals[LEVELS + warp_id()] = {through_lane.value, Count(through_lane.count)};
  const u32 rank = through_lane.count - __popc(live);
  const Node before_lane{shuffle(through_lane.value, lane_id() - 1), Count(rank)};
  __syncthreads();

  if (warp_id() == WARPS - 1 && !block.has_last_tile()) {
    const Node own = lane_id() < WARPS ? totals[LEVELS + lane_id()] : Node{};
    Level<PORT, Op, T, Count>{block}.climb(warp_reduce<Op>(block, own, end, 0));
  }
#pragma unroll 1
  for (u32 height = warp_id(); height < LEVELS; height += WARPS) {
    Node elders{};
    if ((block.tile >> 5 * height) % 32 > 0) {
      Level<PORT, Op, T, Count> level{block};
#pragma unroll 1
      for (u32 i = 0; i < height; i++) level.ascend();
      elders = level.gather({});
    }
    if (lane_id() == 0) totals[LEVELS - 1 - height] = elders;
  }
  __syncthreads();

  const Node earlier = lane_id() < LEVELS + warp_id() ? totals[lane_id()] : Node{};
  const Node before_warp = shuffle(warp_reduce<Op>(block, earlier, end, 0), 0);
  const u32 count = totals[LEVELS + warp_id()].count;
  return {join<Op>(block, index, before_warp, before_lane), {before_warp.count, count, rank, live}};
}

template <bool COUNTS> struct CountOf { using Type = bool; };
template <> struct CountOf<true> { using Type = u64; };

// With an `Initial` the scan is exclusive. After a filter it places the elements on the way.
template <u32 PORT, class Op, class... Initial, class T, Order ORDER>
GPU_FN auto scan(const Warp& warp, const Items<T, ORDER>& x) {
  constexpr bool EXCLUSIVE = sizeof...(Initial) > 0, FILTERED = ORDER != Order::Source;
  using Count = typename CountOf<FILTERED>::Type;
  const Block& block = warp.block;

  Items<T, FILTERED ? Order::Placed : ORDER> y{{}, x.live};
  Total<T> running{};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (EXCLUSIVE) y.at[i] = running.value;
    running = join<Op>(block, warp.index(i), running, {x.at[i], x.has(i)});
    if (!EXCLUSIVE) y.at[i] = running.value;
  }

  const auto prefix = look_back<PORT, Op, Count>(warp, running.value, x.live);
  y.place = prefix.place;
  Total<T> before{prefix.total.value, prefix.total.count != 0};
  if (x.live) ((before = join<Op>(block, warp.index(0), {Initial::of(block), true}, before)), ...);
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    const bool has_local = !EXCLUSIVE || x.live & ((1u << i) - 1);
    y.at[i] = x.has(i) ? join<Op>(block, warp.index(i), before, {y.at[i], has_local}).value : T{};
  }
  return y;
}

// Finds where each element goes, unless a scan has, and delivers their number.
template <u32 PORT, class T, Order ORDER> GPU_FN auto place(const Warp& warp, const Items<T, ORDER>& x) {
  Items<T, Order::Placed> y{{}, x.live, x.place};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) y.at[i] = x.at[i];
  if constexpr (ORDER != Order::Placed) {
    y.place = look_back<PORT, NoOperator, u64>(warp, Unit{}, x.live).place;
  }
  if (warp.block.has_last_tile() && threadIdx.x == THREADS - 1) {
    deliver<PORT>(warp.block, y.place.start + y.place.count);
  }
  return y;
}

}  // namespace gpu::kernel
