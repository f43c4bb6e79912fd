// The peers of speed/tables.rs. A part of primitives.cu.
#pragma once
#include <thrust/copy.h>

template <class T> __constant__ T coefficients[64];

template <class T> struct Horner {
  __device__ T operator()(T x) const {
    T y = 0;
#pragma unroll
    for (int k = 0; k < 64; k++) y = y * x + coefficients<T>[k];
    return y;
  }
};

template <class T> void poly(const char* workload, const std::string& cub, const float* uniform, T* in, T* out, size_t n) {
  T table[64];
  for (int k = 0; k < 64; k++) table[k] = T(1) / (k + 1);
  CHECK(cudaMemcpyToSymbol(coefficients<T>, table, sizeof table));
  thrust::copy(thrust::device, uniform, uniform + n, in);
  const auto right = [&] {
    double x = read(in + n - 1), y = 0;
    for (T c : table) y = y * x + c;
    return near(read(out + n - 1), y);
  };
  report(workload, "thrust" + cub.substr(3), [&] { thrust::transform(thrust::cuda::par_nosync, in, in + n, out, Horner<T>{}); }, right);
  report(workload, cub, [&] { CHECK(cub::DeviceTransform::Transform(in, out, n, Horner<T>{})); }, right);
}

// The other place for a table that threads index differently. A block's copy serves 4,096 elements.
__global__ void lookup_shared(const float* table, const uint4* in, float4* out) {
  __shared__ float staged[256];
  uint4 indices[4];
  for (int k = 0; k < 4; k++) indices[k] = in[blockIdx.x * size_t(1024) + k * 256 + threadIdx.x];
  staged[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  for (int k = 0; k < 4; k++) {
    const uint4 i = indices[k];
    out[blockIdx.x * size_t(1024) + k * 256 + threadIdx.x] = {staged[i.x], staged[i.y], staged[i.z], staged[i.w]};
  }
}

struct RandomIndex {
  __device__ unsigned operator()(float x) const { return (x + 1) * 128; }
};

struct Ion { float pos[3], vel[3], qm; };
enum Kind { QUADRUPOLE, ENDCAP, DRAG, DRIFT };
struct Trap {
  struct { Kind kind; float k; } parts[8];
  int count;
};

__host__ __device__ inline Ion advance(const Trap& trap, Ion p, int steps) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < trap.count; i++) {
      switch (const float k = trap.parts[i].k; trap.parts[i].kind) {
        case QUADRUPOLE: p.vel[0] -= k * p.qm * p.pos[0], p.vel[1] += k * p.qm * p.pos[1]; break;
        case ENDCAP: p.vel[2] -= k * p.qm * p.pos[2]; break;
        case DRAG: for (int a = 0; a < 3; a++) p.vel[a] *= k; break;
        case DRIFT: for (int a = 0; a < 3; a++) p.pos[a] += p.vel[a] * k; break;
      }
    }
  }
  return p;
}

__global__ void trap_switch(const __grid_constant__ Trap trap, const Ion* in, Ion* out, int steps) {
  out[thread_index()] = advance(trap, in[thread_index()], steps);
}

inline void tables() {
  const size_t n = 1 << 28, ions = 1 << 22;
  float *uniform = device_array<float>(n), *in = device_array<float>(n), *out = device_array<float>(n);
  const std::string cub = "cub-" + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
  fill(uniform, n);
  poly("poly-f32", cub, uniform, in, out, n);
  poly("poly-f64", cub, uniform, (double*)in, (double*)out, n / 2);

  thrust::transform(thrust::device, uniform, uniform + n, (unsigned*)in, RandomIndex{});
  report("lookup", "shared-memory", [&] { lookup_shared<<<n / 4096, 256>>>(uniform, (uint4*)in, (float4*)out); },
         [&] { return read(out + n - 1) == read(uniform + read((unsigned*)in + n - 1)); });

  const Trap trap{{{QUADRUPOLE, 1e-3f}, {ENDCAP, 2e-3f}, {DRAG, 0.9999f}, {DRIFT, 1e-3f},
                   {QUADRUPOLE, -1e-3f}, {ENDCAP, 1e-3f}, {DRAG, 0.9998f}, {DRIFT, 1e-3f}}, 8};
  report("enum-list", "switch", [&] { trap_switch<<<ions / 256, 256>>>(trap, (Ion*)uniform, (Ion*)out, 200); },
         [&] { return near(read((Ion*)out).pos[0], advance(trap, read((Ion*)uniform), 200).pos[0]); });
  for (float* array : {uniform, in, out}) CHECK(cudaFree(array));
}
