"""Times PyTorch and CuPy on the work of the gather cases. Needs both, and a GPU."""

from collections.abc import Callable

import cupy
import torch
from peer_timing import print_heading, print_median

# The type and number of the indices, then those of the entries. PyTorch computes on few unsigned
# types, so signed ones of the same width stand in where no value needs the top bit.
CASES = {
    "gather-u8-u8": (torch.uint8, 2**28, torch.uint8, 256),
    "gather-u8-f32": (torch.uint8, 2**28, torch.float32, 100),
    "gather-u32-f32": (torch.int32, 2**28, torch.float32, 100),
    "gather-u16-u16": (torch.uint16, 2**28, torch.int16, 65536),
    "gather-medium": (torch.uint16, 2**22, torch.int16, 65536),
    "gather-small": (torch.uint16, 2**16, torch.int16, 65536),
    "gather-large-table": (torch.int32, 2**28, torch.float32, 2**20),
}


def indexed(table: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    """PyTorch takes indices of 32 or 64 bits only, so narrower ones are widened first."""
    return table[indices.int()]


def time_case(name: str) -> None:
    index_type, count, entry_type, entries = CASES[name]
    indices = torch.randint(entries, (count,), device="cuda").to(index_type)
    table = torch.randint(251, (entries,), device="cuda").to(entry_type)
    expected = table.cpu()[indices.cpu().long()].cuda()
    torch.compiler.reset()
    compiled = torch.compile(indexed, dynamic=False, fullgraph=True)
    cupy_table, cupy_indices = cupy.from_dlpack(table), cupy.from_dlpack(indices)
    variants: dict[str, Callable[[], object]] = {
        "torch": lambda: indexed(table, indices),
        "torch.compile": lambda: compiled(table, indices),
        "cupy.take": lambda: cupy.take(cupy_table, cupy_indices),
    }
    for variant, work in variants.items():
        if not torch.equal(torch.from_dlpack(work()), expected):
            raise SystemExit(f"{name}: a wrong entry from {variant}")
        print_median(name, variant, work, 301 if count < 2**24 else 31)


def main() -> None:
    print_heading()
    for name in CASES:
        time_case(name)


if __name__ == "__main__":
    main()
