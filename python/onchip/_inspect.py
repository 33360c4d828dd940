"""`onchip inspect` as a function. NVRTC makes the PTX, so it needs no nvcc."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _command
from ._command import FilePath, Report
from ._nvrtc import CompileError, compile_ptx
from ._scalars import whole_number

Shape = int | Sequence[int]

_TEXT_FILE = "source.cu"  # what the findings call a source that has no file
_ARCH_OPTION = re.compile(r"-arch|--gpu-architecture")


@dataclass
class _Source:
    """Either `text` or `path` is given, or both for a file of CUDA C++."""

    text: str | None = None
    path: Path | None = None
    options: list[str] = field(default_factory=list)
    expressions: list[str] = field(default_factory=list)
    kernel: str | None = None


def _from_file(name: FilePath) -> _Source:
    path = Path(name).absolute()
    if not path.is_file():
        raise FileNotFoundError(f"source: there is no file {os.fspath(name)!r}")
    is_cuda = path.suffix in (".cu", ".cuh")
    return _Source(path.read_text("utf-8", errors="replace") if is_cuda else None, path)


def _from_cupy(raw: Any) -> _Source:
    if raw.code is None:
        raise ValueError("source has no code, as when a RawModule is loaded from a path")
    options = list(raw.options)
    if cupy := sys.modules.get("cupy"):  # its kernels may include <cupy/complex.cuh>
        options += [f"-I{folder}/_core/include" for folder in cupy.__path__]
    expressions = list(getattr(raw, "name_expressions", None) or ())
    return _Source(raw.code, None, options, expressions, getattr(raw, "name", None))


def _source_of(source: Any) -> _Source:
    if isinstance(source, str) and re.search(r"[{\n]|^\s*#", source):
        return _Source(source)
    if isinstance(source, str | os.PathLike):
        return _from_file(source)
    if hasattr(source, "code") and hasattr(source, "options"):
        return _from_cupy(source)
    raise TypeError(
        "source must be CUDA C++, a path, or a CuPy RawKernel or RawModule, "
        f"not {type(source).__name__}"
    )


def _strings(name: str, values: Sequence[str]) -> list[str]:
    if not isinstance(values, list | tuple) or not all(isinstance(each, str) for each in values):
        raise TypeError(f"{name} must be a list or a tuple of strings")
    return list(values)


def _block_flags(block: Shape | Mapping[str, Shape] | None) -> list[str]:
    def spelt(shape: Shape) -> str:
        sizes = shape if isinstance(shape, Iterable) else [shape]
        return ",".join(str(whole_number(size, "a size of block")) for size in sizes)

    if isinstance(block, Mapping):
        return [f"--block={kernel}={spelt(shape)}" for kernel, shape in block.items()]
    return _command.flags(block=None if block is None else spelt(block))


def _compile(text: str, unit: _Source, arch: int, folder: Path) -> Path:
    """Writes the PTX into the folder, and also the text if it has no file.

    The command reads the source for its `onchip: ignore` comments.
    """
    path = unit.path or folder / _TEXT_FILE
    if unit.path is None:
        path.write_text(text, "utf-8")
    options = ["-default-device", *unit.options, "-I."]
    if not any(map(_ARCH_OPTION.match, options)):
        options.append(f"-arch=compute_{arch}")
    try:
        ptx = compile_ptx(text, str(path), options, unit.expressions)
    except CompileError as error:
        message, log = (each.replace(f"{folder}/", "") for each in (str(error), error.log))
        raise CompileError(message, log) from None
    if unit.kernel and f".entry {unit.kernel}(".encode() not in ptx:
        raise ValueError(f'source has no extern "C" kernel named {unit.kernel!r}')
    ptx_file = folder / "source.ptx"
    ptx_file.write_bytes(ptx)
    return ptx_file


def inspect(
    source: Any,
    *,
    block: Shape | Mapping[str, Shape] | None = None,
    options: Sequence[str] = (),
    name_expressions: Sequence[str] = (),
    arch: int = 90,
    profile: FilePath | None = None,
    baseline: FilePath | None = None,
) -> Report:
    """Finds slow table reads in CUDA device code. It needs neither a GPU nor nvcc.

    Args:
        source: CUDA C++ as text, the path of a .cu or .ptx file, or a CuPy RawKernel or RawModule.
            NVRTC compiles it, so it cannot have host code. Findings call text "source.cu".
        block: The shape of a block, such as 256 or (16, 16), or a dict of shapes by kernel name.
        options: Flags for NVRTC, such as "-DN=4".
        name_expressions: The instances of kernel templates to analyse, such as "scale<float>".
        arch: The architecture to compile for, unless the options name one.
        profile: The GPU that gives the costs: "h100", "h200" or a file from `onchip probe`.
        baseline: A file with an earlier report as JSON, whose findings are silenced.

    Returns:
        The report of `onchip inspect --format json`, whose "findings" is a list of dicts.

    Raises:
        CompileError: The source does not compile.
        ValueError: An argument is wrong, or the source has no kernel that can be analysed.
    """
    unit = _source_of(source)
    unit.options += _strings("options", options)
    unit.expressions += _strings("name_expressions", name_expressions)
    arch = whole_number(arch, "arch")
    arguments = _block_flags(block) + _command.flags(
        profile=_command.file_name("profile", profile),
        baseline=_command.file_name("baseline", baseline),
    )
    with tempfile.TemporaryDirectory(prefix="onchip-") as name:
        folder = Path(name).resolve()
        file = unit.path if unit.text is None else _compile(unit.text, unit, arch, folder)
        # The report's paths are relative to the command's directory.
        cwd = folder if unit.path is None else None
        report = _command.run("inspect", [str(file), *arguments], cwd=cwd)

    if report["failures"]:
        message = "\n".join(failure["message"] for failure in report["failures"])
        about = "" if message.startswith("--block") else "source: "
        raise ValueError(about + _command.in_python_terms(message))
    # A RawKernel names one extern "C" kernel of its code. Findings have no mangled names to match.
    if unit.kernel and not unit.kernel.startswith("_Z"):
        report["findings"] = [each for each in report["findings"] if each["kernel"] == unit.kernel]
    return report
