"""What `Stencil` makes of its text and its arguments, which needs no GPU."""

import numpy as np
import pytest
from stencil_forms import (
    HEAT,
    MIXED,
    MIXED_TYPES,
    POISSON,
    REPEATING,
    STAGGERED,
    TABLE_TYPES,
    TABLES,
    WAVE,
)

import onchip
from onchip._stencil.description import Reach
from onchip._stencil.parameters import CPP_TYPES, ParameterPacker, parse_parameters, read_as

FORMS = {
    "run": lambda: HEAT.compile("float32", 2, 90),
    "change": lambda: HEAT.compile("float64", 2, 75, until=True),
    "residual": lambda: POISSON.compile("float64", 2, 80, until=True),
    "phases": lambda: STAGGERED.compile("int32", 2, 90, sources=["e"], receivers=["hx"]),
    "repeat": lambda: REPEATING.compile("int32", 3, 90),
    "volume": lambda: WAVE.compile("int32", 3, 90, sources=["u"], receivers=["u"]),
    "types": lambda: MIXED.compile(MIXED_TYPES, 2, 120, until=True),
    "tables": lambda: TABLES.compile({"u": "float32", **TABLE_TYPES}, 2, 90, until=True),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form_compiles_into_the_cache(name, tmp_path, monkeypatch):
    monkeypatch.setenv("ONCHIP_CACHE_DIR", str(tmp_path))
    FORMS[name]()
    (stored,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert stored.stat().st_size > 10_000


@pytest.mark.parametrize(
    ("keywords", "place", "line"),
    [
        ({"update": "float a = 1;\nu = u(0,0) + kk;"}, "update(2)", "u = u(0,0) + kk;"),
        ({"update": ["u = 1;", "u = 2 +* 3;"]}, "update[1](1)", "u = 2 +* 3;"),
        ({"update": ["u = 1;", onchip.repeat(2, "u = kk;")]}, "update[1][0](1)", "u = kk;"),
        ({"update": "u(0,0)", "preamble": "\n\nint f() {"}, "preamble(4)", "after the preamble"),
        ({"update": "u(0,0)", "residual": "u(0,0) - b"}, "residual(1)", "u(0,0) - b"),
        ({"update": "if (x > 0) return u(-1,0);"}, "update(2)", "missing return"),
        ({"update": "(u(0,0) + 1"}, "update(2)", 'expected a ")"'),
    ],
)
def test_a_compile_error_shows_the_users_line(keywords, place, line):
    with pytest.raises(onchip.CompileError) as caught:
        onchip.Stencil(**keywords).compile("float32", 2, 90, until="residual" in keywords)
    assert str(caught.value).startswith(place)
    assert line in str(caught.value)


def test_a_header_of_the_users_is_read_again(tmp_path):
    header = tmp_path / "rate.h"
    arguments = {"update": "rate * u(0,0)", "preamble": f'#include "{header}"'}
    header.write_text("constexpr float rate = 2;")
    onchip.Stencil(**arguments).compile("float16", 2, 90)
    header.write_text("#error changed")
    with pytest.raises(onchip.CompileError, match="changed"):
        onchip.Stencil(**arguments).compile("float16", 2, 90)


@pytest.mark.parametrize("name", ["depth", "step"])
def test_a_name_from_a_header_is_not_silently_hidden(tmp_path, name):
    header = tmp_path / "sea.h"
    header.write_text(f"constexpr float {name} = 50;")
    stencil = onchip.Stencil(f"u(0,0) + {name} + width", preamble=f'#include "{header}"')
    with pytest.raises(onchip.CompileError, match=f"the preamble defines {name}"):
        stencil.compile("float32", 2, 90)


def test_a_parameter_without_a_type_has_that_of_the_one_before():
    stencil = onchip.Stencil("u(0,0)", params="const double dx, dy, unsigned int n, m, T k")
    assert dict(stencil._of.parameters) == {
        "dx": "float64",
        "dy": "float64",
        "n": "uint32",
        "m": "uint32",
        "k": "T",
    }


@pytest.mark.parametrize(
    ("keywords", "taken"),
    [
        ({"coefficients": "depth", "params": "int width"}, {"depth", "width"}),
        (
            {"preamble": "constexpr int width = 5; bool is_interior(int depth);"},
            {"width", "is_interior"},
        ),
        ({"preamble": "#define height \\\n width\nenum { depth = 3 };"}, {"height", "depth"}),
        ({"preamble": "namespace { constexpr float depth = 50; }"}, {"depth"}),
        ({"preamble": "int f(int width) { int depth = g(width); } // height"}, set()),
    ],
)
def test_the_users_names_hide_the_sizes(keywords, taken):
    seen = onchip.Stencil("u(0,0)", **keywords)._of.geometry
    assert {"width", "height", "depth", "is_interior"} - set(seen) == taken


@pytest.mark.parametrize("dtype", CPP_TYPES)
@pytest.mark.parametrize("one", [1, True, np.int8(1), np.int64(1)])
def test_parameters_are_laid_out_as_in_c(dtype, one):
    packer = ParameterPacker(parse_parameters("uint8 a, T b, int16 c, double d"), dtype)
    members = np.dtype(f"u1, {read_as(dtype)}, i2, f8", align=True)
    packed = packer.pack({"a": 200, "b": one, "c": -3, "d": 0.1})
    assert np.frombuffer(packed, members).item() == (200, 1, -3, 0.1)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("bool", 2), ("uint8", 256), ("uint64", -1), ("int32", np.int64(2**31)), ("float32", 1e39)],
)
def test_a_parameter_must_fit_its_type(dtype, value):
    with pytest.raises(ValueError, match="k is .* beyond the range"):
        ParameterPacker(parse_parameters("T k"), dtype).pack({"k": value})


def test_each_field_gets_the_shape_of_its_own_reads():
    stencil = onchip.Stencil(
        "u = u( -2, 0) + v(0,+1) + w(1,1) + s.v; // v = v(9,9)\n /* w = 1 */ w(0,0) == 2;",
        fields="u v w",
    )
    (phase,) = stencil._of.phases
    assert phase.writes == ("u",)
    assert phase.shapes == (Reach(left=2), Reach(down=1), Reach(right=1, down=1, corners=True))


def test_a_literal_offset_reaches_past_the_radius():
    (phase,) = onchip.Stencil("u(3, 0) + u(x % 2, 0)", radius=1)._of.phases
    assert (phase.shapes[0].left, phase.shapes[0].right) == (1, 3)


@pytest.mark.parametrize(
    ("kind", "message", "keywords"),
    [
        (TypeError, "update is None", {"update": None}),
        (TypeError, "update is '// u'", {"update": "// u"}),
        (ValueError, "update has 9 phases", {"update": ["u(0,0)"] * 9}),
        (ValueError, "update has 9 phases", {"update": onchip.repeat(2, *["u(0,0)"] * 9)}),
        (ValueError, "no such integer", {"update": onchip.repeat("k", "0"), "params": "float k"}),
        (ValueError, r"u\(0,0\).*radius=", {"update": "2 * u"}),
        (ValueError, "radius=", {"update": "u(x % 2, 0)"}),
        (ValueError, "further than 16", {"update": "u(17, 0)"}),
        (ValueError, "radius is 17", {"radius": 17}),
        (ValueError, "radius names 'v'", {"radius": {"v": 1}}),
        (ValueError, "needs radius=", {"corners": True}),
        (ValueError, "must assign", {"fields": "u, v"}),
        (ValueError, "must assign", {"update": "float a = u(1,0); 2 * a"}),
        (ValueError, "assigns to a read", {"update": "u(0,0) += u(1,0);"}),
        (ValueError, "assigns to c", {"update": "c = 1;", "coefficients": "c"}),
        (ValueError, r"has c\[...\].*tables=", {"update": "c [step]", "coefficients": "c"}),
        (ValueError, r"has u\[...\].*u\(dx, dy, dz\)", {"update": "u[0,0,1]"}),
        (ValueError, "named 'u'", {"tables": "u"}),
        (ValueError, "'step' is taken", {"tables": "step"}),
        (ValueError, "fields must name", {"fields": ""}),
        (ValueError, "'u.1' cannot name", {"fields": ["u.1"]}),
        (ValueError, "'x' is taken", {"params": "float x"}),
        (ValueError, "'steps' is taken", {"params": "int steps"}),
        (ValueError, "named 'u'", {"coefficients": "u"}),
        (ValueError, "params has 'k'", {"params": "k"}),
        (ValueError, "params has 'const'", {"params": "const"}),
        (ValueError, r"params has 'float \*p'.*tables=", {"params": "float *p"}),
        (ValueError, "params has 'int'", {"params": "float k, int"}),
        (ValueError, "params has 'const n'", {"params": "float k, const n"}),
        (ValueError, "needs residual=", {"relative_to": "1"}),
        (ValueError, "boundary has 'open'", {"boundary": "open"}),
        (ValueError, r"boundary has \('clamped', 1\)", {"boundary": ("clamped", 1)}),
        (ValueError, "the key 'north'", {"boundary": {"north": "fixed"}}),
        (ValueError, "nothing of the top side. Add 'y'", {"boundary": {"x": "fixed"}}),
        (ValueError, "right side. Add 'right'", {"boundary": {"left": "fixed", "y": "fixed"}}),
        (ValueError, "left side twice", {"boundary": {"x": "fixed", "left": "fixed"}}),
        (ValueError, "a value for 'v'", {"boundary": ("fixed", {"v": 1})}),
        (
            ValueError,
            "only one of left and right",
            {"boundary": {"left": "periodic", "right": "fixed", "y": "fixed"}},
        ),
    ],
)
def test_a_bad_description_is_explained(kind, message, keywords):
    with pytest.raises(kind, match=message):
        onchip.Stencil(**{"update": "u(0,0)", **keywords})


def test_a_volume_needs_a_boundary_for_z():
    stencil = onchip.Stencil("u(0,0,1)", boundary={"x": "periodic", "y": "fixed"})
    with pytest.raises(ValueError, match="nothing of the front side. Add 'z'"):
        stencil.compile("float32", 3, 90)


def source(u, points=((1, 1),), **more):
    return onchip.inject(points, u[:, 0] + 0, **more)


LOOKUP = onchip.Stencil("t[x]", tables="t")

RUN_ERRORS = [
    (TypeError, r"takes the arrays \(u\), but got 2", lambda u: HEAT.run(u, u, k=1)),
    (TypeError, "u is a NumPy array", lambda u: HEAT.run(np.ones((4, 4)), k=1)),
    (TypeError, "k is missing", lambda u: HEAT.run(u)),
    (TypeError, "kk is not among", lambda u: HEAT.run(u, k=1, kk=1)),
    (TypeError, "k is str", lambda u: HEAT.run(u, k="1")),
    (TypeError, "k is .*must be a real number", lambda u: HEAT.run(u, k=u)),
    (ValueError, "k is 1e.300", lambda u: HEAT.run(u, k=1e300)),
    (TypeError, "k is float, but must be an integer", lambda u: HEAT.run(u > 0, k=0.5)),
    (TypeError, "u is complex64", lambda u: HEAT.run(u * 1j, k=1)),
    (ValueError, "u is 1-D", lambda u: HEAT.run(u[0], k=1)),
    (ValueError, "steps is -1", lambda u: HEAT.run(u, steps=-1, k=1)),
    (TypeError, "steps is 1000.0", lambda u: HEAT.run(u, steps=1e3, k=1)),
    (ValueError, "steps is 2,", lambda u: HEAT.run(u, steps=2, first_step=2**32 - 2, k=1)),
    (TypeError, "progress must be", lambda u: HEAT.run(u, progress=True, k=1)),
    (
        ValueError,
        "norm is 'max'.*'maximum'",
        lambda u: HEAT.run_until(u, tolerance=1, max_steps=1, norm="max"),
    ),
    (ValueError, "tolerance is nan", lambda u: HEAT.run_until(u, tolerance=np.nan, max_steps=1)),
    (ValueError, "reads along z", lambda u: onchip.Stencil("u(0,0,1)").run(u)),
    (ValueError, r"f has the shape \(3, 6\)", lambda u: POISSON.run(u, f=u[1:] + 0)),
    (TypeError, "f is float", lambda u: POISSON.run(u, f=1.0)),
    (ValueError, "f and u share memory", lambda u: POISSON.run(u, f=u)),
    (TypeError, "t is missing", lambda u: LOOKUP.run(u)),
    (TypeError, "t is list", lambda u: LOOKUP.run(u, t=[1.0])),
    (TypeError, "t is complex64", lambda u: LOOKUP.run(u, t=u[0] * 1j)),
    (ValueError, r"t has the shape \(4, 6\), but a table", lambda u: LOOKUP.run(u, t=u + 0)),
    (ValueError, r"t has the shape \(0,\)", lambda u: LOOKUP.run(u, t=u[0, :0])),
    (ValueError, "t overlaps u", lambda u: LOOKUP.run(u, t=u[3, 5:])),
    (
        ValueError,
        "t overlaps the traces",
        lambda u: LOOKUP.run(u[:2], t=u[3, 1:], receivers=onchip.record((0, 0), u[3])),
    ),
    (TypeError, "sources must be", lambda u: HEAT.run(u, k=1, sources=[(1, 1)])),
    (TypeError, "receivers must be", lambda u: HEAT.run(u, k=1, receivers=source(u))),
    (ValueError, "the field 'v'", lambda u: HEAT.run(u, k=1, sources=source(u, field="v"))),
    (ValueError, "point outside u", lambda u: HEAT.run(u, k=1, sources=source(u, [(1, 5)]))),
    (ValueError, "signals of sources", lambda u: HEAT.run(u, k=1, sources=source(u, [(1, 1)] * 2))),
    (TypeError, "points is float64", lambda u: source(u, [(0.5, 1)])),
    (ValueError, "points has a coordinate", lambda u: source(u, [(-1, 1)])),
    (
        ValueError,
        r"traces of receivers\[0\] have the shape \(4,\), but need \(5 or more, 1\)",
        lambda u: HEAT.run(u, steps=5, k=1, receivers=onchip.record((1, 1), u[:, 0] + 0)),
    ),
]


@pytest.mark.parametrize(("kind", "message", "call"), RUN_ERRORS, ids=[e[1] for e in RUN_ERRORS])
def test_a_bad_argument_is_named_and_changes_nothing(anywhere, kind, message, call):
    values = np.arange(24, dtype=np.float32).reshape(4, 6)
    u = anywhere.put(values)
    with pytest.raises(kind, match=message):
        call(u)
    assert (anywhere.get(u) == values).all()


def test_a_bad_repeat_is_refused(anywhere):
    for count in 0, 65537:
        with pytest.raises(ValueError, match=f"the count of a repeat is {count}"):
            onchip.repeat(count, "u(0,0)")
    for phases in (), (["u(0,0)"],):
        with pytest.raises(TypeError, match="one phase or more"):
            onchip.repeat(2, *phases)
    with pytest.raises(TypeError, match="no other repeat"):
        onchip.repeat(2, onchip.repeat(2, "u(0,0)"))
    fields = [anywhere.put(np.zeros((4, 4), np.int32)) for _ in range(3)]
    with pytest.raises(ValueError, match="sweeps is 0"):
        REPEATING.run(*fields, sweeps=0)
    with pytest.raises(ValueError, match="phases repeat.*residual="):
        REPEATING.run_until(*fields, sweeps=2, tolerance=0, max_steps=1)


def test_a_written_field_cannot_be_broadcast(anywhere):
    with pytest.raises(ValueError, match="u is written"):
        HEAT.run(anywhere.broadcast(anywhere.put(np.ones(6)), (4, 6)), k=1)


@pytest.mark.parametrize("plan", ["", "fast", "streamed, 16 x 16", "per_step\0", None])
def test_a_bad_plan_is_refused_at_once(plan):
    stencil = onchip.Stencil("u(0,0)")
    stencil.set_plan("streamed, 16 x 15 threads with 8 x 8 cells each, 20 steps a round\n")
    with pytest.raises(TypeError if plan is None else ValueError, match="plan is"):
        stencil.set_plan(plan)
    assert stencil.plan() is None
