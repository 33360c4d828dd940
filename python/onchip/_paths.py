"""Where the package's installed files are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
COMMAND = PACKAGE / "bin" / "onchip"
HEADERS = PACKAGE / "include"
LIBRARY = PACKAGE / "libonchip.so"
LIBRARY_HEADERS = PACKAGE / "library"


def include_dir() -> str:
    """The folder of onchip's C++ headers, to pass to a compiler's -I."""
    return str(HEADERS)
