"""The types of cells and of scalar parameters, and their values as bytes."""

import math
import operator
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._scalars import real_number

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
_LARGEST = {name: float(np.finfo(name).max) for name in CPP_TYPES if "float" in name}
_RANGES = {name: (np.iinfo(name).min, np.iinfo(name).max) for name in CPP_TYPES if "int" in name}
_RANGES["bool"] = 0, 1
_STRUCT_CODES = dict(zip(CPP_TYPES, "?bBhHiIqQefd", strict=True))

# By NumPy's kind, the types of value that `struct` checks as well as `scalar` does.
_USUAL_TYPES: dict[str, set[type]] = {
    "b": {bool},
    "i": {int, np.int64},
    "u": {int, np.int64},
    "f": {float, int, np.float32, np.float64},
}

# A parameter's type is C's name for it or NumPy's, or T for that of the first field.
_DTYPES = (
    {cpp: name for name, cpp in CPP_TYPES.items()}
    | {name: name for name in CPP_TYPES}
    | {"unsigned int": "uint32", "long": "int64", "unsigned long": "uint64"}
    | {"size_t": "uint64", "T": "T"}
)
_TYPE_WORDS = frozenset(["const", *" ".join(_DTYPES).split()]) - {"T"}


def read_as(dtype: str) -> str:
    """The type in which an update sees a value."""
    return "float32" if dtype == "float16" else dtype


class Parameter(NamedTuple):
    name: str
    dtype: str

    def dtype_for(self, first_field: str) -> str:
        return read_as(first_field if self.dtype == "T" else self.dtype)


def parse_parameters(params: object) -> tuple[Parameter, ...]:
    if not isinstance(params, str):
        raise TypeError(f"params is {type(params).__name__}, but must be as in 'float k, int n'")
    parsed, dtype = [], None
    for declaration in filter(str.strip, params.split(",")):
        *words, name = declaration.split()
        if words:  # or else, as in C, it has the type of the one before
            dtype = _DTYPES.get(" ".join(words).removeprefix("const "))
        if dtype is None or not name.isidentifier() or name in _TYPE_WORDS:
            raise ValueError(
                f"params has {declaration.strip()!r}, but each is a scalar's type and a name, as "
                "in 'double dx, dy, int n'. Name a 1-D array in tables="
            )
        parsed.append(Parameter(name, dtype))
    return tuple(parsed)


def scalar(value: Any, dtype: str, name: str) -> bytes:
    """The value in that type. Only floating point is rounded."""
    if isinstance(value, np.bool_):
        value = bool(value)
    if dtype.startswith("float"):
        value = real_number(value, name)
        fits = not _LARGEST[dtype] < abs(value) < math.inf
    elif isinstance(value, int | np.integer):
        fits = _RANGES[dtype][0] <= int(value) <= _RANGES[dtype][1]
    else:
        raise TypeError(f"{name} is {type(value).__name__}, but must be an integer")
    if not fits:
        raise ValueError(f"{name} is {value}, which is beyond the range of {dtype}")
    return struct.pack(_STRUCT_CODES[dtype], value)


def as_struct(scalars: Iterable[bytes]) -> bytes:
    """The bytes of a C struct with those members."""
    packed = b""
    for member in scalars:
        packed += bytes(-len(packed) % len(member)) + member
    return packed


class ParameterPacker:
    """Makes the C struct of a stencil's parameters, for one type of first field."""

    def __init__(self, parameters: Sequence[Parameter], first_field: str) -> None:
        self._names = [one.name for one in parameters]
        self._dtypes = [one.dtype_for(first_field) for one in parameters]
        self._usual_types = [_USUAL_TYPES[np.dtype(one).kind] for one in self._dtypes]
        layout = "="  # which checks ranges, but does not align
        for code in map(_STRUCT_CODES.__getitem__, self._dtypes):
            layout += "x" * (-struct.calcsize(layout) % struct.calcsize(code)) + code
        self._pack = struct.Struct(layout).pack

    def pack(self, values: Mapping[str, object]) -> bytes:
        """One call of `struct` is several times faster than `scalar` for each value. So that is
        left for other types, and for explaining a mistake."""
        given = [values[name] for name in self._names]
        if all(map(operator.contains, self._usual_types, map(type, given))):
            try:
                return self._pack(*given)
            except (struct.error, OverflowError):
                pass
        return as_struct(map(scalar, given, self._dtypes, self._names))
