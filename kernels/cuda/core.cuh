// What translated operators and the skeletons share: Rust's basic types and the stage interface.
// It needs no header, and is also valid host C++20.
#pragma once

#ifdef __CUDACC__
#define GPU_FN __device__ __forceinline__
#else
#define GPU_FN inline
#endif

namespace gpu {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using u128 = unsigned __int128;
using usize = unsigned long;  // distinct from u64, as in Rust
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using i128 = __int128;
using isize = long;
using f32 = float;
using f64 = double;
static_assert(sizeof(usize) == 8);

// For every type `T` here or translated, `T{}` is a valid Rust value.
struct Unit {};
template <class T, usize N> struct Array { T at[N ? N : 1]; };
template <class T> struct Option { u8 tag; struct { T _0; } Some; };  // tag 0 is None

template <class... T> struct Tuple;
template <class A> struct Tuple<A> { A _0; };
template <class A, class B> struct Tuple<A, B> { A _0; B _1; };
template <class A, class B, class C> struct Tuple<A, B, C> { A _0; B _1; C _2; };
template <class A, class B, class C, class D> struct Tuple<A, B, C, D> { A _0; B _1; C _2; D _3; };
template <class A, class B, class C, class D, class E>
struct Tuple<A, B, C, D, E> { A _0; B _1; C _2; D _3; E _4; };
template <class A, class B, class C, class D, class E, class F>
struct Tuple<A, B, C, D, E, F> { A _0; B _1; C _2; D _3; E _4; F _5; };
template <class A, class B, class C, class D, class E, class F, class G>
struct Tuple<A, B, C, D, E, F, G> { A _0; B _1; C _2; D _3; E _4; F _5; G _6; };
template <class A, class B, class C, class D, class E, class F, class G, class H>
struct Tuple<A, B, C, D, E, F, G, H> { A _0; B _1; C _2; D _3; E _4; F _5; G _6; H _7; };

// A Rust panic. Its strings are NUL-terminated UTF-8 literals in device memory.
struct Fault {
  const char* message;        // a Rust format string, whose `{..}` take `values` in order
  const char* at;             // "file:line"
  const char* operator_name;
  u32 kinds;                  // a byte per value, lowest first: 'u', 'i', 'b', 'f' (f32) or 'd' (f64)
  u64 values[4];              // integers extended to 64 bits; floats as their bits
};

// What every stage receives. It lives in registers, so the unused parts cost nothing.
struct Context {
  u64 index;                  // of the element, in the whole source
  u64 step;
  u64 group;                  // `step / 4`, in a loop
  u64 stream;                 // which random numbers the next operator gets: see streams.rs
  bool in_loop;
  bool failed;                // once set, the stage has returned `Out{}` and `fault` says why
  Fault* fault;               // in memory, so that the path that succeeds carries none of it along
};

// What a step loop adds to the stream, given what its body does.
GPU_FN u64 loop_streams(u64 body) { return u64(body != 0) << 40; }

// As `Context::for_step`. `first_in_loop` in streams.rs is the model for the stream.
GPU_FN Context for_step(u64 index, u64 step, u64 before, Fault* fault) {
  const u64 stream = ((before >> 40) + 1) * 0xd1342543de82ef95;
  return {index, step, step / 4, stream, true, false, fault};
}

// Specialised by each operator, with `static Out call(Context&, Op* self, In, Context*)`.
template <class Op, class In> struct Operator_call;

// Runs one operator. `cx.failed` must be false on entry.
template <class Op, class In> GPU_FN auto apply(Context& cx, const Op& op, In x) {
  return Operator_call<Op, In>::call(cx, const_cast<Op*>(&op), x, &cx);
}

// Defined only in kernels that draw random numbers.
template <class Op, class In> struct Operator_streams_dispatch;

// How far an operator advances `Context::stream`.
template <class In, class Op> GPU_FN u64 streams_of(const Op& op) {
  Context cx{};
  return Operator_streams_dispatch<Op, In>::call(cx, const_cast<Op*>(&op));
}

// Translated operators specialise this too. It serves those that a header defines.
template <class Op, class In> struct Operator_Output {
  using type = decltype(apply(*static_cast<Context*>(nullptr), Op{}, In{}));
};

}  // namespace gpu
