// Reductions. Lanes, warps and tiles all cover aligned powers of two and combine pairwise, so the
// tree is the same perfect binary one whatever the kernel's shape.
#pragma once
#include "items.cuh"
#include "tree.cuh"

namespace gpu::kernel {

template <u32 PORT, class T, class Op> struct Reduction {
  // One for each span of a tile.
  static GPU_FN Total<T>* slots() { return shared_array<Total<T>, 32, Reduction>(); }

  template <u32 FIRST, u32 COUNT, Order ORDER>
  static GPU_FN Total<T> pairwise(const Warp& warp, const Items<T, ORDER>& x) {
    if constexpr (COUNT == 1) {
      return {x.at[FIRST], x.has(FIRST)};
    } else {
      const auto left = pairwise<FIRST, COUNT / 2>(warp, x);
      const auto right = pairwise<FIRST + COUNT / 2, COUNT / 2>(warp, x);
      const u64 last = warp.first + lane_id() * ITEMS + FIRST + COUNT - 1;
      return join<Op>(warp.block, warp.block.index_up_to(last), left, right);
    }
  }

  // The whole warp takes part.
  template <Order ORDER> static GPU_FN void add(const Warp& warp, const Items<T, ORDER>& x) {
    const auto total = warp_reduce<Op>(warp.block, pairwise<0, ITEMS>(warp, x), warp.first, ITEMS);
    if (lane_id() == 0) slots()[warp.slot] = total;
  }

  // Follows a barrier. Each reduction of a kernel goes to a different warp.
  template <class Finish> static GPU_FN void end_tile(const Block& block) {
    if (warp_id() != PORT % WARPS) return;
    Total<T> total{};
    if (lane_id() < block.rounds() * WARPS) total = slots()[lane_id()];
    total = warp_reduce<Op>(block, total, block.tile * block.tile_len(), SPAN);
    total = Level<PORT, Op, T, bool>{block}.climb(shuffle(total, 0));
    if (block.has_last_tile() && lane_id() == 0) {
      Option<T> all{};
      if (total.count) all = {1, {total.value}};
      if (block.launch.unfinished) return deliver<PORT>(block, all);
      const u64 index = block.len ? block.index_up_to(block.len) : block.launch.first_index;
      deliver<PORT>(block, attempt<Finish>(block, index, all).value);
    }
  }
};

}  // namespace gpu::kernel
