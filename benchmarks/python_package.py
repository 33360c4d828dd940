"""Times the Python package beside PyTorch and CuPy. Needs all three, and a GPU.

The variant `peer` of each case repeats the fastest of the others.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import torch
from peer_timing import median_seconds, print_heading, print_time

import onchip

COUNT = 2**28
Times = dict[str, float]

# Four cells and one 16-byte access for each thread.
HEAT_KERNEL = r"""
extern "C" __global__ void step(const float* __restrict__ u, float* __restrict__ next, int n,
                                float k) {
  const int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const auto four = [&](int row) { return *reinterpret_cast<const float4*>(u + row * n + x); };
  const float4 c = four(y), up = four(max(y - 1, 0)), down = four(min(y + 1, n - 1));
  const float left = u[y * n + max(x - 1, 0)], right = u[y * n + min(x + 4, n - 1)];
  *reinterpret_cast<float4*>(next + y * n + x) = {
      c.x + k * (left + c.y + up.x + down.x - 4 * c.x),
      c.y + k * (c.x + c.z + up.y + down.y - 4 * c.y),
      c.z + k * (c.y + c.w + up.z + down.z - 4 * c.z),
      c.w + k * (c.z + right + up.w + down.w - 4 * c.w)};
}
"""


def checked_times(variants: dict[str, Callable[[], Any]], tolerance: float = 0) -> Times:
    """Every variant must give the result of the last."""
    wanted = torch.from_dlpack([*variants.values()][-1]()).clone()
    for name, work in variants.items():
        if not torch.allclose(torch.from_dlpack(work()).to(wanted.dtype), wanted, tolerance, 0):
            raise SystemExit(f"a wrong result from {name}")
    return {name: median_seconds(work, 7) for name, work in variants.items()}


def heat() -> Times:
    n, steps, k = 2048, 1000, 0.2
    start = torch.rand(n, n, device="cuda")
    u, other = start.clone(), start.clone()

    def in_a_graph(step: Callable[[Any, Any], object]) -> Callable[[], Any]:
        step(u, other)  # compiles
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(steps // 2):
                step(u, other)
                step(other, u)
        return from_the_start(graph.replay)

    def from_the_start(run: Callable[[], object]) -> Callable[[], Any]:
        return lambda: (u.copy_(start), run(), u)[-1]

    def torch_step(old: Any, new: Any) -> None:
        p = torch.nn.functional.pad(old[None], (1, 1, 1, 1), "replicate")[0]
        new.copy_(old + k * (p[1:-1, :-2] + p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1] - 4 * old))

    kernel = cupy.RawKernel(HEAT_KERNEL, "step")

    def cupy_step(rows: int) -> Callable[[Any, Any], None]:
        def step(old: Any, new: Any) -> None:
            arguments = old.data_ptr(), new.data_ptr(), cupy.int32(n), cupy.float32(k)
            with cupy.cuda.Stream.from_external(torch.cuda.current_stream()):
                kernel((n // 256, n // rows), (64, rows), arguments)

        return step

    stencil = onchip.Stencil(
        "u(0,0) + k*(u(-1,0) + u(1,0) + u(0,-1) + u(0,1) - 4*u(0,0))",
        params="float k",
        boundary="clamped",
    )
    variants = {
        "onchip": from_the_start(lambda: stencil.run(u, steps=steps, k=k)),
        "torch.compile": in_a_graph(torch.compile(torch_step, dynamic=False)),
        **{f"cupy-64x{rows}": in_a_graph(cupy_step(rows)) for rows in (2, 4, 8)},
    }
    return checked_times(variants, 1e-4)


def search() -> Times:
    keys, edges = torch.rand(COUNT, device="cuda"), torch.rand(4095, device="cuda").sort().values
    cupy_keys, cupy_edges = cupy.from_dlpack(keys), cupy.from_dlpack(edges)
    compiled = torch.compile(lambda k, e: torch.bucketize(k, e, out_int32=True), dynamic=False)
    prepared = onchip.SortedTable(edges)
    return checked_times(
        {
            "onchip": lambda: onchip.searchsorted(edges, keys, dtype=torch.int32),
            "onchip-prepared": lambda: onchip.searchsorted(prepared, keys, dtype=torch.int32),
            "cupy": lambda: cupy.searchsorted(cupy_edges, cupy_keys),
            "torch.compile": lambda: compiled(keys, edges),
            "torch": lambda: torch.searchsorted(edges, keys, out_int32=True),
        }
    )


def interp() -> Times:
    keys, heights = (torch.rand(size, device="cuda") for size in (COUNT, 4095))
    knots = torch.randperm(2**20, device="cuda")[:4095].sort().values / 2**20
    arrays = [cupy.from_dlpack(one) for one in (keys, knots, heights)]
    return checked_times(
        {"onchip": lambda: onchip.interp(*arrays), "cupy": lambda: cupy.interp(*arrays)}, 1e-2
    )


def count() -> Times:
    samples = torch.randint(4096, (COUNT,), device="cuda", dtype=torch.int16)
    cupy_samples = cupy.from_dlpack(samples)

    def scatter(x: Any) -> Any:
        ones = torch.ones((), dtype=torch.int32, device="cuda").expand(COUNT)
        return torch.zeros(4096, dtype=torch.int32, device="cuda").index_add(0, x.int(), ones)

    compiled = torch.compile(scatter, dynamic=False)
    return checked_times(
        {
            "onchip": lambda: onchip.bincount(samples, length=4096),
            "cupy": lambda: cupy.bincount(cupy_samples, minlength=4096),
            "torch.compile": lambda: compiled(samples),
            "torch": lambda: torch.bincount(samples, minlength=4096),
        }
    )


def take() -> Times:
    table = torch.rand(256, device="cuda")
    indices = torch.randint(256, (COUNT,), device="cuda", dtype=torch.uint8)
    cupy_table, cupy_indices = cupy.from_dlpack(table), cupy.from_dlpack(indices)
    compiled = torch.compile(lambda t, i: t[i.int()], dynamic=False)
    return checked_times(
        {
            "onchip": lambda: onchip.take(table, indices),
            "cupy": lambda: cupy.take(cupy_table, cupy_indices),
            "torch.compile": lambda: compiled(table, indices),
            "torch": lambda: table[indices.int()],
        }
    )


def call() -> Times:
    """The host's time for one call, in batches too short to fill the queue of launches."""
    table, indices = torch.rand(256, device="cuda"), torch.randint(256, (1000,), device="cuda")
    variants: dict[str, Callable[[], Any]] = {
        "onchip": lambda: onchip.take(table, indices, mode="clip"),
        "torch": lambda: torch.take(table, indices),
    }
    checked_times(variants)
    times: dict[str, list[float]] = {name: [] for name in variants}
    for _ in range(101):
        for name, work in variants.items():
            torch.cuda.synchronize()
            began = time.perf_counter()
            for _ in range(200):
                work()
            times[name].append((time.perf_counter() - began) / 200)
    return {name: statistics.median(each) for name, each in times.items()}


CASES = {
    "python-heat-2048": heat,
    "python-search-4095": search,
    "python-interp-4095": interp,
    "python-count-4096": count,
    "python-take-256": take,
    "python-call": call,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="CASE", help="run cases that start so")
    parser.add_argument("--json", type=Path, help="write the times to this file")
    options = parser.parse_args()
    print_heading()
    results = []
    for case, measure in CASES.items():
        if not case.startswith(tuple(options.prefixes) or ""):
            continue
        times = measure()
        times["peer"] = min(one for name, one in times.items() if not name.startswith("onchip"))
        for variant, seconds in times.items():
            print_time(case, variant, seconds)
            results.append({"case": case, "variant": variant, "seconds": seconds})
    if options.json:
        report = {"device": torch.cuda.get_device_name(), "results": results}
        options.json.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
