"""Checks all arrays of a run against the stencil and each other, and packs them for the library."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from .._call import Call
from .._frameworks import View
from .._library import Handle
from .boundaries import Boundaries
from .description import Description
from .monitors import CheckedMonitor, Monitor
from .planes import Plane
from .source import Form


class PackedArrays(NamedTuple):
    """It keeps none of the user's arrays alive."""

    form: Form
    planes: "array[int]"  # the library's `plane_argument`s
    monitors: "array[int]"  # and its `monitor_argument`s
    points: list[Handle]  # which those refer to
    tables: bytes  # the `table_cells` with which the parameters start
    total_bytes: int  # of the fields and the coefficients


def pack_arrays(
    call: Call,
    of: Description,
    boundaries: Boundaries,
    views: Sequence[View],
    given_monitors: Sequence[tuple[Monitor, str]],
    end_step: int,
    stops: bool,
) -> tuple[PackedArrays, list[Plane]]:
    """`views` are those of `of.inputs`. The list holds any copies that were made."""
    inputs = [
        Plane(call, view, name, is_written=name in of.written)
        for name, view in zip(of.inputs, views, strict=True)
    ]
    planes, tables = inputs[: len(of.arrays)], inputs[len(of.arrays) :]
    fields, rank = planes[: len(of.fields)], len(planes[0].shape)
    of.check_rank(rank, of.fields[0])
    boundaries.check_rank(rank)
    _check_shapes(fields, planes, boundaries.periodic)
    monitors = [CheckedMonitor(call, *one, fields, end_step) for one in given_monitors]
    everything = planes + [monitor.samples for monitor in monitors]
    _check_apart(everything)
    for table in tables:
        _check_table(call, table, everything)

    each = {plane.name: plane.pack(call) for plane in planes}
    dtypes = tuple(plane.dtype for plane in inputs)
    packed = PackedArrays(
        Form(rank, dtypes, tuple((one.kind, one.field) for one in monitors), stops),
        array("q", [member for name in of.planes for member in each[name]]),
        array("q", [member for one in monitors for member in one.pack(call)]),
        [one.points for one in monitors],
        b"".join([table.pack_as_table(call) for table in tables]),
        sum(plane.view.size * plane.view.dtype.itemsize for plane in planes),
    )
    return packed, everything + tables


def _check_shapes(fields: Sequence[Plane], planes: Sequence[Plane], wraps: Sequence[bool]) -> None:
    """With several fields, an array may be a cell shorter along an axis that is not periodic."""
    first = fields[0]
    for plane in planes:
        if len(plane.shape) != len(first.shape):
            raise ValueError(
                f"{plane.name} has the shape {plane.shape}, but {first.name} has {first.shape}"
            )
    whole = tuple(map(max, zip(*(one.shape for one in fields), strict=True)))
    slack = [int(len(fields) > 1 and not one) for one in wraps[len(whole) - 1 :: -1]]
    for plane in planes:
        for size, most, less in zip(plane.shape, whole, slack, strict=True):
            if not most - less <= size <= most or (size == 0) != (most == 0):
                raise ValueError(
                    f"{plane.name} has the shape {plane.shape}, but the stencil has {whole}"
                )


def _check_table(call: Call, table: Plane, others: Sequence[Plane]) -> None:
    """The library sees a table only as bytes among the parameters, so it checks nothing."""
    if len(table.shape) != 1 or table.shape == (0,):
        raise ValueError(
            f"{table.name} has the shape {table.shape}, but a table is 1-D, with 1 or more values"
        )
    if not table.view.is_dense:
        return  # the run reads a copy
    first, end = table.byte_range(call)
    for other in others:
        if other.is_written and other.view.size:
            other_first, other_end = other.byte_range(call)
            if first < other_end and other_first < end:
                raise ValueError(
                    f"{table.name} overlaps {other.name}, which the stencil writes. Copy the table"
                )


def _check_apart(planes: Sequence[Plane]) -> None:
    """The library finds overlaps among the arrays that it is given, but cannot see those that were
    copied for it. This finds the usual one, which is the same array twice, and names it."""
    for k, plane in enumerate(planes):
        for other in planes[:k]:
            is_same = plane.view.size and plane.view.address == other.view.address
            if is_same and (plane.is_written or other.is_written):
                raise ValueError(
                    f"{plane.name} and {other.name} share memory, and the stencil writes to it"
                )
