// Histograms and scatter-add.
//
// Bins that fit are kept in shared memory, in interleaved copies so that lanes seldom meet in a
// bank, and merged when the block is done. Others are added to in global memory. A `Cell` says how.
#pragma once
#include "items.cuh"

namespace gpu::kernel {

template <class Sum, class Word> GPU_FN Sum sum_copies(const Word* copies, u32 count) {
  Sum sum = 0;
  for (u32 i = 0; i < count; i++) sum += copies[(i + lane_id()) & (count - 1)];
  return sum;
}

struct Counter {
  using Word = u32;
  static constexpr u32 WORDS = 1;
  static GPU_FN const char* name() { return "histogram"; }

  static GPU_FN void add_shared(Word* cell, u32, Unit) { atomicAdd(cell, 1); }

  // Lanes with the same bin add once, or a popular bin would hold up the whole GPU.
  static GPU_FN void add_global(const Block&, const Port& port, u64 bin, Unit) {
    const u32 peers = __match_any_sync(__activemask(), bin);
    if (peers >> lane_id() == 1) atomicAdd(global<u64>(port.address) + bin, u64(__popc(peers)));
  }

  static GPU_FN void merge(const Block&, const Port& port, u32 bin, u32, const Word* copies) {
    if (const u64 sum = sum_copies<u64>(copies, port.copies)) atomicAdd(global<u64>(port.address) + bin, sum);
  }
};

template <class T> struct Addable { using Type = T; };
template <> struct Addable<i32> { using Type = u32; };
template <> struct Addable<i64> { using Type = u64; };

template <class T> struct Unordered {
  using Word = typename Addable<T>::Type;
  static constexpr u32 WORDS = 1;
  static GPU_FN const char* name() { return "scatter_add"; }

  static GPU_FN void add_shared(Word* cell, u32, T weight) { atomicAdd(cell, Word(weight)); }

  static GPU_FN void add_global(const Block&, const Port& port, u64 bin, T weight) {
    atomicAdd(global<Word>(port.address) + bin, Word(weight));
  }

  static GPU_FN void merge(const Block& block, const Port& port, u32 bin, u32, const Word* copies) {
    if (const Word sum = sum_copies<Word>(copies, port.copies)) add_global(block, port, bin, sum);
  }
};

// Calls `f(bin, weight)` for each addition that an element asks for.
template <class Bin, class F> GPU_FN void for_additions(const Bin& bin, F f) { f(bin, Unit{}); }
template <class Bin, class T, class F> GPU_FN void for_additions(const Tuple<Bin, T>& x, F f) { f(x._0, x._1); }
template <class T, usize N, class F> GPU_FN void for_additions(const Array<T, N>& x, F f) {
#pragma unroll
  for (u32 i = 0; i < N; i++) for_additions(x.at[i], f);
}

template <u32 PORT, class Cell> struct Bins {
  using Word = typename Cell::Word;

  static GPU_FN Word* shared(const Port& port) { return reinterpret_cast<Word*>(dynamic_shared + port.shared); }

  // The whole block takes part, between barriers.
  static GPU_FN void clear(const Block& block) {
    const Port& port = block.launch.ports[PORT];
    const u32 words = u32(port.len) * Cell::WORDS * port.copies;
    for (u32 i = threadIdx.x; i < words; i += THREADS) shared(port)[i] = 0;
  }

  template <class T, Order ORDER> static GPU_FN void add(const Warp& warp, const Items<T, ORDER>& x) {
    const Block& block = warp.block;
    const Port& port = block.launch.ports[PORT];
    bool strayed = false;
    const auto add_within = [&](auto len, auto add) {
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) {
        for_additions(x.at[i], [&](auto bin, auto weight) {
          strayed |= x.has(i) & (bin >= len);
          if (x.has(i) & (bin < len)) add(bin, weight);
        });
      }
    };
    if (port.copies) {
      Word* mine = shared(port) + (lane_id() & (port.copies - 1));
      add_within(u32(port.len), [&](u32 bin, auto weight) {
        Cell::add_shared(mine + bin * Cell::WORDS * port.copies, port.copies, weight);
      });
    } else {
      add_within(port.len, [&](u64 bin, auto weight) { Cell::add_global(block, port, bin, weight); });
    }
    if (strayed) [[unlikely]] report_stray(warp, x);
  }

  // The whole block takes part, between barriers.
  static GPU_FN void merge(const Block& block) {
    const Port& port = block.launch.ports[PORT];
    const u32 words = port.copies ? port.len * Cell::WORDS : 0;
    for (u32 i = threadIdx.x; i < words; i += THREADS) {
      Cell::merge(block, port, i / Cell::WORDS, i % Cell::WORDS, shared(port) + i * port.copies);
    }
  }

  // A kernel of its own, which follows the main one.
  static GPU_FN void round(const Block& block) {
    const Port& port = block.launch.ports[PORT];
    const u64 threads = u64(gridDim.x) * blockDim.x;
    for (u64 bin = u64(blockIdx.x) * blockDim.x + threadIdx.x; bin < port.len; bin += threads) {
      Cell::round(block, port, bin);
    }
  }

  template <class T, Order ORDER> static GPU_FN void report_stray(const Warp& warp, const Items<T, ORDER>& x) {
    const u64 len = warp.block.launch.ports[PORT].len;
    u32 item = ITEMS;
    u64 stray = 0;
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      for_additions(x.at[i], [&](u64 bin, auto) {
        if (item == ITEMS && x.has(i) && bin >= len) item = i, stray = bin;
      });
    }
    const char* message = "index out of bounds: the len is {} but the index is {}";
    const Fault fault{message, nullptr, Cell::name(), 'u' | 'u' << 8, {len, stray}};
    gpu_ops_report(warp.block.launch.fault, warp.index(item), fault);
  }
};

}  // namespace gpu::kernel
