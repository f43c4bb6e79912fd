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

  // Gives every lane the total of the tile whose slots start at `first`. It follows a barrier.
  static GPU_FN Total<T> tile_total(const Block& block, u32 first = 0) {
    Total<T> total{};
    if (lane_id() < block.rounds() * WARPS) total = slots()[first + lane_id()];
    return shuffle(warp_reduce<Op>(block, total, block.tile * block.tile_len(), SPAN), 0);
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

  // Each reduction of a kernel goes to a different warp.
  template <class Finish> static GPU_FN void end_tile(const Block& block) {
    if (warp_id() != PORT % WARPS) return;
    conclude<Finish>(block, Tree{block}.climb(tile_total(block)));
  }

  // An observer has a tree for each row.
  static GPU_FN Tree tree_of(const Block& block, u32 row) {
    Tree tree{block};
    tree.memory += row * block.launch.ports[PORT].row_len / 8;
    return tree;
  }

  // Within a loop, which should not wait for other blocks: publishes the tile's total, and no more.
  // The whole block takes part. Rows alternate between two sets of slots, so one barrier is enough.
  template <Order ORDER> static GPU_FN void observe(Warp warp, const Items<T, ORDER>& x) {
    static_assert(2 * WARPS <= 32);
    const u32 first = warp.row % 2 * WARPS;
    warp.slot += first;
    add(warp, x);
    __syncthreads();
    // Taking turns spreads this over the multiprocessor's schedulers.
    if (warp_id() == warp.row % WARPS)
      tree_of(warp.block, warp.row).publish(tile_total(warp.block, first));
  }

  // A kernel of its own, which follows the loop's. For each row, a warp stands in for the last of
  // each 32 tiles.
  template <class Finish> static GPU_FN void finish_rows(Block block) {
    const u32 groups = (block.tiles + 31) / 32;
    const u32 mine = blockIdx.x * (blockDim.x / 32) + warp_id(), row = mine / groups;
    if (row >= block.launch.ports[PORT].len) return;
    block.tile = min(mine % groups * 32 + 31, block.tiles - 1);
    Tree tree = tree_of(block, row);
    const Total<T> total = shuffle(tree.gather(block.tile % 32 + 1, {}), 0);
    tree.ascend();
    conclude<Finish>(block, tree.climb(total), row);
  }
};

}  // namespace gpu::kernel
