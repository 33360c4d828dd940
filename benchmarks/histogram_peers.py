"""Times PyTorch and CuPy on the work of the histogram cases. Needs both, and a GPU."""

from collections.abc import Callable

import cupy
import torch
from peer_timing import print_heading, print_median

COUNT = 2**28

# The type of the samples, the number of bins, and the type of any weights. PyTorch counts no
# unsigned type wider than a byte, so the next signed one that holds the bins stands in.
CASES = {
    "count-u8-256": (torch.uint8, 256, None),
    "count-u16-4096": (torch.int16, 4096, None),
    "count-u16-65536": (torch.int32, 65536, None),
    "count-u32-1m": (torch.int32, 2**20, None),
    "count-u32-16m": (torch.int32, 2**24, None),
    "histogram-even": (torch.float32, 1024, None),
    "weights-256": (torch.int16, 256, torch.float32),
    "weights-4096": (torch.int16, 4096, torch.float32),
    "weights-65536": (torch.int32, 65536, torch.float32),
    "weights-f64-4096": (torch.int16, 4096, torch.float64),
}


def time_case(name: str) -> None:
    sample_type, bins, weight_type = CASES[name]
    indices = torch.randint(bins, (COUNT,), device="cuda")
    weights = None if weight_type is None else torch.rand(COUNT, device="cuda", dtype=weight_type)
    terms = torch.ones(COUNT, device="cuda") if weights is None else weights
    expected = torch.zeros(bins, device="cuda").double().index_add(0, indices, terms.double())

    variants: dict[str, Callable[[], object]]
    if sample_type.is_floating_point:
        samples = ((indices + 0.5) / bins).to(sample_type)
        variants = {
            "torch": lambda: torch.histc(samples, bins, 0, 1),
            "cupy": lambda: cupy.histogram(cupy_samples, bins, (0, 1))[0],
        }
    else:
        samples = indices.to(sample_type)
        cupy_weights = None if weights is None else cupy.from_dlpack(weights)
        variants = {
            "torch": lambda: torch.bincount(samples, weights, bins),
            "cupy": lambda: cupy.bincount(cupy_samples, cupy_weights, bins),
        }
    cupy_samples = cupy.from_dlpack(samples)
    tolerance = 0 if weights is None else 1e-4
    for variant, work in variants.items():
        if not torch.allclose(torch.from_dlpack(work()).double(), expected, tolerance, 0):
            raise SystemExit(f"{name}: a wrong sum from {variant}")
        print_median(name, variant, work, 7)


def main() -> None:
    print_heading()
    for name in CASES:
        time_case(name)


if __name__ == "__main__":
    main()
