// Timing, checking and input for the CUDA peers.
#pragma once
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#define CHECK(...)                                                                 \
  if (cudaError_t error = (__VA_ARGS__)) {                                         \
    fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(error)); \
    exit(1);                                                                       \
  }

// The workloads named on the command line; none means all.
inline std::set<std::string> chosen;

// Prints the median wall time of `run` and the wait for it, after two warm-ups. Then `right` must
// hold.
template <class Run, class Right>
void report(const char* workload, const std::string& peer, Run run, Right right, int runs = 21) {
  if (!chosen.empty() && !chosen.contains(workload)) return;
  std::vector<double> times;
  for (int i = -2; i < runs; i++) {
    const auto start = std::chrono::steady_clock::now();
    run();
    CHECK(cudaDeviceSynchronize());
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (i >= 0) times.push_back(took.count());
  }
  CHECK(cudaGetLastError());
  if (!right()) {
    fprintf(stderr, "%s: %s gave a wrong result\n", workload, peer.c_str());
    exit(1);
  }
  std::sort(times.begin(), times.end());
  printf("%s %s %.1f us\n", workload, peer.c_str(), times[runs / 2]);
  fflush(stdout);
}

inline bool near(double got, double want) { return fabs(got / want - 1) < 2e-3; }

template <class T> T* device_array(size_t n) {
  T* array;
  CHECK(cudaMalloc(&array, n * sizeof(T)));
  return array;
}

template <class T> std::vector<T> download(const T* array, size_t n) {
  std::vector<T> values(n);
  CHECK(cudaMemcpy(values.data(), array, n * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

template <class T> T read(const T* place) { return download(place, 1)[0]; }

template <class T> double total(const T* array, size_t n) {
  double sum = 0;
  for (T value : download(array, n)) sum += value;
  return sum;
}

__device__ inline size_t thread_index() { return blockIdx.x * size_t(blockDim.x) + threadIdx.x; }

// Uniform in [-1, 1), by SplitMix64.
__global__ void fill_kernel(float* array, size_t n) {
  const size_t i = thread_index();
  if (i >= n) return;
  uint64_t z = (i + 1) * 0x9E3779B97F4A7C15ull;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
  array[i] = float(z >> 40) / float(1 << 23) - 1;
}

inline void fill(float* array, size_t n) { fill_kernel<<<(n + 255) / 256, 256>>>(array, n); }
