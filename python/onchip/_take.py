"""`take`."""

import ctypes
import math
from typing import Literal

from . import _library, _types
from ._call import Call, native_type
from ._frameworks import FRAMEWORKS, Array, View
from ._scalars import whole_number

_take = _library.function("take", "qPNqPNqPP")
_MODES = {"raise": 0, "wrap": 1, "clip": 2}
_MAX_ENTRIES = 2**31 - 1
_INDEX_TYPES = frozenset(_types.INDICES.values())

# The sizes of entry that the library moves, and the alignment that each needs.
_ALIGNMENTS = {1: 1, 2: 2, 3: 1, 4: 4, 8: 8, 12: 4, 16: 16}


def take(
    a: Array,
    indices: Array,
    axis: int | None = None,
    out: Array = None,
    mode: Literal["raise", "wrap", "clip"] = "raise",
    *,
    stream: object = None,
) -> Array:
    """`numpy.take`. Only `mode="raise"` waits for the GPU."""
    if not isinstance(mode, str) or mode not in _MODES:
        raise ValueError(f"mode is {mode!r}, but must be 'raise', 'wrap' or 'clip'")
    is_simple = mode != "raise" and axis is out is stream is None and type(a) is type(indices)
    if is_simple and (taken := _take_plain(a, indices, _MODES[mode])) is not None:
        return taken
    with Call(stream, indices=indices, a=a, out=out) as call:
        table, picks = call.input(a, "a"), call.input(indices, "indices")
        index_type = (
            native_type(picks, "indices", _types.INDICES, "integers") if picks.size else "int64"
        )
        before: tuple[int, ...] = ()
        after: tuple[int, ...] = ()
        entries, shape = table.size, picks.shape
        if axis is not None:
            sizes = tuple(table.shape) or (1,)
            axis = whole_number(axis, "axis", -len(sizes), len(sizes) - 1) % len(sizes)
            before, entries, after = sizes[:axis], sizes[axis], sizes[axis + 1 :]
            shape = (*before, *shape, *after)
        if entries > _MAX_ENTRIES:
            raise ValueError(f"a has {entries} entries to take from, but the most is 2**31 - 1")
        if out is not None:
            call.accept_out(out, shape, [table.dtype.name])
        if mode == "raise":
            call.require_waiting("take with mode='raise'", "Use 'clip' or 'wrap'")
        if picks.size == 0 or (entries == 0 and 0 in shape and mode != "raise"):
            return call.result(call.output(shape, table.dtype).array)
        if entries == 0:
            raise IndexError("a is empty, so there is nothing to take")

        table, picks = call.dense(table), call.dense(picks, index_type)
        entry_bytes = table.dtype.itemsize * math.prod(after)
        alignment = _ALIGNMENTS.get(entry_bytes)
        if alignment is None or table.address % alignment or math.prod(before) != 1:
            return call.result(_take_slices(call, table, picks, axis, mode).reshape(shape))
        result = call.output(shape, table.dtype)
        # As in NumPy, an index that raises leaves `out` as it was.
        if out is not None and (mode == "raise" or result.address % alignment):
            result = call.framework.empty(shape, table.dtype, call.device)
        _gather(call, table.address, entries, entry_bytes, picks, result, mode)
        return call.result(result.array)


def _take_plain(a: Array, indices: Array, mode: int) -> Array:
    """The usual call, in half the host's time. It returns None for any other."""
    framework = FRAMEWORKS[type(a)]
    if framework is None:
        return None
    dtype = a.dtype
    entry_bytes, index_type = dtype.itemsize, framework.dtypes[indices.dtype]
    if entry_bytes not in _ALIGNMENTS or index_type.name not in _INDEX_TYPES:
        return None
    if not (found := framework.plain(a, indices)):
        return None
    device, address, entries, index_address, count = found
    if count == 0 or not 0 < entries <= _MAX_ENTRIES or address % entry_bytes:
        return None
    result, out = framework.empty_like(indices, count, device, dtype)
    stream, code = framework.current_stream(device), index_type.code
    _take(device, stream, mode, address, entries, entry_bytes, index_address, count, code, out, 0)
    return result


def _gather(
    call: Call, table: int, entries: int, entry_bytes: int, picks: View, out: View, mode: str
) -> None:
    stray = ctypes.c_longlong() if mode == "raise" else None
    _take(
        call.device,
        call.stream,
        _MODES[mode],
        table,
        entries,
        entry_bytes,
        picks.address,
        picks.size,
        picks.dtype.code,
        out.address,
        0 if stray is None else ctypes.addressof(stray),
    )
    if stray:
        raise IndexError(f"indices has {stray.value}, which is outside a's {entries} entries")


def _take_slices(call: Call, table: View, picks: View, axis: int | None, mode: str) -> Array:
    """The library applies the mode to the indices, and the framework moves the slices."""
    framework = call.framework
    array = table.array.reshape(-1) if axis is None or not table.shape else table.array
    entries = array.shape[axis or 0]
    numbers = framework.view(framework.arange(entries, call.device), "")
    positions = framework.empty((picks.size,), numbers.dtype, call.device)
    _gather(call, numbers.address, entries, numbers.dtype.itemsize, picks, positions, mode)
    return framework.select(array, axis or 0, positions.array)
