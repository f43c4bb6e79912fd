// Moves bytes between a buffer, at any alignment, and a warp's part of shared memory.
//
// Global memory is always accessed in aligned 16-byte words, lane after lane, and the few bytes at
// either end one to a lane. Nothing outside the span is touched. The whole warp takes part in
// `fetch` and `flush`; the caller places the warp's barriers.
#pragma once
#include "launch.cuh"

namespace gpu::kernel {

template <u32 BYTES> struct alignas(BYTES) Chunk { u32 at[BYTES / 4]; };
template <> struct Chunk<2> { u16 at; };
template <> struct Chunk<1> { u8 at; };

// The widest access that divides `bytes`.
__device__ constexpr u32 widest_access(u32 bytes) { return bytes % 16 ? bytes & -bytes : 16; }

// Bytes of global memory, counted from the 16-byte boundary at or before them.
struct Extent {
  u32 begin, end;
  u8* base;

  GPU_FN Extent(u8* address, u32 bytes) : begin(u64(address) % 16), end(begin + bytes), base(address - begin) {}

  GPU_FN bool covers_word(u32 word) const { return (word > 0 || begin == 0) && word < end / 16; }
  // Half of the lanes take the bytes of the first word and half those of the last, if not covered.
  GPU_FN u32 edge() const { return lane_id() < 16 ? lane_id() : end / 16 * 16 + lane_id() - 16; }
  GPU_FN bool covers_edge() const {
    const bool in_first_word = begin > 0 && edge() < 16;
    return in_first_word == (lane_id() < 16) && begin <= edge() && edge() < end;
  }
};

// Room for a warp's elements of type `T`.
template <class T> struct Staging {
  static constexpr u32 RUN = sizeof(T) * ITEMS;  // a lane's bytes
  static constexpr u32 WORDS_PER_LANE = (RUN + 15) / 16;
  u8* memory;

  GPU_FN explicit Staging(u32 offset) : memory(dynamic_shared + warp_id() * STAGING_PER_WARP + offset) {}

  // Runs of an even number of words would start in the same banks, so their words are permuted.
  template <class U> GPU_FN U& at(u32 byte) const {
    return *reinterpret_cast<U*>(memory + (RUN % 32 ? byte : byte ^ (byte >> 3 & 0x70)));
  }

  // Starts to copy the whole words of `from`, which keep their offsets. See `await_fetches`.
  GPU_FN void fetch(const Extent& from) const {
#pragma unroll
    for (u32 k = 0; k < WORDS_PER_LANE; k++) {
      const u32 word = 32 * k + lane_id();
      if (!from.covers_word(word)) continue;
#if __CUDA_ARCH__ >= 800
      const u32 to = __cvta_generic_to_shared(&at<u8>(16 * word));
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from.base + 16 * word) : "memory");
#else
      at<Chunk<16>>(16 * word) = global<Chunk<16>>(from.base)[word];
#endif
    }
  }

  // The `16 * N` bytes at `offset`, which must be a multiple of 16 unless `shifted`.
  template <u32 N> GPU_FN Words<4 * N + 4> read(u32 offset, bool shifted) const {
    Words<4 * N + 4> words{};
#pragma unroll
    for (u32 k = 0; k <= N; k++) {
      if (k == N && !shifted) return words;
      const uint4 word = at<uint4>(offset / 16 * 16 + 16 * k);
      words.at[4 * k] = word.x, words.at[4 * k + 1] = word.y;
      words.at[4 * k + 2] = word.z, words.at[4 * k + 3] = word.w;
    }
    // Registers cannot be indexed, so the shift goes by 8 bytes, by 4, and then by the rest.
#pragma unroll
    for (u32 i = 0; i < 4 * N + 2; i++) words.at[i] = offset & 8 ? +words.at[i + 2] : +words.at[i];
#pragma unroll
    for (u32 i = 0; i < 4 * N + 1 && alignof(T) < 8; i++) {
      words.at[i] = offset & 4 ? +words.at[i + 1] : +words.at[i];
    }
#pragma unroll
    for (u32 i = 0; i < 4 * N && alignof(T) < 4; i++) {
      words.at[i] = __funnelshift_r(words.at[i], words.at[i + 1], 8 * offset);
    }
    return words;
  }

  // Writes element `position` of an array of `U`.
  template <class U> GPU_FN void write(u32 position, const U& value) const {
    constexpr u32 WIDTH = widest_access(sizeof(U));
    Chunk<WIDTH> chunks[sizeof(U) / WIDTH];
    memcpy(chunks, &value, sizeof(U));
#pragma unroll
    for (u32 k = 0; k < sizeof(U) / WIDTH; k++) at<Chunk<WIDTH>>(position * u32(sizeof(U)) + k * WIDTH) = chunks[k];
  }

  // Copies the start of the memory to `to`.
  GPU_FN void flush(const Extent& to) const {
#pragma unroll
    for (u32 k = 0; k < WORDS_PER_LANE; k++) {
      const u32 word = 32 * k + lane_id();
      if (!to.covers_word(word)) continue;
      const auto words = read<1>(16 * word - to.begin, alignof(T) < 16 && to.begin > 0);
      global<uint4>(to.base)[word] = {words.at[0], words.at[1], words.at[2], words.at[3]};
    }
    if (to.covers_edge()) global<u8>(to.base)[to.edge()] = at<u8>(to.edge() - to.begin);
  }
};

GPU_FN void await_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace gpu::kernel
