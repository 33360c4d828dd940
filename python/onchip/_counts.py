"""`bincount` and `histogram`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library, _types
from ._call import Call, host_array, native_type, require_one_dimension
from ._frameworks import FRAMEWORKS, Array, View
from ._scalars import whole_number
from ._sorted_table import Edges, SortedTable, array_of, require_ascending

_COUNT_CALL = "PNq" * 3
_bincount = _library.function("bincount", _COUNT_CALL)
_histogram_even = _library.function("histogram_even", _COUNT_CALL + "dd")
_histogram_edges = _library.function("histogram_edges", _COUNT_CALL + "PNqP")
_find_extremes = _library.function("extremes", "PNq" * 2)

_MAX_BINS = 2**24
_EXTREMES_BLOCKS = 1024
_NO_WEIGHTS = 0, 0, 0
_HOST_EDGES = list, tuple, range, np.ndarray, float

# For even bins without weights. NumPy compares integers with edges of float64.
_EVEN_SAMPLES = {**_types.REALS, **_types.INDICES} | dict.fromkeys(
    ("uint32", "int64", "uint64"), "float64"
)


def bincount(
    x: Array,
    weights: Array = None,
    minlength: int = 0,
    *,
    length: int | None = None,
    out: Array = None,
    stream: object = None,
) -> Array:
    """`numpy.bincount`, which waits for the GPU to learn the largest sample. With `length` it never
    waits: there are that many bins, and samples outside them are not counted."""
    minlength = whole_number(minlength, "minlength", 0, _MAX_BINS)
    if length is not None:
        length = whole_number(length, "length", minlength, _MAX_BINS)
    with Call(stream, x=x, weights=weights, out=out) as call:
        samples = call.input(x, "x")
        sample_type = native_type(samples, "x", _types.INDICES, "integers")
        require_one_dimension(samples, "x")
        terms = _weights(call, weights, samples, "x")
        if length is None:
            call.require_waiting("bincount without a length", "Give length=")
        samples = call.dense(samples, sample_type)
        if length is None:
            length = max(minlength, _length_for(call, samples))
        sum_type = "int64" if terms is None else "float64"
        if out is not None:
            call.accept_out(out, (length,), [sum_type])
        terms = terms and call.dense(terms, _types.REALS[terms.dtype.name])
        result = call.output((length,), sum_type)
        if length:
            _bincount(call.device, call.stream, *_count_call(samples, terms, result))
        return call.result(result.array)


def histogram(
    a: Array,
    bins: int | str | Sequence[float] | Array | SortedTable = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: Array = None,
    *,
    out: Array = None,
    stream: object = None,
) -> tuple[Array, Array]:
    """`numpy.histogram`, which gives the histogram and its edges. `out` takes the former.

    It does not wait for the GPU if `bins` is a number and there is a `range`, or if the edges are
    on the host or in a `SortedTable`.
    """
    with Call(stream, a=a, weights=weights, bins=array_of(bins), out=out) as call:
        samples = call.input(a, "a")
        _types.real_type(samples, "a")
        terms = _weights(call, weights, samples, "a")
        result_type = "float64" if density else "int64" if terms is None else terms.dtype.name
        if isinstance(bins, str) and terms is not None:
            raise TypeError(f"bins is {bins!r}, but an estimator cannot take weights")
        even = None
        if isinstance(bins, int | np.integer | str):
            even_type = (_EVEN_SAMPLES if terms is None else _types.REALS)[samples.dtype.name]
            if terms is not None and "float" not in samples.dtype.name:
                even_type = "float64"
            host_edges = _even_edges(call, samples, bins, range)
            even = _limits_for(host_edges, range, even_type)
            edges = Edges(call, call.upload(host_edges).array, "bins")
        else:
            edges = _given_edges(call, bins)
        shape = (
            whole_number(edges.view.size, "the number of edges in bins", 1, _MAX_BINS + 1) - 1,
        )
        if out is not None:
            call.accept_out(out, shape, [result_type])

        edge_type, key_type = _types.compared_as(edges.view.dtype.name, samples.dtype.name)
        samples = call.dense(samples, key_type if even is None else even_type)
        terms = terms and call.dense(terms, _types.REALS[terms.dtype.name])
        limits = even or edges.packed(edge_type)
        sums = call.output(shape, "int64" if terms is None else "float64")
        if sums.size:
            count = _histogram_edges if even is None else _histogram_even
            count(call.device, call.stream, *_count_call(samples, terms, sums), *limits)

        result = _density(call, sums, edges.view) if density else _cast(call, sums, result_type)
        return call.result(result), (
            call.copy_of(edges.view) if edges.is_prepared else edges.view
        ).array


def _count_call(samples: View, weights: View | None, out: View) -> tuple[int, ...]:
    return *samples.packed(), *(_NO_WEIGHTS if weights is None else weights.packed()), *out.packed()


def _weights(call: Call, weights: Array, samples: View, name: str) -> View | None:
    if weights is None:
        return None
    terms = call.input(weights, "weights")
    _types.real_type(terms, "weights")
    if terms.shape != samples.shape:
        raise ValueError(
            f"weights has the shape {tuple(terms.shape)}, but {name} has {tuple(samples.shape)}"
        )
    return terms


def _length_for(call: Call, samples: View) -> int:
    if samples.size == 0:
        return 0
    least, most = map(int, call.framework.extremes(samples.array))
    if least < 0:
        raise ValueError(f"x has {least}, but cannot have a negative number")
    if most >= _MAX_BINS:
        raise ValueError(f"x has {most}, but there can be at most 2**24 bins")
    return most + 1


def _even_edges(
    call: Call, samples: View, bins: Any, limits: tuple[float, float] | None
) -> NDArray[Any]:
    """NumPy computes them, from as little of the samples as it needs."""
    dtype = _types.numpy_type(samples.dtype.name).replace("bool", "uint8")
    known = np.empty(0, dtype)
    if isinstance(bins, str):
        call.require_waiting("histogram with an estimator", "Give bins as a number, and range=")
        known = call.framework.to_numpy(call.dense(samples, dtype).array)
    else:
        whole_number(bins, "bins", 1, _MAX_BINS)
        if limits is None:
            call.require_waiting("histogram without a range", "Give range=")
        if limits is None and samples.size:
            known = _extremes(call, call.dense(samples, _EVEN_SAMPLES[dtype]))
            known = known.astype(dtype) if "float" in dtype else known
    try:
        return np.histogram_bin_edges(known, bins, limits)
    except (TypeError, ValueError) as problem:
        raise ValueError(f"bins and range give no edges for a: {problem}") from None


def _extremes(call: Call, samples: View) -> NDArray[Any]:
    """Waits for the least and the greatest sample, which are NaN if any is."""
    if "float" not in samples.dtype.name:
        return call.framework.extremes(samples.array)
    pairs = call.framework.empty((2, _EXTREMES_BLOCKS), samples.dtype, call.device)
    _find_extremes(call.device, call.stream, *samples.packed(), *pairs.packed())
    found = call.framework.to_numpy(pairs.array)
    return np.array([found.min(), found.max()])


def _limits_for(
    edges: NDArray[Any], limits: tuple[float, float] | None, sample_type: str
) -> tuple[float, float] | None:
    """The limits from which the library's even bins have these very edges, if it can find any.

    NumPy computes edges in the type of its limits and samples, so they may be rounded otherwise.
    The search among edges then takes the place of even bins.
    """
    low, high = map(float, edges[[0, -1]] if limits is None or limits[0] == limits[1] else limits)
    step = (high - low) / (edges.size - 1)
    own = np.append(np.arange(edges.size - 1) * step + low, high)
    rounded = own.astype("float32") if sample_type == "float32" else own
    return (low, high) if step > 0 and np.array_equal(rounded, edges) else None


def _given_edges(call: Call, bins: Any) -> Edges:
    if FRAMEWORKS[type(bins)] is None and isinstance(bins, _HOST_EDGES):
        values = host_array(bins, "bins")
        edges = Edges(call, call.upload(values).array, "bins")
    else:
        edges = Edges(call, bins, "bins")
        if edges.is_prepared:
            return edges
        call.require_waiting("checking the order of bins", "Give a SortedTable, or a list")
        dtype = _types.numpy_type(edges.view.dtype.name)
        values = call.framework.to_numpy(call.dense(edges.view, dtype).array)
    require_ascending(values, "bins")
    return edges


def _cast(call: Call, sums: View, dtype: str) -> Array:
    if sums.dtype.name == dtype:
        return sums.array
    if "float" not in dtype:  # a sum of small integers wraps around, as it does in NumPy
        sums = call.copy_of(sums, "int64")
    return call.copy_of(sums, dtype).array


def _density(call: Call, sums: View, edges: View) -> Array:
    ends = call.dense(edges, "float64").array
    widths = call.view(ends[1:] - ends[:-1], "bins")
    if "float" in edges.dtype.name:  # NumPy subtracts in the type of the edges
        widths = call.dense(call.dense(widths, edges.dtype.name), "float64")
    mass = call.copy_of(sums, "float64").array
    return mass / widths.array / mass.sum()
