// Gives the cells just outside the grid the values that its boundaries ask for, after every step.
// A periodic axis needs nothing: its ghosts are copies of real cells, and are updated like them.
#pragma once
#include "stencil_tile.cuh"

namespace gpu::kernel {

// The planes of one time level that the next plane of the next level reads, oldest first.
template <class S> using Planes = Array<Patch<S, typename S::Cell>, 2 * S::RZ + 1>;

template <class S> struct Ghosts {
  using T = typename S::Cell;
  static constexpr i32 WIDTH = Tile<S>::WIDTH, HEIGHT = Tile<S>::HEIGHT;
  static_assert(S::ROWS * 2 * S::RX <= 32, "each of a warp's ghosts along x takes a lane");

  // A copy of a plane. Two more columns hold the constants of x, and two more rows those of y.
  struct Scratch {
    Line<S, T> line;
    Packed<T> constants[2];

    GPU_FN Packed<T>* at(i32 column) { return reinterpret_cast<Packed<T>*>(this) + column; }
  };
  using Room = Scratch[HEIGHT + (S::RY ? 2 : 0)];

  // The two constant planes, then those of one level.
  using Stash = Packed<Patch<S, T>>[2 * S::RZ + 3];

  const Tile<S>& tile;
  const Pass<S::RX>& pass = tile.pass;
  const Constants<T>& constants;
  Room& room;
  // Whether the tile's planes have ghosts in them.
  const bool any =
      touches(pass.x, tile.x, WIDTH, 0) | (S::RY && touches(pass.y, tile.y, HEIGHT, 0));
  // Whether this lane has a ghost, or a cell that one may stand for.
  const bool involved =
      any & (touches(pass.x, tile.x + tile.column(0), S::COLUMNS, S::RX + 1) |
             (S::RY && touches(pass.y, tile.y + tile.row(0), S::ROWS, S::RY + 1)));
  const bool has_ends = S::RZ && !pass.z.periodic;
  // The cell that this lane copies within its warp's rows, and the rows that it then takes.
  i32 from = 0, to = 0, rows[S::ROWS] = {};

  // The whole block takes part.
  GPU_FN Ghosts(const Tile<S>& tile, const Constants<T>& constants, Room& room)
      : tile(tile), constants(constants), room(room) {
    if (!any) return;
    const i32 row = lane_id() / (2 * S::RX), k = lane_id() % (2 * S::RX) - S::RX;
    const i64 column = (k < 0 ? k : pass.x.len + k) - tile.x;
    if (row < S::ROWS && u64(column) < WIDTH) {
      const i32 start = tile.row(row) * sizeof(Scratch);
      to = start + column * sizeof(T);
      from = start + find(pass.x, tile.x, column, WIDTH) * sizeof(T);
    }
#pragma unroll
    for (i32 i = 0; i < S::ROWS; i++)
      rows[i] = S::RY ? find(pass.y, tile.y, tile.row(i), HEIGHT) : 0;
#pragma unroll
    for (i32 side = 0; side < 2; side++) {
      for (i32 i = threadIdx.x; i < HEIGHT; i += 32 * S::WARPS) {
        room[i].constants[side].set(constants.x[side]);
      }
      for (i32 i = threadIdx.x; S::RY && i < WIDTH; i += 32 * S::WARPS) {
        room[HEIGHT + side].at(i)->set(constants.y[side]);
      }
    }
    tile.barrier();
  }

  // Sets the ghosts along x and y. The whole block takes part, and must pass a barrier before the
  // next call if it has several warps.
  GPU_FN void within(Patch<S, T>& patch) const {
    u8* const bytes = reinterpret_cast<u8*>(room);
#pragma unroll
    for (i32 i = 0; i < S::ROWS; i++) {
      if (involved) room[tile.row(i)].line.lanes[lane_id()].set(patch.at[i]);
    }
    __syncwarp();
    if (from != to) *global<Packed<T>>(bytes + to) = *global<Packed<T>>(bytes + from);
    tile.barrier();
#pragma unroll
    for (i32 i = 0; i < S::ROWS; i++) {
      if (involved) patch.at[i] = room[S::RY ? rows[i] : 0].line.lanes[lane_id()].get();
    }
  }

  // Whether any plane of the grid from `low` to `high` has a ghost among its neighbours along z.
  GPU_FN bool near_ends(i32 low, i32 high) const {
    const i32 len = pass.z.len;
    return has_ends & (high >= 0) & (low < len) & ((low < S::RZ) | (high >= len - S::RZ));
  }

  // Sets the ghosts among the planes around `z`, which is in the grid. Choosing through local
  // memory takes far less code than choosing among registers, and this is copied for every level.
  GPU_FN void across(Planes<S>& planes, i32 z, Stash& stash) const {
#pragma unroll
    for (i32 k = 0; k <= 2 * S::RZ; k++) stash[2 + k].set(planes.at[k]);
#pragma unroll
    for (i32 k = 0; k <= 2 * S::RZ; k++) {
      if (k == S::RZ) continue;
      const i32 source = pass.z.source(z - S::RZ + k);
      planes.at[k] = stash[source < 0 ? ~source : 2 + source - z + S::RZ].get();
    }
  }

  GPU_FN void prepare(Stash& stash) const {
    if (!near_ends(tile.z - tile.depth * S::RZ, tile.z + tile.planes)) return;
#pragma unroll
    for (i32 side = 0; side < 2; side++) {
      stash[side].set(repeat<Row<S, T>, S::ROWS>(repeat<T, S::COLUMNS>(constants.z[side])));
    }
  }

  // Whether `size` cells from `first` come within `reach` of a ghost.
  static GPU_FN bool touches(const Axis<S::RX>& axis, i64 first, i32 size, i32 reach) {
    return !axis.periodic & ((first < reach) | (first + size + reach > axis.len));
  }

  // The place in the scratch plane that a place stands for. A ghost whose source is outside the
  // tile is too near the tile's edge for any real cell to read it.
  static GPU_FN i32 find(const Axis<S::RX>& axis, i64 first, i32 at, i32 size) {
    if (!axis.is_ghost(first + at)) return at;
    const i64 source = axis.source(first + at);
    return source < 0 ? size + ~source : u64(source - first) < size ? source - first : at;
  }
};

}  // namespace gpu::kernel
