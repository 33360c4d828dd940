"""Calls the C interface of libonchip.so, which is in python/library."""

import ctypes
import functools
import struct
import weakref
from collections.abc import Callable

from ._paths import LIBRARY

# The values of cudaError_t that have an exception of their own.
_EXCEPTIONS: dict[int, type[Exception]] = {1: ValueError, 2: MemoryError, 716: ValueError}

dll = ctypes.CDLL(str(LIBRARY))
dll.onchip_error_text.restype = ctypes.c_char_p
dll.onchip_make_engines.restype = ctypes.c_void_p
dll.onchip_last_plan.argtypes = [ctypes.c_void_p]
dll.onchip_last_plan.restype = ctypes.c_char_p
dll.onchip_destroy.argtypes = [ctypes.c_void_p]
dll.onchip_destroy.restype = None


def function(name: str, members: str) -> Callable[..., None]:
    """A function of the device, the stream and the rest of its struct, whose format is `members`.

    Packing one struct takes a third of the time that ctypes needs to convert as many arguments.
    """
    call, pack = getattr(dll, f"onchip_{name}"), struct.Struct(f"qP{members}").pack

    def checked(*values: float) -> None:
        if code := call(pack(*values)):
            message = dll.onchip_error_text().decode().removeprefix("onchip: ")
            raise _EXCEPTIONS.get(code, RuntimeError)(message)

    return checked


def query(name: str, members: str = "") -> Callable[..., int]:
    """Like `function`, for a struct that ends with the address of the result."""
    call = function(name, f"{members}P")

    def returning(*values: float) -> int:
        result = ctypes.c_longlong()
        call(*values, ctypes.addressof(result))
        return result.value

    return returning


class Handle:
    """Owns an object of the library."""

    def __init__(self, address: int) -> None:
        self.address = address
        weakref.finalize(self, dll.onchip_destroy, address).atexit = False  # CUDA may be gone


@functools.cache
def architecture(device: int) -> int:
    return query("architecture")(device, 0)


is_capturing = query("is_capturing")
upload = function("upload", "PPN")
convert = function("convert", "PNq" * 2)
mark = query("mark")
wait = function("wait", "P")
