// Reductions. Lanes, warps and tiles all cover aligned powers of two and combine pairwise, so the
// tree is the same perfect binary one whatever the kernel's shape.
#pragma once
#include "items.cuh"
#include "tree.cuh"

namespace gpu::kernel {

template <u32 PORT, class T, class Op> struct Reduction {
  using Tree = Level<PORT, Op, T, bool>;

  // One for each span of a tile.
  static GPU_FN Total<T>* slots() { return shared_array<Total<T>, 32, Reduction>(); }

  // Combines `COUNT` of a thread's nodes, which stand for `span` elements each from position `first`.
  template <u32 COUNT, u32 FROM = 0, class Nodes>
  static GPU_FN Total<T> pairwise(const Block& block, u64 first, u32 span, const Nodes& node) {
    if constexpr (COUNT == 1) {
      return node(FROM);
    } else {
      const auto left = pairwise<COUNT / 2, FROM>(block, first, span, node);
      const auto right = pairwise<COUNT / 2, FROM + COUNT / 2>(block, first, span, node);
      return join<Op>(block, block.index_up_to(first + (FROM + COUNT) * span - 1), left, right);
    }
  }

  template <Order ORDER> static GPU_FN Total<T> of_lane(const Warp& warp, const Items<T, ORDER>& x) {
    const auto item = [&](u32 i) { return Total<T>{x.at[i], x.has(i)}; };
    return pairwise<ITEMS>(warp.block, warp.first + lane_id() * ITEMS, 1, item);
  }

  // The whole warp takes part.
  template <Order ORDER> static GPU_FN void add(const Warp& warp, const Items<T, ORDER>& x) {
    auto total = of_lane(warp, x);
    if (warp.full && ORDER == Order::Source && __all_sync(ALL_LANES, total.count))
      total.value = warp_reduce_full<Op>(warp.block, total.value, warp.first, ITEMS);
    else
      total = warp_reduce<Op>(warp.block, total, warp.first, ITEMS);
    if (lane_id() == 0) slots()[warp.slot] = total;
  }

  // Takes the total of the whole source from the last tile's warp.
  template <class Finish>
  static GPU_FN void conclude(const Block& block, const Total<T>& total, u32 row = 0) {
    if (!block.has_last_tile() || lane_id() != 0) return;
    Option<T> all{};
    if (total.count) all = {1, {total.value}};
    if (block.launch.unfinished) return deliver<PORT>(block, all, row);
    const u64 index = block.len ? block.index_up_to(block.len) : block.launch.first_index;
    deliver<PORT>(block, attempt<Finish>(block, index, all).value, row);
  }

  // Follows a barrier. Each reduction of a kernel goes to a different warp.
  template <class Finish> static GPU_FN void end_tile(const Block& block) {
    if (warp_id() != PORT % WARPS) return;
    Total<T> total{};
    if (lane_id() < block.rounds() * WARPS) total = slots()[lane_id()];
    total = warp_reduce<Op>(block, total, block.tile * block.tile_len(), SPAN);
    conclude<Finish>(block, Tree{block}.climb(shuffle(total, 0)));
  }
};

}  // namespace gpu::kernel
