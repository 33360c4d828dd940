"""`onchip advise` as a function."""

import io
import os
import re
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from . import _command
from ._command import FilePath, Report
from ._scalars import whole_number

_COMMAND_TYPE = re.compile(r"(u|i|f|bf)(8|16|32|64)(x\d)?")


def _type_name(entry: Any) -> str:
    """The command's name for a type. The command checks that it supports it."""
    name = str(entry)
    if _COMMAND_TYPE.fullmatch(name):  # before NumPy, to which "u8" means eight bytes
        return name
    if name.endswith("bfloat16"):
        return "bf16"
    try:
        dtype = np.dtype(name.removeprefix("torch.") if name.startswith("torch.") else entry)
    except (TypeError, ValueError):
        raise TypeError(f"type must be a dtype or a name such as 'f32', not {entry!r}") from None
    if dtype.base.kind not in "biufc":
        raise TypeError(f"type must be numeric, not {dtype}")
    letter = {"b": "u", "c": "f"}.get(dtype.base.kind, dtype.base.kind)
    scalar_bytes = dtype.base.itemsize // (2 if dtype.base.kind == "c" else 1)
    scalars = dtype.itemsize // scalar_bytes
    return f"{letter}{8 * scalar_bytes}" + (f"x{scalars}" if scalars != 1 else "")


def _on_host(indices: Any) -> Any:
    if hasattr(indices, "detach"):  # PyTorch
        return indices.detach().cpu()
    if hasattr(indices, "__cuda_array_interface__") and hasattr(indices, "get"):  # CuPy
        return indices.get()
    return indices


def _index_file(indices: Any) -> bytes:
    """The contents of a file that holds the indices."""
    if isinstance(indices, str | os.PathLike):
        if not os.path.exists(indices):
            raise FileNotFoundError(f"indices: there is no file {os.fspath(indices)!r}")
        return Path(indices).read_bytes()
    try:
        array = np.asarray(_on_host(indices))
    except (TypeError, ValueError) as problem:
        raise TypeError(f"indices must be an array of integers: {problem}") from None
    if array.dtype.kind not in "iuf":
        raise TypeError(f"indices must be an array of integers, not of {array.dtype}")
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def advise(
    indices: Any = None,
    *,
    entries: SupportsIndex,
    type: Any = "f32",
    pattern: str | None = None,
    reads_per_block: SupportsIndex | None = None,
    profile: FilePath | None = None,
    index_type: str | None = None,
    column: str | None = None,
) -> Report:
    """Says where a read-only table should live. It measures on a GPU, and estimates without one.

    Args:
        indices: A list, a NumPy, PyTorch or CuPy array on any device, or a file's path. Each warp
            reads 32 consecutive indices in row-major order.
        entries: The size of the table.
        type: The type of an entry: a dtype, or a name such as "f32" or "u32x4". Those names count
            bits, so "u8" is one byte.
        pattern: In place of indices: "uniform", "linear" or, by default, "random".
        reads_per_block: The reads by all threads of a block; by default enough to repay staging.
        profile: Estimates for this GPU: "h100", "h200" or a file from `onchip probe`.
        index_type: For a file, the type of the numbers in a raw dump.
        column: For a file, the name of the column to read.

    Returns:
        The report of `onchip advise --format json`, whose "best" names the placement.
    """
    if reads_per_block is not None:
        reads_per_block = whole_number(reads_per_block, "reads_per_block")
    arguments = _command.flags(
        indices=None if indices is None else "-",
        entries=whole_number(entries, "entries"),
        type=_type_name(type),
        pattern=pattern,
        reads_per_block=reads_per_block,
        profile=_command.file_name("profile", profile),
        index_type=index_type,
        column=column,
    )
    return _command.run("advise", arguments, b"" if indices is None else _index_file(indices))
