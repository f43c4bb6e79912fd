// Runs operators, and records the lowest element on which one fails.
#pragma once
#include "launch.cuh"

namespace gpu::kernel {

// `FaultRecord` in fault.rs.
struct FaultRecord {
  u64 rank;
  u32 lock, kinds;
  u64 values[4];
  char message[464], at[384], operator_name[128];
};

template <u32 N> GPU_FN void copy_text(volatile char (&to)[N], const char* from) {
#pragma unroll 1
  for (u32 i = 0; i < N; i++) {
    const char letter = from ? from[i] : 0;
    to[i] = letter;
    if (!letter) break;
  }
}

// Any thread may call this, at any time. The host looks for its name to learn if a kernel can fail.
static __device__ __noinline__ void gpu_ops_report(u8* address, u8* alarm, u64 index,
                                                   const Fault& fault) {
  FaultRecord* record = global<FaultRecord>(address);
  volatile FaultRecord& latest = *record;
  const u64 rank = ~index;
  if (latest.rank >= rank || atomicMax(&record->rank, rank) >= rank) return;
  while (atomicExch(&record->lock, 1)) {
    if (latest.rank != rank) return;
  }
  __threadfence();
  // If a lower element has claimed the record meanwhile, its thread writes it, before or after us.
  if (latest.rank == rank) {
    if (alarm) *global<volatile u32>(alarm) = 1;
    latest.kinds = fault.kinds;
    for (u32 i = 0; i < 4; i++) latest.values[i] = fault.values[i];
    copy_text(latest.message, fault.message);
    copy_text(latest.at, fault.at);
    copy_text(latest.operator_name, fault.operator_name);
  }
  __threadfence();
  atomicExch(&record->lock, 0);
}

GPU_FN void report(const Block& block, u64 index, const Fault& fault) {
  gpu_ops_report(block.launch.fault, block.launch.alarm, index, fault);
}

template <class T> struct Outcome {
  T value;  // valid even after a failure
  bool ok;
};

template <class Op, class In>
GPU_FN auto attempt(const Block& block, u64 index, const In& x, u64 stream = 0, u64 step = 0) {
  Fault fault;
  Context cx{.index = index, .step = step, .stream = stream, .fault = &fault};
  auto y = gpu::apply(cx, Op::of(block), x);
  if (cx.failed) [[unlikely]]
    report(block, index, fault);
  return Outcome<decltype(y)>{y, !cx.failed};
}

template <class Op, class In>
using Output = decltype(attempt<Op>(*static_cast<Block*>(nullptr), 0, In{}).value);

}  // namespace gpu::kernel
