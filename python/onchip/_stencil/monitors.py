"""Sources and receivers."""

import functools
from collections.abc import Sequence

import numpy as np

from .. import _library
from .._call import Call, host_array
from .._frameworks import FRAMEWORKS, Array
from .planes import Plane

_upload_points = _library.query("points", "PNq")


@functools.lru_cache(maxsize=64)
def _points_on(device: int, coordinates: bytes, rank: int) -> _library.Handle:
    """Uploading and freeing points both wait, so equal points share one recent list."""
    cells = np.frombuffer(coordinates, np.int32)
    return _library.Handle(_upload_points(device, 0, cells.ctypes.data, cells.size // rank, rank))


class Monitor:
    """What `inject` and `record` return. `kind` is "source" or "receiver"."""

    def __init__(self, kind: str, points: object, samples: Array, field: str | None) -> None:
        if (framework := FRAMEWORKS[type(points)]) is not None:
            points = framework.to_numpy(points)
        cells = np.atleast_2d(host_array(points, "points"))
        if cells.ndim != 2 or cells.shape[0] == 0 or cells.shape[1] not in (2, 3):
            raise ValueError(f"points has the shape {cells.shape}, but lists (x, y) or (x, y, z)")
        if cells.dtype.kind not in "iu":
            raise TypeError(f"points is {cells.dtype}, but must have integers")
        if cells.min() < 0 or cells.max() >= 2**30:
            raise ValueError("points has a coordinate that is not from 0 to 2**30 - 1")
        self.kind = kind
        self._coordinates = cells.astype(np.int32).tobytes()
        self._count = len(cells)
        self._extent = [int(most) + 1 for most in cells.max(axis=0)]
        self._samples = samples
        self._field = field


def inject(points: object, signals: Array, *, field: str | None = None) -> Monitor:
    """A source. After each step, it adds `signals[step, k]` to a field's cell at `points[k]`, which
    is (x, y) or (x, y, z). Past the last row of `signals` it adds nothing. The field is the first
    by default."""
    return Monitor("source", points, signals, field)


def record(points: object, traces: Array, *, field: str | None = None) -> Monitor:
    """A receiver. After each step and its sources, it copies the cell at `points[k]` to
    `traces[step, k]`."""
    return Monitor("receiver", points, traces, field)


class CheckedMonitor:
    """A monitor that suits the fields and the steps of one run."""

    def __init__(
        self, call: Call, monitor: Monitor, name: str, fields: Sequence[Plane], end_step: int
    ) -> None:
        names = [one.name for one in fields]
        self.kind = monitor.kind
        self.field = names[0] if monitor._field is None else monitor._field
        if self.field not in names:
            raise ValueError(f"{name} has the field {self.field!r}, which is not among {names}")
        self._monitor = monitor
        self._index = names.index(self.field)
        field = fields[self._index]
        is_source = monitor.kind == "source"
        if is_source and not field.is_written:
            raise ValueError(f"{name} adds to {field.name}, which no update writes")
        sizes = field.shape[::-1]
        if len(monitor._extent) != len(sizes) or any(map(int.__gt__, monitor._extent, sizes)):
            raise ValueError(
                f"{name} has a point outside {field.name}, whose sizes in the order of x, y and z "
                f"are {sizes}"
            )

        label = f"the {'signals' if is_source else 'traces'} of {name}"
        view = call.view(monitor._samples, label, not is_source)
        self.samples = samples = Plane(call, view, label, is_written=not is_source)
        if samples.dtype != field.dtype:
            raise TypeError(f"{label} are {samples.dtype}, but {field.name} is {field.dtype}")
        self._sizes = (*samples.shape, 1) if len(samples.shape) == 1 else samples.shape
        rows, count = 1 if is_source else max(end_step, 1), monitor._count
        if len(self._sizes) != 2 or self._sizes[1] != count or self._sizes[0] < rows:
            raise ValueError(
                f"{label} have the shape {samples.shape}, but need ({rows} or more, {count}): a "
                "row for each step from 0, and a column for each point"
            )

    def pack(self, call: Call) -> tuple[int, ...]:
        """The library's `monitor_argument`."""
        self.points = _points_on(
            call.device, self._monitor._coordinates, len(self._monitor._extent)
        )
        samples = self.samples.pack(call, self._sizes)
        return self.points.address, self._index, self.kind == "source", *samples


def listed(sources: object, receivers: object) -> list[tuple[Monitor, str]]:
    """Each monitor, with its name in messages."""
    found = []
    for given, kind, maker in ((sources, "source", "inject"), (receivers, "receiver", "record")):
        for k, one in enumerate(given if isinstance(given, (list, tuple)) else [given]):
            if not isinstance(one, Monitor) or one.kind != kind:
                raise TypeError(f"{kind}s must be an onchip.{maker}(...), or a list of them")
            found.append((one, f"{kind}s[{k}]"))
    return found
