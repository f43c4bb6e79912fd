// Histograms and scatter-add.
//
// Bins that fit are kept in shared memory, in interleaved copies so that lanes seldom meet in a
// bank, and merged when the block is done. Others are added to in global memory. A `Cell` says how.
#pragma once
#include "items.cuh"

namespace gpu::kernel {

// Adds to global memory without waiting. `atomicAdd` waits for the old value, used or not, in any
// kernel that has a fence: which makes it 40% slower.
GPU_FN void add_to(u32* sum, u32 x) {
  asm volatile("red.global.add.u32 [%0], %1;" ::"l"(sum), "r"(x));
}
GPU_FN void add_to(u64* sum, u64 x) {
  asm volatile("red.global.add.u64 [%0], %1;" ::"l"(sum), "l"(x));
}
GPU_FN void add_to(f32* sum, f32 x) {
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(sum), "f"(x));
}
GPU_FN void add_to(f64* sum, f64 x) {
  asm volatile("red.global.add.f64 [%0], %1;" ::"l"(sum), "d"(x));
}

// A port's part of the scratch memory that every launch leaves zero.
template <class T> GPU_FN T* gathered(const Block& block, const Port& port) {
  return global<T>(block.launch.zeroed + port.scratch);
}

template <class Sum, class Word> GPU_FN Sum sum_copies(const Word* copies, u32 count) {
  Sum sum = 0;
  for (u32 i = 0; i < count; i++) sum += copies[(i + lane_id()) & (count - 1)];
  return sum;
}

struct Counter {
  using Word = u32;
  static constexpr u32 WORDS = 1;
  static constexpr bool IS_CHEAP = true;
  static GPU_FN const char* name() { return "histogram"; }

  static GPU_FN void add_shared(Word* cell, u32, Unit) { atomicAdd(cell, 1); }

  // Lanes with the same bin add once, or a popular bin would hold up the whole GPU.
  static GPU_FN void add_global(const Block& block, const Port& port, u32 bin, Unit) {
    const u32 peers = __match_any_sync(__activemask(), bin);
    if (peers >> lane_id() == 1) add_to(gathered<u64>(block, port) + bin, __popc(peers));
  }

  static GPU_FN void merge(const Block& block, const Port& port, u32 bin, u32, const Word* copies) {
    if (const u64 sum = sum_copies<u64>(copies, port.copies))
      add_to(gathered<u64>(block, port) + bin, sum);
  }

  // A second kernel costs less than clearing the buffer first, since its launch overlaps the first.
  static GPU_FN void finish(const Block& block, const Port& port, u32 bin) {
    u64& count = gathered<u64>(block, port)[bin];
    global<u64>(port.address)[bin] = count;
    count = 0;
  }
};

template <class T> struct Addable {
  using Type = T;
};
template <> struct Addable<i32> {
  using Type = u32;
};
template <> struct Addable<i64> {
  using Type = u64;
};

template <class T> struct Unordered {
  using Word = typename Addable<T>::Type;
  static constexpr u32 WORDS = 1;
  static constexpr bool IS_CHEAP = false;
  static GPU_FN const char* name() { return "scatter_add"; }

  static GPU_FN void add_shared(Word* cell, u32, T weight) { atomicAdd(cell, Word(weight)); }

  static GPU_FN void add_global(const Block&, const Port& port, u32 bin, T weight) {
    add_to(global<Word>(port.address) + bin, Word(weight));
  }

  static GPU_FN void merge(const Block& block, const Port& port, u32 bin, u32, const Word* copies) {
    if (const Word sum = sum_copies<Word>(copies, port.copies)) add_global(block, port, bin, sum);
  }
};

// The additions that an element asks for: it is a bin, a bin and a weight, or an array of those.
template <class Bin> GPU_FN Array<Tuple<Bin, Unit>, 1> additions(const Bin& bin) {
  return {{{bin}}};
}
template <class Bin, class T> GPU_FN Array<Tuple<Bin, T>, 1> additions(const Tuple<Bin, T>& x) {
  return {{x}};
}
template <class T, usize N> GPU_FN const Array<T, N>& additions(const Array<T, N>& x) { return x; }

template <u32 PORT, class Cell> struct Bins {
  using Word = typename Cell::Word;

  // A spare bin comes first. If adding is cheaper than a branch, items that are not live go there.
  static GPU_FN Word* shared(const Port& port) {
    return reinterpret_cast<Word*>(dynamic_shared + port.shared) + Cell::WORDS * port.copies;
  }

  // The whole block takes part, between barriers.
  static GPU_FN void clear(const Block& block) {
    const Port& port = block.launch.ports[PORT];
    const u32 words = u32(port.len) * Cell::WORDS * port.copies;
    for (u32 i = threadIdx.x; i < words; i += THREADS) shared(port)[i] = 0;
  }

  template <class T, Order ORDER>
  static GPU_FN void add(const Warp& warp, const Items<T, ORDER>& x) {
    const Block& block = warp.block;
    const Port& port = block.launch.ports[PORT];
    const u32 len = port.row_len;
    constexpr u32 EACH = sizeof(additions(x.at[0])) / sizeof(additions(x.at[0]).at[0]);
    const auto addition = [&](u32 k) { return additions(x.at[k / EACH]).at[k % EACH]; };

    // -1 for an item that is not live, and `len` for a bin that is out of bounds.
    int bins[ITEMS * EACH], highest = -1;
#pragma unroll
    for (u32 k = 0; k < ITEMS * EACH; k++) {
      bins[k] = x.has(k / EACH) ? addition(k)._0 < len ? int(addition(k)._0) : int(len) : -1;
      highest = max(highest, bins[k]);
    }
    const auto place = [&](u32 k) { return bins[k] + (bins[k] < 0 ? 0 : int(warp.row * len)); };

    if (highest == len) [[unlikely]] {
      u32 item = 0;
      u64 stray = 0;
#pragma unroll
      for (u32 k = ITEMS * EACH; k-- > 0;) {
        if (bins[k] == len) item = k / EACH, stray = addition(k)._0;
      }
      const char* message = "index out of bounds: the len is {} but the index is {}";
      report(block, warp.index(item),
             {message, nullptr, Cell::name(), 'u' | 'u' << 8, {len, stray}});
    } else if (port.copies) {
      u8* mine = reinterpret_cast<u8*>(shared(port) + (lane_id() & (port.copies - 1)));
      const int stride = Cell::WORDS * sizeof(Word) * port.copies;
#pragma unroll
      for (u32 k = 0; k < ITEMS * EACH; k++) {
        if (Cell::IS_CHEAP || bins[k] >= 0) {
          Cell::add_shared(reinterpret_cast<Word*>(mine + place(k) * stride), port.copies,
                           addition(k)._1);
        }
      }
    } else {
#pragma unroll
      for (u32 k = 0; k < ITEMS * EACH; k++) {
        if (bins[k] >= 0) Cell::add_global(block, port, place(k), addition(k)._1);
      }
    }
  }

  // The whole block takes part, between barriers.
  static GPU_FN void merge(const Block& block) {
    const Port& port = block.launch.ports[PORT];
    const u32 words = port.copies ? port.len * Cell::WORDS : 0;
    for (u32 i = threadIdx.x; i < words; i += THREADS) {
      Cell::merge(block, port, i / Cell::WORDS, i % Cell::WORDS, shared(port) + i * port.copies);
    }
  }

  // A kernel of its own, with a thread for each bin, which follows the main one.
  static GPU_FN void finish(const Block& block) {
    const Port& port = block.launch.ports[PORT];
    const u32 bin = blockIdx.x * blockDim.x + threadIdx.x;
    if (bin < port.len && !block.launch.unfinished) Cell::finish(block, port, bin);
  }
};

}  // namespace gpu::kernel
