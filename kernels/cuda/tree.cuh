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
template <u32 PORT, class T> GPU_FN void deliver(const Block& block, const T& result, u32 row = 0) {
  const Port& port = block.launch.ports[PORT];
  if (port.mailbox) {
    const auto words = to_words(result);
#pragma unroll
    for (u32 i = 0; i < WORDS_IN<T>; i++)
      global<volatile u64>(port.mailbox)[i] = tag(block, words.at[i]);
  }
  if (port.address) global<T>(port.address)[row] = result;
}

// One level of the tree, seen from a block's tile. A whole warp takes part in every function.
template <u32 PORT, class Op, class T, class Count> struct Level {
  using Node = Total<T, Count>;
  static constexpr u32 VALUE_WORDS = IS_SAME<T, Unit> ? 0 : WORDS_IN<T>;
  static constexpr u32 WORDS = VALUE_WORDS + WORDS_IN<Count>;
  static constexpr u32 STRIDE = (WORDS + NODE_ALIGN - 1) / NODE_ALIGN * NODE_ALIGN;

  const Block& block;
  u64* memory = global<u64>(block.launch.tagged + block.launch.ports[PORT].scratch);
  u32 node = block.tile;  // the one above the tile
  u32 nodes = block.tiles;
  u64 span = block.tile_len();  // the elements below a node

  GPU_FN void ascend() {
    nodes = (nodes + 31) / 32;
    memory += u64(nodes) * 32 * STRIDE;
    node /= 32;
    span *= 32;
  }

  GPU_FN u64* words_of(u32 node) const { return memory + u64(node) * STRIDE; }

  // Brings 32 later nodes into L2, or the first to read each would wait for DRAM.
  GPU_FN void prefetch(u32 ahead) const {
    const u32 later = node + ahead + lane_id();
    if (later < nodes) asm volatile("prefetch.global.L2 [%0];" ::"l"(words_of(later)));
  }

  GPU_FN void post(u32 i, u32 word) const {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(words_of(node) + i), "l"(tag(block, word)));
  }

  // Every lane holds `total`. Each writes a word, so that whole sectors arrive at once.
  GPU_FN void publish(const Node& total) const {
    const auto value = to_words(total.value);
    const auto count = to_words(total.count);
#pragma unroll
    for (u32 first = 0; first < STRIDE; first += 32) {
      u32 mine = 0;
#pragma unroll
      for (u32 i = first; i < first + 32 && i < WORDS; i++) {
        if (i == first + lane_id())
          mine = i < VALUE_WORDS ? value.at[i] : count.at[i - VALUE_WORDS];
      }
      if (first + lane_id() >= STRIDE) break;
      post(first + lane_id(), mine);
    }
  }

  // The same, by one thread.
  GPU_FN void publish_alone(const Node& total) const {
#pragma unroll
    for (u32 i = 0; i < WORDS; i++)
      post(i, i < VALUE_WORDS ? to_words(total.value).at[i] : to_words(total.count).at[i - VALUE_WORDS]);
  }

  // Waits for the first `wanted` of the node and its siblings. Lane 0 gets their total, followed by
  // `own`.
  GPU_FN Node gather(u32 wanted, const Node& own) const {
    Words<WORDS_IN<T>> value{};
    Words<WORDS_IN<Count>> count{};
    const u32 eldest = node / 32 * 32;
    bool waiting = lane_id() < wanted;
    while (__any_sync(ALL_LANES, waiting)) {
      if (!waiting) continue;
      waiting = false;
      u64 pair[2];
#pragma unroll
      for (u32 i = 0; i < WORDS; i++) {
        if (i % 2 == 0) {
          asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                       : "=l"(pair[0]), "=l"(pair[1])
                       : "l"(words_of(eldest + lane_id()) + i));
        }
        (i < VALUE_WORDS ? value.at[i] : count.at[i - VALUE_WORDS]) = pair[i % 2];
        waiting |= pair[i % 2] >> 32 != block.launch.ticket;
      }
    }
    const Node sibling =
        lane_id() == wanted ? own : Node{from_words<T>(value), from_words<Count>(count)};
    return warp_reduce<Op>(block, sibling, eldest * span, span);
  }

  // Publishes the tile's total, which every lane holds, and the nodes that the tile completes. For
  // the last tile, returns the total of the whole source instead.
  GPU_FN Node climb(Node total) {
#pragma unroll 1
    for (; nodes > 1; ascend()) {
      if (!block.has_last_tile()) {
        publish(total);
        if (node % 32 != 31) break;
      }
      total = shuffle(gather(node % 32, total), 0);
    }
    return total;
  }
};

}  // namespace gpu::kernel
