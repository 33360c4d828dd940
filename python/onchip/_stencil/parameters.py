"""The types of cells and of scalar parameters, and their values as bytes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._call import real_number, whole_number

CPP_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float16": "__half",
    "float32": "float",
    "float64": "double",
}

# A parameter's type is C's name for it or NumPy's, or T for that of the first field.
_DTYPES = (
    {cpp: name for name, cpp in CPP_TYPES.items()}
    | {name: name for name in CPP_TYPES}
    | {"unsigned int": "uint32", "long": "int64", "unsigned long": "uint64", "T": "T"}
)


class Parameter(NamedTuple):
    name: str
    dtype: str

    def dtype_for(self, first_field: str) -> str:
        return first_field if self.dtype == "T" else self.dtype


def parse_parameters(params: object) -> tuple[Parameter, ...]:
    if not isinstance(params, str):
        raise TypeError(f"params is {type(params).__name__}, but must be as in 'float k, int n'")
    parsed = []
    for declaration in filter(str.strip, params.split(",")):
        *words, name = declaration.strip().removeprefix("const ").split()
        if " ".join(words) not in _DTYPES or not name.isidentifier():
            raise ValueError(
                f"params has {declaration.strip()!r}, but each is a scalar's type and a name, as "
                "in 'float k, int n'"
            )
        parsed.append(Parameter(name, _DTYPES[" ".join(words)]))
    return tuple(parsed)


def scalar(value: Any, dtype: str, name: str) -> NDArray[Any]:
    """The value in that type. Only floating point is rounded."""
    if isinstance(value, np.bool_):
        value = bool(value)
    if dtype.startswith("float"):
        number = real_number(value, name)
        if float(np.finfo(dtype).max) < abs(number) < np.inf:
            raise ValueError(f"{name} is {number}, which is beyond the range of {dtype}")
        return np.array(number, dtype)
    if not isinstance(value, int | np.integer):
        raise TypeError(f"{name} is {type(value).__name__}, but must be an integer")
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array(whole_number(value, name, least, most), dtype)


def as_struct(members: Sequence[NDArray[Any]]) -> bytes:
    """The bytes of a C struct with those members."""
    packed = b""
    for member in members:
        packed += bytes(-len(packed) % member.itemsize) + member.tobytes()
    return packed


def pack_parameters(
    parameters: Sequence[Parameter], values: Mapping[str, object], first_field: str
) -> bytes:
    return as_struct(
        [scalar(values[one.name], one.dtype_for(first_field), one.name) for one in parameters]
    )
