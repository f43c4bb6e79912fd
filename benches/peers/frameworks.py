"""The workloads through a Python framework: `frameworks.py torch|cupy|jax [workload ...]`."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

N, SMALL = 1 << 28, 4096

Workloads = dict[str, Callable[[], Any]]
Wait = Callable[[Any], Any]


def chain(x: Any) -> Any:
    return (x + 3.0) * (x + 3.0) * 0.5 - 1.0


def chain_sum(x: Any) -> Any:
    return chain(x).sum()


def store_stats(x: Any) -> Any:
    y = chain(x)
    return y, y.sum(), y.min(), y.max()


def common(jit: Callable[[Any], Any], x: Any) -> Workloads:
    small, mapped, summed = x[:SMALL] + 0, jit(chain), jit(chain_sum)
    return {
        "chain": lambda: mapped(x),
        "sum": lambda: summed(x),
        "launch*1000": lambda: [mapped(small) for _ in range(1000)],
        "small-sum*1000": lambda: [float(summed(small)) for _ in range(1000)],
    }


def with_torch() -> tuple[str, Workloads, Wait]:
    import torch

    def jit(function: Any) -> Any:
        return torch.compile(function, dynamic=False)

    x = torch.rand(N, device="cuda") * 2 - 1
    gain = jit(lambda v: (v.float() * 1.2 + 4).clamp(0, 255).to(torch.uint8))
    stats, scan = jit(store_stats), jit(lambda v: chain(v).cumsum(0))
    workloads = common(jit, x)
    workloads["narrow"] = lambda: gain(x.view(torch.uint8))
    workloads["store+stats"] = lambda: stats(x)
    workloads["scan"] = lambda: scan(x)
    return "torch.compile", workloads, lambda _: torch.cuda.synchronize()


def with_cupy() -> tuple[str, Workloads, Wait]:
    import cupy

    x = cupy.random.rand(N, dtype=cupy.float32) * 2 - 1
    gain = cupy.ElementwiseKernel("uint8 x", "uint8 y", "y = fminf(fmaxf(x * 1.2f + 4, 0), 255)")
    workloads = common(cupy.fuse, x)
    workloads["narrow"] = lambda: gain(x.view(cupy.uint8))
    return "cupy.fuse", workloads, lambda _: cupy.cuda.Device().synchronize()


def with_jax() -> tuple[str, Workloads, Wait]:
    import jax
    import jax.numpy as jnp

    x = jax.random.uniform(jax.random.key(0), (N,), minval=-1)
    raw = jax.random.bits(jax.random.key(1), (4 * N,), jnp.uint8)
    gain = jax.jit(lambda v: jnp.clip(v.astype(jnp.float32) * 1.2 + 4, 0, 255).astype(jnp.uint8))
    stats = jax.jit(store_stats)
    workloads = common(jax.jit, x)
    workloads["narrow"] = lambda: gain(raw)
    workloads["store+stats"] = lambda: stats(x)
    return "jax.jit", workloads, jax.block_until_ready


def main(framework: str, *chosen: str) -> None:
    peer, workloads, wait = {"torch": with_torch, "cupy": with_cupy, "jax": with_jax}[framework]()
    for name, run in workloads.items():
        if chosen and name not in chosen:
            continue
        times = []
        for _ in range(2 + 15):
            start = time.perf_counter()
            wait(run())
            times.append((time.perf_counter() - start) * 1e6)
        print(f"{name} {peer} {statistics.median(times[2:]):.1f} us", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
