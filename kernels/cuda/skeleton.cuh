// The loop of every kernel. The assembler writes the `Pipeline`, whose functions call the others.
#pragma once
#include "compact.cuh"
#include "exact.cuh"
#include "loop.cuh"
#include "pick.cuh"
#include "series.cuh"

namespace gpu::kernel {

template <class Pipeline> GPU_FN void run_tile(Block& block) {
#pragma unroll 1
  for (u32 round = 0; round < block.rounds(); round++) {
    const u64 start = block.tile * block.tile_len() + round * THREADS * ITEMS;
    const u32 slot = round * WARPS + warp_id();
    const u64 first = start + warp_id() * SPAN;
    // Two copies of the pipeline, so that the usual one tests no bounds.
    if (start + THREADS * ITEMS <= block.len) [[likely]] {
      Pipeline::round({block, slot, first, SPAN, true});
    } else {
      Pipeline::round({block, slot, first,
                       first < block.len ? u32(min(block.len - first, u64(SPAN))) : 0, false});
    }
  }
  if (REDUCES) __syncthreads();
  Pipeline::end_tile(block);
}

// The tiles of a persistent block. The first are dealt out in turn, which needs no barrier. The
// rest are drawn from a counter, so that all blocks end together.
struct Deck {
  u32 dealt;

  // A tile that others may wait for must not belong to a block that has yet to start, so then all
  // are drawn. So they are for a loop, whose tiles take unequal times.
  GPU_FN explicit Deck(const Block& block)
      : dealt(REDUCES || LOOKS_BACK || LOOPS ? 0
                                    : (block.tiles - block.tiles / DRAWN_SHARE + gridDim.x - 1) /
                                          gridDim.x * gridDim.x) {}

  // `turn` is the tile that dealing would give next. The whole block takes part.
  GPU_FN u32 take(const Block& block, u32 turn) const {
    if (turn < dealt || dealt >= block.tiles) return turn;
    __shared__ u32 drawn;
    __syncthreads();
    // Every block draws once in vain, and the last to do so resets the counter.
    const u32 draws = block.tiles - dealt + gridDim.x;
    if (threadIdx.x == 0) drawn = atomicInc(global<u32>(block.launch.zeroed), draws - 1);
    __syncthreads();
    return dealt + drawn;
  }
};

template <class Pipeline> GPU_FN void run(Block& block) {
  if constexpr (!PERSISTENT) {
    block.tile = blockIdx.x;
    if (block.tile < block.tiles) run_tile<Pipeline>(block);
  } else {
    // Bins are merged before their 32-bit counters can overflow.
    constexpr u32 TILES_PER_MERGE = (1u << 31) / (32 * SPAN);
    const Deck deck(block);
    block.tile = deck.take(block, blockIdx.x);
    while (block.tile < block.tiles) {
      Pipeline::begin(block);
      __syncthreads();
#pragma unroll 1
      for (u32 taken = 0; taken < TILES_PER_MERGE && block.tile < block.tiles; taken++) {
        run_tile<Pipeline>(block);
        block.tile = deck.take(block, block.tile + gridDim.x);
      }
      __syncthreads();
      Pipeline::end(block);
      __syncthreads();
    }
  }
}

}  // namespace gpu::kernel
