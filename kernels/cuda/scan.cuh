// Scans, and the placing of filtered elements, which is a scan of their number.
#pragma once
#include "items.cuh"
#include "tree.cuh"
#include "tuning.cuh"

namespace gpu::kernel {

// Finds the total of all that precedes a warp, in two steps between which there is time for other
// work. The whole block takes part in each, and each has one barrier.
template <u32 PORT, class Op, class T, class Count> struct LookBack {
  using Node = Total<T, Count>;
  using Tiles = Level<PORT, Op, T, Count>;
  // Enough for the 2^31 tiles that a grid can have.
  static constexpr u32 LEVELS = 7;

  // Each warp's total, and then the total before it in the tile.
  static GPU_FN Total<T, u32>* warps() { return shared_array<Total<T, u32>, WARPS, LookBack>(); }

  // A fault here is blamed on the tile's end. The element that causes it fails too, and is lower.
  static GPU_FN u64 blamed(const Block& block) {
    return block.index_up_to((block.tile + 1) * block.tile_len() - 1);
  }

  // Takes the total of this lane's items, and returns that of the lanes before it.
  static GPU_FN Total<T, u32> publish(const Block& block, const Total<T, u32>& mine,
                                      u32& warp_count) {
    const auto through_lane = warp_scan<Op>(block, mine, blamed(block));
    if (lane_id() == 31) warps()[warp_id()] = through_lane;
    warp_count = shuffle(through_lane.count, 31);
    const Total<T, u32> before_lane{shuffle(through_lane.value, lane_id() - 1),
                                    through_lane.count - mine.count};
    __syncthreads();

    if (warp_id() == WARPS - 1) {
      auto through = warp_scan<Op, WARPS>(block, warps()[lane_id() % WARPS], blamed(block));
      const auto all = shuffle(through, WARPS - 1);
      if (!block.has_last_tile()) Tiles{block}.climb({all.value, Count(all.count)});
      if (lane_id() == WARPS - 1) through.count = 0;
      __syncwarp();
      if (lane_id() < WARPS) warps()[(lane_id() + 1) % WARPS] = through;
      if (block.tile % 32 == 0) {
        Tiles level{block};
        level.prefetch(NODES_AHEAD);
        level.ascend();
        level.prefetch(32);
      }
    }
    return before_lane;
  }

  // Returns the total before this warp. The warps share out the parts of it, latest first: the
  // tile's own group, whole recent groups tile by tile, and then a part for each higher level.
  static GPU_FN Node wait(const Block& block) {
    Node* parts = shared_array<Node, RECENT_GROUPS + LEVELS, LookBack>();
    const u32 recent = min(RECENT_GROUPS, block.tile / 32);
    const u32 count = recent + (36 - __clz((block.tile - 32 * recent) | 1)) / 5;
#pragma unroll 1
    for (u32 part = warp_id(); part < count; part += WARPS) {
      Tiles level{block};
      level.node -= 32 * min(part, recent);
#pragma unroll 1
      for (u32 i = recent; i < part; i++) level.ascend();
      const Node total = level.gather(0 < part && part <= recent ? 32 : level.node % 32, {});
      if (lane_id() == 0) parts[part] = total;
    }
    __syncthreads();

    Node before{warps()[warp_id()].value, Count(warps()[warp_id()].count)};
#pragma unroll 1
    for (u32 part = 0; part < count; part++)
      before = join<Op>(block, blamed(block), parts[part], before);
    return before;
  }
};

template <bool COUNTS> struct CountOf {
  using Type = bool;
};
template <> struct CountOf<true> {
  using Type = u64;
};

// With an `Initial` the scan is exclusive. After a filter it places the elements on the way. The
// whole block takes part.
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

  using Earlier = LookBack<PORT, Op, T, Count>;
  Items<T, FILTERED ? Order::Placed : ORDER> y;
  const auto lanes = Earlier::publish(block, {running.value, u32(__popc(kept))}, y.place.count);
  if (block.tile >= NODES_AHEAD) __nanosleep(FIRST_POLL_NS);
  const auto warps = Earlier::wait(block);
  auto before = join<Op>(block, Earlier::blamed(block), Total<T>{warps.value, warps.count != 0},
                         {lanes.value, lanes.count != 0});
  if (kept) ((before = join<Op>(block, warp.index(0), {Initial::of(block), true}, before)), ...);

  y.place = {warps.count, y.place.count, lanes.count, kept, Place::Found};
  y.live = flags(FILTERED ? opaque(kept) : kept);
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) {
    if (!FILTERED) y.at[i] = {};
    const bool has_local = !EXCLUSIVE || kept & ((1u << i) - 1);
    if (y.has(i))
      y.at[i] = combine<Op>(block, warp.index(i), before.value, before.count, local[i], has_local);
  }
  return y;
}

template <u32 PORT> using Counting = LookBack<PORT, NoOperator, Unit, u64>;

// Starts to find where each element goes, unless a scan has. The whole block takes part.
template <u32 PORT, class T, Order ORDER>
GPU_FN auto place(const Warp& warp, const Items<T, ORDER>& x) {
  Items<T, Order::Placed> y{{}, x.live, x.place};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) y.at[i] = x.at[i];
  if constexpr (ORDER != Order::Placed) {
    y.place.kept = x.mask();
    y.place.rank =
        Counting<PORT>::publish(warp.block, {{}, u32(__popc(y.place.kept))}, y.place.count).count;
    y.place.state = Place::Published;
  }
  return y;
}

// Completes what `place` started, and delivers the number of elements. The whole block takes part.
template <u32 PORT> GPU_FN void settle(const Block& block, Place& place) {
  if (place.state == Place::Published) place.start = Counting<PORT>::wait(block).count;
  if (place.state != Place::Delivered && block.has_last_tile() && threadIdx.x == THREADS - 1) {
    deliver<PORT>(block, place.start + place.count);
  }
  place.state = Place::Delivered;
}

}  // namespace gpu::kernel
