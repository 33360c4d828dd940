"""onchip keeps a CUDA kernel's hot data on the chip."""

from ._nvrtc import CompileError
from ._paths import include_dir

__all__ = ["CompileError", "include_dir"]
