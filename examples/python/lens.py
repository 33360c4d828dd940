"""A wave passes through a lens, in CuPy. Plots it to lens.png, or to the file that is named."""

import sys

import cupy
import matplotlib.pyplot as plt
import numpy

import onchip

SIZE, STEPS, PERIOD = 1024, 1500, 60
SPEED = 0.5  # in cells a step, outside the lens

wave = onchip.Stencil(
    """
    const float laplacian = u(-1,0) + u(1,0) + u(0,-1) + u(0,1) - 4 * u(0,0);
    u = 2 * u(0,0) - before(0,0) + speed * speed * laplacian;
    before = u(0,0);
    """,
    fields="u, before",
    coefficients="speed",
    boundary="clamped",
)


def main() -> None:
    y, x = cupy.ogrid[:SIZE, :SIZE]
    in_lens = (x - 560) ** 2 + (y - 512) ** 2 < 130**2
    speed = cupy.where(in_lens, 0.7 * SPEED, SPEED).astype(cupy.float32)
    u, before = cupy.zeros((2, SIZE, SIZE), cupy.float32)

    # A Ricker pulse, which two receivers hear 100 cells apart.
    phase = (cupy.pi * (cupy.arange(2 * PERIOD, dtype=cupy.float32) / PERIOD - 1)) ** 2
    pulse = onchip.inject([(200, 512)], (1 - 2 * phase) * cupy.exp(-phase))
    traces = cupy.empty((STEPS, 2), cupy.float32)
    pair = onchip.record([(250, 512), (350, 512)], traces)
    wave.run(u, before, steps=STEPS, speed=speed, sources=pulse, receivers=pair)

    measured = 100 / numpy.diff(traces.argmax(axis=0).get())[0]
    if abs(measured / SPEED - 1) > 0.02:
        raise SystemExit(f"The pulse moved {measured:.3f} cells a step, and not {SPEED}.")

    _, (picture, graph) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
    limit = float(abs(u).max()) / 2
    picture.imshow(u.get(), cmap="RdBu", vmin=-limit, vmax=limit)
    picture.contour(in_lens.get(), [0.5], colors="grey", linewidths=0.7)
    picture.set(title=f"After {STEPS} steps", xlabel="x", ylabel="y")
    graph.plot(traces.get(), label=["x = 250", "x = 350"])
    graph.set(title="Receivers", xlabel="step", ylabel="u")
    graph.legend()
    file = sys.argv[1] if len(sys.argv) > 1 else "lens.png"
    plt.savefig(file)
    print(f"The pulse moved {measured:.3f} cells a step. The picture is in {file}.")


if __name__ == "__main__":
    main()
