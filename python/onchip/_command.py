"""Runs the packaged onchip command, and turns its errors into exceptions."""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ._paths import COMMAND

FilePath = str | os.PathLike[str]
Report = dict[str, Any]

_OPTION = re.compile(
    r"--(entries|type|pattern|indices|index-type|column|reads-per-block|block|baseline|profile)\b"
)
_ABOUT_ARGUMENT = re.compile(rf"{_OPTION.pattern}|profile |baseline |standard input: ")
_COULD_NOT_BE_DONE = 2


def file_name(name: str, value: FilePath | None) -> str | None:
    """The absolute path of a file that exists. Any other name, such as h100, stays as it is."""
    if value is None:
        return None
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a string or a path, not {type(value).__name__}")
    return os.path.abspath(value) if os.path.isfile(value) else os.fspath(value)


def flags(**options: object) -> list[str]:
    """The command's arguments for the keywords that are not None."""
    given = ((name, value) for name, value in options.items() if value is not None)
    return [part for name, value in given for part in (f"--{name.replace('_', '-')}", str(value))]


def in_python_terms(message: str) -> str:
    """Names keywords where the command names its options."""
    message = message.replace("standard input", "indices").replace("after --", "in options")
    return _OPTION.sub(lambda option: option[1].replace("-", "_"), message)


def run(job: str, arguments: Iterable[str], stdin: bytes = b"", cwd: Path | None = None) -> Report:
    """The JSON report of `onchip JOB`. A wrong argument raises ValueError."""
    done = subprocess.run(
        [COMMAND, job, "--format", "json", *arguments],
        input=stdin,
        cwd=cwd,
        capture_output=True,
        check=False,
    )
    if done.stdout and 0 <= done.returncode <= _COULD_NOT_BE_DONE:
        report: Report = json.loads(done.stdout)
        return report
    message = done.stderr.decode(errors="replace").removeprefix("onchip: ").strip()
    message = message.removesuffix(f"\nSee onchip {job} --help.")
    if _ABOUT_ARGUMENT.match(message):
        raise ValueError(in_python_terms(message))
    raise RuntimeError(f"onchip {job} failed with status {done.returncode}: {message}")
