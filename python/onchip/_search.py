"""`searchsorted` and `interp`."""

from typing import Literal

from . import _library, _types
from ._call import Call, require_one_dimension
from ._frameworks import Array, View
from ._scalars import dtype_name, real_number
from ._sorted_table import Edges, SortedTable, array_of
from ._take import take

_searchsorted = _library.function("searchsorted", "PNqP" + "PNq" * 2 + "q")
_interp = _library.function("interp", "PNqP" + "PNq" * 3 + "qqdd")


def searchsorted(
    a: Array | SortedTable,
    v: Array,
    side: Literal["left", "right"] = "left",
    sorter: Array = None,
    *,
    dtype: object = None,
    out: Array = None,
    stream: object = None,
) -> Array:
    """`numpy.searchsorted`. The positions are int64, or int32 if `dtype` or `out` is. It waits for
    the GPU only with a `sorter`."""
    if side not in ("left", "right"):
        raise ValueError(f"side is {side!r}, but must be 'left' or 'right'")
    with Call(stream, v=v, a=array_of(a), sorter=sorter, out=out) as call:
        edges, keys = Edges(call, a, "a"), call.input(v, "v")
        _types.real_type(keys, "v")
        position_type = _result_type(call, dtype, out, keys, ("int64", "int32"))
        if sorter is not None:
            edges = _in_order(call, edges.view, call.input(sorter, "sorter"))
        edge_type, key_type = _types.compared_as(edges.view.dtype.name, keys.dtype.name)
        table, keys = edges.packed(edge_type), call.dense(keys, key_type)
        result = call.output(keys.shape, position_type)
        if keys.size:
            is_right = side == "right"
            _searchsorted(
                call.device, call.stream, *table, *keys.packed(), *result.packed(), is_right
            )
        return call.result(result.array)


def interp(
    x: Array,
    xp: Array | SortedTable,
    fp: Array,
    left: complex | None = None,
    right: complex | None = None,
    period: float | None = None,
    *,
    dtype: object = None,
    out: Array = None,
    stream: object = None,
) -> Array:
    """`numpy.interp`. A real result is float64, or is rounded from that if `dtype` or `out` is
    float32. It never waits for the GPU."""
    if period is not None and (period := abs(real_number(period, "period"))) == 0:
        raise ValueError("period cannot be 0")
    with Call(stream, x=x, xp=array_of(xp), fp=fp, out=out) as call:
        keys, edges, heights = call.input(x, "x"), Edges(call, xp, "xp"), call.input(fp, "fp")
        if "complex" in heights.dtype.name:
            _result_type(call, dtype, out, keys, ("complex128",))
            both = call.framework.empty(keys.shape, "complex128", call.device)
            for part in ("real", "imag"):
                one, low, high = (getattr(v, part, v) for v in (heights.array, left, right))
                interp(keys.array, xp, one, low, high, period, out=getattr(both.array, part))
            return call.result(both.array)
        left = None if left is None else real_number(left, "left")
        right = None if right is None else real_number(right, "right")
        key_type, height_type = _types.real_type(keys, "x"), _types.real_type(heights, "fp")
        require_one_dimension(heights, "fp")
        if heights.size != edges.view.size:
            raise ValueError(f"xp has {edges.view.size} values, but fp has {heights.size}")
        if heights.size == 0:
            raise ValueError("xp is empty")
        result_type = _result_type(call, dtype, out, keys, ("float64", "float32"))
        if period is not None:
            keys, edges, heights = _one_period(call, keys, edges.view, heights, period)
            left = right = None
            key_type = "float64"
        edge_type = max(key_type, height_type, _types.REALS[edges.view.dtype.name])
        table, heights = edges.packed(edge_type), call.dense(heights, edge_type)
        keys = call.dense(keys, key_type)
        result = call.output(keys.shape, result_type)
        if keys.size:
            arrays = *heights.packed(), *keys.packed(), *result.packed()
            ends = (
                left is not None,
                right is not None,
                0.0 if left is None else left,
                0.0 if right is None else right,
            )
            _interp(call.device, call.stream, *table, *arrays, *ends)
        return call.result(result.array)


def _result_type(
    call: Call, dtype: object, out: Array, keys: View, allowed: tuple[str, ...]
) -> str:
    """The first of `allowed`, unless `dtype` or `out` has another."""
    if dtype is not None:
        if (name := dtype_name(dtype, "dtype")) not in allowed:
            raise TypeError(f"dtype is {name}, but must be {' or '.join(allowed)}")
        allowed = (name,)
    return allowed[0] if out is None else call.accept_out(out, keys.shape, allowed)


def _in_order(call: Call, values: View, sorter: View) -> Edges:
    if sorter.dtype.name not in _types.INDICES:
        raise TypeError(f"sorter is {sorter.dtype.name}, but must have integers")
    if sorter.shape != values.shape:
        raise ValueError(
            f"sorter has the shape {tuple(sorter.shape)}, but a has {values.size} values"
        )
    call.require_waiting("searchsorted with a sorter", "Sort a before the capture")
    if sorter.size:
        least, most = call.framework.extremes(call.dense(sorter, "int64").array)
        if least < 0 or most >= values.size:
            raise ValueError("sorter has an index that is outside a")
    return Edges(call, take(values.array, sorter.array, mode="clip"), "a")


def _one_period(
    call: Call, keys: View, edges: View, heights: View, period: float
) -> tuple[View, Edges, View]:
    """Moves everything into one period, with one more knot beyond each end."""
    module = call.framework.module
    x, xp, fp = (call.dense(one, "float64").array for one in (keys, edges, heights))
    xp = xp % period
    order = module.argsort(xp)
    xp, fp = xp[order], fp[order]
    return (
        call.view(x % period, "x"),
        Edges(call, module.concatenate([xp[-1:] - period, xp, xp[:1] + period]), "xp"),
        call.view(module.concatenate([fp[-1:], fp, fp[:1]]), "fp"),
    )
