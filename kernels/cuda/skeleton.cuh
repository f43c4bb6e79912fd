// The loop of every kernel. The assembler writes the `Pipeline`, whose functions call the others.
#pragma once
#include "compact.cuh"
#include "exact.cuh"
#include "reduce.cuh"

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

// The next tile of a persistent block. The whole block takes part.
GPU_FN u32 next_tile(const Block& block, bool is_first) {
  if constexpr (!REDUCES && !LOOKS_BACK) return is_first ? blockIdx.x : block.tile + gridDim.x;
  // A tile that others may wait for must not belong to a block that has yet to start, so blocks
  // draw their tiles in order. The last draw of the launch resets the counter.
  __shared__ u32 drawn;
  __syncthreads();
  if (threadIdx.x == 0)
    drawn = atomicInc(global<u32>(block.launch.zeroed), block.tiles + gridDim.x - 1);
  __syncthreads();
  return drawn;
}

template <class Pipeline> GPU_FN void run(Block& block) {
  if constexpr (!PERSISTENT) {
    block.tile = blockIdx.x;
    if (block.tile < block.tiles) run_tile<Pipeline>(block);
  } else {
    // Bins are merged before their 32-bit counters can overflow.
    constexpr u32 TILES_PER_MERGE = (1u << 31) / (32 * SPAN);
    block.tile = next_tile(block, true);
    while (block.tile < block.tiles) {
      Pipeline::begin(block);
      __syncthreads();
#pragma unroll 1
      for (u32 taken = 0; taken < TILES_PER_MERGE && block.tile < block.tiles; taken++) {
        run_tile<Pipeline>(block);
        block.tile = next_tile(block, false);
      }
      __syncthreads();
      Pipeline::end(block);
      __syncthreads();
    }
  }
}

}  // namespace gpu::kernel
