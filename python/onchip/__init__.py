"""onchip keeps a CUDA kernel's hot data on the chip. It takes PyTorch and CuPy arrays."""

from ._advise import advise
from ._counts import bincount, histogram
from ._inspect import inspect
from ._nvrtc import CompileError
from ._paths import include_dir
from ._search import interp, searchsorted
from ._sorted_table import SortedTable
from ._stencil.monitors import inject, record
from ._stencil.repeats import repeat
from ._stencil.run import Outcome
from ._stencil.stencil import Stencil
from ._take import take

__all__ = [
    "CompileError",
    "Outcome",
    "SortedTable",
    "Stencil",
    "advise",
    "bincount",
    "histogram",
    "include_dir",
    "inject",
    "inspect",
    "interp",
    "record",
    "repeat",
    "searchsorted",
    "take",
]
