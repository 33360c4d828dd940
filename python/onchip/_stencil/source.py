"""Writes the CUDA C++ for one form of run: the user's text as functors, and the stencil's types."""

from collections.abc import Sequence
from typing import NamedTuple

from .._diagnostics import GENERATED
from .description import Description, Phase, Reach, Text
from .parameters import CPP_TYPES, read_as

WORK = "onchip_generated::onchip_work"


class Form(NamedTuple):
    """All that the kernels depend on, beside the description."""

    rank: int
    dtypes: tuple[str, ...]  # of the fields, the coefficients and the tables
    monitors: tuple[tuple[str, str], ...]  # "source" or "receiver", and the field
    stops: bool


def source_of(description: Description, form: Form) -> str:
    return _Writer(description, form).source()


def _listed(items: Sequence[str]) -> str:
    return ", ".join(items)


def _marked(label: str, code: str, end: str) -> str:
    """The compiler then reports the user's own lines. `end` closes the code within the user's file,
    so that an open bracket is reported there too."""
    return f'\n#line 1 "{label}"\n{code}\n{end}  // after the {label}\n#line 1 "{GENERATED}"\n'


class _Writer:
    """Every name of its own starts with `onchip`, which the user's cannot."""

    def __init__(self, description: Description, form: Form) -> None:
        self.of = description
        self.form = form
        self.cpp = dict(
            zip(description.inputs, map(CPP_TYPES.__getitem__, form.dtypes), strict=True)
        )
        self.parameters = {
            name: f"onchip::python::table_cells<{self.cpp[name]}>" for name in description.tables
        } | {one.name: CPP_TYPES[one.dtype_for(form.dtypes[0])] for one in description.parameters}

    def source(self) -> str:
        of = self.of
        members = "".join(f"  {cpp} {name};\n" for name, cpp in self.parameters.items())
        fields = [("" if name in of.written else "const ") + self.cpp[name] for name in of.fields]
        phases = [self._phase_type(k, phase) for k, phase in enumerate(of.phases)]
        monitors = [
            f"onchip::detail::{kind}_monitor<{of.fields.index(name)}, {self.cpp[name]}>"
            for kind, name in self.form.monitors
        ]
        stencil = (
            f"onchip::detail::description<{self.form.rank},\n"
            f"  onchip::detail::type_list<{_listed(fields)}>,\n  {_listed(phases)}>"
        )
        if of.listed.repeats:
            stencil = (
                f"onchip::detail::repeating<{_listed([stencil, *map(str, of.listed.lengths)])}>"
            )
        stop_functors, stop = self._stop_rule()
        has_halves = "float16" in self.form.dtypes
        return (
            ("#include <cuda_fp16.h>\n" if has_halves else "")
            + "#include <cuda/std/tuple>\n#include <stencil_prelude.cuh>\n"
            + f"using T = {CPP_TYPES[read_as(self.form.dtypes[0])]};"
            + _marked("preamble", of.preamble, "namespace onchip_generated {}")
            + "".join(map(_unless_defined, of.built_ins_used))
            + f"namespace onchip_generated {{\nstruct onchip_parameters {{\n{members}}};\n"
            + "".join(self._update(k, phase) for k, phase in enumerate(of.phases))
            + stop_functors
            + f"using onchip_stencil = {stencil};\n"
            + "using onchip_work = onchip::detail::stencil_work<"
            + f"{_listed(['onchip_stencil', stop, *monitors])}>;\n}}\n"
        )

    def _phase_type(self, index: int, phase: Phase) -> str:
        writes = [str(self.of.fields.index(name)) for name in phase.writes]
        array = "onchip::field" if self.form.rank == 2 else "onchip::volume"
        arguments = [
            f"{array}<const {self.cpp[name]}>"
            if name in self.of.neighbourhoods
            else f"onchip::pointwise_t<{self.cpp[name]}, {self.form.rank}>"
            for name in phase.coefficients
        ]
        parts = [
            f"onchip::writes_t<{_listed(writes)}>",
            f"onchip::shapes_t<{_listed([_shape_type(one) for one in phase.shapes])}>",
            f"onchip_update_{index}",
            "onchip_parameters",
            *arguments,
        ]
        return f"onchip::phase_t<{_listed(parts)}>"

    def _functor(
        self, name: str, result: str, phase: Phase, written: Sequence[str], body: str
    ) -> str:
        """`body` sees the arrays, the parameters and the position, and closes the function."""
        arrays = self.of.fields + phase.coefficients
        inputs = [
            f"[[maybe_unused]] const {self._input_type(one)} onchip_old_{one}" for one in arrays
        ]
        inputs.insert(
            len(self.of.fields), "[[maybe_unused]] const onchip_parameters& onchip_values"
        )
        first = f"onchip_old_{arrays[0]}"
        locals_ = [
            *(self._local(one, one in written) for one in arrays),
            f"const int x = {first}.x, y = {first}.y, z = {first}.z",
            f"const long long step = {first}.step",  # signed, so that `step - 30` can be negative
            *(_geometry(one, first) for one in self.of.geometry),
            *(f"const auto {one} = onchip_values.{one}" for one in self.parameters),
        ]
        return (
            f"struct {name} {{\n"
            f"  __device__ __forceinline__ {result} operator()({_listed(inputs)}) const {{\n"
            + "".join(f"    [[maybe_unused]] {one};\n" for one in locals_)
            + f"    {body}}};\n"
        )

    def _input_type(self, array: str) -> str:
        cell = self.cpp[array]
        return f"onchip::neighbourhood<{cell}>" if array in self.of.neighbourhoods else cell

    def _local(self, array: str, is_written: bool) -> str:
        if array not in self.of.neighbourhoods:
            return f"const auto {array} = onchip::detail::widened(onchip_old_{array})"
        kind = "onchip::python::written_cell" if is_written else "const onchip::python::read_cells"
        return f"{kind} {array}(onchip_old_{array})"

    def _update(self, index: int, phase: Phase) -> str:
        name, text = f"onchip_update_{index}", phase.text
        cells = [self.cpp[one] for one in phase.writes]
        if not text.assigns:
            return self._functor(name, cells[0], phase, (), _returning(text))
        # In a lambda, a plain `return` leaves the remaining cells as they are.
        body = "[&]() ONCHIP_INLINED -> void {" + _marked(text.label, text.code, ";}();")
        result = cells[0] if len(cells) == 1 else f"cuda::std::tuple<{_listed(cells)}>"
        parts = [f"static_cast<{self.cpp[one]}>({one}.next)" for one in phase.writes]
        body += f"    return {{{_listed(parts)}}};\n  }}\n"
        return self._functor(name, result, phase, phase.writes, body)

    def _stop_rule(self) -> tuple[str, str]:
        """The functors of the convergence check, and its type."""
        none = "onchip::detail::no_functor"
        if not self.form.stops:
            return "", none
        functors, terms = self._largest_change(), ["onchip_change"]
        if self.of.checks:
            functors = "".join(
                self._functor(
                    f"onchip_{one.label}", "double", self.of.phases[-1], (), _returning(one)
                )
                for one in self.of.checks
            )
            terms = [f"onchip::residual_t<onchip_{one.label}>" for one in self.of.checks]
        return functors, f"onchip::detail::stop_rule<{_listed([*terms, none][:2])}>"

    def _largest_change(self) -> str:
        fields = list(enumerate(self.of.fields))
        inputs = [
            f"[[maybe_unused]] {self.cpp[name]} onchip_{when}_{k}"
            for when in ("before", "after")
            for k, name in fields
        ]
        changes = [
            f"onchip::python::change_of(onchip_before_{k}, onchip_after_{k})"
            for k, name in fields
            if name in self.of.written
        ]
        return (
            f"struct onchip_change {{\n  __device__ double operator()({_listed(inputs)}) const {{\n"
            f"    return onchip::python::largest_change({_listed(changes)});\n  }}\n}};\n"
        )


def _geometry(name: str, cells: str) -> str:
    """A local for that member of a `neighbourhood`."""
    if name != "is_interior":
        return f"const int {name} = {cells}.{name}"
    call = f"{cells}.is_interior(onchip_margin)"
    return (
        f"const auto is_interior = [&](int onchip_margin = 1) ONCHIP_INLINED {{ return {call}; }}"
    )


def _unless_defined(name: str) -> str:
    """The update's own name would silently hide one from a header. A qualified lookup reaches the
    stand-in only if there is no other."""
    return (
        f"namespace onchip_absent {{ constexpr onchip::detail::no_functor {name}{{}}; }}\n"
        "using namespace onchip_absent;\n"
        f"static_assert(cuda::std::is_same_v<decltype(::{name}),\n"
        f"                                   decltype(onchip_absent::{name})>,\n"
        f'  "the preamble defines {name}, which the update has too. Rename yours");\n'
    )


def _returning(text: Text) -> str:
    """The text is an expression, unless it has a `return`."""
    return ("{" if text.returns else "{return") + _marked(text.label, text.code, ";}}")


def _shape_type(reach: Reach) -> str:
    return f"onchip::detail::shape_tag<{_listed([str(one).lower() for one in reach])}>"
