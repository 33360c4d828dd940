"""The ascending values that `searchsorted`, `interp` and `histogram` search."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library, _types
from ._call import Call, require_one_dimension
from ._frameworks import Array, View

_prepare = _library.query("prepare", "PNq")
_MAX_SIZE = 2**30


class SortedTable:
    """A copy of ascending values, with the index by which they are searched.

    It stands in for `a` of `searchsorted`, `xp` of `interp` or `bins` of `histogram`, on any
    stream, and saves each call building the index. The constructor waits for the GPU, and raises a
    ValueError if the values are out of order. Keep the table as long as a graph that uses it.
    """

    def __init__(self, values: Array, *, stream: object = None) -> None:
        with Call(stream, values=values) as call:
            given = checked_edges(call.view(values, "values"), "values")
            call.require_waiting("SortedTable", "Make it before the capture")
            self._values = call.copy_of(given).array
            own = call.dense(given, _types.compared_as(given.dtype.name, given.dtype.name)[0])
            self._dtype = own.dtype
            require_ascending(call.framework.to_numpy(own.array), "values")
            self._handle = _library.Handle(_prepare(call.device, call.stream, *own.packed()))

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<onchip.SortedTable of {len(self)} values of {self._values.dtype}>"


class Edges:
    """The argument that is searched, whether it was prepared or not."""

    def __init__(self, call: Call, given: Array, name: str) -> None:
        self._call = call
        self._table = given if isinstance(given, SortedTable) else None
        if self._table is None:
            self.view = checked_edges(call.input(given, name), name)
        else:
            self.view = call.view(self._table._values, name)

    @property
    def is_prepared(self) -> bool:
        return self._table is not None

    def packed(self, dtype: str) -> tuple[int, int, int, int]:
        """The members of the library's `edges_argument`, which last as long as this object."""
        if self._table is not None and self._table._dtype.name == dtype:
            return 0, self.view.size, self._table._dtype.code, self._table._handle.address
        self._dense = self._call.dense(self.view, dtype)
        return *self._dense.packed(), 0


def array_of(edges: Array) -> object:
    """What stands for the argument when a call chooses its framework."""
    return edges._values if isinstance(edges, SortedTable) else edges


def checked_edges(view: View, name: str) -> View:
    _types.real_type(view, name)
    require_one_dimension(view, name)
    if view.size > _MAX_SIZE:
        raise ValueError(f"{name} has {view.size} values, but the most is 2**30")
    return view


def require_ascending(values: NDArray[Any], name: str) -> None:
    before, after = values[:-1], values[1:]
    falls = np.flatnonzero((before > after) | (np.isnan(before) & ~np.isnan(after)))
    if falls.size:
        raise ValueError(
            f"{name} must ascend, with any NaN last, but {name}[{falls[0] + 1}] belongs before "
            f"{name}[{falls[0]}]"
        )
