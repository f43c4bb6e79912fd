// The cases of benches/sweep through CUB. Scratch memory is allocated ahead, and single results are
// written straight to pinned memory. sweep/method.rs explains the lengths, runs and digests.
#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>

#include "common.cuh"

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using cub::DeviceReduce, cub::DeviceScan, cub::DeviceSelect, cub::DeviceTransform;
using cuda::std::plus, thrust::make_transform_iterator, thrust::make_zip_iterator;
#define FN __host__ __device__

template <int N> struct Floats { float at[N]; };
struct Box { Floats<3> low, high; };
struct Stats { u64 sum; u8 low, high; };
struct Spread { double count, mean, squares; };

FN u32 noise(u64 i) {
  const u64 z = (i + 1) * 0x9E3779B97F4A7C15ull;
  return (z ^ z >> 30) * 0xBF58476D1CE4E5B9ull >> 32;
}
FN float level(u64 i) { return float(noise(i) % 1024) / 1024 - 0.5f; }
template <class T> FN void sample(T& x, u64 i) { x = std::is_integral_v<T> ? T(noise(i)) : T(level(i)); }
template <int N> FN void sample(Floats<N>& x, u64 i) {
  for (int k = 0; k < N; k++) x.at[k] = level(N * i + k);
}

template <class F> __global__ void each_kernel(size_t n, F f) {
  if (thread_index() < n) f(thread_index());
}
template <class F> void each(size_t n, F f) { each_kernel<<<(n + 255) / 256, 256>>>(n, f); }

u64 digest_bytes(const void* data, size_t bytes, u64 hash = 0) {
  for (size_t i = 0; i < bytes; i++) hash = hash * 1000003 + static_cast<const u8*>(data)[i];
  return hash;
}
template <class T> u64 digest_of(T value) { return digest_bytes(&value, sizeof(T)); }
template <class T> u64 digest(const T* array, size_t n) {
  std::vector<T> end(std::min<size_t>(n, 4096));
  u64 hash = n;
  for (const T* from : {array, array + n - end.size()}) {
    CHECK(cudaMemcpy(end.data(), from, end.size() * sizeof(T), cudaMemcpyDefault));
    hash = digest_bytes(end.data(), end.size() * sizeof(T), hash);
  }
  return hash;
}

constexpr size_t DEVICE_BYTES = 4'000'000'000, HOST_BYTES = 200'000'000;
char *arena, *temp, *pinned;
size_t room = 1 << 30, used, most;
const char* name;
const std::string CUB = "CUB-" + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);

// Starts a case whose widest buffer has elements of `bytes`, if it is chosen.
bool begin(const char* next, size_t bytes, size_t budget = DEVICE_BYTES) {
  name = next, used = 0, most = budget / std::max<size_t>(bytes, 4) + 7;
  return chosen.empty() || chosen.contains(std::string("sweep-gpu-") + name);
}
template <class T> T* output() {
  return reinterpret_cast<T*>(arena + std::exchange(used, used + (most * sizeof(T) / 512 + 1) * 512));
}
template <class T> T* input(u64 seed = 0) {
  T* array = output<T>();
  each(most, [=] __device__(size_t i) { sample(array[i], i + seed); });
  return array;
}
template <class T> T* result() { return reinterpret_cast<T*>(pinned); }

template <class Run, class Digest> void sweep(Run run, Digest digest, const std::string& peer = CUB) {
  for (size_t n : {size_t(1), size_t(1003), size_t(30011), most / 30 | 1, most}) {
    std::vector<double> times;
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < (n == most ? 7 : n > 30011 ? 21 : 101); i++) {
      const auto start = std::chrono::steady_clock::now();
      run(int(n));
      CHECK(cudaStreamSynchronize(0));
      times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    CHECK(cudaGetLastError());
    std::sort(times.begin(), times.end());
    printf("sweep-gpu-%s %s %zu %.3f %lx\n", name, peer.c_str(), n, times[times.size() / 2] * 1e6, digest(n));
  }
}

template <class In, class Out, class Op> void map(Op op) {
  In* xs = input<In>();
  Out* ys = output<Out>();
  sweep([&](int n) { DeviceTransform::Transform(xs, ys, n, op); }, [&](int n) { return digest(ys, n); });
}

template <class In, class T, class Lift, class Op, class Digest>
void reduce(In xs, Lift lift, Op op, T none, Digest digest) {
  sweep([&](int n) { DeviceReduce::TransformReduce(temp, room, xs, result<T>(), n, op, lift, none); },
        [&](int) { return digest(*result<T>()); });
}

template <class T, class Keep> void filter(Keep keep) {
  T *xs = input<T>(), *ys = output<T>();
  sweep([&](int n) { DeviceSelect::If(temp, room, xs, ys, result<int>(), n, keep); },
        [&](int) { return digest(ys, *result<int>()); });
}

u64 digest_counts(const u32* counts, size_t n) {
  const auto narrow = download(counts, n);
  return digest(std::vector<u64>(narrow.begin(), narrow.end()).data(), n);
}

__device__ const float WEIGHTS[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
struct Weigh { __device__ float operator()(u8 x) const { return WEIGHTS[x % 16]; } };
struct Bright { FN bool operator()(u8 x) const { return x > 127; } };
struct Root { FN float operator()(u8 x) const { return sqrtf(x); } };
struct Widen { FN u64 operator()(u8 x) const { return x; } };
struct Cubic { FN double operator()(double x) const { return (x + 3) * (x + 3) * 0.5; } };

void maps() {
  if (begin("map-f16", 2)) map<half, half>([] FN(half x) { return half(float(x) * 1.5f + 0.25f); });
  if (begin("map-100", 100))
    map<Floats<25>, Floats<25>>([] FN(Floats<25> x) {
      Floats<25> y;
      for (int k = 0; k < 25; k++) y.at[k] = x.at[k] + x.at[24 - k] * 0.5f;
      return y;
    });
  if (begin("heavy", 16))
    map<float, float>([] FN(float x) {
      float y = x;
      for (int k = 0; k < 8; k++) y = sqrtf(fmaf(y, y, 1)) / (x + 2);
      return y;
    });
  if (begin("branches", 4))
    map<u32, u32>([] FN(u32 x) {
      if (x % 4 == 0) return x / 7;
      if (x % 4 == 1) return x * x ^ x >> 3;
      for (u32 k = x >> 29; k > 0; k--) x = x * 5 + 1;
      return x;
    });
  if (begin("literal", 4)) map<u8, float>(Weigh{});
  if (begin("gather", 4)) {
    const float* table = input<float>();
    map<u16, float>([=] FN(u16 x) { return table[x]; });
  }
  if (begin("recipe-map", 8)) map<double, double>(Cubic{});
  if (begin("in-place-12", 12)) {
    auto* xs = input<Floats<3>>();
    const auto turn = [] FN(Floats<3> x) { return Floats<3>{x.at[1], -x.at[2], x.at[0] + 0.25f}; };
    sweep([&](int n) { DeviceTransform::Transform(xs, xs, n, turn); }, [&](int n) { return digest(xs, n); });
  }
  if (begin("in-place-zip", 8)) {
    double *ys = input<double>(), *xs = input<double>(1);
    const auto axpy = [] FN(double y, double x) { return 0.5 * x + y; };
    sweep([&](int n) { DeviceTransform::Transform(cuda::std::tuple(ys, xs), ys, n, axpy); },
          [&](int n) { return digest(ys, n); });
  }
  if (begin("zip-unzip", 8)) {
    const auto xs = cuda::std::tuple{input<u8>(), input<float>(1), input<double>(2)};
    float* ys = output<float>();
    u8* zs = output<u8>();
    const auto mix = [] FN(u8 a, float b, double c) { return thrust::make_tuple(a * b + float(c), u8(a ^ b > 0)); };
    sweep([&](int n) { DeviceTransform::Transform(xs, make_zip_iterator(ys, zs), n, mix); },
          [&](int n) { return digest(ys, n) ^ digest(zs, n); });
  }
  if (begin("grid", 4)) {
    u32* ys = output<u32>();
    const auto cells = [](int n) { return n - n % std::min(n, 1001); };
    const auto run = [&](int n) {
      const u32 side = std::min(n, 1001);
      const auto cell = [=] FN(u32 i) { return i / side ^ i % side; };
      DeviceTransform::Transform(thrust::counting_iterator<u32>(0), ys, cells(n), cell);
    };
    sweep(run, [&](int n) { return digest(ys, cells(n)); });
  }
}

void reductions() {
  if (begin("sum-u8", 1)) reduce(input<u8>(), Widen{}, plus{}, u64(0), digest_of<u64>);
  if (begin("dot-f64", 8)) {
    double *xs = input<double>(), *ys = input<double>(1);
    const auto times = [] FN(thrust::tuple<double, double> x) { return thrust::get<0>(x) * thrust::get<1>(x); };
    reduce(make_zip_iterator(xs, ys), times, plus{}, 0.0, digest_of<double>);
  }
  if (begin("argmax", 4)) {
    float* xs = input<float>();
    sweep([&](int n) { DeviceReduce::ArgMax(temp, room, xs, result<float>() + 2, result<int64_t>(), n); },
          [&](int) { return *result<u64>(); });
  }
  if (begin("bounds-12", 12)) {
    const auto merge = [] FN(Box a, Box b) {
      for (int k = 0; k < 3; k++)
        a.low.at[k] = fminf(a.low.at[k], b.low.at[k]), a.high.at[k] = fmaxf(a.high.at[k], b.high.at[k]);
      return a;
    };
    reduce(input<Floats<3>>(), [] FN(Floats<3> x) { return Box{x, x}; }, merge,
           Box{{9, 9, 9}, {-9, -9, -9}}, digest_of<Box>);
  }
  if (begin("moments", 4)) {
    const auto merge = [] FN(Spread a, Spread b) {
      const double count = a.count + b.count, step = b.mean - a.mean, share = b.count / count;
      return Spread{count, a.mean + step * share, a.squares + b.squares + step * step * a.count * share};
    };
    reduce(input<float>(), [] FN(float x) { return Spread{1, x, 0}; }, merge, Spread{},
           [](Spread all) { return u64(all.squares / all.count * 1e6); });
  }
  if (begin("stats-u8", 1)) {
    const auto merge = [] FN(Stats a, Stats b) {
      return Stats{a.sum + b.sum, u8(min(a.low, b.low)), u8(max(a.high, b.high))};
    };
    reduce(input<u8>(), [] FN(u8 x) { return Stats{x, x, x}; }, merge, Stats{0, 255, 0},
           [](Stats all) { return all.sum << 16 | all.low << 8 | all.high; });
  }
  if (begin("store+count-u16", 2)) {
    u16 *xs = input<u16>(), *ys = output<u16>();
    const auto halve = [] FN(u16 x) { return u16(x / 2); };
    const auto is_large = [] FN(u16 x) { return u32(x > 9999); };
    const auto run = [&](int n) {
      DeviceTransform::Transform(xs, ys, n, halve);
      DeviceReduce::TransformReduce(temp, room, ys, result<u32>(), n, plus{}, is_large, 0u);
    };
    sweep(run, [&](int n) { return digest(ys, n) ^ *result<u32>(); });
  }
  if (begin("recipe-sum", 8)) {
    const auto above = [] FN(double x) { return x > 0 ? x * x : 0; };
    reduce(input<double>(), above, plus{}, 0.0, digest_of<double>);
  }
}

void scans_and_filters() {
  if (begin("scan-u8", 4)) {
    const auto xs = make_transform_iterator(input<u8>(), [] FN(u8 x) { return u32(x % 4); });
    u32* ys = output<u32>();
    sweep([&](int n) { DeviceScan::ExclusiveSum(temp, room, xs, ys, n); }, [&](int n) { return digest(ys, n); });
  }
  if (begin("scan-f64", 8)) {
    double *xs = input<double>(), *ys = output<double>();
    sweep([&](int n) { DeviceScan::InclusiveSum(temp, room, xs, ys, n); }, [&](int n) { return digest(ys, n); });
  }
  if (begin("filter-u8", 1)) filter<u8>(Bright{});
  if (begin("filter-28", 28)) filter<Floats<7>>([] FN(const Floats<7>& x) { return x.at[0] > 0.4f; });
  if (begin("filter-100", 100)) filter<Floats<25>>([] FN(const Floats<25>& x) { return x.at[0] > 0; });
}

__global__ void deposit(const u32* cells, const double* weights, size_t n, double* grid) {
  __shared__ double mine[1000];
  for (u32 i = threadIdx.x; i < 1000; i += blockDim.x) mine[i] = 0;
  __syncthreads();
  for (size_t i = thread_index(); i < n; i += gridDim.x * blockDim.x) atomicAdd(mine + cells[i] % 1000, weights[i]);
  __syncthreads();
  for (u32 i = threadIdx.x; i < 1000; i += blockDim.x)
    if (mine[i] != 0) atomicAdd(grid + i, mine[i]);
}

void bins() {
  if (begin("bins-u8", 1)) {
    u8* xs = input<u8>();
    u32* counts = output<u32>();
    sweep([&](int n) { cub::DeviceHistogram::HistogramEven(temp, room, xs, counts, 257, 0, 256, n); },
          [&](int) { return digest_counts(counts, 256); });
  }
  if (begin("bins-u16", 16)) {
    u16* xs = input<u16>();
    u32* counts = output<u32>();
    const auto run = [&](int n) {
      cudaMemsetAsync(counts, 0, 4 << 16);
      each(n, [=] __device__(size_t i) { atomicAdd(counts + xs[i], 1); });
    };
    sweep(run, [&](int) { return digest_counts(counts, 1 << 16); }, "atomicAdd");
  }
  if (begin("scatter-f64", 8)) {
    u32* cells = input<u32>();
    double *weights = input<double>(1), *grid = output<double>();
    cudaMemset(grid, 0, 8000);
    sweep([&](int n) { deposit<<<std::min(n / 1024 + 1, 528), 512>>>(cells, weights, n, grid); },
          [&](int) { return digest(grid, 1000); }, "atomicAdd");
  }
}

// A copy in, `run`, and a copy out of as many elements as it returns.
template <class Out, class Run> void through(Run run) {
  u8* xs = input<u8>();
  Out* ys = output<Out>();
  const auto in = download(xs, most);
  std::vector<Out> out(most);
  int kept;
  const auto all = [&](int n) {
    cudaMemcpyAsync(xs, in.data(), n, cudaMemcpyHostToDevice);
    kept = run(xs, ys, n);
    cudaMemcpyAsync(out.data(), ys, kept * sizeof(Out), cudaMemcpyDeviceToHost);
  };
  sweep(all, [&](int) { return digest(out.data(), kept); });
}

void host_slices() {
  if (begin("host-map", 4, HOST_BYTES))
    through<float>([](u8* xs, float* ys, int n) { return DeviceTransform::Transform(xs, ys, n, Root{}), n; });
  if (begin("host-sum", 1, HOST_BYTES))
    through<u64>([](u8* xs, u64* ys, int n) {
      return DeviceReduce::TransformReduce(temp, room, xs, ys, n, plus{}, Widen{}, u64(0)), 1;
    });
  if (begin("host-filter", 1, HOST_BYTES))
    through<u8>([](u8* xs, u8* ys, int n) {
      DeviceSelect::If(temp, room, xs, ys, result<int>(), n, Bright{});
      return cudaStreamSynchronize(0), *result<int>();
    });
}

int main(int count, char** arguments) {
  chosen.insert(arguments + 1, arguments + count);
  arena = device_array<char>(3 * DEVICE_BYTES), temp = device_array<char>(room);
  CHECK(cudaMallocHost(&pinned, 64));
  maps(), reductions(), scans_and_filters(), bins(), host_slices();
}
