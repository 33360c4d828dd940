"""Stencils that the tests both compile without a GPU and run on one."""

import onchip

HEAT = onchip.Stencil(
    "u(0,0) + k*(u(-1,0) + u(1,0) + u(0,-1) + u(0,1) - 4*u(0,0))", params="T k", boundary="clamped"
)

# Integers, so that NumPy's result is exact. The second phase sees what the first has written.
STAGGERED = onchip.Stencil(
    [
        "hx -= e(0,1) - e(0,0);  hy += e(1,0) - e(0,0);",
        "e += c * (hy(0,0) - hy(-1,0) - hx(0,0) + hx(0,-1)) + d(1,0);",
    ],
    fields="e, hx, hy",
    coefficients="c, d",
)

# An inner iteration between two other phases. It reads no third axis, but runs in a volume too.
REPEATING = onchip.Stencil(
    [
        "b = u(1,0) + step;",
        onchip.repeat("sweeps", "p = p(-1,0) + p(0,1) - b(0,0);", "if (x == 0) p = p(1,0);"),
        "u -= p(0,-1);",
    ],
    fields="u, p, b",
    params="int sweeps",
    boundary="clamped",
)

WAVE = onchip.Stencil(
    """int sum = 0;
    for (int k = 1; k <= 2; ++k) sum += arms(u, k);
    u = speed * sum - before(0,0,0);
    before = u(0,0,0);""",
    fields="u, before",
    coefficients="speed",
    radius={"u": 2},
    boundary="periodic",
    preamble="""__device__ T arms(onchip::neighbourhood<T> f, int k) {
      return f(k,0,0) + f(-k,0,0) + f(0,k,0) + f(0,-k,0) + f(0,0,k) + f(0,0,-k);
    }""",
)

POISSON = onchip.Stencil(
    "(u(-1,0) + u(1,0) + u(0,-1) + u(0,1) + f) / 4",
    coefficients="f",
    residual="u(-1,0) + u(1,0) + u(0,-1) + u(0,1) + f - 4*u(0,0)",
    relative_to="f",
)

MIXED = onchip.Stencil(
    """if (x == 0) return;
    a = b(0,0) + small;  b = c(0,0) + y;  c = d(0,0) * big;  d = e(0,0) + (step - 5);
    e = a(-1,0) * ratio;""",
    fields="a b c d e",
    params="uint8 small, long long big, double ratio",
)
MIXED_TYPES = {"a": "uint8", "b": "int16", "c": "int64", "d": "float64", "e": "float16"}

# Each table has another type, and is read by an update, a function or a residual.
TABLES = onchip.Stencil(
    "if (is_interior()) u += at(sigma, x) * gain[kind[y]] + k; else u = fict[step];",
    tables="fict, sigma, kind, gain",
    params="uint8 k",
    residual="u(0,0) - sigma[sigma.size() - 1] * (width + height + depth)",
    preamble="template <class Table> __device__ T at(Table table, int i) { return table[i]; }",
)
TABLE_TYPES = {"fict": "float64", "sigma": "float16", "kind": "bool", "gain": "int16"}
