// Sums that do not depend on the order of their terms, because they are exact. exact.rs is the same
// arithmetic for the host.
//
// A sum is a two's complement integer of 32-bit digits, in units of the smallest positive `T`. A
// term is added with one atomic operation for each digit that it or its carries reach.
#pragma once
#include "bins.cuh"

namespace gpu::kernel {

template <class T, u32 N> struct Exact {
  using Word = u32;
  static constexpr u32 WORDS = N;
  static constexpr bool IS_CHEAP = false;
  static GPU_FN const char* name() { return "scatter_add"; }

  static constexpr bool IS_FLOAT = T(0.5) != 0;
  // After a float's digits comes a word with these flags. NaN sets both.
  static constexpr u32 DIGITS = N - IS_FLOAT, PLUS_INFINITY = 1, MINUS_INFINITY = 2;
  static constexpr u32 BITS = 8 * sizeof(T), FRACTION = BITS == 32 ? 23 : 52;
  static constexpr u64 SIGN = 1ull << (BITS - 1), HIDDEN = 1ull << FRACTION,
                       INFINITE = SIGN - HIDDEN;

  // Adds or subtracts `magnitude << shift`, from digit `i` up.
  static GPU_FN void carry(Word* sum, u64 stride, u32 i, u64 magnitude, u32 shift, bool negative) {
    u32 digit = u32(magnitude) << shift;
    u64 rest = magnitude >> (32 - shift);
#pragma unroll 1
    for (; (digit || rest) && i < DIGITS; i++) {
      if (digit) {
        const u32 old = atomicAdd(sum + i * stride, negative ? -digit : digit);
        rest += negative ? old < digit : old + digit < old;
      }
      digit = rest;
      rest >>= 32;
    }
  }

  static GPU_FN void add_shared(Word* sum, u64 stride, T term) {
    if constexpr (IS_FLOAT) {
      u64 bits = 0;
      memcpy(&bits, &term, sizeof(T));
      const bool negative = bits & SIGN;
      bits &= ~SIGN;
      if (bits >= INFINITE) [[unlikely]] {
        const u32 flag = negative ? MINUS_INFINITY : PLUS_INFINITY;
        atomicOr(sum + DIGITS * stride, bits > INFINITE ? PLUS_INFINITY | MINUS_INFINITY : flag);
      } else {
        const u32 position = max(u32(bits >> FRACTION), 1u) - 1;
        carry(sum, stride, position / 32, bits - position * HIDDEN, position % 32, negative);
      }
    } else {
      const bool negative = T(-1) < T(1) && i64(term) < 0;
      carry(sum, stride, 0, negative ? -u64(term) : u64(term), 0, negative);
    }
  }

  // A sum's words are `port.len` apart. Terms of like size then touch only a few words' worth of
  // memory for each bin, which stays in L2.
  static GPU_FN Word* cell(const Block& block, const Port& port, u64 bin) {
    return gathered<Word>(block, port) + bin;
  }

  static GPU_FN void add_global(const Block& block, const Port& port, u64 bin, T term) {
    add_shared(cell(block, port, bin), port.len, term);
  }

  static GPU_FN void merge(const Block& block, const Port& port, u32 bin, u32 word,
                           const Word* copies) {
    Word* sum = cell(block, port, bin);
    if (word < DIGITS)
      return carry(sum, port.len, word, sum_copies<u64>(copies, port.copies), 0, false);
    for (u32 i = 0; i < port.copies; i++) {
      if (copies[i]) atomicOr(sum + word * port.len, copies[i]);
    }
  }

  // Adds a finished sum to its bin, and leaves it zero. One thread does this.
  static GPU_FN void finish(const Block& block, const Port& port, u64 bin) {
    Word* sum = cell(block, port, bin);
    u32 any = 0;
    for (u32 i = 0; i < N; i++) any |= __ldcg(sum + i * port.len);
    if (!any) return;
    T& place = global<T>(port.address)[bin];
    add_shared(sum, port.len, place);
    Word words[N];
    for (u32 i = 0; i < N; i++) words[i] = __ldcg(sum + i * port.len);
    for (u32 i = 0; i < N; i++) {
      if (words[i]) sum[i * port.len] = 0;
    }

    const bool negative = words[DIGITS - 1] >> 31;
    if constexpr (IS_FLOAT) {
      const u32 flags = words[DIGITS];
      u64 bits = flags == MINUS_INFINITY  ? SIGN | INFINITE
                 : flags == PLUS_INFINITY ? INFINITE
                                          : INFINITE | HIDDEN / 2;
      if (!flags) bits = (negative ? SIGN : 0) | nearest(words, negative);
      memcpy(&place, &bits, sizeof(T));
    } else {
      place = u64(words[1]) << 32 | words[0];
      bool fits = negative == (T(-1) < T(1) && i64(place) < 0);
      for (u32 i = BITS / 32; i < DIGITS; i++) fits &= words[i] == -u32(negative);
      if (!fits) report(block, bin, {"attempt to add with overflow", nullptr, name()});
    }
  }

  // The bits of the float nearest to the magnitude of a sum; of two, the even one.
  static GPU_FN u64 nearest(Word* digits, bool negative) {
    u32 lowest = ~0u, highest = 0;  // of the bits that are set
    for (u32 i = 0; i < DIGITS; i++) {
      if (negative) digits[i] = lowest == ~0u ? -digits[i] : ~digits[i];
      if (!digits[i]) continue;
      lowest = min(lowest, 32 * i + __ffs(digits[i]) - 1);
      highest = 32 * i + 31 - __clz(digits[i]);
    }
    const auto bits_from = [&](u32 bit) {
      u128 window = 0;
      for (u32 i = min(bit / 32 + 3, DIGITS); i-- > bit / 32;) window = window << 32 | digits[i];
      return u64(window >> bit % 32);
    };
    const u32 dropped = max(highest, FRACTION) - FRACTION;
    const u64 kept = bits_from(dropped);
    const bool up = dropped > 0 && bits_from(dropped - 1) & 1 && (lowest < dropped - 1 || kept & 1);
    return min(dropped * HIDDEN + kept + up, INFINITE);
  }
};

}  // namespace gpu::kernel
