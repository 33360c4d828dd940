"""Compiles CUDA C++ with NVRTC, which needs neither a GPU nor a driver."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _cache, _headers
from ._diagnostics import GENERATED, CompileError, compile_error

__all__ = ["CompileError", "Compiled", "compile_cubin", "compile_ptx"]


@dataclass(frozen=True)
class Compiled:
    """The code, and the lowered name of each name expression, in their order."""

    code: bytes
    names: tuple[str, ...]

    def to_bytes(self) -> bytes:
        return json.dumps(self.names).encode() + b"\n" + self.code

    @staticmethod
    def from_bytes(data: bytes) -> "Compiled":
        names, _, code = data.partition(b"\n")
        return Compiled(code, tuple(json.loads(names)))


def _nvrtc() -> Any:
    from cuda.bindings import nvrtc

    return nvrtc


def _checked(result: tuple[Any, ...]) -> tuple[Any, ...]:
    """The values that a call of NVRTC returns after its status."""
    if result[0] != _nvrtc().nvrtcResult.NVRTC_SUCCESS:
        raise RuntimeError(f"NVRTC failed with {result[0].name}")
    return result[1:]


def _output(program: Any, kind: Literal["CUBIN", "PTX", "ProgramLog"]) -> bytes:
    (size,) = _checked(getattr(_nvrtc(), f"nvrtcGet{kind}Size")(program))
    buffer = bytearray(size)
    _checked(getattr(_nvrtc(), f"nvrtcGet{kind}")(program, buffer))
    return bytes(buffer)


def _compile(
    source: str,
    file_name: str,
    options: Sequence[str],
    expressions: Sequence[str],
    kind: Literal["CUBIN", "PTX"],
) -> Compiled:
    nvrtc = _nvrtc()
    flags = [os.fsencode(option) for option in options]
    flags += [b"-I" + bytes(folder) for folder in _headers.include_folders()]
    (program,) = _checked(
        nvrtc.nvrtcCreateProgram(source.encode(), os.fsencode(file_name), 0, [], [])
    )
    try:
        for expression in expressions:
            _checked(nvrtc.nvrtcAddNameExpression(program, expression.encode()))
        (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), flags)
        if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            log = _output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
            if status == nvrtc.nvrtcResult.NVRTC_ERROR_INVALID_OPTION:
                raise ValueError(f"NVRTC rejects the arch or the options: {log.strip()}")
            raise compile_error(source, log or status.name)
        names = tuple(
            _checked(nvrtc.nvrtcGetLoweredName(program, expression.encode()))[0].decode()
            for expression in expressions
        )
        return Compiled(_output(program, kind), names)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def compile_cubin(source: str, arch: int, expressions: Sequence[str]) -> Compiled:
    """Compiles for an architecture such as 90, or takes the result from the cache on disk."""
    # A function that lacks a `return` gives only a warning, number 940, and then any value.
    options = (f"-arch=sm_{arch}", "-std=c++17", "-default-device", "--diag-error=940")
    version = _checked(_nvrtc().nvrtcVersion())
    key = _cache.key_of(source, tuple(expressions), options, version, _headers.fingerprint())
    cacheable = not _headers.includes_user_file(source)
    if cacheable and (stored := _cache.load(key)):
        return Compiled.from_bytes(stored)
    compiled = _compile(source, GENERATED, options, expressions, "CUBIN")
    if cacheable:
        _cache.store(key, compiled.to_bytes())
    return compiled


def compile_ptx(
    source: str, file_name: str, options: Sequence[str], expressions: Sequence[str]
) -> bytes:
    """Compiles to PTX with line information, in which the source is called `file_name`."""
    compiled = _compile(source, file_name, ["-lineinfo", *options], expressions, "PTX")
    return compiled.code.rstrip(b"\0")
