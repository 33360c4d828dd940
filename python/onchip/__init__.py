"""onchip keeps a CUDA kernel's hot data on the chip."""

from ._advise import advise
from ._inspect import inspect
from ._nvrtc import CompileError
from ._paths import include_dir

__all__ = ["CompileError", "advise", "include_dir", "inspect"]
