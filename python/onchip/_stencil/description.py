"""Finds which arrays each phase of a stencil reads and writes, and how far.

It only scans the text. A wrong guess cannot give a wrong result: a write that it misses does not
compile, and the C++ library raises an error for a read outside the shape.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._scalars import whole_number
from .parameters import Parameter, parse_parameters
from .repeats import PhaseList

MAX_RADIUS = 16
MAX_PLANES = 64

# An update has the first five, and `run` and `run_until` have the others as keywords.
_RESERVED = frozenset(
    ("x", "y", "z", "step", "T", "self", "steps", "max_steps", "tolerance", "norm", "every")
    + ("sources", "receivers", "first_step", "progress", "stream")
)

_POSITION = ("x", "y", "z", "step")

# An update has these too, unless the user has given the name to something else.
_GEOMETRY = ("width", "height", "depth", "is_interior")

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_OFFSET = r"\s*([-+]?\s*(?:0|[1-9][0-9]*))\s*"
_READ = re.compile(rf"\s*\({_OFFSET},{_OFFSET}(?:,{_OFFSET})?\)")
_ASSIGNMENT = re.compile(r"\s*[-+*/]?=(?!=)")
_CALL = re.compile(r"\s*\(")
_INDEX = re.compile(r"\s*\[")
_MACRO = re.compile(r"#\s*define\s+(\w+)(?:\\\n|.)*")
_BRACKETS = re.compile(r"\([^(){}]*\)|\{[^(){}]*\}")
_OPEN_SCOPE = re.compile(r'\bnamespace\b[^{};]*\{|\bextern\s*"C"\s*\{')
_ENUMERATION = re.compile(r"\benum\b(?!\s+(?:class|struct)\b)[^{};]*\{([^{}]*)\}")


class Reach(NamedTuple):
    """How far an array is read in each direction, as in the C++ struct of that name."""

    left: int = 0
    right: int = 0
    up: int = 0
    down: int = 0
    front: int = 0
    back: int = 0
    corners: bool = False

    @staticmethod
    def of(dx: int, dy: int, dz: int) -> "Reach":
        arms = (max(sign * offset, 0) for offset in (dx, dy, dz) for sign in (-1, 1))
        return Reach._make([*arms, (dx, dy, dz).count(0) < 2])

    @staticmethod
    def holding(each: Iterable["Reach"]) -> "Reach":
        return Reach._make(map(max, zip(Reach(), *each, strict=True)))

    @property
    def radius(self) -> int:
        return max(self[:6])


@dataclass(frozen=True)
class Text:
    """A piece of the user's code, and what it does with the arrays."""

    label: str  # its file name in the compiler's messages
    code: str
    mentions: frozenset[str]
    assigns: frozenset[str]
    calls: frozenset[str]  # the arrays that it reads with offsets
    unknown: frozenset[str]  # the arrays that it uses in any way but those two
    reaches: Mapping[str, Reach]  # of the reads whose offsets are literals
    returns: bool
    has_statements: bool
    has_depth: bool  # whether it reads along z

    @staticmethod
    def scan(label: str, code: object, names: Iterable[str]) -> "Text":
        if not isinstance(code, str) or not (bare := _COMMENT.sub(" ", code)).strip():
            raise TypeError(f"{label} is {code!r}, but must be a string of CUDA C++")
        mentions, assigns, calls, unknown = (set[str]() for _ in range(4))
        reaches: dict[str, Reach] = {}
        for name in names:
            for use in re.finditer(_use_of(name), bare):
                mentions.add(name)
                if _INDEX.match(bare, use.end()):
                    raise ValueError(
                        f"{label} has {name}[...], but {name} is read by offsets from the cell: "
                        f"{name}(dx, dy) or {name}(dx, dy, dz). Name a 1-D array in tables="
                    )
                if _CALL.match(bare, use.end()):
                    calls.add(name)
                if read := _READ.match(bare, use.end()):
                    if _ASSIGNMENT.match(bare, read.end()):
                        raise ValueError(f"{label} assigns to a read. Write '{name} = ...'")
                    offsets = (int("".join(part.split())) for part in read.groups("0"))
                    reaches[name] = Reach.holding([reaches.get(name, Reach()), Reach.of(*offsets)])
                else:
                    (assigns if _ASSIGNMENT.match(bare, use.end()) else unknown).add(name)
        widest = Reach.holding(reaches.values())
        return Text(
            label,
            code,
            frozenset(mentions),
            frozenset(assigns),
            frozenset(calls),
            frozenset(unknown),
            reaches,
            re.search(r"\breturn\b", bare) is not None,
            ";" in bare.strip().rstrip(";"),
            widest.front + widest.back != 0,
        )


@dataclass(frozen=True)
class Phase:
    text: Text
    writes: tuple[str, ...]
    shapes: tuple[Reach, ...]  # one for each field
    coefficients: tuple[str, ...]


class Description:
    """All that the constructor of `Stencil` says of its code."""

    def __init__(
        self,
        update: object,
        fields: str | Sequence[str],
        coefficients: str | Sequence[str],
        tables: str | Sequence[str],
        params: str,
        radius: int | Mapping[str, int] | None,
        corners: bool,
        residual: str | None,
        relative_to: str | None,
        preamble: str,
    ) -> None:
        self.fields = _names(fields, "fields")
        self.coefficients = _names(coefficients, "coefficients")
        self.tables = _names(tables, "tables")
        self.parameters: tuple[Parameter, ...] = parse_parameters(params)
        if not isinstance(preamble, str):
            raise TypeError(f"preamble is {preamble!r}, but must be a string of CUDA C++")
        self.preamble = preamble
        self.arrays = self.fields + self.coefficients
        self.inputs = self.arrays + self.tables
        names = [*self.inputs, *(one.name for one in self.parameters)]
        _check_names(names)
        taken = _global_names(preamble).union(names)
        self.geometry = tuple(name for name in _GEOMETRY if name not in taken)
        if not self.fields:
            raise ValueError("fields must name at least one array")
        self._declared = self._declared_shapes(radius, corners)

        self.listed = PhaseList(update, self.parameters)
        texts = [Text.scan(*one, self.arrays) for one in self.listed.labelled]
        if relative_to is not None and residual is None:
            raise ValueError("relative_to is the scale of a residual, so it needs residual=")
        self.checks = tuple(
            Text.scan(label, code, self.arrays)
            for label, code in (("residual", residual), ("relative_to", relative_to))
            if code is not None
        )
        self._texts = [*texts, *self.checks]
        code = _COMMENT.sub(" ", " ".join(text.code for text in self._texts))
        self.built_ins_used = tuple(
            name for name in (*_POSITION, *self.geometry) if re.search(_use_of(name), code)
        )
        # A coefficient that is never given offsets is a value, and needs no halo.
        self.neighbourhoods = frozenset(self._declared).union(
            self.fields, *(text.calls for text in self._texts)
        )
        # A residual takes the arguments of the last phase.
        self.phases = tuple(
            self._phase(text, self.checks if text is texts[-1] else ()) for text in texts
        )
        self.written = frozenset(name for phase in self.phases for name in phase.writes)
        self.planes = self.fields + tuple(name for one in self.phases for name in one.coefficients)
        if len(self.planes) > MAX_PLANES:
            raise ValueError(f"fields and coefficients come to more than {MAX_PLANES} arrays")

    def check_rank(self, rank: int, name: str) -> None:
        if rank not in (2, 3):
            raise ValueError(f"{name} is {rank}-D, but a stencil is 2-D or 3-D")
        for text in self._texts:
            if rank == 2 and text.has_depth:
                raise ValueError(f"{text.label} reads along z, but {name} is 2-D")
        for phase in self.phases:
            widest = Reach.holding(phase.shapes)
            if rank == 3 and widest.corners and widest.radius > 4:
                raise ValueError(
                    f"{phase.text.label} reads corners, so in 3-D it may reach only 4 cells"
                )

    def check_convergence(self) -> None:
        if not self.checks and self.listed.repeats:
            raise ValueError("phases repeat, so run_until needs residual=")
        if not self.checks and sum(len(one.writes) for one in self.phases) != len(self.written):
            raise ValueError("two phases write one field, so run_until needs residual=")

    def _declared_shapes(self, radius: object, corners: bool) -> dict[str, Reach]:
        if radius is None:
            if corners:
                raise ValueError("corners says what radius includes, so it needs radius=")
            return {}
        radii = radius if isinstance(radius, Mapping) else dict.fromkeys(self.fields, radius)
        for name in radii:
            if name not in self.arrays:
                raise ValueError(f"radius names {name!r}, which is no field or coefficient")
        return {
            name: Reach._make([whole_number(one, "radius", 0, MAX_RADIUS)] * 6 + [bool(corners)])
            for name, one in radii.items()
        }

    def _phase(self, text: Text, checks: Sequence[Text]) -> Phase:
        for name in text.assigns.intersection(self.coefficients):
            raise ValueError(f"{text.label} assigns to {name}, which is a coefficient")
        writes = tuple(name for name in self.fields if name in text.assigns)
        is_one_value = len(self.fields) == 1 and (text.returns or not text.has_statements)
        if not writes and not is_one_value:
            example = f"{self.fields[0]} = {self.fields[0]}(0,0) + ...;"
            raise ValueError(f"{text.label} must assign to a field, as in '{example}'")
        # A macro of the preamble may use a coefficient too.
        in_preamble = set(re.findall(r"\w+", self.preamble))
        used = in_preamble.union(*(one.mentions for one in (text, *checks)))
        coefficients = tuple(name for name in self.coefficients if name in used)
        shapes = [self._reach(text, name) for name in self.fields]
        # A coefficient may be read wherever some field may, so the first field may have to widen.
        others = [self._reach(text, name) for name in coefficients]
        if Reach.holding(shapes + others) != Reach.holding(shapes):
            shapes[0] = Reach.holding([shapes[0], *others])
        if Reach.holding(shapes).radius > MAX_RADIUS:
            raise ValueError(f"{text.label} reads further than {MAX_RADIUS} cells")
        return Phase(text, writes or self.fields, tuple(shapes), coefficients)

    def _reach(self, text: Text, name: str) -> Reach:
        if name not in self.neighbourhoods:
            return Reach()
        is_declared = name in self._declared or (name in self.coefficients and self._declared)
        if name in text.unknown and not is_declared:
            raise ValueError(
                f"{text.label} uses {name} other than with literal offsets. Its own cell is "
                f"{name}(0,0). For a loop or a function, say how far it reads with radius="
            )
        return Reach.holding([text.reaches.get(name, Reach()), self._declared.get(name, Reach())])


def _use_of(name: str) -> str:
    """A pattern for the name where it is no member."""
    return rf"(?<![\w.])(?<!->)(?<!::){name}\b"


def _global_names(preamble: str) -> set[str]:
    """The words outside all brackets, which include all that the preamble defines for the update,
    and exclude the parameters and locals of its functions."""
    text = _MACRO.sub(r"\1", _COMMENT.sub(" ", preamble))
    text, count = _OPEN_SCOPE.sub(" ", _ENUMERATION.sub(r" \1 ", text)), 1
    while count:
        text, count = _BRACKETS.subn(" ", text)
    return set(re.findall(r"\w+", text))


def _names(given: object, what: str) -> tuple[str, ...]:
    if isinstance(given, str):
        return tuple(given.replace(",", " ").split())
    if not isinstance(given, list | tuple) or not all(isinstance(one, str) for one in given):
        raise TypeError(f"{what} is {type(given).__name__}, but must be names, such as 'u, v'")
    return tuple(given)


def _check_names(names: Sequence[str]) -> None:
    for name in names:
        if not (name.isascii() and name.isidentifier()):
            raise ValueError(f"{name!r} cannot name an array or a parameter")
        if name in _RESERVED or name.startswith("onchip"):
            raise ValueError(f"the name {name!r} is taken: choose another")
        if names.count(name) > 1:
            raise ValueError(f"two of the arrays and parameters are named {name!r}")
