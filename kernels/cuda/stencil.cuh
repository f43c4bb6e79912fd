// Several steps of a stencil in one pass over memory.
//
// A block sweeps its tile along z. Each plane that it reads completes the neighbours of one plane
// of the next time level, which completes those of one of the level after, and so on: so only
// `2 * RZ` planes of each level are kept, in registers. Neighbours along x come from other lanes by
// shuffles, and those along y from other warps through shared memory.
//
// Each step leaves a rim of `RADIUS` cells without true neighbours, so tiles overlap.
#pragma once
#include "stencil_ghosts.cuh"

namespace gpu::kernel {

// What compiler/probe.rs has found: the instructions of one update, whether they have no loop and
// no effect, and whether they can panic. These stand in where the text is compiled by other means.
#ifndef GPU_UPDATE_COST
#define GPU_UPDATE_COST 1
#define GPU_UPDATE_IS_STRAIGHT false
#define GPU_UPDATE_CAN_FAIL true
#endif

// The instructions of one level, and the levels that are worth their code. An update of 80
// instructions takes an H100 as long as moving an `f32` does, so costly ones need few levels.
template <class S> constexpr i32 LEVEL_COST = GPU_UPDATE_COST * S::ROWS * S::COLUMNS;
template <class S> constexpr i32 AFFORDED = LEVEL_COST<S> < 1200 ? 1200 / LEVEL_COST<S> : 1;
template <class S>
constexpr i32 DEPTH_OF = S::MOST_DEPTH < AFFORDED<S> ? S::MOST_DEPTH : AFFORDED<S>;

// What a plane may need besides the operator. A branch at each level would double the time.
enum class Work {
  Plain,
  Unaligned,  // rows that may have to move in narrow words
  Sides,      // ghosts along x and y too
  Any,        // those along z too, and fewer steps than there are levels
};

template <class S, i32 DEPTH> struct Sweep {
  using T = typename S::Cell;
  using Fixed = typename S::Fixed;
  using Out = typename S::Out;
  static constexpr i32 PLANES = 2 * S::RZ + 1, LAG = (DEPTH - 1) * S::RZ + 1;
  // The rows of a warp that others read: its first and its last.
  static constexpr i32 EDGES = S::ROWS < 2 * S::RY ? S::ROWS : 2 * S::RY;

  // A single level waits for memory, and longer loops than this for the instruction cache. An
  // update with branches of its own gains little, and each copy of it is slow to compile.
  static constexpr bool UNROLLED = DEPTH > 1 && PLANES * DEPTH * LEVEL_COST<S> <= 2400 &&
                                   GPU_UPDATE_IS_STRAIGHT && !GPU_UPDATE_CAN_FAIL;

  struct Shared {
    typename Reader<S, T>::Room fetched;
    typename Reader<S, Fixed>::Room fetched_fixed;
    typename Writer<S, Out>::Room written;
    typename Ghosts<S>::Room scratch;
  };
  using Edges = Line<S, T>[PLANES][S::WARPS][EDGES ? EDGES : 1];
  static_assert(sizeof(Shared) <= S::SHARED && (!EDGES || sizeof(Edges) == S::SHARED_PER_LEVEL));

  const Block& block;
  const Tile<S>& tile;
  typename Ghosts<S>::Stash& stash;
  Shared& shared = *global<Shared>(dynamic_shared);
  Edges* const edges = global<Edges>(dynamic_shared + sizeof(Shared));
  const Places<S> places{tile};
  const Port* const ports = block.launch.ports;
  Reader<S, T> cells{tile, ports[0].address, shared.fetched, tile.z};
  Reader<S, Fixed> fixed{tile, ports[1].address, shared.fetched_fixed, tile.z - S::RZ};
  const Writer<S, Out> writer{tile, ports[same_type<Fixed, Unit> ? 1 : 2].address, shared.written};
  const Ghosts<S> ghosts{tile, S::Constants::of(block), shared.scratch};

  Planes<S> levels[DEPTH] = {};
  // The fixed data of the latest planes, newest first.
  Words<WORDS_IN<Patch<S, Fixed>>> lagging[LAG] = {};
  const i32 depth = DEPTH > 1 ? tile.depth : 1;
  u32 slot = 0;

  // The whole block takes part.
  GPU_FN void run() {
#pragma unroll 1
    for (i32 i = 0; i < S::AHEAD; i++) fetch<false>(i, i);
    ghosts.prepare(stash);
#pragma unroll
    for (i32 level = 0; level < DEPTH; level++) publish_older(level, 0);
    i32 i = 0;
#pragma unroll 1
    while (i < tile.planes) {
      if constexpr (UNROLLED) {
        if (is_steady(i)) {
          if (ghosts.any)
            run_steadily<Work::Sides>(i);
          else if (cells.is_wide & fixed.is_wide & writer.is_wide)
            run_steadily<Work::Plain>(i);
          else
            run_steadily<Work::Unaligned>(i);
        }
      }
#pragma unroll 1
      for (i32 phase = 0; phase < PLANES && i < tile.planes; phase++)
        advance<Work::Any>(i++, phase);
    }
  }

  // Whether the next few planes go through every level, and meet no end of z.
  GPU_FN bool is_steady(i32 i) const {
    return depth == DEPTH && !ghosts.near_ends(tile.z + i - DEPTH * S::RZ, tile.z + i + S::RZ);
  }

  template <Work WORK> GPU_FN void run_steadily(i32& i) {
#pragma unroll 1
    do {
      // After so many planes each is back in the registers where it began, and none was moved.
#pragma unroll
      for (i32 phase = 0; phase < PLANES; phase++) advance<WORK>(i++, phase);
    } while (S::RZ && i < tile.planes && is_steady(i));
  }

  template <bool WIDE> GPU_FN void fetch(i32 plane, u32 into) {
    if (plane < tile.planes) cells.template fetch<WIDE>(into), fixed.template fetch<WIDE>(into);
    end_plane();
  }

  // Takes in the tile's plane `i`, and makes the plane of each level that it completes.
  template <Work WORK> GPU_FN void advance(i32 i, i32 phase) {
    await_plane<S::AHEAD - 1>();
    Patch<S, T> newest = cells.take(slot);
#pragma unroll
    for (i32 k = LAG - 1; k > 0; k--) lagging[k] = lagging[k - 1];
    lagging[0] = to_words(fixed.take(slot));
    __syncwarp();
    if (S::RZ) fetch<WORK == Work::Plain>(i + S::AHEAD, slot);
    slot = slot + 1 < S::AHEAD ? slot + 1 : 0;

    // The last round of a steady loop may go past the tile's end, over planes it has seen before.
    const i32 z = tile.z + i, last = i < tile.planes ? i : -1;
#pragma unroll
    for (i32 level = 0; level < DEPTH; level++) {
      Planes<S>& planes = levels[level];
      const i32 centre = z - (level + 1) * S::RZ;
      if (WORK == Work::Sides || (WORK == Work::Any && ghosts.any)) ghosts.within(newest);
#pragma unroll
      for (i32 k = 0; k + 1 < PLANES; k++) planes.at[k] = planes.at[k + 1];
      planes.at[PLANES - 1] = newest;
      if (WORK == Work::Any && ghosts.near_ends(centre, centre)) {
        ghosts.across(planes, centre, stash);
        publish_older(level, phase);
      }
      if (S::RY) publish(level, phase, PLANES - 1), __syncthreads();
      const auto made =
          step(level, phase, centre, level < depth && last >= 2 * (level + 1) * S::RZ);
      // A shallower pass goes through the later levels in vain: a way out here would cost a move
      // for each of their registers.
      if (level + 1 == (WORK == Work::Any ? depth : DEPTH)) writer.keep(made);
      if constexpr (same_type<T, Out>) newest = made;
    }
    // With more levels, their barriers keep the next plane's edges from overwriting those in use.
    if (S::RY && DEPTH == 1) __syncthreads();
    if (last >= 2 * depth * S::RZ) writer.template store<WORK == Work::Plain>(z - depth * S::RZ);
  }

  // Where a warp's row of `levels[level].at[k]` is left for other warps.
  GPU_FN auto& edge(i32 level, i32 phase, i32 k, i32 warp, i32 row) const {
    const i32 place = row < S::RY ? row : row - (S::ROWS - EDGES);
    return edges[level][(phase + k) % PLANES][warp][place].lanes[lane_id()];
  }

  GPU_FN void publish(i32 level, i32 phase, i32 k) const {
#pragma unroll
    for (i32 row = 0; row < S::ROWS; row++) {
      if (row >= S::RY && row < S::ROWS - S::RY) continue;
      edge(level, phase, k, tile.warp, row).set(levels[level].at[k].at[row]);
    }
  }

  GPU_FN void publish_older(i32 level, i32 phase) const {
#pragma unroll
    for (i32 k = 0; k + 1 < PLANES; k++) publish(level, phase, k);
  }

  // A row of this lane's patch, or one above or below it.
  GPU_FN Row<S, T> row_of(i32 level, i32 phase, i32 k, i32 row) const {
    const i32 warps = floor_div(row, S::ROWS), own = row - warps * S::ROWS;
    if (warps == 0) return levels[level].at[k].at[own];
    return edge(level, phase, k, max(0, min(tile.warp + warps, S::WARPS - 1)), own).get();
  }

  // A cell of this lane's part of a row, or one to either side. The whole warp takes part.
  static GPU_FN T cell_of(const Row<S, T>& row, i32 column) {
    const i32 lanes = floor_div(column, S::COLUMNS);
    const T& own = row.at[column - lanes * S::COLUMNS];
    if (lanes == 0) return own;
    auto words = to_words(own);
#pragma unroll
    for (u32& word : words.at) {
      word = lanes < 0 ? __shfl_up_sync(ALL_LANES, word, -lanes)
                       : __shfl_down_sync(ALL_LANES, word, lanes);
    }
    return from_words<T>(words);
  }

  static GPU_FN i32 floor_div(i32 a, i32 b) { return a < 0 ? (a - b + 1) / b : a / b; }

  // The plane at `z` of the level after `level`. The shuffles and loads of neighbours that the
  // operator does not read are dead code.
  GPU_FN Patch<S, Out> step(i32 level, i32 phase, i32 z, bool ready) const {
    Window<S, S::ROWS, S::COLUMNS> window;
#pragma unroll
    for (i32 k = 0; k < PLANES; k++) {
#pragma unroll
      for (i32 y = -S::RY; y < S::ROWS + S::RY; y++) {
        const Row<S, T> row = row_of(level, phase, k, y);
#pragma unroll
        for (i32 x = -S::RX; x < S::COLUMNS + S::RX; x++)
          window.at(k - S::RZ, y, x) = cell_of(row, x);
      }
    }
    const auto data = from_words<Patch<S, Fixed>>(lagging[level * S::RZ]);
    const auto& pass = tile.pass;
    const bool has_plane = ready && (!S::RZ || pass.z.periodic || pass.z.has(z));
    const i32 plane = S::RZ ? pass.z.wrapped(z) : 0;
    Patch<S, Out> made;
#pragma unroll
    for (i32 y = 0; y < S::ROWS; y++) {
#pragma unroll
      for (i32 x = 0; x < S::COLUMNS; x++) {
        const auto &row = places.rows[y], &column = places.columns[x];
        const bool real = has_plane & (level < row.levels) & (level < column.levels);
        const Position p{plane, row.position, column.position};
        // Other cells have false neighbours. Their results go unused, but a loop might never end.
        made.at[y].at[x] = real || GPU_UPDATE_IS_STRAIGHT
                               ? window.update(block, level, y, x, p, data.at[y].at[x], real)
                               : Out{};
      }
    }
    return made;
  }
};

template <class S> GPU_FN void run_stencil(const Block& block) {
#ifdef GPU_PROBE
  probe<S>(block);
#else
  const auto& pass = S::Pass::of(block);
  if constexpr (S::MAY_GATHER) {
    if (DEPTH_OF<S> == 0 || pass.depth == 0) return gather<S>(block);
  }
  if constexpr (DEPTH_OF<S> > 0) {
    const Tile<S> tile(pass);
    typename Ghosts<S>::Stash stash;
    if (DEPTH_OF<S> == 1 || tile.depth == 1)
      Sweep<S, 1>{block, tile, stash}.run();
    else
      Sweep<S, DEPTH_OF<S>>{block, tile, stash}.run();
  }
#endif
}

}  // namespace gpu::kernel
