// What a pass of a stencil is told about its grid, and the update of one cell.
//
// Every grid has the axes z, y and x here. One of two dimensions lacks y, and one of one lacks z
// too. `S` is the stencil, as stencil/text.rs describes it.
#pragma once
#include "fault.cuh"

namespace gpu::kernel {

// `Axis` in stencil/pass.rs.
template <u32 RADIUS> struct Axis {
  i64 len, periodic;
  i64 tiles, owned;  // how many tiles lie along it, and the cells that each writes
  // What the ghost cells below and above the grid stand for, nearest first: a cell, or if it is
  // negative, the constant of the side `~source`.
  i64 sources[2][RADIUS];

  template <class N> GPU_FN bool has(N at) const { return Unsigned<N>(at) < Unsigned<N>(len); }

  template <class N> GPU_FN N wrapped(N at) const {
    if (has(at)) return at;
    const N rest = at % N(len);
    return rest < 0 ? rest + N(len) : rest;
  }

  // What is read at a position. Those too far outside for any cell to read stand for nothing else.
  template <class N> GPU_FN N source(N at) const {
    N found = at < 0 ? ~at : at;
#pragma unroll
    for (i32 k = 0; k < i32(RADIUS); k++) {
      if (at == -1 - k) found = sources[0][k];
      if (at == N(len) + k) found = sources[1][k];
    }
    return found;
  }

  GPU_FN bool is_ghost(i64 at) const {
    return !periodic && !has(at) && u64(at + RADIUS) < u64(len + 2 * RADIUS);
  }
};

// `Pass` in stencil/pass.rs.
template <u32 RADIUS> struct Pass {
  Axis<RADIUS> z, y, x;
  i64 step, depth;  // the number of the first step, and how many to take; zero for `gather`
};

template <class T> struct Constants {
  T z[2], y[2], x[2];
};

// A fault's rank has the step within its pass from this bit up, so that the earliest step wins.
constexpr u32 LEVEL_SHIFT = 56;

template <class First, class... Rest> struct InOrder {
  template <class In> static GPU_FN auto apply(const Block& block, Context& cx, const In& x) {
    const auto y = gpu::apply(cx, First::of(block), x);
    if constexpr (sizeof...(Rest) == 0) {
      return y;
    } else {
      using Out = decltype(InOrder<Rest...>::apply(block, cx, y));
      return cx.failed ? Out{} : InOrder<Rest...>::apply(block, cx, y);
    }
  }
};

struct Position {
  i64 z, y, x;
};

// `ROWS` by `COLUMNS` cells with all their neighbours. It exists only while compiling: if the
// operator's offsets are constants, each cell that it reads is a register, and the rest vanish.
template <class S, u32 ROWS = 1, u32 COLUMNS = 1> struct Window {
  static constexpr i32 DEEP = 2 * S::RZ + 1, HIGH = ROWS + 2 * S::RY, WIDE = COLUMNS + 2 * S::RX;
  typename S::Cell cells[DEEP * HIGH * WIDE];

  // The first of the inner cells is at zero on each axis.
  GPU_FN typename S::Cell& at(i32 z, i32 y, i32 x) {
    return cells[((z + S::RZ) * HIGH + y + S::RY) * WIDE + x + S::RX];
  }

  // The new value of an inner cell, which lies at `p` in the grid.
  GPU_FN auto apply(const Block& block, Context& cx, i32 y, i32 x, Position p,
                    const typename S::Fixed& fixed) {
    const Neighbours<typename S::Cell, S::RANK, S::RX> around{
        &at(0, y, x), axes<isize>(HIGH * WIDE, WIDE, 1), axes<usize>(p.z, p.y, p.x)};
    if constexpr (same_type<typename S::Fixed, Unit>) {
      return S::Operators::apply(block, cx, around);
    } else {
      return S::Operators::apply(
          block, cx,
          Tuple<Neighbours<typename S::Cell, S::RANK, S::RX>, typename S::Fixed>{around, fixed});
    }
  }

  // `apply` at a step of this pass. A failure is reported only if the cell is `real`.
  GPU_FN auto update(const Block& block, u32 level, i32 y, i32 x, Position p,
                     const typename S::Fixed& fixed, bool real) {
    const auto& pass = S::Pass::of(block);
    const u64 index = ((S::RZ ? p.z : 0) * (S::RY ? pass.y.len : 1) + p.y) * pass.x.len + p.x;
    Fault fault;
    Context cx = for_step(index, u64(pass.step) + level, 0, &fault);
    auto next = apply(block, cx, y, x, p, fixed);
    if (cx.failed) [[unlikely]] {
      if (real) report(block, u64(level) << LEVEL_SHIFT | index, fault);
      // Later steps still run, and should not meet a value that no operator gave.
      if constexpr (same_type<decltype(next), typename S::Cell>) next = at(0, y, x);
    }
    return next;
  }

  template <class N> static GPU_FN Array<N, S::RANK> axes(N z, N y, N x) {
    if constexpr (S::RANK == 1) return {x};
    if constexpr (S::RANK == 2) return {z, x};
    if constexpr (S::RANK == 3) return {z, y, x};
  }
};

// Never launched: compiler/probe.rs reads from its code what one update costs.
template <class S> GPU_FN void probe(const Block& block) {
  const Port* ports = block.launch.ports;
  Window<S> window;
#pragma unroll
  for (u32 i = 0; i < sizeof(window.cells) / sizeof(window.cells[0]); i++) {
    window.cells[i] = global<typename S::Cell>(ports[0].address)[i];
  }
  const auto& pass = S::Pass::of(block);
  Context cx = for_step(block.launch.len, pass.step, 0, global<Fault>(block.launch.fault));
  *global<typename S::Out>(ports[1].address) =
      window.apply(block, cx, 0, 0, {pass.z.len, pass.y.len, pass.x.len},
                   *global<typename S::Fixed>(ports[1].address));
}

// One step with a thread for each cell, for stencils that are too large to sweep.
template <class S> GPU_FN void gather(const Block& block) {
  const auto& pass = S::Pass::of(block);
  const auto constants = S::Constants::of(block);
  const Port* ports = block.launch.ports;
  const i64 index = blockIdx.x * i64(blockDim.x) + threadIdx.x, line = index / pass.x.len;
  const Position p{line / pass.y.len, line % pass.y.len, index % pass.x.len};
  if (p.z >= pass.z.len) return;

  Window<S> window;
#pragma unroll
  for (i32 dz = -S::RZ; dz <= S::RZ; dz++) {
#pragma unroll
    for (i32 dy = -S::RY; dy <= S::RY; dy++) {
#pragma unroll
      for (i32 dx = -S::RX; dx <= S::RX; dx++) {
        const i64 z = dz ? pass.z.source(p.z + dz) : p.z, y = dy ? pass.y.source(p.y + dy) : p.y;
        const i64 x = dx ? pass.x.source(p.x + dx) : p.x;
        const bool inside = (z | y | x) >= 0;
        auto cell = global<typename S::Cell>(
            ports[0].address)[inside ? (z * pass.y.len + y) * pass.x.len + x : index];
        if (dx && x < 0) cell = x == -1 ? constants.x[0] : constants.x[1];
        if (dy && y < 0) cell = y == -1 ? constants.y[0] : constants.y[1];
        if (dz && z < 0) cell = z == -1 ? constants.z[0] : constants.z[1];
        window.at(dz, dy, dx) = cell;
      }
    }
  }
  constexpr bool HAS_FIXED = !same_type<typename S::Fixed, Unit>;
  typename S::Fixed fixed{};
  if constexpr (HAS_FIXED) fixed = global<typename S::Fixed>(ports[1].address)[index];
  global<typename S::Out>(ports[1 + HAS_FIXED].address)[index] =
      window.update(block, 0, 0, 0, p, fixed, true);
}

}  // namespace gpu::kernel
