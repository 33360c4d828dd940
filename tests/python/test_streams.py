"""Work goes to the caller's stream, waits only where it must, and can be captured."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import onchip

SIZE = 1 << 16
COUNT_UP = onchip.Stencil("u(0,0) + u(1,0)", boundary="periodic")


def stepped(x, steps=3, **more):
    COUNT_UP.run(x.reshape(256, 256), steps=steps, **more)
    return x


LOOK_UP = onchip.Stencil("t[u(0,0)]", tables="t")


def looked_up(x, table, **more):
    LOOK_UP.run(x.reshape(256, 256), t=table, **more)
    return x


def stepped_on_the_host(x):
    u = x.reshape(256, 256)
    for _ in range(3):
        u = u + np.roll(u, -1, 1)
    return u.ravel()


# None of these waits. `x` has integers below 100, and `table` ascends.
CALLS = {
    "take": (
        lambda x, table, **more: onchip.take(table, x, mode="clip", **more),
        lambda x, table: table[x],
    ),
    "searchsorted": (
        lambda x, table, **more: onchip.searchsorted(table, x, **more),
        lambda x, table: np.searchsorted(table, x),
    ),
    "interp": (
        lambda x, table, **more: onchip.interp(x, table, table, 7.0, **more),
        lambda x, table: np.interp(x, table, table, 7.0),
    ),
    "bincount": (
        lambda x, table, **more: onchip.bincount(x, x, length=100, **more),
        lambda x, table: np.bincount(x, x, 100),
    ),
    "even bins": (
        lambda x, table, **more: onchip.histogram(x, 7, (0, 90), **more)[0],
        lambda x, table: np.histogram(x, 7, (0, 90))[0],
    ),
    "edges": (
        lambda x, table, **more: onchip.histogram(x, [0, 5, 70], **more)[0],
        lambda x, table: np.histogram(x, [0, 5, 70])[0],
    ),
    "stencil": (
        lambda x, table, **more: stepped(x, **more),
        lambda x, table: stepped_on_the_host(x),
    ),
    "stencil with a table": (looked_up, lambda x, table: table[x]),
}
VALUES = np.random.default_rng(0).integers(0, 100, SIZE, np.int32)
TABLE = np.arange(1, 201, 2, dtype=np.float32)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("how", ["current", "object", "handle"])
def test_a_call_follows_a_slow_producer_and_does_not_wait(gpu, name, how):
    call, model = CALLS[name]
    values, x, table = gpu.put(VALUES), gpu.put(VALUES * 0), gpu.put(TABLE)
    stream = gpu.new_stream()
    gpu.synchronize()
    for is_warm in (False, True):  # loading a kernel or allocating may wait
        with gpu.using(stream):
            x[:] = 0
            if is_warm:
                gpu.delay()
            x[:] = values
            if how == "current":
                result = call(x, table)
        if how != "current":
            given = stream if how == "object" else stream.__cuda_stream__()[1]
            result = call(x, table, stream=given)
        assert not (is_warm and gpu.is_idle(stream))
        stream.synchronize()
    assert_array_equal(gpu.get(result), model(VALUES, TABLE))


@pytest.mark.parametrize("name", CALLS)
def test_a_graph_replays_a_call(gpu, name):
    call, model = CALLS[name]
    x, table = gpu.put(VALUES * 0), gpu.put(TABLE)
    with gpu.capture() as replay:
        result = call(x, table)
    for values in (VALUES, VALUES[::-1]):
        x[:] = gpu.put(values)
        replay()
        assert_array_equal(gpu.get(result), model(values, TABLE))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: onchip.take(x, x),
        lambda x: onchip.searchsorted(x, x, sorter=x),
        lambda x: onchip.bincount(x),
        lambda x: onchip.histogram(x),
        lambda x: onchip.histogram(x, "auto", (0, 1)),
        lambda x: onchip.histogram(x, x),
        lambda x: onchip.SortedTable(x),
        lambda x: COUNT_UP.run_until(x.reshape(2, 2), tolerance=0, max_steps=9),
        lambda x: COUNT_UP.run(x.reshape(2, 2), progress=print),
        lambda x: COUNT_UP.tune(x.reshape(2, 2)),
    ],
)
def test_a_call_that_waits_raises_and_leaves_the_capture_valid(gpu, call):
    x = gpu.put(np.arange(4, dtype=np.int32))
    with gpu.capture() as replay:
        with pytest.raises(RuntimeError, match="cannot be captured"):
            call(x)
        counts = onchip.bincount(x, length=5)
    replay()
    assert gpu.get(counts).tolist() == [1, 1, 1, 1, 0]


@pytest.mark.parametrize("name", [name for name in CALLS if name != "stencil"])
def test_arguments_may_be_dropped_while_a_side_stream_has_yet_to_read_them(gpu, name):
    call, model = CALLS[name]
    stream = gpu.new_stream()
    for is_warm in (False, True):
        x, table = gpu.put(VALUES), gpu.put(TABLE, "sliced")
        gpu.synchronize()
        if is_warm:
            with gpu.using(stream):
                gpu.delay()
        result = call(x, table, stream=stream)
        del x, table
        gc.collect()
        overwriting = [gpu.put(np.zeros(size, np.int32)) for size in (SIZE, 200, 100) * 3]
        stream.synchronize()
        assert_array_equal(gpu.get(result), model(VALUES, TABLE))
        del overwriting


def test_a_sorted_table_serves_any_stream_and_keeps_its_own_values(gpu):
    values, x = gpu.put(TABLE), gpu.put(VALUES.astype(np.float32))
    table = onchip.SortedTable(values)
    values[:] = 0
    gpu.synchronize()
    stream = gpu.new_stream()
    with gpu.using(stream):
        positions = onchip.searchsorted(table, x)
    with gpu.capture() as replay:
        counts, _ = onchip.histogram(x, table)
    replay()
    gpu.synchronize()
    assert_array_equal(gpu.get(positions), np.searchsorted(TABLE, VALUES))
    assert_array_equal(gpu.get(counts), np.histogram(VALUES, TABLE)[0])


def test_a_graph_keeps_its_stencil_when_other_sizes_run(gpu):
    x = gpu.put(VALUES)
    with gpu.capture() as replay:
        stepped(x)
    other = gpu.put(np.ones((300, 300), np.int32))
    COUNT_UP.run(other, steps=5)
    replay()
    assert_array_equal(gpu.get(x), stepped_on_the_host(VALUES))
    assert_array_equal(gpu.get(other), 32)


def test_a_graph_shares_no_buffer_with_a_run_on_other_arrays(gpu):
    first, second = (gpu.put(np.full((256, 256), value, np.int32)) for value in (0, 7))
    counter = onchip.Stencil("u(1,0) + 1", boundary="periodic")
    with gpu.capture() as replay:
        counter.run(first, steps=1)
    streams = gpu.new_stream(), gpu.new_stream()
    for _ in range(2):  # the second time, both streams fill up before either starts
        for stream, work in zip(streams, (replay, lambda: counter.run(second)), strict=True):
            with gpu.using(stream):
                gpu.delay()
                for _ in range(300):
                    work()
        gpu.synchronize()
    assert_array_equal([gpu.get(first), gpu.get(second) - 7], 600)


def test_a_graph_keeps_the_points_of_a_temporary_source(gpu):
    u, signal = gpu.put(np.zeros((9, 99), np.int32)), gpu.put(np.ones(1, np.int32))
    still = onchip.Stencil("u(0,0)")
    with gpu.capture() as replay:
        still.run(u, sources=onchip.inject((0, 8), signal))
    for x in range(99):
        still.run(u, sources=onchip.inject((x, 0), signal))
    replay()
    assert gpu.get(u).sum(axis=1).tolist() == [99, *[0] * 7, 1]
