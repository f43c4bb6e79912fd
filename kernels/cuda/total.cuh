// Partial results, and how the lanes of a warp combine them. Operands always keep their order.
#pragma once
#include "fault.cuh"

namespace gpu::kernel {

// The combination of `count` elements. `Count` is `bool` where only their presence matters. With
// none, `value` means nothing and no operator sees it: so no operator needs an identity.
template <class T, class Count = bool> struct Total {
  T value;
  Count count;
};

template <class A, class B> constexpr bool IS_SAME = false;
template <class A> constexpr bool IS_SAME<A, A> = true;

// The operator of totals that only count.
struct NoOperator;

// A fault in `Op` is reported at `index`.
template <class Op, class T, class Count>
GPU_FN Total<T, Count> join(const Block& block, u64 index, const Total<T, Count>& a, const Total<T, Count>& b) {
  Total<T, Count> both{a.value, Count(a.count + b.count)};
  if constexpr (!IS_SAME<Op, NoOperator>) {
    if (!a.count) both.value = b.value;
    else if (b.count) both.value = attempt<Op>(block, index, Tuple<T, T>{a.value, b.value}).value;
  }
  return both;
}

// The `value` of lane `source`, modulo 32. The whole warp takes part.
template <class T> GPU_FN T shuffle(const T& value, u32 source) {
  auto words = to_words(value);
#pragma unroll
  for (u32 i = 0; i < WORDS_IN<T>; i++) words.at[i] = __shfl_sync(ALL_LANES, words.at[i], source);
  return from_words<T>(words);
}

template <class T, class Count> GPU_FN Total<T, Count> shuffle(const Total<T, Count>& total, u32 source) {
  if constexpr (IS_SAME<T, Unit>) return {{}, shuffle(total.count, source)};
  else return {shuffle(total.value, source), shuffle(total.count, source)};
}

// Combines the lanes' totals pairwise, where lane `i` stands for the `span` elements at position
// `first + i * span`. The whole warp takes part, and lane 0 holds the result.
template <class Op, class T, class Count>
GPU_FN Total<T, Count> warp_reduce(const Block& block, Total<T, Count> total, u64 first, u64 span) {
#pragma unroll
  for (u32 step = 1; step < 32; step *= 2) {
    const auto right = shuffle(total, lane_id() ^ step);
    const u64 index = block.index_up_to(first + (lane_id() + 2 * step) * span - 1);
    if (lane_id() % (2 * step) == 0) total = join<Op>(block, index, total, right);
  }
  return total;
}

// The whole warp takes part, and each lane gets the total of the lanes up to and including it.
template <class Op, class T, class Count>
GPU_FN Total<T, Count> warp_scan(const Block& block, Total<T, Count> total, u64 index) {
#pragma unroll
  for (u32 step = 1; step < 32; step *= 2) {
    const auto left = shuffle(total, lane_id() - step);
    if (lane_id() >= step) total = join<Op>(block, index, left, total);
  }
  return total;
}

}  // namespace gpu::kernel
