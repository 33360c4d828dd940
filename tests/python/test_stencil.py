"""`Stencil` on a GPU, against NumPy."""

import re
import signal
import threading

import numpy as np
import pytest
from frameworks import LAYOUTS
from numpy.testing import assert_allclose, assert_array_equal
from stencil_forms import (
    HEAT,
    MIXED,
    MIXED_TYPES,
    POISSON,
    REPEATING,
    STAGGERED,
    TABLE_TYPES,
    TABLES,
    WAVE,
)

import onchip

PADDING = {"fixed": "constant", "clamped": "edge", "periodic": "wrap", "mirrored": "reflect"}


def at(u, offsets, kinds="fixed", value=0):
    """`u` at those offsets, for every cell. `offsets` and `kinds` start with x."""
    kinds = [kinds] * u.ndim if isinstance(kinds, str) else kinds
    for k, (offset, kind) in enumerate(zip(offsets, kinds, strict=True)):
        axis = u.ndim - 1 - k
        widths = [(abs(offset),) * 2 if one == axis else (0, 0) for one in range(u.ndim)]
        more = {"constant_values": value} if kind == "fixed" else {}
        padded = np.pad(u, widths, PADDING[kind], **more)
        u = padded.take(np.arange(u.shape[axis]) + abs(offset) + offset, axis)
    return u


def neighbours(u, kinds):
    return sum(at(u, offsets, kinds) for offsets in ((-1, 0), (1, 0), (0, -1), (0, 1)))


def heated(u, steps, k):
    for _ in range(steps):
        u = u + k * (neighbours(u, "clamped") - 4 * u)
    return u


def integers(shape, seed=0):
    return np.random.default_rng(seed).integers(-9, 9, shape, np.int32)


@pytest.mark.parametrize("layout", [*LAYOUTS, "inside"])
def test_heat_in_any_view(gpu, layout):
    whole = np.random.default_rng(0).random((103, 204), np.float32)
    for k in (0.2, 0.1):  # the second run has other arrays, and another parameter
        around = gpu.put(whole, layout)
        part = np.s_[1:-1, 4:-3] if layout == "inside" else np.s_[:]
        HEAT.run(around[part], steps=31, k=k)
        wanted = whole.copy()
        wanted[part] = heated(whole[part], 31, k)
        assert_allclose(gpu.get(around), wanted, rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (0, 5), (3, 20, 24)])
def test_heat_in_any_shape(gpu, shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    u = gpu.put(values)
    HEAT.run(u, steps=7, k=0.2)
    slices = values.reshape(-1, *shape[-2:]) if values.size else []
    wanted = np.reshape([heated(one, 7, 0.2) for one in slices], shape)
    assert_allclose(gpu.get(u), wanted, rtol=1e-5)


@pytest.mark.parametrize("seed", range(16))
def test_any_offsets_and_boundaries(gpu, seed):
    random = np.random.default_rng(seed)
    rank, far = 2 + seed % 2, random.choice([1, 1, 3])
    kinds = list(random.choice(list(PADDING), rank))
    reads = random.integers(-far, far + 1, (2, 4, rank))
    if seed % 4 < 2:  # along one axis at a time
        reads *= np.eye(rank, dtype=int)[random.integers(rank, size=(2, 4))]
    terms = [
        " + ".join(f"{name}{tuple(one.tolist())}" for name, one in zip("uvvu", each, strict=True))
        for each in reads
    ]
    phases = [f"u = {terms[0]};", f"v = {terms[1]};"]
    has_phases = seed % 8 < 4
    sides = {
        a: ("fixed", 5) if k == "fixed" else str(k) for a, k in zip("xyz", kinds, strict=False)
    }
    stencil = onchip.Stencil(
        phases if has_phases else "".join(phases), fields="u v", boundary=sides
    )

    def summed(u, v, each):
        return sum(at(f, one, kinds, 5) for f, one in zip((u, v, v, u), each, strict=True))

    for shape in [(150, 260), (37, 41)] if rank == 2 else [(40, 50, 72), (9, 14, 21)]:
        u, v = integers(shape, 1), integers(shape, 2)
        fields = gpu.put(u), gpu.put(v)
        for _ in range(2):
            stencil.run(*fields, steps=13)
            for _ in range(13):
                new = summed(u, v, reads[0])
                u, v = new, summed(new if has_phases else u, v, reads[1])
            assert_array_equal([gpu.get(one) for one in fields], [u, v])
            stencil.tune(*fields)


@pytest.mark.parametrize("layout", ["dense", "sliced"])
def test_phases_on_a_staggered_grid_with_monitors(gpu, layout):
    e, hx, hy = integers((60, 80), 1), integers((59, 80), 2), integers((60, 79), 3)
    c, d, signals = integers((1, 80), 4), integers((60, 80), 5), integers((9, 2), 6)
    fields = [gpu.put(one, layout) for one in (e, hx, hy)]
    traces = gpu.put(np.zeros((20, 2), np.int32), layout)
    more = {
        "c": gpu.broadcast(gpu.put(c), e.shape),
        "d": gpu.put(d, layout),
        "sources": onchip.inject([(70, 3), (5, 6)], gpu.put(signals, layout)),
        "receivers": [onchip.record(gpu.put([(71, 4), (0, 58)]), traces, field="hx")],
    }
    STAGGERED.run(*fields, steps=7, **more)
    STAGGERED.run(*fields, steps=13, first_step=7, **more)

    wanted_traces = []
    for step in range(20):
        hx, hy = hx - np.diff(e, axis=0), hy + np.diff(e, axis=1)
        curl = np.diff(np.pad(hy, ((0, 0), (1, 1))), axis=1)
        curl -= np.diff(np.pad(hx, ((1, 1), (0, 0))), axis=0)
        e = e + c * curl + at(d, (1, 0), "clamped")
        if step < len(signals):
            e[[3, 6], [70, 5]] += signals[step]
        wanted_traces.append(hx[[4, 58], [71, 0]])
    for got, wanted in zip([*fields, traces], [e, hx, hy, wanted_traces], strict=True):
        assert_array_equal(gpu.get(got), wanted)


@pytest.mark.parametrize("shape", [(5, 7), (300, 420), (6, 20, 24)])
def test_phases_repeat_as_often_as_each_run_says(gpu, shape):
    u, p, b = (integers(shape, seed) for seed in range(3))
    fields = [gpu.put(one) for one in (u, p, b)]

    def near(cells, dx, dy):
        return at(cells, (dx, dy, 0)[: len(shape)], "clamped")

    for sweeps in 50, 1, 7:
        if sweeps == 7:
            REPEATING.tune(*fields, sweeps=sweeps)
        REPEATING.run(*fields, steps=3, sweeps=sweeps)
        for step in range(3):
            b = near(u, 1, 0) + step
            for _ in range(sweeps):
                p = near(p, -1, 0) + near(p, 0, 1) - b
                p[..., 0] = p[..., 1]
            u = u - near(p, 0, -1)
        for got, wanted in zip(fields, [u, p, b], strict=True):
            assert_array_equal(gpu.get(got), wanted)


def test_a_graph_keeps_each_runs_count(gpu):
    stencil = onchip.Stencil(onchip.repeat("n", "u(1,0) + 1"), params="int n", boundary="periodic")
    u = gpu.put(np.zeros((40, 60), np.int32))
    stencil.run(u, n=1)
    with gpu.capture() as replay:
        for count in (2, 10) * 3:
            stencil.run(u, n=count)
    stencil.run(u, n=100)
    replay()
    gpu.synchronize()
    assert_array_equal(gpu.get(u), 137)


def test_a_wave_in_a_volume(gpu):
    u, before, speed = (integers((30, 40, 64), seed) for seed in range(3))
    fields, signal, trace = (gpu.put(u), gpu.put(before)), integers(11), gpu.put(integers(11))
    monitors = {
        "sources": onchip.inject((60, 2, 29), gpu.put(signal)),
        "receivers": onchip.record((1, 2, 3), trace),
    }
    WAVE.tune(*fields, speed=gpu.put(speed), **monitors)
    WAVE.run(*fields, steps=11, speed=gpu.put(speed), **monitors)
    for step in range(11):
        arms = sum(np.roll(u, k, axis) for k in (-2, -1, 1, 2) for axis in range(3))
        u, before = speed * arms - before, u
        u[29, 2, 60] += signal[step : step + 1].sum(dtype=np.int32)
        assert gpu.get(trace)[step] == u[3, 2, 1]
    assert_array_equal([gpu.get(one) for one in fields], [u, before])


def test_fields_and_parameters_of_several_types(gpu):
    old = {k: abs(integers((5, 8), ord(k))).astype(dtype) for k, dtype in MIXED_TYPES.items()}
    fields = [gpu.put(one) for one in old.values()]
    MIXED.run(*fields, first_step=4, small=7, big=2**40, ratio=0.5)
    rows = np.arange(5)[:, None]
    new = [old["b"] + 7, old["c"] + rows, old["d"] * 2**40, old["e"] - 1, at(old["a"], (-1, 0)) / 2]
    for got, before, after in zip(fields, old.values(), new, strict=True):
        assert_array_equal(gpu.get(got), np.hstack([before[:, :1], after[:, 1:]]))


@pytest.mark.parametrize("shape", [(70, 90), (9, 11, 13), (3, 3)])
def test_the_update_sees_the_sizes(gpu, shape):
    u = gpu.put(np.zeros(shape, np.int32))
    update = "is_interior(2) ? u(0,0) + width + 100*height + 10000*depth : is_interior()"
    onchip.Stencil(update).run(u, steps=20)
    wanted = np.zeros(shape, np.int32)
    wanted[(np.s_[1:-1],) * len(shape)] = 1
    wanted[(np.s_[2:-2],) * len(shape)] = 20 * np.polyval(shape, 100)
    assert_array_equal(gpu.get(u), wanted)


def test_the_users_names_win_over_the_sizes(gpu):
    depth = gpu.put(np.full((4, 6), 100, np.int32))
    arguments = {"fields": "depth", "params": "int width", "preamble": "constexpr int height = 3;"}
    onchip.Stencil("depth += width + height;", **arguments).run(depth, width=20)
    assert_array_equal(gpu.get(depth), 123)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tables_of_several_types(gpu, layout):
    for seed in range(2):  # the second time, the tables have other addresses and values
        sizes = {"fict": 30, "sigma": 90, "kind": 70, "gain": 2}
        host = {k: abs(integers(n, n + seed)).astype(TABLE_TYPES[k]) for k, n in sizes.items()}
        tables = {name: gpu.put(one, layout) for name, one in host.items()}
        u = gpu.put(np.zeros((70, 90), np.float32))
        outcome = TABLES.run_until(
            u, tolerance=0, max_steps=25, first_step=5, norm="l1", k=3, **tables
        )
        wanted = np.full(u.shape, host["fict"][29])
        rate = np.outer(host["gain"][host["kind"] * 1], host["sigma"]) + 3
        wanted[1:-1, 1:-1] = 25 * rate[1:-1, 1:-1]
        assert_array_equal(gpu.get(u), wanted)
        assert outcome.change == abs(wanted - 160 * float(host["sigma"][-1])).sum()


LOOKUP = onchip.Stencil("t[x + shift]", tables="t", params="long shift")


@pytest.mark.parametrize(
    ("dtype", "missing"), [("float16", np.nan), ("int16", -(2**15)), ("uint8", 255)]
)
def test_an_index_outside_a_table_reads_no_memory(gpu, dtype, missing):
    u, around = gpu.put(np.zeros((2, 3))), gpu.put(np.array([1, 2, 3], dtype))
    for shift, wanted in (-1, [missing, 2, missing]), (2**32, [missing] * 3):
        LOOKUP.run(u, t=around[1:2], shift=shift)
        assert_array_equal(gpu.get(u), [wanted] * 2)


def test_a_table_may_lie_next_to_a_field(gpu):
    around = gpu.put(np.arange(12.0).reshape(3, 4))
    LOOKUP.run(around[1:2], t=around[0], shift=0)
    LOOKUP.run(around[:1], t=around[2], shift=0)
    assert gpu.get(around)[:, 1].tolist() == [9, 1, 9]
    LOOKUP.run(around[:, 1:], t=around[:, 0], shift=0)
    assert gpu.get(around)[0, 1:].tolist() == gpu.get(around)[:, 0].tolist()


@pytest.mark.parametrize("plan", ["per_step", "overlapped", "streamed"])
def test_an_index_from_out_of_date_ghost_cells_is_harmless(gpu, plan):
    # Neighbours are equal in every step, except in a ghost zone.
    stencil = onchip.Stencil("u(0,0) + t[u(1,0) - u(-1,0)]", tables="t", boundary="periodic")
    u = gpu.put(np.zeros((700, 900), np.int32))
    stencil.set_plan(plan)
    stencil.run(u, steps=50, t=gpu.put(np.int32([2])))
    assert stencil.plan().startswith(plan)
    assert_array_equal(gpu.get(u), 100)


def test_halves_are_computed_as_floats(gpu):
    values = np.random.default_rng(0).random((40, 48)).astype(np.float16)
    u = gpu.put(values)
    HEAT.run(u, steps=9, k=0.25)
    for _ in range(9):
        values = heated(np.float32(values), 1, 0.25).astype(np.float16)
    assert_allclose(gpu.get(u), values, rtol=1e-3)


def test_each_side_and_field_has_its_own_value(gpu):
    sides = {"left": ("fixed", {"u": 1, "v": 0.5}), "right": "clamped", "y": ("fixed", 3)}
    stencil = onchip.Stencil("u = u(-1,0); v = v(-1,0) + v(0,1);", fields="u v", boundary=sides)
    u, v = gpu.put(np.zeros((1, 2), np.uint8)), gpu.put(np.zeros((1, 2)))
    stencil.run(u, v)
    assert (gpu.get(u).tolist(), gpu.get(v).tolist()) == ([[1, 0]], [[3.5, 3]])


@pytest.mark.parametrize(("norm", "order"), [("maximum", np.inf), ("l1", 1), ("l2", 2)])
def test_run_until_the_change_is_small(gpu, norm, order):
    start = np.random.default_rng(0).random((20, 30))
    u = gpu.put(start)
    outcome = HEAT.run_until(u, tolerance=1e-3, max_steps=9999, norm=norm, every=10, k=0.2)

    def change(steps):
        before = heated(start, steps - 1, 0.2)
        return np.linalg.norm((heated(before, 1, 0.2) - before).ravel(), order)

    assert outcome.converged and outcome.steps % 10 == 0
    assert (
        change(outcome.steps - 10) > 1e-3 >= change(outcome.steps) == pytest.approx(outcome.change)
    )
    assert_allclose(gpu.get(u), heated(start, outcome.steps, 0.2))
    assert HEAT.run_until(u, tolerance=0, max_steps=15, k=0.2)[:2] == (15, False)


def test_a_field_of_nan_has_not_converged(gpu):
    outcome = HEAT.run_until(gpu.put(np.full((4, 4), np.nan)), tolerance=1, max_steps=200, k=0.2)
    assert not outcome.converged and np.isnan(outcome.change)


def test_run_until_the_relative_residual_is_small(gpu):
    f = np.random.default_rng(0).random((24, 24))
    u = gpu.put(f * 0)
    outcome = POISSON.run_until(u, f=gpu.put(f), tolerance=1e-8, max_steps=10**5, norm="l2")
    residual = neighbours(gpu.get(u), "fixed") + f - 4 * gpu.get(u)
    assert outcome.converged
    assert outcome.change == pytest.approx(np.linalg.norm(residual) / np.linalg.norm(f), rel=1e-4)


def test_a_read_outside_the_radius_raises_and_keeps_the_field(gpu):
    values = np.float32(integers((9, 12)))
    u = gpu.put(values)
    with pytest.raises(ValueError, match="outside its shape"):
        onchip.Stencil("u(1 + 1, 0)", radius=1).run(u)
    varying = onchip.Stencil("u(x == 5 ? far : 1, 0)", params="int far", radius=1)
    with pytest.raises(ValueError, match="outside its shape.*as it was"):
        varying.run(u, far=2)
    assert_array_equal(gpu.get(u), values)
    varying.run(u, far=1)
    assert_array_equal(gpu.get(u), at(values, (1, 0)))
    with pytest.raises(ValueError, match="outside its shape.*NaN"):
        varying.run(u, far=2)


COUNTER = onchip.Stencil("u(1,0) + 1", boundary="periodic")


def test_tuning_with_monitors_serves_later_runs(gpu):
    stencil = onchip.Stencil("u(1,0) + 1", boundary="periodic")
    u, traces = gpu.put(np.zeros((700, 900), np.int32)), gpu.put(np.full(40, -1, np.int32))
    monitors = {
        "sources": onchip.inject((5, 5), gpu.put(np.int32([100]))),
        "receivers": onchip.record((0, 0), traces),
    }
    plan = stencil.tune(u, **monitors)
    assert not gpu.get(u).any() and (gpu.get(traces) == -1).all()
    stencil.run(u, steps=40, **monitors)
    assert stencil.plan() == plan and len(stencil._kernels) == 1
    assert gpu.get(u).sum() == 40 * 700 * 900 + 100
    assert_array_equal(gpu.get(traces), np.arange(1, 41))
    for more in {}, monitors:  # the plan outlasts a change of kernels
        stencil.run(u, steps=40, **more)
        assert stencil.plan() == plan


def test_a_plan_is_restored_from_its_text(gpu):
    stencil = onchip.Stencil("u(1,0) + 1", boundary="periodic")
    u, other = (gpu.put(np.zeros((size, 900), np.int32)) for size in (700, 500))

    def plan_of(field):
        stencil.run(field, steps=10)
        return stencil.plan()

    default = plan_of(u)
    edited = re.sub(r"\d+ steps a round", "3 steps a round", default)
    assert edited != default
    stencil.set_plan(edited)
    with gpu.capture() as replay:
        assert plan_of(u) == edited
    assert plan_of(other) == plan_of(u) == edited

    stencil.set_plan(re.sub(r"\d+ x \d+ cells", "99 x 99 cells", default))
    with pytest.raises(ValueError, match="cannot run"):
        plan_of(u)
    assert stencil.tune(u) == plan_of(u)
    stencil.set_plan("automatic")
    assert plan_of(u) == default
    replay()
    gpu.synchronize()
    assert_array_equal(gpu.get(u), 50)


@pytest.mark.parametrize("layout", ["dense", "transposed"])
def test_a_long_run_reports_progress(gpu, layout):
    u, seen = gpu.put(np.zeros((1024, 1024), np.int32), layout), []

    def report(steps):
        assert_array_equal(gpu.get(u), steps)
        seen.append(steps)

    COUNTER.run(u, steps=300_001, progress=report)
    assert len(seen) > 1 and seen == sorted(set(seen)) and seen[-1] == 300_001
    assert_array_equal(gpu.get(u), 300_001)


@pytest.mark.parametrize("layout", ["dense", "transposed"])
def test_ctrl_c_stops_a_run_after_a_whole_step(gpu, layout):
    u = gpu.put(np.zeros((1024, 1024), np.int32), layout)
    COUNTER.run(u, steps=0)  # compiles
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt, match="the fields hold") as caught:
        COUNTER.run(u, steps=2**31 - 1)
    assert caught.value.steps > 0
    assert_array_equal(gpu.get(u), caught.value.steps)
