// What a kernel is given, and where a block and a warp stand in the work.
//
// The source is cut into tiles. A block takes a tile in one or more rounds; in a round each warp
// takes `SPAN` consecutive elements, and each of its lanes `ITEMS` consecutive ones of those.
// The assembler defines the constants that are used here without a definition.
#pragma once
#include "language.cuh"

namespace gpu::kernel {

constexpr u32 WARPS = THREADS / 32;
constexpr u32 SPAN = 32 * ITEMS;
constexpr u32 ALL_LANES = ~0u;

// A buffer, result or scan. `PortArguments` in launch.rs.
struct Port {
  u8* address;
  u64 len;
  u64 row_len;  // of an observer: the elements in a row, or for a reduction its bytes of scratch
  u8* mailbox;
  u64 scratch;  // an offset into the launch's `tagged` memory, or for bins into its `zeroed`
  u32 shared;   // where bins start in shared memory,
  u32 copies;   // and how many times over: a power of two, or zero if they do not fit
};

// `Arguments` in launch.rs.
struct Launch {
  u64 len;
  u8* len_address;
  u64 first_index;
  u8 *fault, *alarm, *tagged, *zeroed;
  u32 ticket, rounds;
  u64 unfinished;  // nonzero for a piece of a longer run
  Port ports[PORTS];
};

// The operators' values, or their address if they are too large to come with the launch.
struct Parameters {
  alignas(PARAMETERS_IN_MEMORY
              ? 8
              : PARAMETER_ALIGN) u8 bytes[PARAMETERS_IN_MEMORY ? 8 : PARAMETER_SIZE];
};

// Each warp's staging area, then the bins.
extern __shared__ __align__(128) u8 dynamic_shared[];

template <class T> GPU_FN T* global(u8* address) { return reinterpret_cast<T*>(address); }

// Static shared memory, one array for each `Owner`. Bytes, because `T` may have a constructor.
template <class T, u32 N, class Owner> GPU_FN T* shared_array() {
  __shared__ alignas(T) u8 bytes[N * sizeof(T)];
  return reinterpret_cast<T*>(bytes);
}

GPU_FN u32 lane_id() { return threadIdx.x % 32; }
GPU_FN u32 warp_id() { return threadIdx.x / 32; }

// A kernel may be set up while the one before it runs, so each thread calls this before it touches
// memory. Only then may the next be set up: in a graph of small maps on an H100, releasing it first
// takes 0.97 us a kernel instead of 0.69.
GPU_FN void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

struct Block {
  const Launch& launch;
  const Parameters& parameters;
  u64 len;
  u32 tile = 0, tiles;

  GPU_FN Block(const Launch& launch, const Parameters& parameters)
      : launch(launch), parameters(parameters), len(launch.len) {
    if (!WAITS_AT_LOAD || launch.len_address) await_earlier_kernel();
    if (launch.len_address) len = min(len, *global<u64>(launch.len_address));
    // An empty source has one tile, which writes the results.
    tiles = len ? (len - 1) / (THREADS * ITEMS) >> (31 - __clz(rounds())) : 0;
    tiles++;
  }

  // A power of two.
  GPU_FN u32 rounds() const { return MOST_ROUNDS > 1 ? launch.rounds : 1; }
  GPU_FN u64 tile_len() const { return rounds() * THREADS * ITEMS; }
  GPU_FN bool has_last_tile() const { return tile == tiles - 1; }
  // The source index of the element at `position`, or of the last one.
  GPU_FN u64 index_up_to(u64 position) const { return launch.first_index + min(position, len - 1); }
};

struct Warp {
  const Block& block;
  u32 slot;   // which of its tile's spans this is
  u64 first;  // the span's position in the buffers
  u32 count;  // of elements in the span
  bool full;  // known when compiling: every span of the round is whole
  // For an observer: the step that has just been taken, and the row of its outputs to write.
  u64 step = 0;
  u32 row = 0;

  // The source index of one of this lane's items.
  GPU_FN u64 index(u32 item) const {
    return block.launch.first_index + first + lane_id() * ITEMS + item;
  }
};

// A value among the parameters.
template <class T, u32 OFFSET> struct Parameter {
  static GPU_FN const T& of(const Block& block) {
    const u8* bytes = block.parameters.bytes;
    if constexpr (PARAMETERS_IN_MEMORY)
      bytes = global_slice<u8>(*reinterpret_cast<const usize*>(bytes), 0).at;
#ifdef GPU_TABLES_THROUGH_CACHE
    // The constant bank has a generic address too. Hiding where this one leads makes loads use it.
    if constexpr (sizeof(T) > 16) asm("" : "+l"(bytes));
#endif
    return *reinterpret_cast<const T*>(bytes + OFFSET);
  }
};

template <class T> constexpr u32 WORDS_IN = (sizeof(T) + 3) / 4;

// Bytes, in registers.
template <u32 N> struct Words {
  u32 at[N];
};

template <class T> GPU_FN Words<WORDS_IN<T>> to_words(const T& value) {
  Words<WORDS_IN<T>> words{};
  memcpy(&words, &value, sizeof(T));
  return words;
}

template <class T, u32 N> GPU_FN T from_words(const Words<N>& words) {
  static_assert(sizeof(T) <= sizeof(words));
  T value;
  memcpy(&value, &words, sizeof(T));
  return value;
}

}  // namespace gpu::kernel
