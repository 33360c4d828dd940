"""One call of the package: its framework, device and stream, and the checks of its arrays."""

import functools
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._frameworks import FRAMEWORKS, Array, Dtype, Framework, View

_DLPACK_ON_GPU = (2, 13)  # kDLCUDA and kDLCUDAManaged
_HOST_VALUES = (list, tuple, range, int, float, complex, np.generic)


@functools.cache
def _waiter() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "onchip")


def _wait_holding(device: int, mark: _library.Handle, arrays: list[object]) -> None:
    _library.wait(device, 0, mark.address)
    arrays.clear()


def _exportable(own: Framework, array: Array, name: str, is_written: bool) -> Array:
    """PyTorch aborts the process if DLPack gives it a negative stride."""
    view = own.view(array, name)
    if view.is_dense or min(own.strides(array), default=-1) >= 0:
        return array
    if is_written:
        raise ValueError(f"{name} is a reversed view, so it cannot be written from another library")
    with own.using(view.device, None) or nullcontext():
        return own.convert(array, view.dtype.name)


def _kind_of(value: object) -> str:
    return "a NumPy array" if isinstance(value, np.ndarray) else type(value).__name__


class Call:
    """A context in which the framework works on the call's stream. Temporaries then come from that
    stream's memory, and may be dropped while a kernel reads them.

    The first of `arrays` that belongs to PyTorch or CuPy decides the framework and the device.
    """

    __slots__ = ("_context", "_held", "_inputs", "_out", "device", "framework", "stream")

    def __init__(self, stream: object, **arrays: object) -> None:
        for name, array in arrays.items():
            framework = FRAMEWORKS[type(array)]
            if framework is not None:
                device = framework.device_of(array)
                if device < 0:
                    framework.view(array, name)  # raises
                break
        else:
            name, array = next(iter(arrays.items()))
            raise TypeError(
                f"{name} is {_kind_of(array)}, but must be a PyTorch or CuPy array on a GPU"
            )
        self.framework = framework
        self.device = device
        self._inputs: list[View] = []
        self._out: tuple[object, View] | None = None
        # A framework reuses the memory of a dropped array at once, on the stream that made it. So
        # arrays that this call reads on another stream are held until it is done.
        self._held = [] if stream is None else list(arrays.values())
        self._context = framework.using(device, stream)

    def __enter__(self) -> "Call":  # noqa: PYI034 (Python 3.10 has no Self)
        if self._context is not None:
            self._context.__enter__()
        self.stream = self.framework.current_stream(self.device)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._context is not None:
            self._context.__exit__(None, None, None)
        if self._held and not self.is_capturing():
            mark = _library.Handle(_library.mark(self.device, self.stream))
            _waiter().submit(_wait_holding, self.device, mark, self._held)

    def is_capturing(self) -> bool:
        return _library.is_capturing(self.device, self.stream) != 0

    def require_waiting(self, what: str, remedy: str) -> None:
        """Raises before anything is enqueued, so that a capture stays valid."""
        if self.is_capturing():
            raise RuntimeError(f"{what} waits for the GPU, so it cannot be captured. {remedy}")

    def view(self, array: object, name: str, is_written: bool = False) -> View:
        """Takes an array of any library through DLPack, which orders it before this call."""
        framework = self.framework
        if (own := FRAMEWORKS[type(array)]) is not framework:
            if own is not None:
                array = _exportable(own, array, name, is_written)
            device = getattr(array, "__dlpack_device__", None)
            if device is None or device()[0] not in _DLPACK_ON_GPU:
                raise TypeError(f"{name} is {_kind_of(array)}, but must be an array on a GPU")
            array = framework.module.from_dlpack(array)
            self._held.append(array)
        view = framework.view(array, name)
        if view.device != self.device:
            raise ValueError(
                f"{name} is on device {view.device}, but the call is on device {self.device}"
            )
        return view

    def input(self, array: object, name: str) -> View:
        """Like `view`, but it also takes Python's numbers and lists."""
        if FRAMEWORKS[type(array)] is None and isinstance(array, _HOST_VALUES):
            return self.upload(host_array(array, name))
        return self.view(array, name)

    def dense(self, view: View, dtype: str | None = None) -> View:
        """The same values, in that type and with no gaps, for a kernel to read."""
        if not view.is_dense or (dtype is not None and dtype != view.dtype.name):
            return self.copy_of(view, dtype)
        self._inputs.append(view)
        return view

    def copy_of(self, view: View, dtype: str | None = None) -> View:
        if view.size and {view.dtype.name, dtype} == {"float32", "float64"}:
            # CuPy would flush subnormal floats to zero.
            source = view if view.is_dense else self.copy_of(view)
            copy = self.framework.empty(view.shape, str(dtype), self.device)
            _library.convert(self.device, self.stream, *source.packed(), *copy.packed())
            return copy
        return self.framework.view(self.framework.convert(view.array, dtype or view.dtype.name), "")

    def upload(self, values: NDArray[Any]) -> View:
        """It never waits. The library writes whole words of 16 bytes."""
        host = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
        padded = self.framework.empty((host.size + 16,), host.dtype.name, self.device)
        _library.upload(self.device, self.stream, padded.address, host.ctypes.data, host.nbytes)
        return self.framework.view(padded.array[: host.size].reshape(values.shape), "")

    def accept_out(self, out: object, shape: tuple[int, ...], dtypes: Collection[str]) -> str:
        """Checks `out`, to which `result` will write. Returns its type."""
        view = self.view(out, "out", is_written=True)
        if view.shape != shape:
            raise ValueError(f"out has the shape {tuple(view.shape)}, but needs {tuple(shape)}")
        if view.dtype.name not in dtypes:
            raise TypeError(f"out is {view.dtype.name}, but must be {' or '.join(dtypes)}")
        self.require_distinct_elements(view, "out")
        self._out = out, view
        return view.dtype.name

    def require_distinct_elements(self, view: View, name: str) -> None:
        if view.is_dense or view.size == 0:
            return
        extent = view.dtype.itemsize
        strides = map(abs, self.framework.strides(view.array))
        for stride, length in sorted(zip(strides, view.shape, strict=True)):
            if length > 1 and stride < extent:
                raise ValueError(f"{name} is written, so its elements cannot share memory. Copy it")
            extent += stride * (length - 1)

    def output(self, shape: tuple[int, ...], dtype: Dtype | str) -> View:
        """What a kernel should write: `out` itself if it can, or else a new array."""
        if self._out is not None:
            out = self._out[1]
            name = dtype if isinstance(dtype, str) else dtype.name
            if out.is_dense and out.dtype.name == name and not self._overlaps_input(out):
                return out
        return self.framework.empty(shape, dtype, self.device)

    def result(self, array: Array) -> Array:
        """What the call returns."""
        if self._out is None:
            return array
        given, out = self._out
        if array is not out.array:
            self.framework.copy(out.array, array)
        self.mark_modified(given)
        return given

    def mark_modified(self, array: object) -> None:
        if (framework := FRAMEWORKS[type(array)]) is not None:
            framework.mark_modified(array)

    def _overlaps_input(self, out: View) -> bool:
        end = out.address + out.size * out.dtype.itemsize
        return any(
            one.address < end and out.address < one.address + one.size * one.dtype.itemsize
            for one in self._inputs
        )


def host_array(values: object, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as problem:
        raise TypeError(f"{name} is no array of numbers: {problem}") from None
    if array.dtype.kind not in "biufc" or array.dtype.name in ("float128", "complex256"):
        raise TypeError(f"{name} is no array of numbers that a GPU has, but of {array.dtype}")
    return array


def native_type(view: View, name: str, types: Mapping[str, str], wanted: str) -> str:
    """The type to which a kernel needs the array converted."""
    if view.dtype.name not in types:
        raise TypeError(f"{name} is {view.dtype.name}, but must have {wanted}")
    return types[view.dtype.name]


def require_one_dimension(view: View, name: str) -> None:
    if len(view.shape) != 1:
        raise ValueError(f"{name} has the shape {tuple(view.shape)}, but must have one dimension")
