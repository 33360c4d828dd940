"""Models the layered shot of examples/25_seismic_shot.cu in Devito, and compares the traces.

Devito derives its own finite differences from the equation, and runs them in doubles on the CPU.
Exits with 1 if the traces differ by more than rounding explains, and with 2 if it cannot read them.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import devito
import numpy

# These must agree with the example. The size and the number of steps come with the traces.
SPACING = 10.0
TIME_STEP = 0.001
PEAK_FREQUENCY = 15.0
VELOCITIES = (1500.0, 2400.0, 3600.0)

TOLERANCE = 1e-4


class Shot(NamedTuple):
    size: tuple[int, int, int]
    thickness: int  # of the damping layer
    traces: numpy.ndarray  # a row for each step, and a column for each receiver


def read_shot(file: Path) -> Shot:
    lines = [line.split() for line in file.read_text().splitlines() if line.strip()]
    if len(lines) < 2 or len(lines[0]) != 4:
        raise ValueError("it needs a line with three sizes and a thickness, and then the samples")
    width, height, depth, thickness = map(int, lines[0])
    if thickness < 0 or min(width, height, depth - 2) <= 2 * thickness:
        raise ValueError("the damping layer leaves no room for the source")
    receivers = width - 2 * thickness
    if any(len(line) != receivers for line in lines[1:]):
        raise ValueError(f"each step must have {receivers} samples")
    return Shot((width, height, depth), thickness, numpy.array(lines[1:], dtype=float))


def damping_rates(size: tuple[int, int, int], thickness: int) -> numpy.ndarray:
    """The g of u_tt + 2 g u_t, in each cell."""
    if thickness == 0:
        return numpy.zeros(size)
    squared_distance = sum(
        (at - at.clip(thickness, cells - 1 - thickness)) ** 2
        for at, cells in zip(numpy.indices(size, sparse=True), size, strict=True)
    )
    factor = 1 - 1.5 / (thickness + 4) * squared_distance / thickness**2
    return numpy.asarray((1 / factor - 1) / TIME_STEP)


def model_traces(size: tuple[int, int, int], thickness: int, steps: int) -> numpy.ndarray:
    width, height, depth = size
    extent = tuple(SPACING * (cells - 1) for cells in size)
    grid = devito.Grid(shape=size, extent=extent, dtype=numpy.float64)
    u = devito.TimeFunction(name="u", grid=grid, time_order=2, space_order=8)
    v = devito.Function(name="v", grid=grid)
    g = devito.Function(name="g", grid=grid)
    layers = 3 * (numpy.arange(depth) - thickness) // (depth - 2 * thickness)
    v.data[:] = numpy.take(VELOCITIES, layers, mode="clip")
    g.data[:] = damping_rates(size, thickness)

    def on_the_line(name: str, columns: list[int]) -> devito.SparseTimeFunction:
        metres = SPACING * numpy.array([(x, height // 2, thickness + 2) for x in columns])
        return devito.SparseTimeFunction(
            name=name, grid=grid, npoint=len(columns), nt=steps, coordinates=metres
        )

    source = on_the_line("source", [width // 3])
    receivers = on_the_line("receivers", list(range(thickness, width - thickness)))
    square = (numpy.pi * (PEAK_FREQUENCY * TIME_STEP * numpy.arange(steps) - 1)) ** 2
    source.data[:, 0] = (1 - 2 * square) * numpy.exp(-square)

    equation = devito.Eq(u.dt2 + 2 * g * u.dtc, v**2 * u.laplace)
    step = devito.Eq(u.forward, devito.solve(equation, u.forward))
    inject = source.inject(u.forward, source * (v * TIME_STEP) ** 2 / SPACING**3)
    record = receivers.interpolate(u.forward)
    devito.Operator([step, inject, record]).apply(time_m=0, time_M=steps - 1, dt=TIME_STEP)
    return numpy.array(receivers.data)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, help="the second file that 25_seismic_shot writes")
    file = parser.parse_args().traces
    try:
        shot = read_shot(file)
    except (OSError, ValueError) as problem:
        parser.error(f"cannot read the traces in {file}: {problem}")

    devito.configuration["log-level"] = "WARNING"
    steps, receivers = shot.traces.shape
    wanted = model_traces(shot.size, shot.thickness, steps)
    print(f"Devito {devito.__version__}: {shot.size} cells, {steps} steps, {receivers} receivers")

    # The traces next to the source outweigh all others, so each trace is also judged by itself,
    # unless the wave has yet to reach it.
    difference = shot.traces - wanted
    norm = numpy.linalg.norm
    norms = norm(wanted, axis=0)
    each_trace = norm(difference, axis=0) / norms.clip(min=1e-4 * norms.max())
    errors = {
        "relative L2 error": norm(difference) / norm(wanted),
        "maximum error over the largest sample": abs(difference).max() / abs(wanted).max(),
        "relative L2 error of the worst trace": each_trace.max(),
    }
    for name, error in errors.items():
        print(f"{name}: {error:.2e}")
    return 0 if all(error <= TOLERANCE for error in errors.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
