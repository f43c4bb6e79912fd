// Step loops. The states stay in registers, and nothing else passes from one step to the next.
#pragma once
#include "items.cuh"

namespace gpu::kernel {

struct Stretch {
  u64 first, end;
};

// The predicates that stop an element. One that fails stops it too.
template <class... Op> struct Stops {
  template <class T> static GPU_FN bool any(const Block& block, Context& cx, const T& x) {
    const u64 stream = cx.stream;
    const auto asks = [&](const auto& op) {
      const bool stops = gpu::apply(cx, op, x);
      cx.stream = stream;
      return stops | cx.failed;
    };
    return (... || asks(Op::of(block)));
  }
};

// The operators of one step of a `T`.
template <class T, class... Op> struct Step {
  static GPU_FN T run(const Block&, Context&, const T& x) { return x; }
  template <class In = T> static GPU_FN u64 streams(const Block&) { return 0; }
};

template <class T, class Op, class... Rest> struct Step<T, Op, Rest...> {
  template <class In> static GPU_FN T run(const Block& block, Context& cx, const In& x) {
    const auto y = gpu::apply(cx, Op::of(block), x);
    return cx.failed ? T{} : Step<T, Rest...>::run(block, cx, y);
  }

  template <class In = T> static GPU_FN u64 streams(const Block& block) {
    return streams_of<In>(Op::of(block)) + Step<T, Rest...>::template streams<Output<Op, In>>(block);
  }
};

// How far a loop of this step advances the stream of random numbers.
template <class Step> GPU_FN u64 streams(const Warp& warp) {
  return loop_streams(Step::streams(warp.block));
}

template <class Stops, class Step> struct Loop {
  // Takes an element `COUNT` steps from `first`. Returns whether it runs on.
  template <u32 COUNT, class T>
  static GPU_FN bool take(const Block& block, u64 index, u64 first, u64 stream, T& x, bool& live) {
#pragma unroll
    for (u32 i = 0; i < COUNT; i++) {
      Fault fault;
      Context cx = for_step(index, first, stream, &fault);
      cx.step += i;
      const bool stops = Stops::any(block, cx, x);
      if (!stops) x = Step::run(block, cx, x);
      if (cx.failed) [[unlikely]]
        report(block, index, fault), live = false;
      if (stops | cx.failed) return false;
    }
    return true;
  }

  template <u32 COUNT, class T, Order ORDER>
  static GPU_FN bool take(const Warp& warp, u64 first, u64 stream, Items<T, ORDER>& x,
                          Array<bool, ITEMS>& runs) {
    bool any = false;
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      if (runs.at[i])
        runs.at[i] = take<COUNT>(warp.block, warp.index(i), first, stream, x.at[i], x.live.at[i]);
      any |= runs.at[i];
    }
    return any;
  }

  // Each lane takes its elements through `steps`, and leaves once all of them have stopped.
  template <class T, Order ORDER>
  static GPU_FN Items<T, ORDER> run(const Warp& warp, Items<T, ORDER> x, Stretch steps,
                                    u64 stream = 0) {
    auto runs = x.live;
    if constexpr (DRAWS) {
      // Four steps share a block of random numbers, which the compiler then computes once.
#pragma unroll 1
      for (u64 step = steps.first; step < steps.end; step++) {
        if (step % 4 == 0) {
#pragma unroll 1
          for (u64 group = step / 4; group != steps.end / 4; group++) {
            if (!take<4>(warp, group * 4, stream, x, runs)) return x;
          }
          step = steps.end / 4 * 4;
        }
        if (step == steps.end || !take<1>(warp, step, stream, x, runs)) break;
      }
    } else {
      for (u64 step = steps.first; step < steps.end; step++) {
        if (!take<1>(warp, step, stream, x, runs)) break;
      }
    }
    return x;
  }
};

// Leads a loop through fewer than 2^31 steps, and says when its observers are due: when the number
// of steps since step zero is a multiple of their period. All threads keep the same time.
template <class... Period> struct Clock {
  static constexpr u32 N = sizeof...(Period);
  Array<bool, ITEMS> runs;
  u64 step;
  u32 left, taken = 0;
  u32 periods[N], waits[N], rows[N]{};

  GPU_FN Clock(const Block& block, Stretch steps, Array<bool, ITEMS> live)
      : runs(live), step(steps.first), left(steps.end - steps.first) {
    constexpr u64 NEVER = ~0u;
    const u64 every[] = {Period::of(block)...};
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      periods[i] = opaque(min(every[i], NEVER));
      waits[i] = min(every[i] - step % every[i], NEVER);
    }
  }

  // Takes one step, or a group of four that no observer interrupts.
  template <class Loop, class Items> GPU_FN void tick(const Warp& warp, Items& x, u64 stream = 0) {
    u32 room = left;
#pragma unroll
    for (u32 i = 0; i < N; i++) room = min(room, waits[i]);
    taken = DRAWS && step % 4 == 0 && room >= 4 ? 4 : 1;
    if (taken == 4)
      Loop::template take<4>(warp, step / 4 * 4, stream, x, runs);
    else
      Loop::template take<1>(warp, step, stream, x, runs);
    step += taken, left -= taken;
  }

  // Called once after each tick. If the observer is due, `seen` gets the step and its row.
  GPU_FN bool is_due(u32 i, Warp& seen) {
    if (waits[i] -= taken) return false;
    waits[i] = periods[i];
    seen.step = step - 1, seen.row = rows[i]++;
    return true;
  }
};

}  // namespace gpu::kernel
