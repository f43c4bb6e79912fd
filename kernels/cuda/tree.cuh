// How blocks pass totals to later blocks, and results to the host.
//
// Tiles are the leaves of a tree with 32 children to a node. The block with a node's last tile
// waits for the other children and publishes the node. So values associate the same way on every
// run, and no chain of waits is longer than the tree is high. A block waits only for earlier tiles,
// whose blocks have started; and a block publishes even if its operators failed.
#pragma once
#include "total.cuh"

namespace gpu::kernel {

// Four bytes under the launch's ticket. They arrive together, so they need no fence, and what
// earlier launches left needs no clearing.
GPU_FN u64 tag(const Block& block, u32 word) { return u64(block.launch.ticket) << 32 | word; }

// Writes a result. One thread does this.
template <u32 PORT, class T> GPU_FN void deliver(const Block& block, const T& result) {
  const Port& port = block.launch.ports[PORT];
  if (port.mailbox) {
    const auto words = to_words(result);
#pragma unroll
    for (u32 i = 0; i < WORDS_IN<T>; i++) global<volatile u64>(port.mailbox)[i] = tag(block, words.at[i]);
  }
  if (port.address) *global<T>(port.address) = result;
}

// One level of the tree, seen from a block's tile. A whole warp takes part in every function.
template <u32 PORT, class Op, class T, class Count> struct Level {
  using Node = Total<T, Count>;
  static constexpr u32 VALUE_WORDS = IS_SAME<T, Unit> ? 0 : WORDS_IN<T>;
  static constexpr u32 WORDS = VALUE_WORDS + WORDS_IN<Count>;

  const Block& block;
  u8* memory = block.launch.tagged + block.launch.ports[PORT].scratch;
  u32 node = block.tile;  // the one above the tile
  u32 nodes = block.tiles;
  u64 span = block.tile_len();  // the elements below a node

  GPU_FN void ascend() {
    nodes = (nodes + 31) / 32;
    memory += u64(nodes) * 32 * WORDS * 8;
    node /= 32;
    span *= 32;
  }

  // Siblings' words are interleaved, so that a warp reads them together.
  GPU_FN u8* address(u32 sibling, u32 word) const {
    return memory + ((u64(node / 32) * WORDS + word) * 32 + sibling) * 8;
  }

  // Lane 0 holds `total`.
  GPU_FN void publish(const Node& total) const {
    const auto value = to_words(total.value);
    const auto count = to_words(total.count);
#pragma unroll
    for (u32 i = 0; i < WORDS && lane_id() == 0; i++) {
      const u64 word = tag(block, i < VALUE_WORDS ? value.at[i] : count.at[i - VALUE_WORDS]);
      asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address(node % 32, i)), "l"(word));
    }
  }

  // Waits for the node's elder siblings. Lane 0 gets their total, followed by `own`.
  GPU_FN Node gather(const Node& own) const {
    Words<WORDS_IN<T>> value{};
    Words<WORDS_IN<Count>> count{};
    bool waiting = lane_id() < node % 32;
    while (__any_sync(ALL_LANES, waiting)) {
      if (!waiting) continue;
      waiting = false;
#pragma unroll
      for (u32 i = 0; i < WORDS; i++) {
        u64 word;
        asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(address(lane_id(), i)));
        (i < VALUE_WORDS ? value.at[i] : count.at[i - VALUE_WORDS]) = word;
        waiting |= word >> 32 != block.launch.ticket;
      }
    }
    const Node sibling = lane_id() == node % 32 ? own : Node{from_words<T>(value), from_words<Count>(count)};
    return warp_reduce<Op>(block, sibling, node / 32 * 32 * span, span);
  }

  // Takes the tile's total from lane 0, and publishes the highest node that the tile completes.
  // For the last tile, lane 0 gets the total of the whole source instead.
  GPU_FN Node climb(Node total) {
#pragma unroll 1
    for (; nodes > 1; ascend()) {
      if (node % 32 != 31 && !block.has_last_tile()) {
        publish(total);
        break;
      }
      total = gather(shuffle(total, 0));
    }
    return total;
  }
};

}  // namespace gpu::kernel
