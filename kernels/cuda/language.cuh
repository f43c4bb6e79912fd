// What translated operators call: Rust's scalar semantics, slices and panics. Nothing here is
// undefined in C++ for any argument. It is valid host C++20 too, so that tests need no GPU.
#pragma once
#include "core.cuh"

#ifdef __CUDACC__
#define GPU_LARGE_FN __device__ __noinline__
#define GPU_CONSTANT static __device__
#define GPU_OFFSET(type, field) usize(__INTADDR__(&((type*)0)->field))
#else
#include <math.h>
#include <stdio.h>
#define GPU_LARGE_FN inline
#define GPU_CONSTANT static
#define GPU_OFFSET(type, field) __builtin_offsetof(type, field)
#endif

// Comes before each translated loop. A stencil may make it a pragma: see compiler/probe.rs.
#ifndef GPU_LOOP
#define GPU_LOOP
#endif

namespace gpu {

// ---- Types ----

template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;
template <class T, class... Any> constexpr bool one_of = (same_type<T, Any> || ...);

template <class T> constexpr bool is_signed = one_of<T, i8, i16, i32, i64, i128, isize>;
template <class T> constexpr bool is_int = is_signed<T> || one_of<T, u8, u16, u32, u64, u128, usize>;
template <class T> constexpr bool is_float = one_of<T, f32, f64>;
template <class T> constexpr bool is_number = is_int<T> || is_float<T>;
template <class T> constexpr bool is_bitwise = is_int<T> || same_type<T, bool>;
template <class T> constexpr bool is_scalar = is_number<T> || one_of<T, bool, char32_t>;

template <bool first, class A, class B> struct Choice { using type = A; };
template <class A, class B> struct Choice<false, A, B> { using type = B; };
template <bool first, class A, class B> using Either = typename Choice<first, A, B>::type;

template <class T, class Size, class W8, class W16, class W32, class W64, class W128>
using OfWidth = Either<one_of<T, usize, isize>, Size,
    Either<sizeof(T) == 1, W8, Either<sizeof(T) == 2, W16, Either<sizeof(T) == 4, W32, Either<sizeof(T) == 8, W64, W128>>>>>;
template <class T> using Unsigned = OfWidth<T, usize, u8, u16, u32, u64, u128>;
template <class T> using Signed = OfWidth<T, isize, i8, i16, i32, i64, i128>;
// Unsigned, and too wide for C++ to promote to `int`, whose overflow is undefined.
template <class T> using Wrapping = Either<sizeof(T) < 4, u32, Unsigned<T>>;

template <class T> struct Number_Unsigned { using type = Unsigned<T>; };
template <class T> struct Number_Signed { using type = Signed<T>; };
template <class T> struct Number_Bytes { using type = Array<u8, sizeof(T)>; };

template <class T> constexpr u32 bits_of = sizeof(T) * 8;
template <class T> constexpr T highest = T(Unsigned<T>(~Wrapping<T>(0)) >> is_signed<T>);
template <class T> constexpr T lowest = T(~highest<T>);

// `[T]`, which only ever stands behind a `Slice`; `&[T]` is `Slice<T const>`.
template <class T> struct Unsized;
template <class T> struct Slice {
  T* at;
  usize len;
  GPU_FN operator Slice<T const>() const { return {at, len}; }
};

// Closures specialise these.
template <class F, class Args> struct Fn_Output;
template <class F, class Args> struct Fn_call;

// The `I`th argument of a type, for an impl's parameter that stands inside an associated type.
template <int I, class T> struct ArgumentOf;
template <int I, class T> using Argument = typename ArgumentOf<I, T>::type;
template <int I, class First, class... Rest> struct Nth : Nth<I - 1, Rest...> {};
template <class First, class... Rest> struct Nth<0, First, Rest...> { using type = First; };
template <auto N> struct ConstArgument { static constexpr auto value = N; };
template <int I, template <class...> class C, class... A> struct ArgumentOf<I, C<A...>> : Nth<I, A...> {};
template <int I, template <class, usize> class C, class T, usize N> struct ArgumentOf<I, C<T, N>> : Nth<I, T, ConstArgument<N>> {};
template <int I, template <usize> class C, usize N> struct ArgumentOf<I, C<N>> : Nth<I, ConstArgument<N>> {};
template <class T> struct ArgumentOf<0, T*> : Nth<0, T> {};
template <class T> struct ArgumentOf<0, T const*> : Nth<0, T> {};
template <class T> struct ArgumentOf<0, Slice<T>> : Nth<0, Unsized<T>> {};
template <class T> struct ArgumentOf<0, Slice<T const>> : Nth<0, Unsized<T>> {};

// ---- Values ----

template <class T> GPU_FN T blank() { return {}; }
template <class To, class From> GPU_FN constexpr To bit_cast(From value) { return __builtin_bit_cast(To, value); }

template <class T, usize N> GPU_FN Array<T, N> repeat(T value) {
  Array<T, N> array;
  for (usize i = 0; i < (N ? N : 1); i++) array.at[i] = value;
  return array;
}

template <class T, usize N> GPU_FN Slice<T> unsize(Array<T, N>* array) { return {array->at, N}; }
template <class T, usize N> GPU_FN Slice<T const> unsize(Array<T, N> const* array) { return {array->at, N}; }
template <class T> GPU_FN Slice<T const> global_slice(usize address, usize len) {
  return {reinterpret_cast<T const*>(address), len};
}
template <class T> GPU_FN Slice<T> sub_slice(Slice<T> slice, usize start, usize len) { return {slice.at + start, len}; }
template <usize K, class T, usize N> GPU_FN Array<T, K>& sub_array(Array<T, N> const& array, usize start) {
  return *reinterpret_cast<Array<T, K>*>(const_cast<T*>(array.at + (K ? start : 0)));
}

template <class T> using Arithmetic = Either<is_float<T>, T, Wrapping<T>>;

template <class T> GPU_FN T wrapped(Arithmetic<T> result) {
#ifdef __CUDACC__
  // ptxas (13.0, sm_90) takes `neg.s16` of -32768 to be positive. This keeps the optimiser from
  // narrowing any operation to 16 bits, in which it also does bytes, and so from writing that.
  if constexpr (sizeof(T) <= 2) asm("" : "+r"(result));
#endif
  return T(result);
}

// Rust's `as`: floats saturate, and NaN becomes zero.
template <class To, class From> GPU_FN To cast(From x) {
  if constexpr (is_int<From> && sizeof(From) > sizeof(To) && sizeof(To) <= 2) {
    return wrapped<To>(u32(x));
  } else if constexpr (one_of<From, bool> && is_float<To>) {
    // ptxas (13.0, sm_90) can drop the conversion when one `bool` becomes both an `f32` and an `f64`.
    return x ? To(1) : To(0);
  } else if constexpr (!is_float<From> || is_float<To>) {
    return To(x);
#ifdef __CUDACC__
  } else if constexpr (sizeof(To) == 1 && sizeof(From) == 4) {
    // One instruction, which from Hopper on avoids the slow conversion unit.
    u32 byte;
    if constexpr (is_signed<To>) asm("cvt.rzi.s8.f32 %0, %1;" : "=r"(byte) : "f"(x));
    else asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(byte) : "f"(x));
    return To(byte);
  } else if constexpr (sizeof(To) <= 8) {
    // The hardware saturates, and gives zero for NaN only from `f32` to 32 bits.
    using Wide = Either<sizeof(To) == 8, To, Either<is_signed<To>, i32, u32>>;
    Wide wide;
    if constexpr (sizeof(To) == 8 && is_signed<To>) wide = sizeof(From) == 4 ? __float2ll_rz(x) : __double2ll_rz(x);
    else if constexpr (sizeof(To) == 8) wide = sizeof(From) == 4 ? __float2ull_rz(x) : __double2ull_rz(x);
    else if constexpr (is_signed<To>) wide = sizeof(From) == 4 ? __float2int_rz(x) : __double2int_rz(x);
    else wide = sizeof(From) == 4 ? __float2uint_rz(x) : __double2uint_rz(x);
    if constexpr (sizeof(To) < 4) wide = ::max(::min(wide, Wide(highest<To>)), Wide(lowest<To>));
    return (sizeof(From) == 8 || sizeof(To) == 8) && x != x ? To(0) : To(wide);
#endif
  } else {
    constexpr f64 limit = f64(highest<To> / 2 + 1) * 2;
    return x != x ? To(0) : f64(x) >= limit ? highest<To> : f64(x) <= f64(lowest<To>) ? lowest<To> : To(x);
  }
}

// ---- Panics ----

template <class T> GPU_FN void record(Fault& fault, u32 slot, T const& value) {
  u32 kind = '?';
  u64 bits = 0;
  if constexpr (is_float<T>) kind = sizeof(T) == 4 ? 'f' : 'd', bits = bit_cast<Unsigned<T>>(value);
  else if constexpr (same_type<T, bool>) kind = 'b', bits = value;
  else if constexpr (is_signed<T>) kind = value == i64(value) ? 'i' : '?', bits = u64(value);
  else if constexpr (is_int<T>) kind = value == u64(value) ? 'u' : '?', bits = u64(value);
  if (slot < 4) fault.kinds |= kind << slot * 8, fault.values[slot] = bits;
}

template <class... T> GPU_FN void panic(Context& cx, char const* message, T const&... values) {
  cx.failed = true;
  *cx.fault = {message};
  [[maybe_unused]] u32 slot = 0;
  (record(*cx.fault, slot++, values), ...);
}

// The innermost line of the user's own code, and the innermost operator, take the blame.
GPU_FN bool failed_at(Context& cx, char const* at) {
  if (cx.failed && !cx.fault->at) cx.fault->at = at;
  return cx.failed;
}

template <class T> GPU_FN T blame(Context& cx, char const* name, T result) {
  if (cx.failed && !cx.fault->operator_name) cx.fault->operator_name = name;
  return result;
}

GPU_FN void out_of_bounds(Context& cx, usize index, usize len) {
  panic(cx, "index out of bounds: the len is {} but the index is {}", len, index);
}

// ---- Integers. Generic code brings floats here too. ----

template <class T> GPU_FN T wrapping_add(T a, T b) { return wrapped<T>(Arithmetic<T>(a) + Arithmetic<T>(b)); }
template <class T> GPU_FN T wrapping_sub(T a, T b) { return wrapped<T>(Arithmetic<T>(a) - Arithmetic<T>(b)); }
template <class T> GPU_FN T wrapping_mul(T a, T b) { return wrapped<T>(Arithmetic<T>(a) * Arithmetic<T>(b)); }
template <class T> GPU_FN T wrapping_neg(T a) { return wrapped<T>(-Arithmetic<T>(a)); }
template <class T, class N> GPU_FN T wrapping_shl(T a, N n) { return T(Wrapping<T>(a) << u32(n) % bits_of<T>); }
template <class T, class N> GPU_FN T wrapping_shr(T a, N n) { return T(a >> u32(n) % bits_of<T>); }

template <class T> GPU_FN T bit_not(T a) {
  if constexpr (same_type<T, bool>) return !a;
  else return T(~a);
}

template <class T> GPU_FN bool add_overflows(T a, T b) { return (wrapping_add(a, b) < a) != (b < T(0)); }
template <class T> GPU_FN bool sub_overflows(T a, T b) { return (wrapping_sub(a, b) > a) != (b < T(0)); }
template <class T> GPU_FN bool div_overflows(T a, T b) { return is_signed<T> && a == lowest<T> && b == T(-1); }

template <class T> GPU_FN bool mul_overflows(T a, T b) {
  if constexpr (sizeof(T) < 16) {
    using Wide = Either<is_signed<T>, Either<sizeof(T) < 8, i64, i128>, Either<sizeof(T) < 8, u64, u128>>;
    return Wide(a) * Wide(b) != Wide(wrapping_mul(a, b));
  } else {
    return b != 0 && (div_overflows(wrapping_mul(a, b), b) || wrapping_mul(a, b) / b != a);
  }
}

// The upper half of the product of two unsigned integers.
template <class T> GPU_FN T high_product(T a, T b) {
#ifdef __CUDACC__
  // ptxas joins this with the lower half, where it would spend an addition on a 64-bit product.
  if constexpr (sizeof(T) == 4) return __umulhi(a, b);
#endif
  if constexpr (sizeof(T) < 16) {
    using Wide = Either<sizeof(T) < 8, u64, u128>;
    return T(Wide(a) * Wide(b) >> bits_of<T>);
  } else {
    T a0 = u64(a), a1 = a >> 64, b0 = u64(b), b1 = b >> 64;
    T middle = a1 * b0 + (a0 * b0 >> 64);
    return a1 * b1 + (middle >> 64) + ((a0 * b1 + u64(middle)) >> 64);
  }
}

#define GPU_CHECKED(name, parameters, arguments, overflows, action)                \
  template <bool checks, class T, class N = T> GPU_FN T checked_##name parameters { \
    if constexpr (checks && is_int<T>)                                              \
      if (overflows) panic(cx, "attempt to " action " with overflow");              \
    return wrapping_##name arguments;                                               \
  }
GPU_CHECKED(add, (Context& cx, T a, T b), (a, b), add_overflows(a, b), "add")
GPU_CHECKED(sub, (Context& cx, T a, T b), (a, b), sub_overflows(a, b), "subtract")
GPU_CHECKED(mul, (Context& cx, T a, T b), (a, b), mul_overflows(a, b), "multiply")
GPU_CHECKED(neg, (Context& cx, T a), (a), sub_overflows(T(0), a), "negate")
GPU_CHECKED(shl, (Context& cx, T a, N n), (a, n), Unsigned<N>(n) >= bits_of<T> || n < N(0), "shift left")
GPU_CHECKED(shr, (Context& cx, T a, N n), (a, n), Unsigned<N>(n) >= bits_of<T> || n < N(0), "shift right")
#undef GPU_CHECKED

template <class T> GPU_FN T float_rem(T a, T b) { return ::fmod(a, b); }

// ptxas (13.0, sm_90) gets a 128-bit division wrong when it can see a constant dividend.
template <bool REMAINDER, class T> GPU_LARGE_FN T divide_apart(T a, T b) { return REMAINDER ? a % b : a / b; }

template <bool REMAINDER, class T> GPU_FN T divide(T a, T b) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) == 16) {
    u64 high = u64(u128(a) >> 64), low = u64(a);
    asm("" : "+l"(high), "+l"(low));
    return divide_apart<REMAINDER>(T(u128(high) << 64 | low), b);
  }
#endif
  if constexpr (REMAINDER) return T(a % b);
  else return T(a / b);
}

template <class T> GPU_FN T checked_div(Context& cx, T a, T b) {
  if constexpr (is_int<T>) {
    if (b == 0) return panic(cx, "attempt to divide by zero"), a;
    if (div_overflows(a, b)) return panic(cx, "attempt to divide with overflow"), a;
  }
  return divide<false>(a, b);
}

template <class T> GPU_FN T checked_rem(Context& cx, T a, T b) {
  if constexpr (is_int<T>) {
    if (b == 0) return panic(cx, "attempt to calculate the remainder with a divisor of zero"), a;
    if (div_overflows(a, b)) return panic(cx, "attempt to calculate the remainder with overflow"), a;
    return divide<true>(a, b);
  } else {
    return float_rem(a, b);
  }
}

// ---- What differs between the device and a host compiler ----

#ifdef __CUDACC__
GPU_FN u32 word_ones(u32 x) { return __popc(x); }
GPU_FN u32 word_zeros(u32 x) { return __clz(x); }
GPU_FN u32 word_reversed(u32 x) { return __brev(x); }

GPU_FN u16 f32_to_f16(f32 value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
GPU_FN f32 f16_to_f32(u16 bits) {
  f32 value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

template <class T> GPU_FN T float_min(T a, T b) { return ::fmin(a, b); }
template <class T> GPU_FN T float_max(T a, T b) { return ::fmax(a, b); }

// Exactly rounded for a finite `x` from 2^-100: what `sqrtf` does there, without its branch.
GPU_FN f32 moderate_sqrt(f32 x) {
  f32 inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  const f32 root = x * inverse;
  return fmaf(fmaf(-root, root, x), 0.5f * inverse, root);
}

// Only `f32` has approximate instructions. These overloads win over the exact templates below.
GPU_FN f32 fast_sqrt(f32 x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
GPU_FN f32 fast_exp2(f32 x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
GPU_FN f32 fast_div(f32 a, f32 b) { return __fdividef(a, b); }
GPU_FN f32 fast_powf(f32 a, f32 b) { return __powf(a, b); }
GPU_FN f32 fast_exp(f32 x) { return __expf(x); }
GPU_FN f32 fast_ln(f32 x) { return __logf(x); }
GPU_FN f32 fast_log2(f32 x) { return __log2f(x); }
GPU_FN f32 fast_log10(f32 x) { return __log10f(x); }
GPU_FN f32 fast_sin(f32 x) { return __sinf(x); }
GPU_FN f32 fast_cos(f32 x) { return __cosf(x); }
GPU_FN f32 fast_tan(f32 x) { return __tanf(x); }
#else
inline u32 word_ones(u32 x) { return __builtin_popcount(x); }
inline u32 word_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
inline u32 word_reversed(u32 x) {
  u32 reversed = 0;
  for (u32 i = 0; i < 32; i++) reversed |= (x >> i & 1) << (31 - i);
  return reversed;
}

inline u16 f32_to_f16(f32 value) { return bit_cast<u16>(_Float16(value)); }
inline f32 f16_to_f32(u16 bits) { return f32(bit_cast<_Float16>(bits)); }

// The C library's would not ignore a signalling NaN.
template <class T> inline T float_min(T a, T b) { return b < a || a != a ? b : a; }
template <class T> inline T float_max(T a, T b) { return b > a || a != a ? b : a; }
#endif

template <class T> GPU_FN T fused(T a, T b, T c) { return ::fma(a, b, c); }
template <class T> GPU_FN T moderate_sqrt(T x) { return ::sqrt(x); }
template <class T> GPU_FN T fast_div(T a, T b) { return a / b; }
template <class T> GPU_FN T fast_powf(T a, T b) { return ::pow(a, b); }
template <class T> GPU_FN T fast_sqrt(T x) { return ::sqrt(x); }
template <class T> GPU_FN T fast_exp(T x) { return ::exp(x); }
template <class T> GPU_FN T fast_exp2(T x) { return ::exp2(x); }
template <class T> GPU_FN T fast_ln(T x) { return ::log(x); }
template <class T> GPU_FN T fast_log2(T x) { return ::log2(x); }
template <class T> GPU_FN T fast_log10(T x) { return ::log10(x); }
template <class T> GPU_FN T fast_sin(T x) { return ::sin(x); }
template <class T> GPU_FN T fast_cos(T x) { return ::cos(x); }
template <class T> GPU_FN T fast_tan(T x) { return ::tan(x); }

template <class T> GPU_FN Tuple<T, T> sin_cos(T x) {
  T sin, cos;
  if constexpr (sizeof(T) == 4) ::sincosf(x, &sin, &cos);
  else ::sincos(x, &sin, &cos);
  return {sin, cos};
}

// ---- Bits, a 32-bit word at a time ----

template <class T> constexpr u32 words_of = (sizeof(T) + 3) / 4;
template <class T> GPU_FN u32 word(T x, u32 index) { return u32(Wrapping<T>(Unsigned<T>(x)) >> index * 32); }

template <class T> GPU_FN u32 count_ones(T x) {
  u32 ones = 0;
  for (u32 i = 0; i < words_of<T>; i++) ones += word_ones(word(x, i));
  return ones;
}

template <class T> GPU_FN u32 leading_zeros(T x) {
  u32 zeros = 0;
  for (u32 i = 0; i < words_of<T>; i++) zeros = word_zeros(word(x, i)) + (word(x, i) ? 0 : zeros);
  return zeros - (words_of<T> * 32 - bits_of<T>);
}

template <class T> GPU_FN T reverse_bits(T x) {
  Wrapping<T> reversed = 0;
  for (u32 i = 0; i < words_of<T>; i++) reversed |= Wrapping<T>(word_reversed(word(x, i))) << (words_of<T> - 1 - i) * 32;
  return T(reversed >> (words_of<T> * 32 - bits_of<T>));
}

}  // namespace gpu
