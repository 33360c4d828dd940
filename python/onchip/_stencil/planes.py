"""The arrays of a run, as the library's `plane_argument`s."""

from collections.abc import Sequence

from .._call import Call
from .._frameworks import View
from .parameters import CPP_TYPES

_MAX_SIZE = 2**30


class Plane:
    """An array whose rows are dense is used where it is. Any other is copied."""

    def __init__(self, call: Call, given: object, name: str, *, is_written: bool) -> None:
        self.name = name
        self.given = given
        self.is_written = is_written
        self.original = self.view = call.view(given, name)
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

    def finish(self, call: Call) -> None:
        if self.is_written:
            if self.view is not self.original:
                call.framework.copy(self.original.array, self.view.array)
            call.mark_modified(self.given)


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


def check_shapes(
    fields: Sequence[Plane], coefficients: Sequence[Plane], periodic: Sequence[bool]
) -> None:
    """With several fields, an array may be a cell shorter along an axis that is not periodic."""
    first = fields[0]
    for plane in (*fields, *coefficients):
        if len(plane.shape) != len(first.shape):
            raise ValueError(
                f"{plane.name} has the shape {plane.shape}, but {first.name} has {first.shape}"
            )
    whole = tuple(map(max, zip(*(one.shape for one in fields), strict=True)))
    slack = [int(len(fields) > 1 and not wraps) for wraps in periodic[len(whole) - 1 :: -1]]
    for plane in (*fields, *coefficients):
        for size, most, less in zip(plane.shape, whole, slack, strict=True):
            if not most - less <= size <= most or (size == 0) != (most == 0):
                raise ValueError(
                    f"{plane.name} has the shape {plane.shape}, but the stencil has {whole}"
                )


def check_apart(planes: Sequence[Plane]) -> None:
    """The library finds overlaps among the arrays that it is given, but cannot see those that were
    copied for it. This finds the usual one, which is the same array twice, and names it."""
    for k, plane in enumerate(planes):
        for other in planes[:k]:
            if plane.original.address == other.original.address and (
                plane.is_written or other.is_written
            ):
                raise ValueError(
                    f"{plane.name} and {other.name} share memory, and the stencil writes to it"
                )
