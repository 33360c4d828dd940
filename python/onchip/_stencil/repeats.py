"""`repeat`, and the phases of an update that has some."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._scalars import whole_number
from .parameters import Parameter

MAX_PHASES = 8
MAX_COUNT = 65536


@dataclass(frozen=True)
class Repeat:
    """What `repeat` returns."""

    count: int | str
    phases: tuple[str, ...]


def repeat(count: int | str, *phases: str) -> Repeat:
    """Runs those phases in turn, `count` times in each step of a `Stencil`.

    `count` is from 1 to 65,536, or the name of an integer in `params`, which each run then gives.
    """
    if not isinstance(count, str):
        count = whole_number(count, "the count of a repeat", 1, MAX_COUNT)
    if any(isinstance(one, Repeat) for one in phases):
        raise TypeError("a repeat holds phases, and no other repeat")
    if not phases or not all(isinstance(one, str) for one in phases):
        raise TypeError("repeat takes a count and then one phase or more, as separate strings")
    return Repeat(count, phases)


class PhaseList:
    """The phases of an update in order, and how often each runs in a step."""

    def __init__(self, update: object, parameters: Sequence[Parameter]) -> None:
        is_list = isinstance(update, list | tuple)
        parts = update if isinstance(update, list | tuple) else [update]
        # As for the C++ `repeating`: the number of phases in each repeat, and a 0 for any other.
        self.lengths = tuple(len(one.phases) if isinstance(one, Repeat) else 0 for one in parts)
        self.repeats = any(self.lengths)
        self.labelled: list[tuple[str, object]] = []
        self._counts: list[int | str] = []
        for k, part in enumerate(parts):
            label = f"update[{k}]" if is_list else "update"
            if isinstance(part, Repeat):
                self.labelled += [(f"{label}[{i}]", code) for i, code in enumerate(part.phases)]
                self._counts += [part.count] * len(part.phases)
            else:
                self.labelled.append((label, part))
                self._counts.append(1)
        if not 1 <= len(self._counts) <= MAX_PHASES:
            raise ValueError(
                f"update has {len(self._counts)} phases, but must have from 1 to {MAX_PHASES}"
            )
        integers = [one.name for one in parameters if "int" in one.dtype]
        for count in self._counts:
            if isinstance(count, str) and count not in integers:
                raise ValueError(
                    f"the count of a repeat is {count!r}, but params has no such integer"
                )
        self._ones = None if self.repeats else array("q", [1] * len(self._counts))

    def counts(self, values: Mapping[str, object]) -> "array[int]":
        """For a run with those parameters."""
        return self._ones or array(
            "q",
            (
                whole_number(values[one], one, 1, MAX_COUNT) if isinstance(one, str) else one
                for one in self._counts
            ),
        )
