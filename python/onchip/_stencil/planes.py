"""An array of a run, as the library's `plane_argument`."""

import struct
from collections.abc import Sequence

from .._call import Call
from .._frameworks import View
from .parameters import CPP_TYPES

_MAX_SIZE = 2**30


class Plane:
    """An array whose rows are dense is used where it is. Any other is copied."""

    def __init__(self, call: Call, view: View, name: str, *, is_written: bool) -> None:
        self.name = name
        self.is_written = is_written
        self.original = self.view = view
        self.dtype = self.view.dtype.name
        self.shape = tuple(self.view.shape)
        if self.dtype not in CPP_TYPES:
            raise TypeError(f"{name} is {self.dtype}, but must be one of {', '.join(CPP_TYPES)}")
        if any(size > _MAX_SIZE for size in self.shape):
            raise ValueError(f"{name} has the shape {self.shape}, but no size may exceed 2**30")
        if is_written:
            call.require_distinct_elements(self.view, name)

    def pack(self, call: Call, sizes: Sequence[int] = ()) -> tuple[int, ...]:
        """`sizes` may give the array another dimension, of size 1, at its end."""
        depth, height, width = (1, *(sizes or self.shape))[-3:]
        pitches = _pitches(call, self.view, depth, height, width)
        if pitches is None:
            self.view = call.copy_of(self.view)
            return self.pack(call, sizes)
        return self.view.address, self.view.dtype.itemsize, *pitches, width, height, depth

    def pack_as_table(self, call: Call) -> bytes:
        """The prelude's `table_cells`."""
        self.view = call.dense(self.view)
        return struct.pack("Pq", self.view.address, self.view.size)

    def byte_range(self, call: Call) -> tuple[int, int]:
        """From the lowest address of the user's array to the end of its highest element."""
        view = self.original
        first, end = view.address, view.address + view.dtype.itemsize
        for stride, size in zip(call.framework.strides(view.array), self.shape, strict=True):
            first += min(stride * (size - 1), 0)
            end += max(stride * (size - 1), 0)
        return first, end

    def write_back(self, call: Call) -> None:
        if self.is_written and self.view is not self.original:
            call.framework.copy(self.original.array, self.view.array)


def _pitches(call: Call, view: View, depth: int, height: int, width: int) -> tuple[int, int] | None:
    """The distances in bytes between rows and between slices, or None if there are no such."""
    cell = view.dtype.itemsize
    if view.is_dense:
        return width * cell, width * height * cell
    strides = call.framework.strides(view.array)
    along_z, along_y, along_x = (0, *strides, *[cell] * (len(strides) == 1))[-3:]
    pitch = along_y if height > 1 else width * cell
    slice_pitch = along_z if depth > 1 else pitch * height
    is_valid = (
        along_x == cell
        and width * cell <= pitch <= _MAX_SIZE * cell
        and slice_pitch >= pitch * height
        and pitch % cell == slice_pitch % cell == 0
    )
    return (pitch, slice_pitch) if is_valid else None
