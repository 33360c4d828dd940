"""Starts the packaged onchip command."""

import os
import signal
import sys
from typing import NoReturn

from ._paths import COMMAND


def main() -> NoReturn:
    # Python ignores SIGPIPE, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(COMMAND, ["onchip", *sys.argv[1:]])


if __name__ == "__main__":
    main()
