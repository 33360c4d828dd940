"""A bad argument of an array function raises an exception that names it."""

import numpy as np
import pytest
from frameworks import StandIn

import onchip

ERRORS = [
    (TypeError, "indices is a NumPy array", lambda f, i: onchip.take(np.ones(3), np.ones(3, int))),
    (TypeError, "a is a NumPy array", lambda f, i: onchip.take(np.ones(3), i)),
    (TypeError, "a is NoneType", lambda f, i: onchip.take(None, i)),
    (TypeError, "a is no array of numbers", lambda f, i: onchip.take(["x"], i)),
    (TypeError, "indices is float32", lambda f, i: onchip.take(f, f)),
    (ValueError, "mode is 'nearest'", lambda f, i: onchip.take(f, i, mode="nearest")),
    (ValueError, "axis is 1", lambda f, i: onchip.take(f, i, 1)),
    (TypeError, "axis is 0.5", lambda f, i: onchip.take(f, i, 0.5)),
    (IndexError, "a is empty", lambda f, i: onchip.take(f[:0], i, mode="clip")),
    (ValueError, r"out has the shape \(3,\)", lambda f, i: onchip.take(f, i, out=f[:3])),
    (TypeError, "out is int64, but must be float32", lambda f, i: onchip.take(f, i, out=i)),
    (TypeError, "out is list", lambda f, i: onchip.take(f, i, out=[0] * 4)),
    (ValueError, "side is 'up'", lambda f, i: onchip.searchsorted(f, f, "up")),
    (ValueError, r"a has the shape \(2, 2\)", lambda f, i: onchip.searchsorted(f.reshape(2, 2), f)),
    (TypeError, "v is complex64", lambda f, i: onchip.searchsorted(f, f * 1j)),
    (TypeError, "dtype is int16", lambda f, i: onchip.searchsorted(f, f, dtype="int16")),
    (TypeError, "dtype is 'wide'", lambda f, i: onchip.searchsorted(f, f, dtype="wide")),
    (TypeError, "out is int64", lambda f, i: onchip.searchsorted(f, f, dtype="int32", out=i)),
    (TypeError, "sorter is float32", lambda f, i: onchip.searchsorted(f, f, sorter=f)),
    (ValueError, "sorter has the shape", lambda f, i: onchip.searchsorted(f, f, sorter=i[:2])),
    (ValueError, r"values\[1\] belongs before", lambda f, i: onchip.SortedTable(-f)),
    (ValueError, "xp has 4 values, but fp has 2", lambda f, i: onchip.interp(f, f, f[:2])),
    (ValueError, "xp is empty", lambda f, i: onchip.interp(f, f[:0], f[:0])),
    (TypeError, "x is complex64", lambda f, i: onchip.interp(f * 1j, f, f)),
    (TypeError, "left is str", lambda f, i: onchip.interp(f, f, f, "0")),
    (ValueError, "period", lambda f, i: onchip.interp(f, f, f, period=0)),
    (TypeError, "x is float32", lambda f, i: onchip.bincount(f)),
    (ValueError, "x has the shape", lambda f, i: onchip.bincount(i.reshape(2, 2))),
    (ValueError, "x has -3", lambda f, i: onchip.bincount(-i)),
    (ValueError, r"x has \d+, but there can be", lambda f, i: onchip.bincount(i << 40)),
    (ValueError, "weights has the shape", lambda f, i: onchip.bincount(i, f[:2])),
    (ValueError, "minlength is -1", lambda f, i: onchip.bincount(i, minlength=-1)),
    (ValueError, "length is 3", lambda f, i: onchip.bincount(i, minlength=5, length=3)),
    (TypeError, "cannot take weights", lambda f, i: onchip.histogram(f, "auto", weights=f)),
    (ValueError, "edges in bins is 0", lambda f, i: onchip.histogram(f, f[:0])),
    (ValueError, "sorter has an index", lambda f, i: onchip.searchsorted(f, f, sorter=-i)),
    (ValueError, "bins is 0", lambda f, i: onchip.histogram(f, 0)),
    (ValueError, "bins is 1000000000000", lambda f, i: onchip.histogram(f, 10**12)),
    (ValueError, "bins must ascend", lambda f, i: onchip.histogram(f, -f)),
    (ValueError, "bins and range", lambda f, i: onchip.histogram(f, 4, (1, 0))),
    (ValueError, "bins and range", lambda f, i: onchip.histogram(f, 4, (0, np.inf))),
    (ValueError, "bins and range", lambda f, i: onchip.histogram(f, "best")),
    (ValueError, "weights has the shape", lambda f, i: onchip.histogram(f, weights=f[:1])),
]


@pytest.mark.parametrize(("kind", "message", "call"), ERRORS, ids=[one[1] for one in ERRORS])
def test_a_bad_argument_is_named(anywhere, kind, message, call):
    floats, integers = anywhere.put(np.arange(4, dtype=np.float32)), anywhere.put(np.arange(4))
    with pytest.raises(kind, match=message):
        call(floats, integers)


def test_out_cannot_be_broadcast(anywhere):
    indices = anywhere.put(np.arange(4))
    with pytest.raises(ValueError, match="out is written"):
        onchip.take(indices, indices, out=anywhere.broadcast(anywhere.put([0]), (4,)))


def test_all_arrays_are_on_one_device(monkeypatch):
    table, indices = (StandIn(monkeypatch).put(np.arange(4)) for _ in range(2))
    table.device_id = 1
    with pytest.raises(ValueError, match="a is on device 1, but the call is on device 0"):
        onchip.take(table, indices)


def test_a_stream_must_be_one(gpu):
    with pytest.raises(TypeError, match="stream is 'main'"):
        onchip.bincount(gpu.put([1]), stream="main")
