// The arithmetic of speed/language.rs, as CUDA programmers write it. It is compiled with
// --fmad=false, since Rust never fuses a multiply and an add unasked.
#include "common.cuh"

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 cross(float3 a, float3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ float boris(float x) {
  float3 pos{0.1f, x, 0.05f}, vel{x, 1.0f, 0.5f};
  const float dt = 0.02f, h = 0.5f * 1.7f * dt;
  for (int step = 0; step < 64; step++) {
    const float3 kick = float3{pos.x, pos.y, -2.0f * pos.z} * h, t = pos * x * h, minus = vel + kick;
    vel = minus + cross(minus + cross(minus, t), t * (2.0f / (1.0f + dot(t, t)))) + kick;
    pos = pos + vel * dt;
  }
  return dot(pos, vel);
}

__device__ float2 slope(float q, float p) { return {p, q - 0.8f * q * q * q - 0.15f * p}; }

__device__ float rk4(float q) {
  const float h = 0.01f;
  float p = 0;
  for (int step = 0; step < 100; step++) {
    const float2 a = slope(q, p), b = slope(q + 0.5f * h * a.x, p + 0.5f * h * a.y);
    const float2 c = slope(q + 0.5f * h * b.x, p + 0.5f * h * b.y), d = slope(q + h * c.x, p + h * c.y);
    q += h / 6.0f * (a.x + 2.0f * (b.x + c.x) + d.x);
    p += h / 6.0f * (a.y + 2.0f * (b.y + c.y) + d.y);
  }
  return q;
}

struct Pieces {
  float at[16][5];
  constexpr Pieces() : at{} {
    for (int i = 0; i < 16; i++) {
      const float edge = i / 8.0f - 1.0f, piece[] = {edge, 0.3f, edge, -0.7f, 0.9f - 1.8f * edge * edge};
      for (int k = 0; k < 5; k++) at[i][k] = piece[k];
    }
  }
};
__device__ constexpr Pieces pieces;

__device__ float spline(float x) {
  for (int step = 0; step < 32; step++) {
    int i = 0;
#pragma unroll
    for (int k = 1; k < 16; k++) i += pieces.at[k][0] <= x;
    const float *c = pieces.at[i], t = x - c[0];
    x = ((c[1] * t + c[2]) * t + c[3]) * t + c[4];
  }
  return x;
}

template <float (*f)(float)> __global__ void each(const float* in, float* out) {
  out[thread_index()] = f(in[thread_index()]);
}

int main(int count, char** arguments) {
  chosen.insert(arguments + 1, arguments + count);
  const size_t n = 1 << 23;
  float *in = device_array<float>(n), *out = device_array<float>(n);
  fill(in, n);
  // Each must give the bits that Rust gives for the first input.
  const auto first_is = [&](float expected) { return [=] { return read(out) == expected; }; };
  report("boris", "by-hand", [&] { each<boris><<<n / 256, 256>>>(in, out); }, first_is(24.130497f));
  report("rk4", "by-hand", [&] { each<rk4><<<n / 256, 256>>>(in, out); }, first_is(0.951183259f));
  report("spline", "by-hand", [&] { each<spline><<<n / 256, 256>>>(in, out); }, first_is(0.718206704f));
}
