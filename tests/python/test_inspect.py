"""onchip.inspect, which must work with no nvcc."""

import json
from types import SimpleNamespace

import pytest

import onchip
from onchip._nvrtc import compile_ptx

CURVE = """__constant__ float curve[256];
extern "C" __global__ void apply(const unsigned char* in, float* out) {
  out[threadIdx.x] = curve[in[threadIdx.x]];
}
"""
TWO_KERNELS = CURVE + 'extern "C" __global__ void ramp(float* out) { *out = curve[threadIdx.x]; }\n'
TEMPLATE = CURVE.replace('extern "C"', "template <class T>").replace("float* out", "T* out")
ROWS = CURVE.replace("in[threadIdx.x]", "threadIdx.y")


@pytest.fixture(autouse=True)
def without_nvcc(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CUDACXX", raising=False)
    monkeypatch.chdir(tmp_path)


def places(source, **keywords):
    return [(each["file"], each["line"]) for each in onchip.inspect(source, **keywords)["findings"]]


def test_finds_a_slow_read_in_text():
    (finding,) = onchip.inspect(CURVE)["findings"]
    expected = {"rule": "divergent-constant", "symbol": "curve", "file": "source.cu", "line": 3}
    assert {key: finding[key] for key in expected} == expected


def test_finds_nothing_once_it_is_fixed():
    report = onchip.inspect(CURVE.replace("__constant__", "__device__"))
    assert (report["kernels"], report["findings"]) == (1, [])


def test_reads_a_file_and_the_headers_beside_it(tmp_path):
    (tmp_path / "é b").mkdir()
    (tmp_path / "é b/size.cuh").write_text("#define SIZE 256\n")
    (tmp_path / "é b/k.cu").write_text('#include "size.cuh"\n' + CURVE.replace("256", "SIZE"))
    assert places("é b/k.cu") == places(tmp_path / "é b/k.cu") == [("é b/k.cu", 4)]


def test_text_includes_from_the_current_directory(tmp_path):
    (tmp_path / "curve.cuh").write_text(CURVE)
    assert places('#include "curve.cuh"') == [(str(tmp_path / "curve.cuh"), 3)]


def test_reads_ptx(tmp_path):
    (tmp_path / "k.ptx").write_bytes(compile_ptx(CURVE, "k.cu", [], []))
    assert places("k.ptx") == [("k.cu", 3)]


def test_a_comment_silences_a_finding():
    report = onchip.inspect(CURVE.replace("]];", "]];  // onchip: ignore"))
    assert (report["silenced"], report["findings"]) == (1, [])


def test_a_baseline_silences_a_finding(tmp_path):
    (tmp_path / "known.json").write_text(json.dumps(onchip.inspect(CURVE)))
    assert places("\n" + TWO_KERNELS, baseline="known.json") == [("source.cu", 6)]


@pytest.mark.parametrize(
    ("block", "count"), [(256, 0), ((32, 8), 0), ((2, 128), 1), ({"app*": [2, 128]}, 1)]
)
def test_the_shape_of_a_block_decides(block, count):
    assert len(places(ROWS, block=block)) == count


def test_passes_on_the_other_options():
    source = f"#if __CUDA_ARCH__ == WANTED\n{CURVE}#endif"
    report = onchip.inspect(source, options=["-DWANTED=800"], arch=80, profile="h200")
    (finding,) = report["findings"]
    assert "H200" in finding["message"]
    assert places(source, options=["-DWANTED=860", "-arch=sm_86"]) == [("source.cu", 4)]


def test_instantiates_templates():
    report = onchip.inspect(TEMPLATE, name_expressions=["apply<int>", "apply<float>"])
    (finding,) = report["findings"]
    assert finding["instances"] == 2


@pytest.fixture(params=["cupy", "stand-in"])
def raw(request):
    """CuPy, or objects with the same attributes."""
    if request.param == "cupy":
        return pytest.importorskip("cupy")
    return SimpleNamespace(RawKernel=SimpleNamespace, RawModule=SimpleNamespace)


def test_a_raw_kernel_gives_only_its_own_findings(raw):
    code = TWO_KERNELS.replace("256", "SIZE")
    kernel = raw.RawKernel(code=code, name="ramp", options=("-DSIZE=256",))
    assert places(kernel) == [("source.cu", 5)]


def test_a_raw_module_gives_its_name_expressions(raw):
    module = raw.RawModule(code=TEMPLATE, options=("-std=c++17",), name_expressions=["apply<int>"])
    assert places(module) == [("source.cu", 3)]


def test_a_raw_kernel_may_include_the_headers_of_cupy():
    cupy = pytest.importorskip("cupy")
    kernel = cupy.RawKernel("#include <cupy/complex.cuh>\n" + CURVE, "apply")
    assert places(kernel) == [("source.cu", 4)]


def test_a_compile_error_points_at_the_line():
    with pytest.raises(onchip.CompileError, match=r'^source.cu\(3\): error: identifier "tin"'):
        onchip.inspect(CURVE.replace("[in[", "[tin["))


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("source", 7, TypeError),
        ("source", "missing.cu", FileNotFoundError),
        ("source", TEMPLATE, ValueError),
        ("source", SimpleNamespace(code=None, options=()), ValueError),
        ("source", SimpleNamespace(code=CURVE, options=(), name="typo"), ValueError),
        ("block", 2048, ValueError),
        ("block", "256", TypeError),
        ("block", {"typo": 256}, ValueError),
        ("options", "-DN=1", TypeError),
        ("options", ["-nonsense"], ValueError),
        ("name_expressions", "apply", TypeError),
        ("arch", "sm_90", TypeError),
        ("arch", 7, ValueError),
        ("profile", "no such GPU", ValueError),
        ("baseline", "missing.json", ValueError),
    ],
)
def test_an_error_names_the_argument(name, value, error):
    with pytest.raises(error, match=rf"\b{name}\b"):
        onchip.inspect(**{"source": CURVE, name: value})
