// A reduction within a loop, with a result for each row. It has the tree of any other, but a loop
// should not wait for other blocks: so tiles only publish their totals, and a second kernel climbs.
#pragma once
#include "reduce.cuh"

namespace gpu::kernel {

template <u32 PORT, class T, class Op> struct Series : Reduction<PORT, T, Op> {
  using Base = Reduction<PORT, T, Op>;
  using Tree = typename Base::Tree;

  static GPU_FN Tree tree_of(const Block& block, u32 row) {
    Tree tree{block};
    tree.memory += row * block.launch.ports[PORT].row_len / 8;
    return tree;
  }

  // The total of each thread, for one row. Threads read 16 bytes at once from a row each, and the
  // padding puts those in different banks.
  struct alignas(16) alignas(T) Noted {
    T values[THREADS];
    bool present[THREADS + 16];
  };

  // Threads only note their own totals, until a batch of rows is complete. Shuffling them at every
  // step would take as long as a cheap step does. The whole block takes part.
  template <Order ORDER> static GPU_FN void add(const Warp& warp, const Items<T, ORDER>& x) {
    Noted* noted = shared_array<Noted, NOTED_ROWS, Series>();
    const u32 turn = warp.row % NOTED_ROWS;
    // After a fault the result is void, so it does no harm to count an element that failed.
    const bool all_present = warp.full && ORDER == Order::Source;
    const Total<T> own = Base::of_lane(warp, x);
    noted[turn].values[threadIdx.x] = own.value;
    if (!all_present) noted[turn].present[threadIdx.x] = own.count;
    if (turn == NOTED_ROWS - 1 || warp.row + 1 == u32(warp.block.launch.ports[PORT].len))
        [[unlikely]]
      publish_batch(warp.block, noted, warp.row - turn, turn + 1, all_present);
  }

  // Each thread combines a run of one row's totals, and then the runs pair up, level by level.
  static GPU_FN void publish_batch(const Block& block, Noted* noted, u32 first_row, u32 rows,
                                   bool all_present) {
    const u32 row = threadIdx.x % NOTED_ROWS, first = threadIdx.x / NOTED_ROWS * NOTED_ROWS;
    const u64 start = block.tile * block.tile_len() + first * ITEMS;
    T* values = noted[row].values + first;
    bool* present = noted[row].present + first;
    const auto node = [&](u32 i) { return Total<T>{values[i], all_present || present[i]}; };
    Total<T> total{};
    __syncthreads();
    if (row < rows) total = Base::template pairwise<NOTED_ROWS>(block, start, ITEMS, node);
#pragma unroll
    for (u32 run = NOTED_ROWS; run < THREADS; run *= 2) {
      if (first % (2 * run) == run) *values = total.value, *present = total.count;
      __syncthreads();
      if (first % (2 * run) == 0 && row < rows)
        total = join<Op>(block, block.index_up_to(start + 2 * run * ITEMS - 1), total, node(run));
    }
    if (threadIdx.x < rows) tree_of(block, first_row + row).publish_alone(total);
    __syncthreads();
  }

  // A kernel of its own, which follows the loop's. For each row, a warp stands in for the last of
  // each 32 tiles.
  template <class Finish> static GPU_FN void finish(Block block) {
    const u32 groups = (block.tiles + 31) / 32;
    const u32 mine = blockIdx.x * (blockDim.x / 32) + warp_id(), row = mine / groups;
    if (row >= block.launch.ports[PORT].len) return;
    block.tile = min(mine % groups * 32 + 31, block.tiles - 1);
    Tree tree = tree_of(block, row);
    const Total<T> total = shuffle(tree.gather(block.tile % 32 + 1, {}), 0);
    tree.ascend();
    Base::template conclude<Finish>(block, tree.climb(total), row);
  }
};

}  // namespace gpu::kernel
