"""Compiling with NVRTC, and the errors that it gives."""

import pickle

import pytest

import onchip
from onchip._nvrtc import compile_cubin


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ONCHIP_CACHE_DIR", str(tmp_path))


def error_of(source):
    with pytest.raises(onchip.CompileError) as caught:
        compile_cubin(source, 90, [])
    return caught.value


def test_lowers_each_expression_in_order():
    source = "template <class T> __global__ void fill(T* out) { *out = 1; }"
    compiled = compile_cubin(source, 90, ["fill<int>", "fill<float>", "fill<signed>"])
    assert compiled.code.startswith(b"\x7fELF")
    assert compiled.names == ("_Z4fillIiEvPT_", "_Z4fillIfEvPT_", "_Z4fillIiEvPT_")


def test_finds_the_headers_of_onchip_cccl_and_the_runtime():
    source = """
        #include <cuda_fp16.h>
        #include <cuda/std/type_traits>
        #include <onchip/version.cuh>
        __half version() { return cuda::std::integral_constant<int, ONCHIP_VERSION>::value; }
        __global__ void fill(__half* out) { *out = version(); }
    """
    assert compile_cubin(source, 80, ["fill"]).names == ("_Z4fillP6__half",)


def test_an_error_shows_the_users_line_and_not_what_follows_from_it(tmp_path):
    (tmp_path / "kernel.cuh").write_text("int twice() { return 2 * update() * also_missing; }\n")
    error = error_of(
        '#line 1 "update"\nint update() {\nreturn 1 + missing; }\n'
        f'#include "{tmp_path}/kernel.cuh"\n'
    )
    heading, line, caret = str(error).splitlines()
    assert heading == 'update(2): error: identifier "missing" is undefined'
    assert line.strip() == "return 1 + missing; }"
    assert caret.index("^") == line.index("missing")
    assert "also_missing" in error.log


def test_a_users_warning_does_not_hide_an_error_elsewhere():
    error = error_of('static_assert(false, "too wide");\n#line 1 "update"\nvoid f() { int idle; }')
    assert "idle" in error.log
    assert "too wide" in str(error)


def test_an_unknown_architecture_is_an_error():
    with pytest.raises(ValueError, match="arch"):
        compile_cubin("", 7, [])


def test_an_error_can_cross_processes():
    error = error_of("nonsense")
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.log) == (str(error), error.log)
