// The stock stages that a plan runs as operators.
#pragma once
#include "language.cuh"

namespace gpu {

// Two operators as one, where a pipeline is the argument of another stage.
template <class A, class B> struct Then { A _0; B _1; };

// Pairs each element with the result of an earlier kernel.
template <class T> struct With { const T* result; };

template <class T, class In> struct Operator_call<With<T>, In> {
  static GPU_FN Tuple<In, T> call(Context&, With<T>* self, In x, Context*) {
    return {x, *self->result};
  }
};

// The last step of a reduction that has none of its own.
struct Unchanged {};

template <class In> struct Operator_call<Unchanged, In> {
  static GPU_FN In call(Context&, Unchanged*, In x, Context*) { return x; }
};

}  // namespace gpu
