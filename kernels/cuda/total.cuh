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

// `a` then `b`, or whichever of them is present. A fault in `Op` is reported at `index`.
template <class Op, class T>
GPU_FN T combine(const Block& block, u64 index, const T& a, bool has_a, const T& b, bool has_b) {
  if constexpr (!IS_SAME<Op, NoOperator>) {
    if (has_a & has_b) return attempt<Op>(block, index, Tuple<T, T>{a, b}).value;
  }
  return has_a ? T(a) : T(b);
}

template <class Op, class T, class Count>
GPU_FN Total<T, Count> join(const Block& block, u64 index, const Total<T, Count>& a,
                            const Total<T, Count>& b) {
  const T value = combine<Op>(block, index, a.value, a.count, b.value, b.count);
  if constexpr (IS_SAME<Count, bool>)
    return {value, bool(a.count | b.count)};
  else
    return {value, a.count + b.count};
}

// The `value` of lane `source`, modulo 32. The whole warp takes part.
template <class T> GPU_FN T shuffle(const T& value, u32 source) {
  auto words = to_words(value);
#pragma unroll
  for (u32 i = 0; i < WORDS_IN<T>; i++) words.at[i] = __shfl_sync(ALL_LANES, words.at[i], source);
  return from_words<T>(words);
}

GPU_FN Unit shuffle(Unit, u32) { return {}; }

template <class T, class Count>
GPU_FN Total<T, Count> shuffle(const Total<T, Count>& total, u32 source) {
  return {shuffle(total.value, source), shuffle(total.count, source)};
}

// Combines the lanes' totals pairwise, where lane `i` stands for the `span` elements at position
// `first + i * span`. The whole warp takes part, and lane 0 holds the result.
template <class Op, class T, class Count>
GPU_FN Total<T, Count> warp_reduce(const Block& block, Total<T, Count> total, u64 first, u64 span) {
  // A lane collects as many lanes, from itself up, as the power of two that divides it.
  const u32 collected = ~0u >> (32 - ((lane_id() | 32) & -(lane_id() | 32)));
  const u32 present = __ballot_sync(ALL_LANES, total.count != 0) >> lane_id() & collected;
#pragma unroll
  for (u32 step = 1; step < 32; step *= 2) {
    const u32 left = (1u << step) - 1;
    const u64 index = block.index_up_to(first + (lane_id() + 2 * step) * span - 1);
    const T right = shuffle(total.value, lane_id() ^ step);
    total.value =
        combine<Op>(block, index, total.value, present & left, right, present & left << step);
    if constexpr (!IS_SAME<Count, bool>) total.count += shuffle(total.count, lane_id() ^ step);
  }
  if constexpr (IS_SAME<Count, bool>) total.count = present;
  return total;
}

// The same where every lane has a value, in a third of the instructions.
template <class Op, class T>
GPU_FN T warp_reduce_full(const Block& block, T value, u64 first, u64 span) {
#pragma unroll
  for (u32 step = 1; step < 32; step *= 2) {
    const u64 index = block.index_up_to(first + (lane_id() + 2 * step) * span - 1);
    const T right = shuffle(value, lane_id() ^ step);
    // No operator sees what the other lanes hold. Left undefined, it lets the compiler skip the test.
    T node;
    if (lane_id() % (2 * step) == 0) node = combine<Op>(block, index, value, true, right, true);
    value = node;
  }
  return value;
}

// Gives each of the first `LANES` the total of the lanes up to and including it. The whole warp
// takes part.
template <class Op, u32 LANES = 32, class T>
GPU_FN Total<T, u32> warp_scan(const Block& block, Total<T, u32> total, u64 index) {
  // This lane is the top bit.
  const u32 all = __ballot_sync(ALL_LANES, total.count != 0);
  const u32 present = lane_id() < LANES ? all << (31 - lane_id()) : 0;
#pragma unroll
  for (u32 step = 1; step < LANES; step *= 2) {
    const u32 own = ~0u << (32 - step);
    const auto left = shuffle(total, lane_id() - step);
    total.value = combine<Op>(block, index, left.value, present & own >> step & ~own, total.value,
                              present & own);
    if (lane_id() >= step) total.count += left.count;
  }
  return total;
}

}  // namespace gpu::kernel
