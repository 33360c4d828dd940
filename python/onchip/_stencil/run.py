"""Runs a stencil's steps. A long run is cut into parts, between which Python handles signals."""

import ctypes
import time
from array import array
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from .. import _library
from .._call import Call
from .arrays import PackedArrays
from .planes import Plane

_run = _library.function("run", "PPPPP" + "PN" * 3 + "qqd" + "Pq" + "qqqP")

_PART_SECONDS = 0.1

# A rough speed, which sizes only the first part. The others follow from its time.
_BYTES_PER_SECOND = 5e11
_SECONDS_PER_PHASE = 2e-6


class Outcome(NamedTuple):
    """How `run_until` ended."""

    steps: int
    converged: bool
    change: float  # the norm at the last check


class Criterion(NamedTuple):
    every: int = 0  # steps between checks, or 0 for no check
    norm: int = 0
    tolerance: float = 0.0


class Choice(NamedTuple):
    """What `set_plan` was last given."""

    text: "array[int] | None" = None  # a C string, or None for the default plan
    version: int = 0


class _Action(IntEnum):
    ENQUEUE = 0
    WAIT = 1
    TUNE = 2


class _Progress(ctypes.Structure):
    _fields_ = (
        ("steps", ctypes.c_longlong),
        ("converged", ctypes.c_longlong),
        ("change", ctypes.c_double),
    )


class Kernels(NamedTuple):
    """What all runs of one form on one device share."""

    engines: int
    module: int
    sides: "array[int]"
    fixed_values: bytes


class Run:
    """The members of the library's `run_call`, and the memory that they point to."""

    def __init__(
        self,
        call: Call,
        kernels: Kernels,
        arrays: PackedArrays,
        planes: Sequence[Plane],
        parameters: bytes,
        counts: "array[int]",
        criterion: Criterion,
        choice: Choice,
    ) -> None:
        self._call = call
        self._criterion = criterion
        self._choice = choice
        self._arrays = arrays
        self._planes = planes
        self._counts = counts
        self._progress = _Progress()
        self._values = array("B", kernels.fixed_values), array("B", arrays.tables + parameters)
        self._members = (
            *(call.device, call.stream, kernels.engines, kernels.module),
            *(arrays.planes.buffer_info()[0], kernels.sides.buffer_info()[0]),
            counts.buffer_info()[0],
            *self._values[0].buffer_info(),
            *self._values[1].buffer_info(),
            *(arrays.monitors.buffer_info()[0], len(arrays.form.monitors)),
            *criterion,
            *(0 if choice.text is None else choice.text.buffer_info()[0], choice.version),
        )

    def write_back(self) -> None:
        """Updates the user's arrays that were copied for the run."""
        for plane in self._planes:
            plane.write_back(self._call)

    def tune(self) -> None:
        self._start(_Action.TUNE, 0, 0)

    def take_steps(self, first: int, steps: int, report: Callable[[int], object] | None) -> Outcome:
        progress, checks = self._progress, self._criterion.every != 0
        # Parts end at checks, so they do not change the result. Even ones end in the user's arrays.
        unit = self._criterion.every or 2
        guess = sum(self._counts) * (
            _SECONDS_PER_PHASE + self._arrays.total_bytes / _BYTES_PER_SECOND
        )
        size = max(round(_PART_SECONDS / guess / unit), 1) * unit
        if size < steps and self._call.is_capturing():
            size = steps
        try:
            while (left := steps - progress.steps) and not progress.converged:
                waits = checks or size < left or report is not None
                began = time.perf_counter()
                action = _Action.WAIT if waits else _Action.ENQUEUE
                self._start(action, first + progress.steps, min(size, left))
                growth = min(_PART_SECONDS / (time.perf_counter() - began), 8)
                size = max(round(size * growth / unit), 1) * unit
                if report is not None:
                    self.write_back()
                    report(progress.steps)
        except KeyboardInterrupt as interrupt:
            interrupt.args = (f"the fields hold the result of {progress.steps} steps",)
            vars(interrupt)["steps"] = progress.steps
            raise
        return Outcome(progress.steps, bool(progress.converged), progress.change)

    def _start(self, action: _Action, first: int, steps: int) -> None:
        members = *self._members, action, first, steps, ctypes.addressof(self._progress)
        try:
            _run(*members)
        except MemoryError:  # nothing has run, and the framework may hold free memory
            self._call.framework.release_cached_memory()
            _run(*members)
