// Moves bytes between a buffer, at any alignment, and a warp's part of shared memory.
//
// Global memory is always accessed in aligned 16-byte words, lane after lane, and the few bytes at
// either end one to a lane. Nothing outside the span is touched. The whole warp takes part in
// `fetch` and `flush`; the caller places the warp's barriers.
#pragma once
#include "launch.cuh"

namespace gpu::kernel {

template <u32 BYTES> struct alignas(BYTES) Chunk {
  u32 at[BYTES / 4];
};
template <> struct Chunk<2> {
  u16 at;
};
template <> struct Chunk<1> {
  u8 at;
};

// The widest access that divides `bytes`.
__device__ constexpr u32 widest_access(u32 bytes) { return bytes % 16 ? bytes & -bytes : 16; }

// Bytes of global memory, counted from the 16-byte boundary at or before them.
struct Extent {
  u32 begin, end;
  u8* base;

  GPU_FN Extent(u8* address, u32 bytes)
      : begin(u64(address) % 16), end(begin + bytes), base(address - begin) {}

  GPU_FN bool covers_word(u32 word) const {
    return ((word > 0) | (begin == 0)) & (word < end / 16);
  }
  // Half of the lanes take the bytes of the first word and half those of the last, if not covered.
  GPU_FN u32 edge() const { return lane_id() < 16 ? lane_id() : end / 16 * 16 + lane_id() - 16; }
  GPU_FN bool covers_edge() const {
    const bool in_first_word = (begin > 0) & (edge() < 16);
    return (in_first_word == (lane_id() < 16)) & (begin <= edge()) & (edge() < end);
  }
};

// Room for a warp's elements of type `T`.
template <class T> struct Staging {
  static constexpr u32 RUN = sizeof(T) * ITEMS;  // a lane's bytes
  static constexpr u32 WORDS_PER_LANE = (RUN + 15) / 16;
  u8* memory;

  GPU_FN explicit Staging(u32 offset)
      : memory(dynamic_shared + warp_id() * STAGING_PER_WARP + offset) {}

  // Runs of 2, 4 or 8 words would start in the same banks, so a word is left out after every 8.
  static __device__ constexpr u32 padded(u32 byte) {
    return RUN > 16 && (RUN & (RUN - 1)) == 0 ? byte + byte / 128 * 16 : byte;
  }

  // What is at `byte + more`. A constant `more` becomes part of the instruction; it must not step
  // over padding, unless it or `byte` is a multiple of 128.
  template <class U> GPU_FN U& at(u32 byte, u32 more = 0) const {
    return *reinterpret_cast<U*>(memory + padded(byte) + padded(more));
  }

  // Starts to copy the whole words of `from`, which keep their offsets. See `await_fetches`.
  GPU_FN void fetch(const Extent& from) const {
    const uint4* words = global<uint4>(from.base) + lane_id();
#pragma unroll
    for (u32 k = 0; k < WORDS_PER_LANE; k++) {
      if (!from.covers_word(32 * k + lane_id())) continue;
      uint4& to = at<uint4>(16 * lane_id(), 512 * k);
#if __CUDA_ARCH__ >= 800
      const u32 address = __cvta_generic_to_shared(&to);
      const uint4* word = words + 32 * k;
      // Wider fetches into L2 gain 1%, but lose 6% on top of a prefetch.
      if constexpr (PREFETCH == 0) {
        asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(address), "l"(word)
                     : "memory");
      } else {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(word)
                     : "memory");
      }
#else
      to = words[32 * k];
#endif
    }
  }

  // The `16 * N` bytes that start `shift` bytes into `word(0)`.
  template <u32 N, class Word> static GPU_FN Words<4 * N + 4> realign(u32 shift, Word word) {
    Words<4 * N + 4> words{};
#pragma unroll
    for (u32 k = 0; k <= N; k++) {
      if (k == N && (alignof(T) >= 16 || shift == 0)) return words;
      const uint4 next = word(k);
      words.at[4 * k] = next.x, words.at[4 * k + 1] = next.y;
      words.at[4 * k + 2] = next.z, words.at[4 * k + 3] = next.w;
    }
    // Registers cannot be indexed, so the shift goes by 8 bytes, by 4, and then by the rest.
#pragma unroll
    for (u32 i = 0; i < 4 * N + 2; i++) words.at[i] = shift & 8 ? +words.at[i + 2] : +words.at[i];
#pragma unroll
    for (u32 i = 0; i < 4 * N + 1 && alignof(T) < 8; i++) {
      words.at[i] = shift & 4 ? +words.at[i + 1] : +words.at[i];
    }
#pragma unroll
    for (u32 i = 0; i < 4 * N && alignof(T) < 4; i++) {
      words.at[i] = __funnelshift_r(words.at[i], words.at[i + 1], 8 * shift);
    }
    return words;
  }

  // This lane's run, of elements that start at `begin`.
  GPU_FN auto read_run(u32 begin) const {
    const u32 start = RUN % 16 ? (begin + lane_id() * RUN) / 16 * 16 : lane_id() * RUN;
    return realign<WORDS_PER_LANE>(RUN % 16 ? (begin + lane_id() * RUN) % 16 : begin, [&](u32 k) {
      return k < WORDS_PER_LANE ? at<uint4>(start, 16 * k) : at<uint4>(start + 16 * k);
    });
  }

  // Reads an element. `byte` is a multiple of its size.
  template <class U> GPU_FN U read(u32 byte) const {
    constexpr u32 WIDTH = widest_access(sizeof(U));
    Chunk<WIDTH> chunks[sizeof(U) / WIDTH];
#pragma unroll
    for (u32 k = 0; k < sizeof(U) / WIDTH; k++) chunks[k] = at<Chunk<WIDTH>>(byte, k * WIDTH);
    U value;
    memcpy(&value, chunks, sizeof(U));
    return value;
  }

  // Writes an element or a run. `byte` is a multiple of its size.
  template <class U> GPU_FN void write(u32 byte, const U& value) const {
    constexpr u32 SIZE = sizeof(U), WIDTH = widest_access(SIZE);
    if constexpr (WIDTH < 4 && SIZE > 12) {
      // The aligned words within it, and then its ends byte by byte.
      const auto words = to_words(value);
      const u32 head = -byte % 4;
#pragma unroll
      for (u32 i = 0; i < SIZE / 4; i++) {
        if (head + 4 * i + 4 > SIZE) break;
        at<u32>(byte + head, 4 * i) = __funnelshift_r(words.at[i], words.at[i + 1], 8 * head);
      }
#pragma unroll
      for (u32 i = 0; i < 6; i++) {
        const u32 end = i < 3 ? i : SIZE - 6 + i;
        at<u8>(byte, end) = words.at[end / 4] >> end % 4 * 8;
      }
    } else {
      Chunk<WIDTH> chunks[SIZE / WIDTH];
      memcpy(chunks, &value, SIZE);
#pragma unroll
      for (u32 k = 0; k < SIZE / WIDTH; k++) at<Chunk<WIDTH>>(byte, k * WIDTH) = chunks[k];
    }
  }

  // Copies the start of the memory to `to`.
  GPU_FN void flush(const Extent& to) const {
    // A shifted word starts in the one before. Counting from a row earlier keeps that positive.
    const u32 start = 16 * lane_id() + (to.begin ? 512 - 16 : 512);
    uint4* words = global<uint4>(to.base) + lane_id();
#pragma unroll
    for (u32 k = 0; k < WORDS_PER_LANE; k++) {
      if (!to.covers_word(32 * k + lane_id())) continue;
      const auto word = realign<1>(-to.begin % 16, [&](u32 next) {
        return *reinterpret_cast<uint4*>(&at<u8>(start + 16 * next, 512 * k) - padded(512));
      });
      words[32 * k] = {word.at[0], word.at[1], word.at[2], word.at[3]};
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
