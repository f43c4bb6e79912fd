// The workloads through Thrust and CUB, with their scratch memory allocated ahead.
#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/transform.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>

#include "common.cuh"
#include "tables.cuh"

struct Chain {
  float add, scale, shift;
  __host__ __device__ float operator()(float x) const {
    return (x + add) * (x + add) * scale + shift;
  }
};

struct Gain {
  float gain, bias;
  __host__ __device__ uint8_t operator()(uint8_t x) const {
    return uint8_t(fminf(fmaxf(x * gain + bias, 0.0f), 255.0f));
  }
};

struct Particle {
  float pos[3], vel[3], qm;
};

struct Push {
  float k, dt;
  __device__ Particle operator()(Particle p) const {
    for (int a = 0; a < 3; a++) p.vel[a] -= k * p.qm * p.pos[a] * dt, p.pos[a] += p.vel[a] * dt;
    return p;
  }
};

struct OnTheRight {
  __device__ bool operator()(const Particle& p) const { return p.pos[0] > 0; }
};

// One step of `y = a * y + b` in two dimensions; `Compose` makes one step of two.
struct alignas(16) Step {
  float a[2], b[2];
};

struct Compose {
  __host__ __device__ Step operator()(const Step& s, const Step& t) const {
    return {{s.a[0] * t.a[0], s.a[1] * t.a[1]},
            {s.b[0] * t.a[0] + t.b[0], s.b[1] * t.a[1] + t.b[1]}};
  }
};

struct Stats {
  float sum, low, high;
};

struct Lift {
  __device__ Stats operator()(float x) const { return {x, x, x}; }
};

struct Merge {
  __device__ Stats operator()(Stats a, Stats b) const {
    return {a.sum + b.sum, fminf(a.low, b.low), fmaxf(a.high, b.high)};
  }
};

struct Above {
  float limit;
  __device__ bool operator()(float x) const { return x > limit; }
};

struct Root {
  __device__ float operator()(float x) const { return sqrtf(x); }
};

__global__ void deposit(const float* x, size_t n, float* grid, float half_cells) {
  const size_t i = thread_index();
  if (i < n) atomicAdd(grid + unsigned((x[i] + 1) * half_cells), x[i] * x[i]);
}

constexpr size_t N = 1 << 28, PARTICLES = 1 << 25, SMALL = 4096;
constexpr Chain CHAIN{3.0f, 0.5f, -1.0f};
constexpr double MEAN = 11.0 / 3;  // of the chain's output

const std::string VERSION =
    std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
const std::string CUB = "CUB-" + VERSION, THRUST = "Thrust-" + VERSION;

struct Peers {
  float *in = device_array<float>(N), *out = device_array<float>(N), *mid = device_array<float>(N);
  size_t room = 5 * N;
  void* temp = device_array<char>(room);
  int* counts = device_array<int>(4096);
  Stats* result = device_array<Stats>(1);
  Stats* pinned;

  Peers() {
    CHECK(cudaMallocHost(&pinned, sizeof(Stats)));
    fill(in, N);
  }

  auto chained(Chain chain = CHAIN) { return thrust::make_transform_iterator(in, chain); }
  int& kept() { return *reinterpret_cast<int*>(pinned); }
  void to_host(const void* from, size_t bytes) {
    CHECK(cudaMemcpyAsync(pinned, from, bytes, cudaMemcpyDeviceToHost));
  }

  template <class T, class Op, class Right>
  void map(const char* workload, T* from, T* to, size_t n, Op op, Right right) {
    report(
        workload, THRUST,
        [&] { thrust::transform(thrust::cuda::par_nosync, from, from + n, to, op); }, right);
    report(workload, CUB, [&] { CHECK(cub::DeviceTransform::Transform(from, to, n, op)); }, right);
  }

  void maps() {
    report(
        "copy", "cudaMemcpy",
        [&] { CHECK(cudaMemcpyAsync(out, in, 4 * N, cudaMemcpyDeviceToDevice)); },
        [&] { return read(out + N - 1) == read(in + N - 1); });
    map("chain", in, out, N, CHAIN,
        [&] { return near(read(out + N - 1), CHAIN(read(in + N - 1))); });
    auto *bytes_in = reinterpret_cast<uint8_t*>(in), *bytes_out = reinterpret_cast<uint8_t*>(out);
    const Gain gain{1.2f, 4.0f};
    map("narrow", bytes_in, bytes_out, 4 * N, gain,
        [&] { return abs(read(bytes_out + 4 * N - 1) - gain(read(bytes_in + 4 * N - 1))) <= 1; });
    auto* particles = reinterpret_cast<Particle*>(mid);
    fill(mid, 7 * PARTICLES);
    map("particles", particles, particles, PARTICLES, Push{1.0f, 1e-3f},
        [&] { return read(mid) != read(in); });
  }

  void sum(size_t n) {
    CHECK(cub::DeviceReduce::TransformReduce(temp, room, in, &result->sum, n, cuda::std::plus<>{},
                                             CHAIN, 0.0f));
  }

  void reductions() {
    report(
        "sum", CUB, [&] { sum(N), to_host(result, 4); },
        [&] { return near(pinned->sum, MEAN * N); });
    report(
        "store+stats", CUB,
        [&] {
          CHECK(cub::DeviceTransform::Transform(in, out, N, CHAIN));
          const Stats none{0, INFINITY, -INFINITY};
          CHECK(cub::DeviceReduce::TransformReduce(temp, room, out, result, N, Merge{}, Lift{},
                                                   none));
          to_host(result, sizeof(Stats));
        },
        [&] {
          return near(pinned->sum, MEAN * N) && near(pinned->low, 1) && near(pinned->high, 7);
        });
  }

  void scans() {
    report(
        "scan", CUB,
        [&] { CHECK(cub::DeviceScan::InclusiveSum(temp, room, chained(), out, int(N))); },
        [&] { return near(read(out + N - 1), MEAN * N); });
    auto *steps = reinterpret_cast<Step*>(in), *walked = reinterpret_cast<Step*>(out);
    report(
        "scan-struct", CUB,
        [&] {
          CHECK(cub::DeviceScan::InclusiveScan(temp, room, steps, walked, Compose{}, int(N / 4)));
        },
        [&] {
          return near(read(walked + N / 4 - 1).b[0],
                      Compose{}(read(walked + N / 4 - 2), read(steps + N / 4 - 1)).b[0]);
        });
  }

  void filter(const char* workload, double share) {
    const Above above{CHAIN(1 - 2 * share)};
    report(
        workload, CUB,
        [&] {
          auto roots = thrust::make_transform_output_iterator(out, Root{});
          CHECK(cub::DeviceSelect::If(temp, room, chained(), roots, counts, N, above));
          to_host(counts, 4);
        },
        [&] { return near(kept(), share * N); });
  }

  void filters() {
    filter("filter", 0.5);
    filter("filter-1%", 0.01);
    filter("filter-99%", 0.99);
    report(
        "filter-struct", CUB,
        [&] {
          auto *from = reinterpret_cast<Particle*>(in), *to = reinterpret_cast<Particle*>(out);
          CHECK(cub::DeviceSelect::If(temp, room, from, to, counts, PARTICLES, OnTheRight{}));
          to_host(counts, 4);
        },
        [&] { return near(kept(), PARTICLES / 2); });
    report(
        "filter+scan", CUB,
        [&] {
          CHECK(cub::DeviceSelect::If(temp, room, chained(), mid, counts, N, Above{3.5f}));
          CHECK(cudaMemcpy(pinned, counts, 4, cudaMemcpyDeviceToHost));
          CHECK(cub::DeviceScan::InclusiveSum(temp, room, mid, out, kept()));
        },
        [&] { return near(read(out + kept() - 1), 31.0 / 6 * N / 2); });
  }

  void histogram(const char* workload, int bins, Chain chain) {
    report(
        workload, CUB,
        [&] {
          CHECK(cub::DeviceHistogram::HistogramEven(temp, room, chained(chain), counts, bins + 1,
                                                    1.0f, 7.0f, int(N)));
        },
        [&] { return total(counts, bins) > N - 100 && total(counts, bins) <= N; });
  }

  void bins() {
    histogram("histogram", 256, CHAIN);
    histogram("histogram-4096", 4096, CHAIN);
    histogram("histogram-one-bin", 256, Chain{3.0f, 0.0f, 2.0f});
    constexpr size_t CELLS = 1 << 20;
    CHECK(cudaMemset(out, 0, 4 * CELLS));
    report(
        "scatter-add", "atomicAdd",
        [&] { deposit<<<N / 4 / 256, 256>>>(in, N / 4, out, CELLS / 2); },
        [&] { return near(total(out, CELLS), 23 * (N / 4) / 3.0); });
  }

  void small() {
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    fill(out, SMALL);
    const Chain step{0.1f, 0.5f, -1.0f};
    const auto thousand = [&](auto launch) {
      return [&, launch] {
        for (int i = 0; i < 1000; i++) launch(), std::swap(out, mid);
      };
    };
    const auto settled = [&] { return near(step(read(out)), read(out)); };
    const auto launch_and_replay = [&](const std::string& peer, auto launches) {
      report("launch*1000", peer, launches, settled);
      cudaGraph_t graph;
      cudaGraphExec_t replay;
      CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
      launches();
      CHECK(cudaStreamEndCapture(stream, &graph));
      CHECK(cudaGraphInstantiate(&replay, graph));
      fill(out, SMALL);
      report("replay*1000", peer, [&] { CHECK(cudaGraphLaunch(replay, stream)); }, settled);
    };
    launch_and_replay(THRUST, thousand([&] {
                        const auto async = thrust::cuda::par_nosync.on(stream);
                        thrust::transform(async, out, out + SMALL, mid, step);
                      }));
    launch_and_replay(CUB, thousand([&] {
                        CHECK(cub::DeviceTransform::Transform(out, mid, SMALL, step, stream));
                      }));
    report(
        "small-sum*1000", CUB, thousand([&] {
          sum(SMALL);
          CHECK(cudaMemcpy(pinned, result, 4, cudaMemcpyDeviceToHost));
        }),
        [&] { return fabs(pinned->sum / SMALL - MEAN) < 0.1; }, 7);
  }
};

int main(int count, char** arguments) {
  chosen.insert(arguments + 1, arguments + count);
  Peers peers;
  peers.maps();
  peers.reductions();
  peers.scans();
  peers.filters();
  peers.bins();
  tables();
  peers.small();
}
