"""What the package asks of PyTorch and of CuPy. It imports neither: an array of one proves that it
is loaded."""

import sys
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any
"""A PyTorch tensor or a CuPy array."""


class Dtype(NamedTuple):
    name: str  # NumPy's, or else the framework's, such as "bfloat16"
    itemsize: int
    code: int  # the library's `type_code`


class View:
    """An array as the library sees it."""

    __slots__ = ("address", "array", "device", "dtype", "is_dense", "shape", "size")

    def __init__(
        self,
        array: Array,
        address: int,
        shape: tuple[int, ...],
        size: int,
        dtype: Dtype,
        device: int,
        is_dense: bool,
    ) -> None:
        self.array = array
        self.address = address
        self.shape = shape
        self.size = size
        self.dtype = dtype
        self.device = device
        self.is_dense = is_dense

    def packed(self) -> tuple[int, int, int]:
        """The members of the library's `dense_array`."""
        return self.address, self.size, self.dtype.code


class _Dtypes(dict[Any, Dtype]):
    """The description of each of a framework's dtypes."""

    def __missing__(self, native: Any) -> Dtype:
        name = str(native).removeprefix("torch.")
        code = ord(name[0]) * 256 + native.itemsize
        return self.setdefault(native, Dtype(name, native.itemsize, code))


class Framework(ABC):
    """An array is read through its attributes, which say what its DLPack capsule would, in a tenth
    of the time. `module` has `argsort`, `concatenate` and `from_dlpack`."""

    def __init__(self, module: Any) -> None:
        self.module = module
        self.dtypes = _Dtypes()

    @abstractmethod
    def view(self, array: Array, name: str) -> View:
        """Raises an exception with that name if no kernel can take the array."""

    @abstractmethod
    def plain(self, table: Array, indices: Array) -> tuple[int, int, int, int, int] | None:
        """The device, and each array's address and size, if neither needs more checks or a copy.
        The indices are integers."""

    @abstractmethod
    def empty_like(self, array: Array, size: int, device: int, dtype: Any) -> tuple[Array, int]:
        """A new array and its address. `array` is plain, and has that size and device."""

    @abstractmethod
    def strides(self, array: Array) -> tuple[int, ...]:
        """In bytes."""

    @abstractmethod
    def device_of(self, array: Array) -> int:
        """It is negative for an array that is not on a GPU."""

    @abstractmethod
    def current_stream(self, device: int) -> int: ...

    @abstractmethod
    def using(self, device: int, stream: object) -> AbstractContextManager[object] | None:
        """Makes the framework work on that device and stream, or is None if it does already."""

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: Dtype | str, device: int) -> View: ...

    @abstractmethod
    def arange(self, size: int, device: int) -> Array: ...

    @abstractmethod
    def convert(self, array: Array, dtype: str) -> Array:
        """A dense copy."""

    @abstractmethod
    def copy(self, to: Array, source: Array) -> None: ...

    @abstractmethod
    def select(self, array: Array, axis: int, positions: Array) -> Array:
        """The slices at those positions, which are valid and have one dimension."""

    @abstractmethod
    def extremes(self, array: Array) -> NDArray[Any]:
        """Waits for the least and the greatest of integers."""

    @abstractmethod
    def to_numpy(self, array: Array) -> NDArray[Any]: ...

    @abstractmethod
    def mark_modified(self, array: Array) -> None: ...

    @abstractmethod
    def release_cached_memory(self) -> None: ...


def stream_handle(stream: Any) -> int:
    if isinstance(stream, int) and not isinstance(stream, bool) and stream >= 0:
        return stream
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for attribute in ("cuda_stream", "ptr"):  # PyTorch before 2.10, and CuPy before 14
        if hasattr(stream, attribute):
            return int(getattr(stream, attribute))
    raise TypeError(f"stream is {stream!r}, but must be a CUDA stream or its handle")


def gradient_error(name: str) -> ValueError:
    return ValueError(f"{name} needs gradients, which onchip does not give. Use .detach()")


class Torch(Framework):
    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self._devices: dict[int, Any] = {}
        self._strided = module.strided
        # Inductor's way to allocate on the current device, which bypasses the dispatcher and takes
        # half the time of `empty_like`. It is private, so it may be missing.
        guards = getattr(getattr(module._C, "_dynamo", None), "guards", None)
        self._empty_strided = getattr(guards, "_empty_strided_cuda", None)

    def view(self, array: Array, name: str) -> View:
        if not array.is_cuda:
            raise TypeError(f"{name} is on {array.device}, but must be on a CUDA device")
        if array.requires_grad:
            raise gradient_error(name)
        if array.layout is not self._strided:
            raise TypeError(f"{name} has the layout {array.layout}, but must be strided")
        return View(
            array,
            array.data_ptr(),
            array.shape,
            array.numel(),
            self.dtypes[array.dtype],
            array.get_device(),
            # PyTorch negates and conjugates lazily, so then memory does not hold the values.
            array.is_contiguous() and not array.is_conj() and not array.is_neg(),
        )

    def plain(self, table: Array, indices: Array) -> tuple[int, int, int, int, int] | None:
        # Integers cannot need gradients, and are their own conjugates.
        if not (table.is_cuda and indices.is_cuda) or table.requires_grad:
            return None
        if table.layout is not self._strided or indices.layout is not self._strided:
            return None
        if not (table.is_contiguous() and indices.is_contiguous()):
            return None
        if table.is_neg() or indices.is_neg() or table.is_conj():
            return None
        if (device := table.get_device()) != indices.get_device():
            return None
        return device, table.data_ptr(), table.numel(), indices.data_ptr(), indices.numel()

    def empty_like(self, array: Array, size: int, device: int, dtype: Any) -> tuple[Array, int]:
        if self._empty_strided and array.ndim == 1 and device == self.module._C._cuda_getDevice():
            made = self._empty_strided((size,), (1,), dtype)
        else:
            made = self.module.empty_like(array, dtype=dtype)
        return made, made.data_ptr()

    def strides(self, array: Array) -> tuple[int, ...]:
        size = -array.itemsize if array.is_neg() else array.itemsize  # which forces a copy
        return tuple(stride * size for stride in array.stride())

    def device_of(self, array: Array) -> int:
        return array.get_device() if array.is_cuda else -1

    def current_stream(self, device: int) -> int:
        # Triton's way. `torch.cuda.current_stream` takes as long as a launch.
        handle: int = self.module._C._cuda_getCurrentRawStream(device)
        return handle

    def using(self, device: int, stream: object) -> AbstractContextManager[object] | None:
        if stream is None:
            return None  # an operation follows its tensors' device
        cuda = self.module.cuda
        if not isinstance(stream, cuda.Stream):
            handle = stream_handle(stream)
            stream = cuda.ExternalStream(handle, device) if handle else cuda.default_stream(device)
        elif (its := stream.device_index) != device:
            raise ValueError(f"stream is on device {its}, but the arrays are on device {device}")
        context: AbstractContextManager[object] = cuda.stream(stream)
        return context

    def empty(self, shape: tuple[int, ...], dtype: Dtype | str, device: int) -> View:
        torch = self.module
        native = getattr(torch, dtype if isinstance(dtype, str) else dtype.name)
        if device not in self._devices:
            self._devices[device] = torch.device("cuda", device)
        array = torch.empty(shape, dtype=native, device=self._devices[device])
        return View(
            array, array.data_ptr(), shape, array.numel(), self.dtypes[native], device, True
        )

    def arange(self, size: int, device: int) -> Array:
        return self.module.arange(size, device=f"cuda:{device}")

    def convert(self, array: Array, dtype: str) -> Array:
        return self.empty(array.shape, dtype, array.get_device()).array.copy_(array)

    def copy(self, to: Array, source: Array) -> None:
        to.copy_(source)

    def select(self, array: Array, axis: int, positions: Array) -> Array:
        return array.index_select(axis, positions)

    def extremes(self, array: Array) -> NDArray[Any]:
        if array.dtype is self.module.uint16:  # which PyTorch cannot reduce
            array = array.int()
        return self.to_numpy(self.module.stack(array.aminmax()))

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.cpu())

    def mark_modified(self, array: Array) -> None:
        self.module.autograd.graph.increment_version(array)

    def release_cached_memory(self) -> None:
        self.module.cuda.empty_cache()


class _ForeignStream:
    """A handle, in the protocol through which CuPy takes other libraries' streams."""

    def __init__(self, handle: int) -> None:
        self._handle = handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


class CuPy(Framework):
    def view(self, array: Array, name: str) -> View:
        dtype, data = self.dtypes[array.dtype], array.data
        if not array.dtype.isnative:
            raise TypeError(f"{name} has the dtype {array.dtype}, whose bytes are in another order")
        if data.ptr % array.dtype.alignment != 0:
            raise ValueError(f"{name} starts at an address that is misaligned for {dtype.name}")
        is_dense = array.flags.c_contiguous
        return View(array, data.ptr, array.shape, array.size, dtype, data.device_id, is_dense)

    def plain(self, table: Array, indices: Array) -> tuple[int, int, int, int, int] | None:
        device = self.module.cuda.runtime.getDevice()
        for array in (table, indices):
            data, dtype = array.data, array.dtype
            if not array.flags.c_contiguous or not dtype.isnative or data.ptr % dtype.alignment:
                return None
            if data.device_id != device:
                return None
        return device, table.data.ptr, table.size, indices.data.ptr, indices.size

    def empty_like(self, array: Array, size: int, device: int, dtype: Any) -> tuple[Array, int]:
        made = self.module.empty(array.shape, dtype)
        return made, made.data.ptr

    def strides(self, array: Array) -> tuple[int, ...]:
        return tuple(array.strides)

    def device_of(self, array: Array) -> int:
        return int(array.data.device_id)

    def current_stream(self, device: int) -> int:
        return int(self.module.cuda.get_current_stream(device).ptr)

    def using(self, device: int, stream: object) -> AbstractContextManager[object] | None:
        cuda = self.module.cuda
        if stream is None:
            return None if cuda.runtime.getDevice() == device else cuda.Device(device)
        with ExitStack() as both:
            both.enter_context(cuda.Device(device))
            if not isinstance(stream, cuda.Stream):
                stream = cuda.Stream.from_external(_ForeignStream(stream_handle(stream)))
            elif (its := stream.device_id) not in (-1, device):
                raise ValueError(
                    f"stream is on device {its}, but the arrays are on device {device}"
                )
            both.enter_context(stream)
            return both.pop_all()

    def empty(self, shape: tuple[int, ...], dtype: Dtype | str, device: int) -> View:
        array = self.module.empty(shape, dtype if isinstance(dtype, str) else dtype.name)
        return View(
            array, array.data.ptr, shape, array.size, self.dtypes[array.dtype], device, True
        )

    def arange(self, size: int, device: int) -> Array:
        return self.module.arange(size)

    def convert(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype, order="C")

    def copy(self, to: Array, source: Array) -> None:
        self.module.copyto(to, source, casting="unsafe")

    def select(self, array: Array, axis: int, positions: Array) -> Array:
        return array.take(positions, axis)

    def extremes(self, array: Array) -> NDArray[Any]:
        return np.array([one.get() for one in (array.min(), array.max())])

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())

    def mark_modified(self, array: Array) -> None:
        pass  # CuPy keeps no versions

    def release_cached_memory(self) -> None:
        self.module.get_default_memory_pool().free_all_blocks()


class _Frameworks(dict[type, Framework | None]):
    """The framework of each type of argument, or None."""

    def __missing__(self, kind: type) -> Framework | None:
        found = None
        for module, name, adapter in (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy)):
            base = getattr(sys.modules.get(module), name, None)
            if base is not None and issubclass(kind, base):
                found = adapter(sys.modules[module]) if kind is base else self[base]
        return self.setdefault(kind, found)


FRAMEWORKS = _Frameworks()
