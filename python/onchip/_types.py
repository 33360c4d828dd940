"""The types for which the library has kernels. Any other is converted to one that holds its values,
or that NumPy would convert it to."""

import functools

import numpy as np

from ._call import native_type
from ._frameworks import View

INDICES = {
    "bool": "uint8",
    "uint8": "uint8",
    "int8": "int16",
    "int16": "int16",
    "uint16": "uint16",
    "int32": "int32",
    "uint32": "int64",
    "int64": "int64",
    "uint64": "int64",
}

# The narrower of float32 and float64 that holds each type. NumPy too rounds 64-bit integers.
REALS = {
    **dict.fromkeys(("bool", "uint8", "int8", "int16", "uint16"), "float32"),
    **dict.fromkeys(("float16", "bfloat16", "float32"), "float32"),
    **dict.fromkeys(("int32", "uint32", "int64", "uint64", "float64"), "float64"),
}


def real_type(view: View, name: str) -> str:
    return native_type(view, name, REALS, "real numbers")


def numpy_type(dtype: str) -> str:
    return "float32" if dtype == "bfloat16" else dtype


@functools.cache
def compared_as(edges: str, keys: str) -> tuple[str, str]:
    """The types of edges and keys whose comparisons are those of NumPy's common type."""
    common = np.result_type(numpy_type(edges), numpy_type(keys))
    if common.kind == "f":
        return ("float64", REALS[keys]) if common.itemsize == 8 else ("float32", "float32")
    integer = next(one for one in ("int32", "int64", "uint64") if np.can_cast(common, one))
    return integer, integer
