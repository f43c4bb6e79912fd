// The loads and stores of every kernel. The whole warp takes part in each.
//
// A lane's items are consecutive. If they make one aligned access, the lane makes it. Otherwise
// they pass through shared memory, unless they are too large for that.
#pragma once
#include "items.cuh"
#include "staging.cuh"

namespace gpu::kernel {

template <class T> using Run = Array<T, ITEMS>;

template <class T> constexpr bool IS_HUGE = sizeof(Run<T>) > MOST_STAGED_BYTES;

// What one lane can move at once of its run.
template <class T> using Access = Chunk<widest_access(sizeof(Run<T>))>;

template <class T> constexpr bool FITS_ONE_ACCESS = sizeof(Run<T>) == sizeof(Access<T>);

template <class T> GPU_FN bool is_one_access(const Warp& warp, const u8* buffer) {
  return FITS_ONE_ACCESS<T> && warp.full && u64(buffer) % sizeof(Run<T>) == 0;
}

// The end of the source too, so that aligned buffers of such runs need no shared memory.
template <class T> GPU_FN bool is_one_by_one(const Warp& warp) {
  return IS_HUGE<T> || (FITS_ONE_ACCESS<T> && !warp.full);
}

// A load in progress. Those of a zip all start before any finishes.
template <class T, u32 PORT, u32 STAGING_OFFSET> struct Input {
  const Warp& warp;
  u8* const buffer = warp.block.launch.ports[PORT].address;
  u8* const address = buffer + warp.first * sizeof(T);
  const Extent extent{address, warp.count * u32(sizeof(T))};
  const Staging<T> staging{STAGING_OFFSET};
  Run<T> run;
  u8 edge;

  GPU_FN explicit Input(const Warp& warp) : warp(warp) {
    // As late as can be, so that finding the addresses overlaps the earlier kernel.
    const auto await = [] {
      if constexpr (WAITS_AT_LOAD) await_earlier_kernel();
    };
    if (is_one_by_one<T>(warp)) {
      await();
      if (!IS_HUGE<T>) run = {};
#pragma unroll
      for (u32 i = 0; i < ITEMS; i++) {
        if (existing(warp).at[i]) run.at[i] = global<T>(address)[lane_id() * ITEMS + i];
      }
    } else if constexpr (IS_HUGE<T>) {
    } else if (is_one_access<T>(warp, buffer)) {
      await();
      const Access<T> chunk = global<Access<T>>(address)[lane_id()];
      memcpy(&run, &chunk, sizeof(chunk));
    } else {
      await();
      __syncwarp();
      staging.fetch(extent);
      if (extent.covers_edge()) edge = global<u8>(extent.base)[extent.edge()];
    }
    prefetch();
  }

  GPU_FN Run<T> finish() const {
    if constexpr (!IS_HUGE<T>) {
      if (!is_one_by_one<T>(warp) && !is_one_access<T>(warp, buffer)) {
        if (extent.covers_edge()) staging.template at<u8>(extent.edge()) = edge;
        await_fetches();
        __syncwarp();
        return from_words<Run<T>>(staging.read_run(extent.begin));
      }
    }
    return run;
  }

  // Keeps memory busy for a later warp while this one computes or waits.
  GPU_FN void prefetch() const {
#if __CUDA_ARCH__ >= 900
    if (PREFETCH > 0 && warp.full && lane_id() == 0 &&
        warp.first + PREFETCH + SPAN <= warp.block.len) {
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(
                       u64(address + PREFETCH * sizeof(T)) & ~15ull),
                   "n"(SPAN * sizeof(T)));
    }
#endif
  }
};

template <class... T> GPU_FN auto zip(const T&... x) {
  if constexpr (sizeof...(T) == 0)
    return Unit{};
  else if constexpr (sizeof...(T) == 1)
    return (x, ...);
  else
    return Tuple<T...>{x...};
}

template <class... T> GPU_FN auto zip_runs(const Warp& warp, const Run<T>&... runs) {
  Items<decltype(zip(runs.at[0]...)), Order::Source> x{{}, existing(warp)};
#pragma unroll
  for (u32 i = 0; i < ITEMS; i++) x.at[i] = zip(runs.at[i]...);
  return x;
}

template <class... Inputs> GPU_FN auto load(const Warp& warp) {
  return
      [&](const Inputs&... inputs) { return zip_runs(warp, inputs.finish()...); }(Inputs(warp)...);
}

template <class T, u32 PORT> GPU_FN void store(const Warp& warp, const Items<T, Order::Source>& x) {
  const Port& port = warp.block.launch.ports[PORT];
  u8* const buffer = port.address + warp.row * port.row_len * sizeof(T);
  u8* const address = buffer + warp.first * sizeof(T);
  if (is_one_by_one<T>(warp)) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
      if (existing(warp).at[i]) global<T>(address)[lane_id() * ITEMS + i] = x.at[i];
    }
  } else if constexpr (IS_HUGE<T>) {
  } else if (is_one_access<T>(warp, buffer)) {
    Access<T> chunk;
    memcpy(&chunk, x.at, sizeof(chunk));
    global<Access<T>>(address)[lane_id()] = chunk;
  } else {
    const Staging<T> staging(0);
    __syncwarp();
    staging.write(lane_id() * u32(sizeof(x.at)), x.at);
    __syncwarp();
    staging.flush(Extent(address, warp.count * sizeof(T)));
  }
}

}  // namespace gpu::kernel
