"""The headers that NVRTC can include, and what the cache needs to know about them."""

import functools
import hashlib
import re
from pathlib import Path

from ._paths import HEADERS, LIBRARY_HEADERS

# The name is empty if a macro gives it.
_INCLUDE = re.compile(r'#\s*include\s*(?:["<]([^">\n]+)[">])?')


@functools.cache
def _nvidia_folder(component: str) -> Path:
    from cuda.pathfinder import find_nvidia_header_directory

    folder = find_nvidia_header_directory(component)
    if folder is None:
        raise RuntimeError(
            f"the headers of {component} are missing; "
            f"install them with: pip install 'cuda-toolkit[{component}]'"
        )
    return Path(folder)


def include_folders() -> tuple[Path, ...]:
    return HEADERS, LIBRARY_HEADERS, _nvidia_folder("cccl"), _nvidia_folder("cudart")


@functools.cache
def fingerprint() -> str:
    """A hash of all of onchip's headers, and of those that state NVIDIA's versions."""
    files = sorted(
        path
        for folder in (HEADERS, LIBRARY_HEADERS)
        for path in folder.rglob("*")
        if path.is_file()
    )
    files.append(_nvidia_folder("cccl") / "cuda/std/__cccl/version.h")
    files.append(_nvidia_folder("cudart") / "cuda_runtime_api.h")
    digest = hashlib.sha256()
    for file in files:
        digest.update(bytes(file) + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def includes_user_file(source: str) -> bool:
    """Whether the source may include a file that `fingerprint` does not cover."""
    folders = [folder.resolve() for folder in include_folders()]
    for name in _INCLUDE.findall(source):
        if not name:
            return True
        for start in (Path(), *folders):  # NVRTC also searches the current directory
            file = (start / name).resolve()
            if file.is_file() and not any(map(file.is_relative_to, folders)):
                return True
    return False
