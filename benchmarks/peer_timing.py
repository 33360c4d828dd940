"""How the scripts that time PyTorch and CuPy take and print a time."""

import statistics
from collections.abc import Callable

import cupy
import torch


def print_heading() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}")
    print(f"{'case':<28}{'variant':<16}{'time (us)':>14}")


def print_time(case: str, variant: str, seconds: float) -> None:
    print(f"{case:<28}{variant:<16}{seconds * 1e6:>14.2f}", flush=True)


def median_seconds(work: Callable[[], object], rounds: int) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times: list[float] = []
    for _ in range(rounds):
        start.record()
        work()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) / 1e3)
    return statistics.median(times)


def print_median(case: str, variant: str, work: Callable[[], object], rounds: int) -> None:
    print_time(case, variant, median_seconds(work, rounds))
