// The stock stages that a plan knows by name.
#pragma once
#include "language.cuh"

namespace gpu {

template <class A, class B> struct Then { A _0; B _1; };
template <class Op> struct Filter { Op _0; };
template <class Op> struct FilterMap { Op _0; };
template <class Op> struct Scan { Op _0; };
template <class Op, class T> struct ExclusiveScan { Op _0; T _1; };
template <class Op> struct Reduce { Op _0; };
template <class Op, class Finish> struct ReduceThen { Op _0; Finish _1; };
template <class Body> struct Steps { Array<u64, 2> _0; Body _1; };
template <class Op> struct Until { Op _0; };
template <class Sink> struct Every { u64 _0; Sink _1; };
struct Store {};
struct Pick { usize len; const Tuple<u64, u32>* sorted; };  // positions, with their places
struct CountBins { usize len; };
struct ScatterAdd { usize len; };
struct UnorderedScatterAdd { usize len; };

// Pairs each element with the result of an earlier kernel.
template <class T> struct With { const T* result; };

template <class T, class In> struct Operator_call<With<T>, In> {
  static GPU_FN Tuple<In, T> call(Context&, With<T>* self, In x, Context*) {
    return {x, *self->result};
  }
};

// What the operator of a stencil takes. stencil/neighbours.rs has its methods.
template <class T, usize RANK, usize RADIUS> struct Neighbours {
  const T* centre;
  Array<isize, RANK> strides;
  Array<usize, RANK> position;
};

// `Neighbours::cell`. Its loop is a recursion here: a kernel has thousands of copies, and takes
// fifteen times as long to compile if each starts as a loop.
template <usize AXIS = 0, class T, usize RANK, usize RADIUS>
GPU_FN const T* neighbour(Context& cx, const Neighbours<T, RANK, RADIUS>& around,
                          const Array<isize, RANK>& offsets) {
  if constexpr (AXIS == RANK) {
    return around.centre;
  } else {
    const isize offset = offsets.at[AXIS];
    if (usize(offset) + RADIUS > 2 * RADIUS) [[unlikely]] {
      panic(cx, "the stencil has the radius {} but the offset along axis {} is {}", RADIUS, AXIS,
            offset);
      return around.centre;
    }
    return neighbour<AXIS + 1>(cx, around, offsets) + offset * around.strides.at[AXIS];
  }
}

// The last step of a reduction that has none of its own.
struct Unchanged {};

template <class In> struct Operator_call<Unchanged, In> {
  static GPU_FN In call(Context&, Unchanged*, In x, Context*) { return x; }
};

}  // namespace gpu
