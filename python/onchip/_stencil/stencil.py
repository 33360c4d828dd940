"""The class `Stencil`."""

import ctypes
import functools
import threading
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from .. import _library, _nvrtc
from .._call import Call
from .._frameworks import Array
from .._scalars import dtype_name, real_number, whole_number
from .arrays import PackedArrays, pack_arrays
from .boundaries import Boundaries, Boundary
from .description import Description
from .monitors import Monitor, listed
from .parameters import CPP_TYPES, ParameterPacker
from .planes import Plane
from .repeats import Repeat
from .run import Choice, Criterion, Kernels, Outcome, Run
from .source import WORK, Form, source_of

_load = _library.query("load", "PPq")
_MAX_STEP = 2**32 - 1
_NORMS = ("maximum", "l1", "l2")  # in the order of the C++ enumeration


def _compiled(source: str, arch: int) -> _nvrtc.Compiled:
    slots = range(_library.dll.onchip_module_slots())
    kernels = [f"onchip::python::module_kernel<{WORK}, {slot}>()" for slot in slots]
    return _nvrtc.compile_cubin(source, arch, kernels)


@functools.cache
def _loaded(compiled: _nvrtc.Compiled, device: int, has_nans: bool) -> int:
    """The address of a `loaded_module`, which lasts as long as the process."""
    names = (ctypes.c_char_p * len(compiled.names))(*map(str.encode, compiled.names))
    cubin = ctypes.cast(ctypes.c_char_p(compiled.code), ctypes.c_void_p).value or 0
    return _load(device, 0, cubin, ctypes.addressof(names), has_nans)


class Stencil:
    """Replaces every cell of its fields with an update, which is CUDA C++, in each step.

    Args:
        update: An expression for the new cell, or statements that assign to fields. `u(dx, dy)` or
            `u(dx, dy, dz)` reads a cell from before the update, where x is the last axis. It may
            use `x`, `y`, `z`, `step`, `width`, `height`, `depth`, `is_interior(margin = 1)`, and
            `T` for the first field's type. A list gives phases, each of which sees the result of
            the one before. Some may be in an `onchip.repeat`.
        fields: The names of the arrays that `run` takes, in order.
        coefficients: The names of read-only arrays, which `run` takes as keywords.
        tables: The same for 1-D arrays, which the update reads as in `fict[step]`.
            Outside a table, a float reads as NaN, and an integer as its type's extreme.
        params: Scalars that `run` takes as keywords, as in "float k, int n".
        boundary: "fixed" (at 0), ("fixed", value), "clamped", "periodic" or "mirrored", or a dict
            of those by axis ("x") or side ("left", "right", "top", "bottom", "front", "back").
        radius: How far the update reads where its offsets are not literals: for all fields, or a
            dict by name. It reads along one axis at a time, unless `corners` is true.
        residual: An expression whose norm `run_until` checks, in place of a step's change.
        relative_to: An expression whose norm divides that of the residual.
        preamble: Code, such as functions, that the update may use.
    """

    def __init__(
        self,
        update: str | Repeat | Sequence[str | Repeat],
        *,
        fields: str | Sequence[str] = "u",
        coefficients: str | Sequence[str] = (),
        tables: str | Sequence[str] = (),
        params: str = "",
        boundary: Boundary = "fixed",
        radius: int | Mapping[str, int] | None = None,
        corners: bool = False,
        residual: str | None = None,
        relative_to: str | None = None,
        preamble: str = "",
    ) -> None:
        self._of = Description(
            update,
            fields,
            coefficients,
            tables,
            params,
            radius,
            corners,
            residual,
            relative_to,
            preamble,
        )
        self._boundaries = Boundaries(boundary, self._of.fields)
        self._keywords = {
            *self._of.coefficients,
            *self._of.tables,
            *(one.name for one in self._of.parameters),
        }
        self._packer_for = functools.cache(functools.partial(ParameterPacker, self._of.parameters))
        self._last: tuple[object, PackedArrays | None] = None, None
        self._kernels: dict[tuple[Form, int], Kernels] = {}
        self._engines: dict[tuple[int, tuple[str, ...], int], _library.Handle] = {}
        self._captured_points: set[_library.Handle] = set()
        self._choice = Choice()
        self._last_engines: int | None = None
        self._lock = threading.RLock()

    def run(
        self,
        *fields: Array,
        steps: int = 1,
        sources: Monitor | Sequence[Monitor] = (),
        receivers: Monitor | Sequence[Monitor] = (),
        first_step: int = 0,
        progress: Callable[[int], object] | None = None,
        stream: object = None,
        **values: object,
    ) -> None:
        """Takes the steps in place. `values` are the coefficients, tables and parameters.

        A short run is only enqueued. A long one waits for the GPU about ten times a second, and
        then calls `progress` with the steps so far, or raises KeyboardInterrupt.
        """
        monitors = listed(sources, receivers)
        self._run(fields, values, monitors, first_step, steps, Criterion(), progress, stream)

    def run_until(
        self,
        *fields: Array,
        tolerance: float,
        max_steps: int,
        norm: Literal["maximum", "l1", "l2"] = "maximum",
        every: int = 100,
        sources: Monitor | Sequence[Monitor] = (),
        receivers: Monitor | Sequence[Monitor] = (),
        first_step: int = 0,
        progress: Callable[[int], object] | None = None,
        stream: object = None,
        **values: object,
    ) -> Outcome:
        """Like `run`, but stops once the norm of a step's change, or of the residual, is at most
        `tolerance`. It checks after `every` steps and after the last, and waits for the GPU."""
        self._of.check_convergence()
        if norm not in _NORMS:
            raise ValueError(f"norm is {norm!r}, but must be 'maximum', 'l1' or 'l2'")
        if not (tolerance := real_number(tolerance, "tolerance")) >= 0:
            raise ValueError(f"tolerance is {tolerance}, but must be 0 or more")
        criterion = Criterion(
            whole_number(every, "every", 1, _MAX_STEP), _NORMS.index(norm), tolerance
        )
        monitors = listed(sources, receivers)
        return self._run(
            fields, values, monitors, first_step, max_steps, criterion, progress, stream
        )

    def tune(
        self,
        *fields: Array,
        sources: Monitor | Sequence[Monitor] = (),
        receivers: Monitor | Sequence[Monitor] = (),
        stream: object = None,
        **values: object,
    ) -> str:
        """Times plans on copies of the fields, keeps the fastest for arrays like these in place of
        any that was set, and returns it. The monitors only select the kernels: they do no work."""
        monitors = listed(sources, receivers)
        with self._call(fields, values, monitors, stream) as call, self._lock:
            call.require_waiting("tune", "Tune before the capture")
            choice, engines = self._choice, self._last_engines
            if choice.text is not None:
                self._choose(None)
            self._last_engines = None
            try:
                self._with_run(call, fields, values, monitors, 0, Criterion(), Run.tune)
            except BaseException:
                if choice.text is not None:
                    self._choose(choice.text)
                self._last_engines = engines
                raise
            return self.plan() or "automatic"  # there are no cells

    def plan(self) -> str | None:
        """The plan of the last tuning or run of any steps, or None before the first."""
        with self._lock:
            text = self._last_engines and _library.dll.onchip_last_plan(self._last_engines)
            return text.decode() if text else None

    def set_plan(self, plan: str) -> None:
        """Makes all later runs use a plan that `tune` or `plan` returned, or the best plan of the
        method "overlapped", "streamed" or "per_step". "automatic" restores the default.

        A run raises a ValueError, and changes nothing, if the plan does not suit its arrays.
        """
        if not isinstance(plan, str):
            raise TypeError(f"plan is {type(plan).__name__}, but must be a string")
        text = plan.strip().encode()
        is_default = text == b"automatic"
        if not is_default and (b"\0" in text or not _library.dll.onchip_is_plan(text)):
            raise ValueError(
                f"plan is {plan!r}, but must be as tune returns it, or 'automatic', 'overlapped', "
                "'streamed' or 'per_step'"
            )
        with self._lock:
            self._choose(None if is_default else array("B", text + b"\0"))

    def _choose(self, text: "array[int] | None") -> None:
        """A new version makes new engines. The default always does, to drop a tuned plan."""
        if text is None or text != self._choice.text:
            self._choice = Choice(text, self._choice.version + 1)

    def compile(
        self,
        dtype: object,
        ndim: int,
        arch: int,
        *,
        sources: Sequence[str] = (),
        receivers: Sequence[str] = (),
        until: bool = False,
    ) -> None:
        """Fills the cache, or raises CompileError, with no GPU. A run does that when it needs to.

        `dtype` is that of all arrays and tables, or a dict by name, and `arch` is as in 90.
        `sources` and `receivers` name the field of each, and `until` compiles `run_until` in place
        of `run`.
        """
        of = self._of
        each = dtype if isinstance(dtype, Mapping) else dict.fromkeys(of.inputs, dtype)
        if each.keys() != set(of.inputs):
            raise ValueError(f"dtype must have the keys {list(of.inputs)}")
        dtypes = tuple(dtype_name(each[name], "dtype") for name in of.inputs)
        if not CPP_TYPES.keys() >= set(dtypes):
            raise TypeError(f"dtype must be one of {', '.join(CPP_TYPES)}")
        for what, names, allowed in (
            ("sources", sources, sorted(of.written)),
            ("receivers", receivers, list(of.fields)),
        ):
            if not isinstance(names, list | tuple) or not all(one in allowed for one in names):
                raise ValueError(
                    f"{what} is {names!r}, but must be a list of names among {allowed}"
                )
        of.check_rank(whole_number(ndim, "ndim", 2, 3), "the stencil")
        self._boundaries.check_rank(ndim)
        if until:
            of.check_convergence()
        monitors = [("source", one) for one in sources] + [("receiver", one) for one in receivers]
        form = Form(ndim, dtypes, tuple(monitors), until)
        _compiled(source_of(of, form), whole_number(arch, "arch", 75, 999))

    def _run(
        self,
        fields: Sequence[Array],
        values: Mapping[str, object],
        monitors: Sequence[tuple[Monitor, str]],
        first: int,
        steps: int,
        criterion: Criterion,
        progress: Callable[[int], object] | None,
        stream: object,
    ) -> Outcome:
        first = whole_number(first, "first_step", 0, _MAX_STEP)
        steps = whole_number(
            steps, "max_steps" if criterion.every else "steps", 0, _MAX_STEP - first
        )
        if progress is not None and not callable(progress):
            raise TypeError("progress must be a function of the number of steps so far")
        with self._call(fields, values, monitors, stream) as call:
            if criterion.every:
                call.require_waiting("run_until", "Use run")
            if progress is not None:
                call.require_waiting("a run with progress", "Leave that out")

            def take_steps(run: Run) -> Outcome:
                return run.take_steps(first, steps, progress)

            end = first + steps
            outcome = self._with_run(call, fields, values, monitors, end, criterion, take_steps)
            return outcome or Outcome(0, True, 0.0)

    def _call(
        self,
        fields: Sequence[Array],
        values: Mapping[str, object],
        monitors: Sequence[tuple[Monitor, str]],
        stream: object,
    ) -> Call:
        of = self._of
        if len(fields) != len(of.fields):
            names = ", ".join(of.fields)
            raise TypeError(f"the stencil takes the arrays ({names}), but got {len(fields)}")
        if values.keys() != self._keywords:
            for name in values.keys() - self._keywords:
                known = sorted(self._keywords)
                raise TypeError(f"{name} is not among the stencil's keywords, {known}")
            raise TypeError(
                f"{min(self._keywords - values.keys())} is missing: give it as a keyword"
            )
        arrays = dict(zip(of.fields, fields, strict=True))
        return Call(stream, **arrays, **values, **{name: one for one, name in monitors})

    def _with_run(
        self,
        call: Call,
        fields: Sequence[Array],
        values: Mapping[str, object],
        monitors: Sequence[tuple[Monitor, str]],
        end_step: int,
        criterion: Criterion,
        action: Callable[[Run], Outcome | None],
    ) -> Outcome | None:
        """Skips the action if there are no cells. However it ends, copies are written back."""
        of, stops = self._of, criterion.every != 0
        given = [*fields, *(values[name] for name in of.coefficients + of.tables)]
        views = [
            call.view(one, name, name in of.written)
            for one, name in zip(given, of.inputs, strict=True)
        ]
        # The checks take longer than a step, so those of the last dense arrays are remembered.
        key = stops, [(one.address, one.shape, one.dtype, one.is_dense) for one in views]
        last_key, arrays = self._last
        planes: list[Plane] = []
        if arrays is None or monitors or key != last_key:
            arrays, planes = pack_arrays(
                call, of, self._boundaries, views, monitors, end_step, stops
            )
            if not monitors and all(one.is_dense for one in views):
                self._last = key, arrays
        parameters = self._packer_for(arrays.form.dtypes[0]).pack(values)
        counts = of.listed.counts(values)
        if arrays.total_bytes == 0:
            return None
        with self._lock:
            kernels = self._kernels_for(arrays.form, call.device)
            run = Run(call, kernels, arrays, planes, parameters, counts, criterion, self._choice)
            self._last_engines = kernels.engines
            if monitors and call.is_capturing():
                self._captured_points.update(arrays.points)
            try:
                return action(run)
            finally:
                run.write_back()
                for name, field in zip(of.fields, fields, strict=True):
                    if name in of.written:
                        call.mark_modified(field)
                for monitor, _ in monitors:
                    if monitor.kind == "receiver":
                        call.mark_modified(monitor._samples)

    def _kernels_for(self, form: Form, device: int) -> Kernels:
        if (form, device) not in self._kernels:
            of, dtypes = self._of, form.dtypes[: len(self._of.fields)]
            fixed = self._boundaries.fixed_values(dtypes)
            has_nans = all("float" in dtypes[of.fields.index(name)] for name in of.written)
            compiled = _compiled(source_of(of, form), _library.architecture(device))
            module = _loaded(compiled, device, has_nans)
            if (key := (form.rank, form.dtypes, device)) not in self._engines:
                self._engines[key] = _library.Handle(_library.dll.onchip_make_engines())
            engines = self._engines[key].address
            self._kernels[form, device] = Kernels(engines, module, self._boundaries.kinds, fixed)
        return self._kernels[form, device]
