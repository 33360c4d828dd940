"""onchip::gather as a PyTorch function that runs on the current stream. Needs nvcc and ninja."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load_inline

INCLUDE = Path(__file__).resolve().parents[2] / "include"

# nvcc never sees PyTorch's headers, which would take it a minute.
KERNEL = r"""
#include <cstdint>
#include <onchip/gather.cuh>

void enqueue_lookup(const float* table, int64_t entries, const uint8_t* indices, float* out,
                    size_t count, cudaStream_t stream) {
  onchip::gather(onchip::table_view(table, entries), cuda::std::span(indices, count), {out, count},
                 stream, onchip::outside::clamp);
}
"""

BINDING = r"""
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

void enqueue_lookup(const float*, int64_t, const uint8_t*, float*, size_t, cudaStream_t);

torch::Tensor lookup(torch::Tensor table, torch::Tensor indices) {
  TORCH_CHECK(table.is_cuda() && indices.device() == table.device(), "both must be on one GPU");
  const c10::cuda::CUDAGuard on_its_gpu(table.device());
  table = table.contiguous();
  indices = indices.contiguous();
  torch::Tensor out = torch::empty(indices.sizes(), table.options());
  enqueue_lookup(table.data_ptr<float>(), table.numel(), indices.data_ptr<uint8_t>(),
                 out.data_ptr<float>(), out.numel(), c10::cuda::getCurrentCUDAStream());
  return out;
}
"""


def main() -> None:
    extension = load_inline(
        "onchip_lookup",
        cpp_sources=BINDING,
        cuda_sources=KERNEL,
        functions=["lookup"],
        extra_include_paths=[str(INCLUDE)],
        no_implicit_headers=True,
    )
    curve = torch.linspace(0, 1, 256, device="cuda") ** 2.2
    pixels = torch.randint(256, (8, 3, 1080, 1920), dtype=torch.uint8, device="cuda")
    right = torch.equal(extension.lookup(curve, pixels), curve[pixels.int()])

    # A graph records only what is enqueued on the current stream, which is then one of its own.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        light = extension.lookup(curve, pixels)
    pixels.random_(256)
    graph.replay()
    if not (right and torch.equal(light, curve[pixels.int()])):
        raise SystemExit("A pixel is wrong.")
    print("Every pixel is right, in a graph too.")


if __name__ == "__main__":
    main()
