"""onchip.advise. A profile makes it estimate, so the results are the same with a GPU."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import onchip

INDICES = np.random.default_rng(0).integers(0, 100, (64, 48))


def estimate(indices=INDICES, **keywords):
    return onchip.advise(indices, **{"entries": 100, "profile": "h100", **keywords})


def test_bank_conflicts_call_for_replicas():
    report = estimate(np.arange(1024) % 8 * 32, entries=256)
    assert report["best"] == "replicated"
    assert report["indices"]["shared_passes_per_warp"] == 8


def test_needs_only_the_size_of_the_table():
    report = onchip.advise(entries=100, pattern="uniform")
    assert report["table"] == {"entries": 100, "type": "f32"}
    assert report["indices"]["distinct_per_warp"] == 1


@settings(max_examples=40, deadline=None)
@given(
    dtype=arrays.integer_dtypes() | arrays.unsigned_integer_dtypes(),
    transposed=st.booleans(),
    steps=st.tuples(*[st.sampled_from([1, 2, -1, -2])] * 2),
)
def test_warps_read_any_view_in_row_major_order(dtype, transposed, steps):
    view = INDICES.astype(dtype)[:: steps[0], :: steps[1]]
    view = view.T if transposed else view
    distinct = np.mean([len(set(warp)) for warp in view.reshape(-1, 32)])
    counts = estimate(view)["indices"]
    assert (counts["count"], counts["distinct_per_warp"]) == (view.size, pytest.approx(distinct))


def test_takes_lists_broadcasts_and_files(tmp_path):
    np.save(tmp_path / "indices.npy", INDICES)
    assert estimate(INDICES.tolist()) == estimate(tmp_path / "indices.npy") == estimate()
    assert estimate(np.broadcast_to(7, 64)) == estimate([7] * 64)


def test_takes_the_options_for_files(tmp_path):
    INDICES.astype("<u2").tofile(tmp_path / "dump")
    (tmp_path / "log.csv").write_text("time,bin\n" + "".join(f"0,{i}\n" for i in INDICES.flat))
    expected = estimate()["placements"]
    assert estimate(tmp_path / "dump", index_type="u16")["placements"] == expected
    assert estimate(str(tmp_path / "log.csv"), column="bin")["placements"] == expected


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_takes_a_tensor(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    tensor = torch.as_tensor(INDICES, device=device).T[::2]
    assert estimate(tensor, type=torch.float16) == estimate(INDICES.T[::2], type="f16")
    assert estimate(type=torch.bfloat16)["table"]["type"] == "bf16"


def test_takes_a_cupy_array():
    cupy = pytest.importorskip("cupy")
    if not cupy.is_available():
        pytest.skip("needs a GPU")
    assert estimate(cupy.asarray(INDICES).T[::-2]) == estimate(INDICES.T[::-2])


@pytest.mark.parametrize(
    ("given_type", "name"),
    [
        (np.uint8, "u8"),
        (np.dtype("int64"), "i64"),
        ("float16", "f16"),
        (float, "f64"),
        (bool, "u8"),
        (np.complex64, "f32x2"),
        (np.dtype((np.uint32, 4)), "u32x4"),
        ("u8", "u8"),
        ("bf16", "bf16"),
    ],
)
def test_names_the_type_of_an_entry(given_type, name):
    assert estimate(type=given_type)["table"]["type"] == name


def test_passes_on_the_other_options():
    report = estimate(entries=np.int32(128), reads_per_block=10, profile="h200")
    assert (report["table"]["entries"], report["reads_per_block"]) == (128, 10)
    assert "H200" in report["device"]


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("indices", [100] * 32, ValueError),
        ("indices", [-1] * 32, ValueError),
        ("indices", [0.5] * 32, ValueError),
        ("indices", [0] * 31, ValueError),
        ("indices", [], ValueError),
        ("indices", [True] * 32, TypeError),
        ("indices", [[0], [0, 1]], TypeError),
        ("indices", object(), TypeError),
        ("indices", "no such file", FileNotFoundError),
        ("entries", 0, ValueError),
        ("entries", -1, ValueError),
        ("entries", 2.5, TypeError),
        ("type", "f32x3", ValueError),
        ("type", "nonsense", TypeError),
        ("type", object, TypeError),
        ("pattern", "linear", ValueError),
        ("reads_per_block", 0, ValueError),
        ("reads_per_block", "many", TypeError),
        ("profile", "no such GPU", ValueError),
        ("profile", 100, TypeError),
        ("index_type", "u7", ValueError),
        ("column", "bin", ValueError),
    ],
)
def test_an_error_names_the_argument(name, value, error):
    with pytest.raises(error, match=rf"\b{name}\b") as caught:
        estimate(**{name: value})
    assert "--" + name.replace("_", "-") not in str(caught.value)
