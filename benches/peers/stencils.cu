// The workloads of speed/stencils.rs, with a tuned kernel for each step.
#include "common.cuh"

constexpr int SIDE = 8192, CUBE = 512, LATTICE = 4096;

// Each gives a cell's next value from a function of the offsets (z, y, x).
struct FivePoint {
  template <class U> __host__ __device__ auto operator()(U u) const {
    using T = decltype(u(0, 0, 0));
    return fma(T(0.1), u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1), T(0.6) * u(0, 0, 0));
  }
};
struct NinePoint {
  template <class U> __host__ __device__ float operator()(U u) const {
    const float sides = u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1);
    const float corners = u(0, -1, -1) + u(0, -1, 1) + u(0, 1, -1) + u(0, 1, 1);
    return fmaf(0.025f, corners, fmaf(0.1f, sides, 0.5f * u(0, 0, 0)));
  }
};
struct SevenPoint {
  template <class U> __host__ __device__ float operator()(U u) const {
    return fmaf(0.1f,
                u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1),
                0.4f * u(0, 0, 0));
  }
};

template <class T> struct alignas(16) Vector {
  static constexpr int LEN = 16 / sizeof(T);
  T at[LEN];
};

// A thread makes 16 bytes of a grid of `DEEP * N * N` cells, which has zeros around it.
template <class Rule, class T, int DEEP, int N>
__global__ void step(const T* __restrict__ in, T* out) {
  constexpr int LEN = Vector<T>::LEN;
  const int x = (blockIdx.x * blockDim.x + threadIdx.x) * LEN;
  const int y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
  Vector<T> rows[3][3], next;
  T sides[3][3][2];
#pragma unroll
  for (int k = 0; k < 9; k++) {
    const int dz = k / 3 - 1, dy = k % 3 - 1;
    const bool inside = unsigned(z + dz) < DEEP && unsigned(y + dy) < N;
    const T* row = in + ((z + dz) * N + y + dy) * N + x;
    rows[k / 3][k % 3] = inside ? *reinterpret_cast<const Vector<T>*>(row) : Vector<T>{};
    sides[k / 3][k % 3][0] = inside && x > 0 ? row[-1] : 0;
    sides[k / 3][k % 3][1] = inside && x + LEN < N ? row[LEN] : 0;
  }
#pragma unroll
  for (int i = 0; i < LEN; i++) {
    next.at[i] = Rule{}([&](int dz, int dy, int dx) {
      const int j = i + dx;
      return j < 0 || j == LEN ? sides[dz + 1][dy + 1][j > 0] : rows[dz + 1][dy + 1].at[j];
    });
  }
  *reinterpret_cast<Vector<T>*>(out + (z * N + y) * N + x) = next;
}

template <class T> __global__ void start(T* cells) {
  cells[thread_index()] = T(thread_index() % 1013) / 1013 + T(0.1);
}

// The first cell after `steps`, from the corner of the grid that it depends on.
template <class Rule, class T> T first_cell(int deep, int n, int steps) {
  const int side = steps + 1, planes = std::min(deep, side);
  std::vector<T> now(planes * side * side), next(now);
  const auto each = [&](auto set) {
    for (int i = 0; i < int(now.size()); i++)
      next[i] = set(i / side / side, i / side % side, i % side);
    now.swap(next);
  };
  each([&](int z, int y, int x) { return T(((z * n + y) * n + x) % 1013) / 1013 + T(0.1); });
  for (int s = 0; s < steps; s++) {
    each([&](int z, int y, int x) {
      return Rule{}([&](int dz, int dy, int dx) {
        const unsigned k = z + dz, j = y + dy, i = x + dx;
        return k < planes && j < side && i < side ? now[(k * side + j) * side + i] : T(0);
      });
    });
  }
  return now[0];
}

template <class Rule, class T, int DEEP, int N> void diffusion(const char* workload, dim3 block) {
  constexpr int CELLS = DEEP * N * N, STEPS = 64;
  T *a = device_array<T>(CELLS), *b = device_array<T>(CELLS);
  const dim3 grid(N / Vector<T>::LEN / block.x, N / block.y, DEEP / block.z);
  const auto run = [&] {
    for (int s = 0; s < STEPS; s++) step<Rule, T, DEEP, N><<<grid, block>>>(a, b), std::swap(a, b);
  };
  const auto restart = [&] { start<<<CELLS / 256, 256>>>(a); };
  const auto right = [&] {
    return restart(), run(), read(a) == first_cell<Rule, T>(DEEP, N, STEPS);
  };
  restart();
  report(workload, "per-step", run, right, 7);
  cudaFree(a), cudaFree(b);
}

// D2Q9 on a periodic grid, with an array for each direction, as lattice Boltzmann codes have it.
constexpr size_t SITES = LATTICE * LATTICE;

__global__ void stream_and_collide(const float* __restrict__ in, float* out) {
  constexpr int X[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, Y[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  float f[9], density = 0, u = 0, v = 0;
#pragma unroll
  for (int i = 0; i < 9; i++) {
    f[i] = in[i * SITES + ((y - Y[i]) & (LATTICE - 1)) * LATTICE + ((x - X[i]) & (LATTICE - 1))];
    density += f[i], u += X[i] * f[i], v += Y[i] * f[i];
  }
  u /= density, v /= density;
  const float rest = 1 - 1.5f * (u * u + v * v);
#pragma unroll
  for (int i = 0; i < 9; i++) {
    const float weight = i == 0  ? 4 / 9.f
                         : i < 5 ? 1 / 9.f
                                 : 1 / 36.f,
                c = 3 * (X[i] * u + Y[i] * v);
    const float equilibrium = weight * density * (rest + c + 0.5f * c * c);
    out[i * SITES + y * LATTICE + x] = f[i] + 0.8f * (equilibrium - f[i]);
  }
}

void lattice_boltzmann() {
  float *a = device_array<float>(9 * SITES), *b = device_array<float>(9 * SITES);
  start<<<9 * SITES / 256, 256>>>(a);
  const auto run = [&] {
    for (int s = 0; s < 64; s++) {
      stream_and_collide<<<dim3(LATTICE / 256, LATTICE), 256>>>(a, b), std::swap(a, b);
    }
  };
  // Mass is conserved, and four ninths of it come to rest.
  const auto right = [&] { return near(total(a, SITES), 4 * SITES * (0.1 + 506 / 1013.0)); };
  report("d2q9", "per-step", run, right, 7);
}

int main(int count, char** arguments) {
  chosen.insert(arguments + 1, arguments + count);
  diffusion<FivePoint, float, 1, SIDE>("heat", {32, 8});
  diffusion<FivePoint, float, 1, 1024>("heat-small", {32, 8});
  diffusion<NinePoint, float, 1, SIDE>("heat-9-point", {32, 8});
  diffusion<FivePoint, double, 1, SIDE>("heat-f64", {32, 8});
  diffusion<SevenPoint, float, CUBE, CUBE>("heat-3d", {32, 4, 2});
  lattice_boltzmann();
}
