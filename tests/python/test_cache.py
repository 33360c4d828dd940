"""The cache of compiled kernels never gives a stale or a damaged one."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from onchip import _cache, _headers, _nvrtc
from onchip._nvrtc import compile_cubin

SOURCE = "template <class T> __global__ void fill(T* out) { *out = 1; }"
REQUEST = (SOURCE, 90, ["fill<int>"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ONCHIP_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def compilations(monkeypatch):
    """Grows by one whenever NVRTC compiles."""
    calls = []
    compile_ = _nvrtc._compile
    monkeypatch.setattr(_nvrtc, "_compile", lambda *call: calls.append(call) or compile_(*call))
    return calls


def test_compiles_once(compilations):
    assert compile_cubin(*REQUEST) == compile_cubin(*REQUEST)
    assert len(compilations) == 1


@pytest.mark.parametrize(
    "other",
    [
        (SOURCE.replace("1", "2"), 90, ["fill<int>"]),
        (SOURCE, 80, ["fill<int>"]),
        (SOURCE, 90, ["fill<float>"]),
    ],
    ids=["source", "arch", "expressions"],
)
def test_another_request_gives_other_code(other):
    assert compile_cubin(*REQUEST).code != compile_cubin(*other).code


def test_another_nvrtc_compiles_again(compilations, monkeypatch):
    compile_cubin(*REQUEST)
    status, major, minor = _nvrtc._nvrtc().nvrtcVersion()
    monkeypatch.setattr(_nvrtc._nvrtc(), "nvrtcVersion", lambda: (status, major, minor + 1))
    compile_cubin(*REQUEST)
    assert len(compilations) == 2


@pytest.mark.parametrize("headers", ["HEADERS", "LIBRARY_HEADERS"])
def test_a_changed_header_of_the_package_compiles_again(
    headers, tmp_path, monkeypatch, compilations
):
    copy = shutil.copytree(getattr(_headers, headers), tmp_path / "headers")
    monkeypatch.setattr(_headers, headers, copy)
    # A process hashes the headers once; each call here stands for a new process.
    monkeypatch.setattr(_headers, "fingerprint", _headers.fingerprint.__wrapped__)
    codes = set()
    for value in (2, 2, 3):
        (copy / "value.cuh").write_text(f"#define VALUE {value}\n")
        source = '#include "value.cuh"\n' + SOURCE.replace("1", "VALUE")
        codes.add(compile_cubin(source, 90, ["fill<int>"]).code)
    assert len(codes) == len(compilations) == 2


@pytest.mark.parametrize(
    "include",
    [
        '#include "mine.cuh"',
        '#include "{folder}/mine.cuh"',
        "  #  include<{folder}/mine.cuh>",
        '#define MINE "mine.cuh"\n#include MINE',
    ],
)
def test_a_source_with_a_users_header_is_not_stored(include, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    source = include.format(folder=tmp_path) + "\n" + SOURCE.replace("1", "VALUE")
    codes = set()
    for value in (2, 3):
        (tmp_path / "mine.cuh").write_text(f"#define VALUE {value}\n")
        codes.add(compile_cubin(source, 90, ["fill<int>"]).code)
    assert len(codes) == 2
    assert not folder.exists()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + bytes([data[-1] ^ 1])],
    ids=["empty", "truncated", "one bit"],
)
def test_a_damaged_file_is_replaced(damage, folder, compilations):
    first = compile_cubin(*REQUEST)
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert compile_cubin(*REQUEST) == compile_cubin(*REQUEST) == first
    assert len(compilations) == 2


def test_a_folder_that_cannot_be_written_only_loses_the_caching(folder, compilations):
    folder.touch()  # a file in its place stops even root, whom permissions would not
    assert compile_cubin(*REQUEST) == compile_cubin(*REQUEST)
    assert len(compilations) == 2


def test_processes_at_once_leave_one_file_for_the_next(folder, compilations):
    script = f"from onchip._nvrtc import compile_cubin; compile_cubin(*{REQUEST!r})"
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(list(folder.iterdir())) == 1
    assert compile_cubin(*REQUEST).names == ("_Z4fillIiEvPT_",)
    assert compilations == []


def test_a_reader_never_meets_a_half_written_file():
    data = bytes(1 << 20)
    _cache.store("key", data)
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(_cache.store, "key", data) for _ in range(50)]
        while not writes[-1].done():
            assert _cache.load("key") is not None
    assert _cache.load("key") == data


@pytest.mark.parametrize(
    ("variable", "below"), [("XDG_CACHE_HOME", "onchip"), ("HOME", ".cache/onchip")]
)
def test_the_default_folder(variable, below, tmp_path, monkeypatch):
    monkeypatch.delenv("ONCHIP_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    compile_cubin(*REQUEST)
    assert len(list((tmp_path / below).iterdir())) == 1
