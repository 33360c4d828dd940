"""Equalises the histogram of dim pictures in PyTorch, as plain calls and under torch.compile."""

import torch

import onchip
import onchip.torch  # registers torch.ops.onchip


def curve_for(counts: torch.Tensor) -> torch.Tensor:
    return (counts.cumsum(0) * 255 // counts.sum()).to(torch.uint8)


def equalise(pixels: torch.Tensor) -> torch.Tensor:
    counts = onchip.bincount(pixels.flatten(), length=256)
    return onchip.take(curve_for(counts), pixels)


def equalise_by_operators(pixels: torch.Tensor) -> torch.Tensor:
    counts = torch.ops.onchip.bincount(pixels.flatten(), length=256)
    return torch.ops.onchip.take(curve_for(counts), pixels, mode="clip")  # which never waits


def main() -> None:
    compiled = torch.compile(equalise_by_operators, fullgraph=True, mode="reduce-overhead")
    for _ in range(3):
        pixels = torch.randint(20, 90, (8, 1080, 1920), dtype=torch.uint8, device="cuda")
        wanted = curve_for(torch.bincount(pixels.flatten(), minlength=256))[pixels.int()]
        if not all(torch.equal(way(pixels), wanted) for way in (equalise, compiled)):
            raise SystemExit("A pixel is wrong.")
    print("Every pixel is right.")


if __name__ == "__main__":
    main()
