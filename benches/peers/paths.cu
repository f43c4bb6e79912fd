// Geometric Brownian paths with cuRAND's Philox generator, one normal at a time and four at a time.
#include <curand_kernel.h>

#include "common.cuh"

template <int AT_ONCE> __global__ void paths(float* payoffs) {
  curandStatePhilox4_32_10_t rng;
  curand_init(7, thread_index(), 0, &rng);
  float price = 100;
  const auto wander = [&](float z) { price *= expf(1.171875e-4f + 0.0125f * z); };
  for (int step = 0; step < 256; step += AT_ONCE) {
    if constexpr (AT_ONCE == 4) {
      const float4 z = curand_normal4(&rng);
      wander(z.x), wander(z.y), wander(z.z), wander(z.w);
    } else {
      wander(curand_normal(&rng));
    }
  }
  payoffs[thread_index()] = fmaxf(price - 100, 0);
}

int main(int count, char** arguments) {
  chosen = {arguments + 1, arguments + count};
  const size_t n = 1 << 22;
  float* payoffs = device_array<float>(n);
  // The mean payoff, by Black and Scholes.
  const auto right = [&] { return fabs(total(payoffs, n) / n - 10.986) < 0.04; };
  report("paths", "curand_normal", [&] { paths<1><<<n / 256, 256>>>(payoffs); }, right);
  report("paths", "curand_normal4", [&] { paths<4><<<n / 256, 256>>>(payoffs); }, right);
}
