// Where a block's tile lies in the grid, and how its planes move between memory and registers.
//
// A plane of a tile is `32 * COLUMNS` cells wide, and each warp has `ROWS` of its rows. A lane
// holds a patch of `ROWS` by `COLUMNS`. Loads wrap round the grid whatever its boundaries, so that
// every register holds a valid value.
#pragma once
#include "items.cuh"
#include "staging.cuh"
#include "stencil_cell.cuh"

namespace gpu::kernel {

// Tiles start at a multiple of so many cells, which keeps their rows aligned.
constexpr i32 ALIGNED_CELLS = 4;

// Values in shared memory, which move in the widest words that their size allows.
template <class T> struct alignas(widest_access(sizeof(T))) Packed {
  Chunk<widest_access(sizeof(T))> words[sizeof(T) / widest_access(sizeof(T))];

  GPU_FN void set(const T& value) {
    Packed copy;
    memcpy(&copy, &value, sizeof(T));
    *this = copy;
  }

  GPU_FN T get() const {
    const Packed copy = *this;
    T value;
    memcpy(&value, &copy, sizeof(T));
    return value;
  }
};

template <class S, class T> using Row = Array<T, S::COLUMNS>;
template <class S, class T> using Patch = Array<Row<S, T>, S::ROWS>;
template <class S, class T> struct alignas(16) Line {
  Packed<Row<S, T>> lanes[32];
};

template <class S> struct Tile {
  static constexpr i32 WIDTH = 32 * S::COLUMNS, HEIGHT = S::WARPS * S::ROWS;
  const Pass<S::RX>& pass;
  const i32 depth = pass.depth, warp = S::WARPS > 1 ? __shfl_sync(ALL_LANES, warp_id(), 0) : 0;
  const i32 margin = (depth * S::RX + ALIGNED_CELLS - 1) / ALIGNED_CELLS * ALIGNED_CELLS;
  // Of the first cell that it reads, which may be outside the grid.
  i64 x, y = 0;
  i32 z = 0, planes = 1;

  GPU_FN explicit Tile(const Pass<S::RX>& pass) : pass(pass) {
    // Tiles at the boundaries are slower, so they start first: the last and the first along x, and
    // among the others those along z.
    const u32 across = pass.x.tiles, down = S::RY ? pass.y.tiles : 1,
              deep = S::RZ ? pass.z.tiles : 1;
    const u32 sides = min(across, 2), at_sides = sides * down * deep;
    const bool is_side = blockIdx.x < at_sides;
    const u32 number = is_side ? blockIdx.x : blockIdx.x - at_sides;
    const u32 abreast = is_side ? sides : across - sides, rest = S::RZ ? number / abreast : 0;
    const auto before = [](u32 i, u32 count) { return (i ? i : count) - 1; };
    x = before(number - rest * abreast + (is_side ? 0 : sides), across) * pass.x.owned - margin;
    if (S::RY) y = rest % down * pass.y.owned - depth * S::RY;
    if (S::RZ) {
      const i32 first = before(rest / down, deep) * i32(pass.z.owned);
      z = first - depth * S::RZ;
      planes = min(i32(pass.z.owned), i32(pass.z.len) - first) + 2 * depth * S::RZ;
    }
  }

  // Where this lane's cells are in the plane.
  GPU_FN i32 column(i32 i) const { return lane_id() * S::COLUMNS + i; }
  GPU_FN i32 row(i32 i) const { return warp * S::ROWS + i; }

  static GPU_FN void barrier() {
    if constexpr (S::WARPS > 1)
      __syncthreads();
    else
      __syncwarp();
  }
};

// Where a lane's cells are in the grid. It is dead code unless the operator asks, loops or can
// fail.
template <class S> struct Places {
  using Coordinate = Either<S::RANK == 1, i64, i32>;
  struct Place {
    Coordinate position;
    i32 levels;  // for which it has true neighbours; none if it is a ghost
  } rows[S::ROWS], columns[S::COLUMNS];

  GPU_FN explicit Places(const Tile<S>& tile) {
#pragma unroll
    for (i32 i = 0; i < S::ROWS; i++) {
      rows[i] = S::RY ? of(tile.pass.y, tile.y, tile.row(i), tile.HEIGHT) : Place{0, highest<i32>};
    }
#pragma unroll
    for (i32 i = 0; i < S::COLUMNS; i++) {
      columns[i] = of(tile.pass.x, tile.x, tile.column(i), tile.WIDTH);
    }
  }

  static GPU_FN Place of(const Axis<S::RX>& axis, Coordinate first, i32 at, i32 size) {
    const bool is_cell = axis.periodic || axis.has(first + at);
    return {axis.wrapped(first + at), is_cell ? min(at, size - 1 - at) / S::RX : 0};
  }
};

// A warp's rows of one buffer. The whole warp takes part in everything.
template <class S, class T> struct Strip {
  static constexpr u32 BYTES = sizeof(Line<S, T>), WIDE = widest_access(ALIGNED_CELLS * sizeof(T));
  static constexpr u32 NARROW = alignof(T) < WIDE ? alignof(T) : WIDE;
  using Offset = Either<S::RANK == 1, u64, u32>;  // within a row
  const Tile<S>& tile;
  u8* const buffer;
  const u64 pitch = Offset(tile.pass.x.len * sizeof(T));
  const u64 plane = pitch * (S::RY ? u32(tile.pass.y.len) : 1);
  const bool is_wide = WIDE == NARROW || (u64(buffer) | pitch) % WIDE == 0;

  // Calls `move` with a value of the type in which the rows move.
  template <bool SURELY_WIDE, class Move> GPU_FN void in_words(Move move) const {
    if (SURELY_WIDE || is_wide)
      move(Chunk<WIDE>{});
    else
      move(Chunk<NARROW>{});
  }
};

// Fetches planes in order, `S::AHEAD` before they are taken.
template <class S, class T> struct Reader : Strip<S, T> {
  using Room = Line<S, T>[S::AHEAD][S::WARPS][S::ROWS];
  using Strip<S, T>::tile, Strip<S, T>::pitch, Strip<S, T>::BYTES;
  using typename Strip<S, T>::Offset;
  Room& room;
  const u32 word = this->is_wide ? this->WIDE : this->NARROW;
  // Of this lane's first word, and from each of its words to the next.
  const Offset start = within_row(tile.pass.x.wrapped(tile.x) * sizeof(T) + lane_id() * word);
  const Offset stride = within_row(32 * word);
  const u8* rows[S::ROWS];
  u32 z;

  GPU_FN Reader(const Tile<S>& tile, u8* buffer, Room& room, i32 first)
      : Strip<S, T>{tile, buffer}, room(room), z(S::RZ ? tile.pass.z.wrapped(first) : 0) {
#pragma unroll
    for (i32 i = 0; i < S::ROWS; i++) {
      rows[i] = buffer + (S::RY ? tile.pass.y.wrapped(tile.y + tile.row(i)) * pitch : 0);
    }
  }

  GPU_FN Offset within_row(Offset offset) const {
    return offset < Offset(pitch) ? offset : offset % Offset(pitch);
  }

  // Starts to copy the next plane. See `await_plane`.
  template <bool SURELY_WIDE> GPU_FN void fetch(u32 slot) {
    this->template in_words<SURELY_WIDE>([&](auto word) {
      Offset offset = start;
      // Working out the many offsets of narrow words beforehand would take too many registers.
      if constexpr (sizeof(word) < Reader::WIDE && S::RANK > 1) offset = opaque(offset);
#pragma unroll
      for (u32 first = 0; first < BYTES; first += 32 * sizeof(word)) {
        const u32 to = first + lane_id() * sizeof(word);
#pragma unroll
        for (i32 i = 0; i < S::ROWS; i++) {
          if (first + 32 * sizeof(word) > BYTES && to >= BYTES) continue;
          copy<sizeof(word)>(reinterpret_cast<u8*>(&room[slot][tile.warp][i]) + to,
                             rows[i] + z * this->plane + offset);
        }
        offset = min(offset + stride, offset + stride - Offset(pitch));
      }
    });
    z = z + 1 < u32(tile.pass.z.len) ? z + 1 : 0;
  }

  GPU_FN Patch<S, T> take(u32 slot) const {
    Patch<S, T> patch;
#pragma unroll
    for (i32 i = 0; i < S::ROWS; i++) patch.at[i] = room[slot][tile.warp][i].lanes[lane_id()].get();
    return patch;
  }

  template <u32 SIZE> static GPU_FN void copy(u8* to, const u8* from) {
#if __CUDA_ARCH__ >= 800
    const u32 address = __cvta_generic_to_shared(to);
    if constexpr (SIZE == 16) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from)
                   : "memory");
    } else if constexpr (SIZE >= 4) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(SIZE)
                   : "memory");
    } else
#endif
      *reinterpret_cast<Chunk<SIZE>*>(to) = *reinterpret_cast<const Chunk<SIZE>*>(from);
  }
};

// What stands in for the reader of fixed data, if there is none.
template <class S> struct Reader<S, Unit> {
  using Room = Unit;
  static constexpr bool is_wide = true;
  GPU_FN Reader(const Tile<S>&, u8*, Room&, i32) {}
  template <bool> GPU_FN void fetch(u32) {}
  GPU_FN Patch<S, Unit> take(u32) const { return {}; }
};

// Ends the fetches of one plane.
GPU_FN void end_plane() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all but the latest `PENDING` planes.
template <u32 PENDING> GPU_FN void await_plane() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
  __syncwarp();
}

// Stores the cells that the tile owns.
template <class S, class T> struct Writer : Strip<S, T> {
  using Room = Line<S, T>[S::WARPS][S::ROWS];
  using Strip<S, T>::tile, Strip<S, T>::pitch;
  Line<S, T>* const lines;
  const u32 begin = tile.margin * sizeof(T);
  const u32 end = min(tile.margin + tile.pass.x.owned, tile.pass.x.len - tile.x) * sizeof(T);
  const i32 top = tile.depth * S::RY;
  const i32 bottom = S::RY ? min(top + tile.pass.y.owned, tile.pass.y.len - tile.y) : 1;
  u8* const corner = this->buffer + (tile.y + tile.row(0)) * pitch + tile.x * i64(sizeof(T));

  GPU_FN Writer(const Tile<S>& tile, u8* buffer, Room& room)
      : Strip<S, T>{tile, buffer}, lines(room[tile.warp]) {}

  GPU_FN void keep(const Patch<S, T>& patch) const {
#pragma unroll
    for (i32 i = 0; i < S::ROWS; i++) lines[i].lanes[lane_id()].set(patch.at[i]);
  }

  // Stores what was kept last. A barrier must come before the next `keep`.
  template <bool SURELY_WIDE> GPU_FN void store(u32 z) const {
    __syncwarp();
    this->template in_words<SURELY_WIDE>([&](auto word) {
      using Word = decltype(word);
      const u32 own = lane_id() * sizeof(Word);
#pragma unroll
      for (i32 i = 0; i < S::ROWS; i++) {
        if (S::RY && (tile.row(i) < top || tile.row(i) >= bottom)) continue;
        Word* const to = global<Word>(corner + z * this->plane + i * pitch + own);
#pragma unroll
        for (u32 k = 0; k * sizeof(Word) < sizeof(Line<S, T>); k += 32) {
          if (own - begin + k * u32(sizeof(Word)) >= end - begin) continue;
          to[k] = reinterpret_cast<const Word*>(&lines[i])[k + lane_id()];
        }
      }
    });
  }
};

}  // namespace gpu::kernel
