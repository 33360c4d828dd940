"""The array functions give NumPy's results, for any type, shape and strides."""

import numpy as np
import pytest
from frameworks import LAYOUTS
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

import onchip

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
integers, floats = st.sampled_from(INTEGERS), st.sampled_from(FLOATS)
reals = st.one_of(integers, floats)
shapes = array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=7)
layouts = st.sampled_from(LAYOUTS)
thoroughly = settings(max_examples=300)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_same(gpu, got, wanted):
    assert_array_equal(gpu.get(got), np.asarray(wanted), strict=True)


def moderate(dtype):
    if dtype in FLOATS:
        return st.floats(-100, 100, width=np.dtype(dtype).itemsize * 8, allow_subnormal=False)
    return st.integers(max(np.iinfo(dtype).min, -100), 100)


@thoroughly
@given(st.data(), layouts, layouts, st.sampled_from(["raise", "wrap", "clip"]))
def test_take(gpu, data, first, second, mode):
    a = data.draw(arrays(reals | st.sampled_from(["bool", "complex64", "complex128"]), shapes))
    dtype = data.draw(integers)
    indices = data.draw(arrays(dtype, shapes, elements=moderate(dtype).map(lambda i: i // 9)))
    axis = data.draw(st.none() | st.integers(-a.ndim, a.ndim - 1) if a.ndim else st.none())
    assume(a.size or mode != "wrap")  # for which NumPy may never return
    arguments = gpu.put(a, first), gpu.put(indices, second), axis
    try:
        wanted = np.take(a, indices.astype(np.int64), axis, mode=mode)
    except IndexError:
        with pytest.raises(IndexError):
            onchip.take(*arguments, mode=mode)
    else:
        assume(a.size or mode != "raise")  # NumPy checks no index for some empty arrays
        assert_same(gpu, onchip.take(*arguments, mode=mode), wanted)


@pytest.mark.parametrize("index_type", ["uint8", "int16", "uint16", "int32", "int64"])
@pytest.mark.parametrize("entry", ["u1", "i2", "3u1", "f4", "f8", "3f4", "4f4", "5f4"])
def test_take_of_many_indices(gpu, index_type, entry):
    random = np.random.default_rng(1)
    dtype = np.dtype(entry)
    table = random.integers(0, 200, (5000, *dtype.shape)).astype(dtype.base)
    indices = random.integers(-6000, 6000, 1_500_001).astype(index_type)
    for mode in ("wrap", "clip"):
        got = onchip.take(gpu.put(table), gpu.put(indices, "offset"), 0, mode=mode)
        assert_same(gpu, got, table.take(indices, 0, mode=mode))


def test_take_with_the_largest_indices(gpu):
    table, indices = np.arange(7.0), np.array([-(2**63), 2**63 - 1, 2**32, -(2**32)])
    arguments = gpu.put(table), gpu.put(indices)
    assert_same(gpu, onchip.take(*arguments, mode="wrap"), table[indices % 7])
    assert_same(gpu, onchip.take(*arguments, mode="clip"), table[[0, 6, 6, 0]])
    with pytest.raises(IndexError, match="4294967296.*7 entries"):
        onchip.take(arguments[0], arguments[1][2:3])


def test_an_index_error_leaves_out_as_it_was(gpu):
    out = gpu.put(np.zeros(3))
    with pytest.raises(IndexError, match="indices has 5"):
        onchip.take(gpu.put(np.ones(5)), gpu.put([0, 5, -5]), out=out)
    assert_same(gpu, out, np.zeros(3))


@thoroughly
@given(
    arrays(reals, st.integers(0, 40)),
    arrays(reals, shapes),
    st.sampled_from(["left", "right"]),
    st.booleans(),
    layouts,
)
def test_searchsorted(gpu, a, v, side, prepared, layout):
    a = np.sort(a)
    edges = onchip.SortedTable(gpu.put(a, layout)) if prepared else gpu.put(a, layout)
    wanted = np.searchsorted(a, v, side)
    assert_same(gpu, onchip.searchsorted(edges, gpu.put(v, layout), side), wanted)
    got = onchip.searchsorted(edges, gpu.put(v), side, dtype=np.int32)
    assert_same(gpu, got, np.int32(wanted))


def test_searchsorted_with_a_sorter(gpu):
    a, v = np.array([3.0, 1, 2, 5]), np.array([0, 2.5, 9])
    got = onchip.searchsorted(gpu.put(a), gpu.put(v), sorter=gpu.put(a.argsort()))
    assert_same(gpu, got, [0, 2, 4])


@pytest.mark.parametrize("size", [5, 4095, 100_000])
def test_values_out_of_order_give_some_position_and_spare_the_process(gpu, size):
    random = np.random.default_rng(2)
    a, v = gpu.put(random.normal(size=size)), gpu.put(random.normal(size=4_000_000))
    positions = gpu.get(onchip.searchsorted(a, v))
    assert 0 <= positions.min() and positions.max() <= size
    assert gpu.get(onchip.interp(v, a, a)).shape == positions.shape


@thoroughly
@given(st.data(), st.integers(1, 12), st.booleans(), layouts)
def test_interp(gpu, data, size, prepared, layout):
    xp = np.sort(data.draw(arrays(reals, size, elements={"allow_nan": False}, unique=True)))
    assume(np.unique(xp.astype(float)).size == size)
    fp, x = data.draw(arrays(reals, size)), data.draw(arrays(reals, shapes))
    left, right = data.draw(st.tuples(*[st.none() | st.floats(-9, 9)] * 2))
    knots = onchip.SortedTable(gpu.put(xp)) if prepared else gpu.put(xp, layout)
    arguments = gpu.put(x, layout), knots, gpu.put(fp, layout), left, right
    wanted = np.interp(x, xp, fp, left, right)
    assert_same(gpu, onchip.interp(*arguments), wanted)
    assert_same(gpu, onchip.interp(*arguments, dtype="float32"), np.float32(wanted))


def test_interp_of_complex_heights(gpu):
    x, xp, fp = np.linspace(-1, 5, 13), np.array([0, 2, 4]), np.complex64([1j, 2, 3 - 1j])
    got = onchip.interp(gpu.put(x), gpu.put(xp), gpu.put(fp), 7j, 8)
    assert_same(gpu, got, np.interp(x, xp, fp, 7j, 8))


def test_subnormal_floats_are_not_taken_for_zero(gpu):
    tiny = np.float32([-1e-44, 0, 3e-44])
    on_gpu = gpu.put(tiny)
    assert_same(gpu, onchip.searchsorted(on_gpu, [0.0], "right"), [2])
    assert_same(gpu, onchip.interp(on_gpu, [0], [5], 4, 6), [4.0, 5.0, 6.0])
    for more in ({}, {"density": True}):
        assert_same(gpu, onchip.histogram(on_gpu, 2, **more)[0], np.histogram(tiny, 2, **more)[0])
    assert_same(gpu, onchip.histogram(on_gpu, 1, (-1, 1), weights=on_gpu)[0], [tiny.sum()])


def test_interp_with_a_period(gpu):
    x, xp, fp = np.linspace(-700, 700, 99), np.array([190, -190, 350, -350]), np.arange(4.0)
    got = onchip.interp(gpu.put(x), gpu.put(xp), gpu.put(fp), period=-360)
    assert_same(gpu, got, np.interp(x, xp, fp, period=-360))


@thoroughly
@given(st.data(), st.integers(1, 200), integers, st.none() | reals, st.integers(0, 150), layouts)
def test_bincount(gpu, data, size, dtype, weight_type, length, layout):
    x = data.draw(arrays(dtype, size, elements=moderate(dtype))).astype(np.int64)
    weights = weight_type and data.draw(arrays(weight_type, size, elements=moderate(weight_type)))
    terms = weight_type and gpu.put(weights, layout)

    def assert_sums(got, wanted):
        assert gpu.get(got).dtype == (np.float64 if weight_type else np.int64)
        assert gpu.get(got).shape == wanted.shape
        assert_allclose(gpu.get(got), wanted, atol=1e-9)

    got = onchip.bincount(gpu.put(abs(x).astype(dtype), layout), terms, length)
    assert_sums(got, np.bincount(abs(x), weights, length))
    got = onchip.bincount(gpu.put(x.astype(dtype), layout), terms, length=length)
    assert_sums(got, np.bincount(np.where(x < 0, length, x), weights, length + 1)[:length])


@thoroughly
@given(st.data(), reals, shapes, st.none() | reals, st.booleans(), layouts)
def test_histogram(gpu, data, dtype, shape, weight_type, density, layout):
    a = data.draw(arrays(dtype, shape, elements=moderate(dtype)))
    # Small whole weights have exact sums in every type.
    weights = weight_type and data.draw(arrays(weight_type, shape, elements=st.integers(0, 3)))
    assume(not density or weights is None or weights.sum(dtype=int) < 128)
    edges = reals.flatmap(lambda t: arrays(t, st.integers(2, 9), elements=moderate(t)).map(np.sort))
    bins = data.draw(st.integers(1, 40) | edges)
    limits = data.draw(st.none() | st.lists(st.floats(-99, 99), min_size=2, max_size=2).map(sorted))
    given_bins = bins
    if isinstance(bins, np.ndarray):
        assume(not density or bins.dtype != np.int8)  # whose widths overflow in NumPy
        kinds = [lambda b: b, gpu.put, lambda b: onchip.SortedTable(gpu.put(b))]
        given_bins = data.draw(st.sampled_from(kinds))(bins)
    arguments = gpu.put(a, layout), given_bins, limits, density, weight_type and gpu.put(weights)
    try:
        wanted_edges = np.histogram_bin_edges(a, bins, limits)
    except ValueError:
        with pytest.raises(ValueError, match="bins and range"):
            onchip.histogram(*arguments)
        return
    # NumPy's faster way with even bins can overflow in a narrow type, so it searches these edges.
    wanted = np.histogram(a, wanted_edges, None, density, weights)[0]
    got, got_edges = onchip.histogram(*arguments)
    assert_same(gpu, got_edges, wanted_edges)
    assert gpu.get(got).dtype == wanted.dtype
    assert_allclose(gpu.get(got), wanted, rtol=1e-3 if density else 0)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "float32", "float64"])
@pytest.mark.parametrize("bins", [100, "fd"])
@pytest.mark.parametrize("limits", [None, (10.1, 90.7)])
def test_histogram_of_many_samples(gpu, dtype, bins, limits):
    a = np.random.default_rng(3).normal(50, 9, 3_000_000 if bins == 100 else 999).astype(dtype)
    got = onchip.histogram(gpu.put(a), bins, limits)
    for one, wanted in zip(got, np.histogram(a, bins, limits), strict=True):
        assert_same(gpu, one, wanted)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("at", [0, 1, 511, 512, 600_000, 2_000_002])
def test_the_range_of_a_histogram_misses_no_sample(gpu, dtype, at):
    a = np.zeros(2_000_003, dtype)
    for a[at] in (-3, 3, np.finfo(dtype).tiny / 2):
        assert_same(gpu, onchip.histogram(gpu.put(a), 1)[1], np.histogram_bin_edges(a, 1))
    a[at] = np.nan
    with pytest.raises(ValueError, match="not finite"):
        onchip.histogram(gpu.put(a))


def test_a_histogram_of_nan_needs_a_range(gpu):
    a = gpu.put(np.float32([1, np.nan, 2, np.inf]))
    assert_same(gpu, onchip.histogram(a, 2, (0, 4))[0], [1, 1])
    with pytest.raises(ValueError, match="not finite"):
        onchip.histogram(a[:3])


def test_numbers_and_lists_stand_for_arrays(gpu):
    a = gpu.put(np.float32([0.1, 0.2, 0.3]))
    assert_same(gpu, onchip.take(a, [[-1], [0]]), np.float32([[0.3], [0.1]]))
    assert_same(gpu, onchip.take(a, []), np.float32([]))
    assert_same(gpu, onchip.searchsorted(a, 0.2, "right"), 1)
    assert_same(gpu, onchip.interp(gpu.put([1, 3]), [0, 2], [0, 10]), [5.0, 10.0])
    assert_same(gpu, onchip.histogram(a, [0, 0.25, 1])[0], [2, 1])


def test_a_broadcast_array_is_not_taken_for_a_dense_one(gpu):
    samples = gpu.broadcast(gpu.put([3]), (1000,))
    assert_same(gpu, onchip.bincount(samples), [0, 0, 0, 1000])
    assert_same(gpu, onchip.take(samples, samples), np.full(1000, 3))


CALLS = {
    "take": lambda x, **more: onchip.take(x, x, mode="wrap", **more),
    "searchsorted": lambda x, **more: onchip.searchsorted(x[:3], x, **more),
    "interp": lambda x, **more: onchip.interp(x, x[:3], x[3:], **more),
    "bincount": lambda x, **more: onchip.bincount(x, length=6, **more),
    "histogram": lambda x, **more: onchip.histogram(x, 6, (0, 3), **more)[0],
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("layout", [*LAYOUTS, "in place"])
def test_out_receives_the_result(gpu, name, layout):
    x = gpu.put([1, 2, 4, 0, 5, 2])
    wanted = gpu.get(CALLS[name](x))
    out = x if layout == "in place" and name != "interp" else gpu.put(np.ones_like(wanted), layout)
    assert CALLS[name](x, out=out) is out
    assert_same(gpu, out, wanted)


def test_one_call_takes_arrays_of_both_frameworks(gpu):
    torch, cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
    for table in (torch.arange(4, device="cuda") * 2, cupy.arange(4) * 2):
        assert_same(gpu, onchip.take(table, gpu.put([3, 0])), [6, 0])
        assert onchip.take(gpu.put([7]), gpu.put([0] * 4), out=table) is table
        assert table.tolist() == [7] * 4
    backwards, indices = cupy.arange(4)[::-1], torch.arange(4, device="cuda")
    assert onchip.take(backwards, indices).tolist() == [3, 2, 1, 0]
    with pytest.raises(ValueError, match="out is a reversed view"):
        onchip.take(indices, indices, out=backwards)
