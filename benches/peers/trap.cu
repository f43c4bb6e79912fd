// The ion trap of speed/trap.rs, as CUDA programmers write it for a list that is chosen at run time:
// a `switch`, with the steps inside the kernel. Multiplies and adds fuse, as they do by default.
#include "common.cuh"

constexpr int IONS = 1 << 22, STEPS = 1000, PER_THREAD = 4, THREADS = 256;

struct Ion {
  float pos[3], vel[3], qm;
};

enum Kind { QUADRUPOLE, ENDCAP, DRAG, DRIFT };

struct Trap {
  struct {
    Kind kind;
    float k;
  } parts[8];
  int count;

  __host__ __device__ Ion operator()(Ion p) const {
    for (int i = 0; i < count; i++) {
      switch (const float k = parts[i].k; parts[i].kind) {
        case QUADRUPOLE:
          p.vel[0] -= k * p.qm * p.pos[0], p.vel[1] += k * p.qm * p.pos[1];
          break;
        case ENDCAP:
          p.vel[2] -= k * p.qm * p.pos[2];
          break;
        case DRAG:
          for (int a = 0; a < 3; a++) p.vel[a] *= k;
          break;
        case DRIFT:
          for (int a = 0; a < 3; a++) p.pos[a] += p.vel[a] * k;
          break;
      }
    }
    return p;
  }
};

__host__ __device__ float energy(Ion p) {
  return p.vel[0] * p.vel[0] + p.vel[1] * p.vel[1] + p.vel[2] * p.vel[2];
}

__global__ void plain(const __grid_constant__ Trap trap, Ion* ions, int steps) {
  Ion p = ions[thread_index()];
  for (int s = 0; s < steps; s++) p = trap(p);
  ions[thread_index()] = p;
}

// Each warp leaves one partial sum for each step.
__global__ void with_energy(const __grid_constant__ Trap trap, Ion* ions, int steps, float* totals) {
  extern __shared__ float partial[];
  Ion p[PER_THREAD];
  for (int k = 0; k < PER_THREAD; k++) p[k] = ions[thread_index() * PER_THREAD + k];
  for (int s = 0; s < steps; s++) {
    float sum = 0;
    for (Ion& ion : p) ion = trap(ion), sum += energy(ion);
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32 * steps + s] = sum;
  }
  for (int k = 0; k < PER_THREAD; k++) ions[thread_index() * PER_THREAD + k] = p[k];
  __syncthreads();
  for (int s = threadIdx.x; s < steps; s += blockDim.x) {
    float sum = 0;
    for (int w = 0; w < blockDim.x / 32; w++) sum += partial[w * steps + s];
    atomicAdd(totals + s, sum);
  }
}

int main(int count, char** arguments) {
  chosen.insert(arguments + 1, arguments + count);
  const Trap trap{{{QUADRUPOLE, 1e-3f}, {ENDCAP, 2e-3f}, {DRAG, 0.9999f}, {DRIFT, 1e-3f},
                   {QUADRUPOLE, -1e-3f}, {ENDCAP, 1e-3f}, {DRAG, 0.9998f}, {DRIFT, 1e-3f}},
                  8};
  Ion* ions = device_array<Ion>(IONS);
  float* totals = device_array<float>(STEPS);
  fill(ions->pos, size_t(IONS) * 7);

  const auto run = [&] { plain<<<IONS / THREADS, THREADS>>>(trap, ions, STEPS); };
  const auto follows_host = [&] {
    Ion expected = read(ions);
    for (int s = 0; s < STEPS; s++) expected = trap(expected);
    run();
    return near(energy(read(ions)), energy(expected));
  };
  report("trap", "switch", run, follows_host, 5);

  const auto observe = [&] {
    cudaMemsetAsync(totals, 0, STEPS * sizeof(float));
    with_energy<<<IONS / THREADS / PER_THREAD, THREADS, THREADS / 32 * STEPS * sizeof(float)>>>(
        trap, ions, STEPS, totals);
  };
  const auto adds_up = [&] {
    double sum = 0;
    for (const Ion& ion : download(ions, IONS)) sum += energy(ion);
    return near(read(totals + STEPS - 1), sum);
  };
  report("trap+energy", "switch", observe, adds_up, 5);
}
