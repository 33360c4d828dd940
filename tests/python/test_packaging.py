"""What an installation holds: the headers, the command and the library."""

import importlib.metadata
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import onchip

PACKAGE = Path(onchip.__file__).parent
CHECKOUT = Path(__file__).parents[2]
SCRIPT = [Path(sysconfig.get_path("scripts"), "onchip")]
MODULE = [sys.executable, "-m", "onchip"]


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def files_in(folder, pattern):
    return {path.relative_to(folder) for path in Path(folder).rglob(pattern)}


def test_holds_every_header():
    assert Path("onchip/onchip.cuh") in files_in(onchip.include_dir(), "*")
    assert files_in(onchip.include_dir(), "*") == files_in(CHECKOUT / "include", "*")
    assert files_in(PACKAGE / "library", "*.*") == files_in(CHECKOUT / "python/library", "*.cuh")


def test_is_marked_as_typed():
    assert (PACKAGE / "py.typed").is_file()


@pytest.mark.parametrize("command", [SCRIPT, MODULE], ids=["script", "module"])
def test_the_command_has_the_version_of_the_package(command):
    assert output_of(*command, "--version") == f"onchip {importlib.metadata.version('onchip')}\n"


def test_the_command_keeps_its_exit_status():
    command = [*MODULE, "advise", "--entries", "0"]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("onchip: --entries")


def test_import_loads_no_framework_and_no_compiler(tmp_path):
    for framework in ("torch", "cupy"):  # so that an import would succeed where they are missing
        (tmp_path / f"{framework}.py").touch()
    script = f"import sys; sys.path.insert(0, '{tmp_path}'); import onchip; print(*sys.modules)"
    modules = set(output_of(sys.executable, "-c", script).split())
    assert "onchip" in modules
    assert not modules & {"torch", "cupy", "cuda.bindings.nvrtc"}


def test_the_library_exports_only_its_own_functions():
    listing = output_of("nm", "--dynamic", "--defined-only", "-j", PACKAGE / "libonchip.so")
    assert listing
    assert [name for name in listing.split() if not name.startswith("onchip_")] == []


@pytest.mark.parametrize("file", ["libonchip.so", "bin/onchip"])
def test_links_no_library_of_cuda(file):
    needed = re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", PACKAGE / file))
    assert "libc.so.6" in needed
    assert [name for name in needed if name.startswith(("libcu", "libnv"))] == []
