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
    const auto total = warp_reduce<Op>(warp.block, of_lane(warp, x), warp.first, ITEMS);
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

  // An observer has a tree for each row.
  static GPU_FN Tree tree_of(const Block& block, u32 row) {
    Tree tree{block};
    tree.memory += row * block.launch.ports[PORT].row_len / 8;
    return tree;
  }

  // The total of each thread, for one row. It is aligned so that a lane reads several at once.
  struct alignas(16) alignas(T) Noted {
    T values[THREADS];
    bool present[THREADS];
  };

  // Within a loop, which should not wait for other blocks: publishes the tile's total, and no more.
  // The whole block takes part. Threads only note their own totals, until there is a row of them for
  // each warp to combine: that costs an eighth as many shuffles and barriers.
  template <Order ORDER> static GPU_FN void observe(const Warp& warp, const Items<T, ORDER>& x) {
    const Block& block = warp.block;
    Noted* noted = shared_array<Noted, WARPS, Reduction>();
    const u32 turn = warp.row % WARPS;
    // After a fault the result is void, so it does no harm to count an element that failed.
    const bool all_present = warp.full && ORDER == Order::Source;
    const Total<T> own = of_lane(warp, x);
    noted[turn].values[threadIdx.x] = own.value;
    if (!all_present) noted[turn].present[threadIdx.x] = own.count;
    if (turn != WARPS - 1 && warp.row + 1 != u32(block.launch.ports[PORT].len)) [[likely]]
      return;
    __syncthreads();
    if (warp_id() <= turn) {
      const u64 start = block.tile * block.tile_len();
      const Noted& mine = noted[warp_id()];
      const auto node = [&](u32 i) {
        const u32 thread = lane_id() * WARPS + i;
        return Total<T>{mine.values[thread], all_present || mine.present[thread]};
      };
      auto total = pairwise<WARPS>(block, start + lane_id() * WARPS * ITEMS, ITEMS, node);
      total = warp_reduce<Op>(block, total, start, WARPS * ITEMS);
      tree_of(block, warp.row - turn + warp_id()).publish(shuffle(total, 0));
    }
    __syncthreads();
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
