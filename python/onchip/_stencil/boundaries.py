"""The boundary conditions of a stencil."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from .._scalars import real_number
from .parameters import as_struct, scalar

Value: TypeAlias = float | Mapping[str, float]
Side: TypeAlias = str | tuple[str, Value]
Boundary: TypeAlias = Side | Mapping[str, Side]

# Both are in the order of the C++ enumerations.
_KINDS = ("fixed", "clamped", "periodic", "mirrored")
_SIDES = ("left", "right", "top", "bottom", "front", "back")
_AXES = {"x": _SIDES[0:2], "y": _SIDES[2:4], "z": _SIDES[4:6]}


class Boundaries:
    def __init__(self, boundary: Boundary, fields: Sequence[str]) -> None:
        self._fields = fields
        self._is_by_side = isinstance(boundary, Mapping)
        self._sides: dict[str, tuple[str, dict[str, float]]] = {}
        given = boundary if isinstance(boundary, Mapping) else dict.fromkeys(_AXES, boundary)
        for key, side in given.items():
            if key not in _AXES and key not in _SIDES:
                keys = ", ".join([*_AXES, *_SIDES])
                raise ValueError(f"boundary has the key {key!r}, but its keys are among {keys}")
            for name in _AXES.get(key, [key]):
                if name in self._sides:
                    raise ValueError(f"boundary gives the {name} side twice")
                self._sides[name] = self._parse(side)
        self.check_rank(3 if self._sides.keys() & _AXES["z"] else 2)
        kinds = [self._sides.get(name, ("fixed", {}))[0] for name in _SIDES]
        for low in (0, 2, 4):
            if (kinds[low] == "periodic") != (kinds[low + 1] == "periodic"):
                sides = " and ".join(_SIDES[low : low + 2])
                raise ValueError(f"boundary makes only one of {sides} periodic")
        self.kinds = array("q", map(_KINDS.index, kinds))
        self.periodic = [kind == "periodic" for kind in kinds[::2]]  # for x, y and z

    def check_rank(self, rank: int) -> None:
        for axis, sides in list(_AXES.items())[:rank]:
            missing = [name for name in sides if name not in self._sides]
            if missing:
                key = axis if len(missing) == 2 else missing[0]
                raise ValueError(f"boundary says nothing of the {missing[0]} side. Add {key!r}")
        if self._is_by_side and len(self._sides) > 2 * rank:
            raise ValueError("boundary has a front and a back, but the fields have 2 dimensions")

    def fixed_values(self, dtypes: Sequence[str]) -> bytes:
        """The C++ `fixed_values` of each field."""
        values = [self._sides.get(name, ("", {}))[1] for name in _SIDES]
        return as_struct(
            scalar(one.get(name, 0), dtype, "boundary's value")
            for name, dtype in zip(self._fields, dtypes, strict=True)
            for one in values
        )

    def _parse(self, side: object) -> tuple[str, dict[str, float]]:
        if isinstance(side, str) and side in _KINDS:
            return side, {}
        if not (isinstance(side, tuple | list) and len(side) == 2 and side[0] == "fixed"):
            kinds = ", ".join(map(repr, _KINDS))
            raise ValueError(f"boundary has {side!r}, but a side is {kinds} or ('fixed', value)")
        value: Any = side[1]
        values = dict(value) if isinstance(value, Mapping) else dict.fromkeys(self._fields, value)
        for name, one in values.items():
            if name not in self._fields:
                raise ValueError(f"boundary has a value for {name!r}, which is no field")
            real_number(one, "boundary's value")
        return "fixed", values
