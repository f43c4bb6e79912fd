// The chain of speed/host.rs, from host memory into host memory.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include "common.cuh"

struct Chain {
  __host__ __device__ float operator()(float x) const { return (x + 3) * (x + 3) * 0.5f - 1; }
};

void through(const float* from, float* on, float* to, size_t len, cudaStream_t stream = 0) {
  CHECK(cudaMemcpyAsync(on, from, 4 * len, cudaMemcpyHostToDevice, stream));
  thrust::transform(thrust::cuda::par_nosync.on(stream), on, on + len, on, Chain{});
  CHECK(cudaMemcpyAsync(to, on, 4 * len, cudaMemcpyDeviceToHost, stream));
}

int main(int count, char** arguments) {
  chosen.insert(arguments + 1, arguments + count);
  const auto wanted = [](const char* workload) { return chosen.empty() || chosen.contains(workload); };
  if (!wanted("host") && !wanted("host-pinned") && !wanted("host-small*1000")) return 0;

  const size_t n = 1 << 28, small = 4096, piece = 1 << 22;
  float* device = device_array<float>(n);
  fill(device, n);
  std::vector<float> in = download(device, n), out(n);
  const auto last_is_right = [&](const float* out, size_t len) {
    return [=, &in] { return out[len - 1] == Chain{}(in[len - 1]); };
  };
  const auto many_small = [&] {
    for (int i = 0; i < 1000; i++) through(in.data(), device, out.data(), small);
  };
  report("host-small*1000", "thrust", many_small, last_is_right(out.data(), small), 9);
  const auto whole = [&] { through(in.data(), device, out.data(), n); };
  report("host", "thrust", whole, last_is_right(out.data(), n), 5);
  if (!wanted("host-pinned")) return 0;

  // The ceiling: both directions of the bus are busy all the time.
  float* pinned;
  CHECK(cudaMallocHost(&pinned, 2 * 4 * n));
  std::copy(in.begin(), in.end(), pinned);
  cudaStream_t streams[4];
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const auto overlapped = [&] {
    for (size_t at = 0; at < n; at += piece)
      through(pinned + at, device + at, pinned + n + at, piece, streams[at / piece % 4]);
  };
  report("host-pinned", "overlapped", overlapped, last_is_right(pinned + n, n));
}
