"""Turns NVRTC's log into an exception that leads with the user's own lines."""

import re

GENERATED = "generated.cu"  # the name of the source around the user's text

# A diagnostic starts with "FILE(LINE): error: ...". Its other lines are indented or empty.
_DIAGNOSTIC = re.compile(
    r"^(?P<file>\S.*?)\(\d+\): (?P<level>[a-z ]+?)(?: #\S+)?: .*(?:\n(?:[ \t].*)?$)*", re.MULTILINE
)
_LINE_DIRECTIVE = re.compile(r'^[ \t]*#[ \t]*line[ \t]+\d+[ \t]+"(.*)"', re.MULTILINE)
_CARET = re.compile(r"^[ \t]*\^$", re.MULTILINE)


class CompileError(Exception):
    """CUDA source did not compile. `log` holds all of the compiler's output."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


def _up_to_caret(diagnostic: str) -> str:
    """Drops the chain of template instantiations, which follows the caret."""
    caret = _CARET.search(diagnostic)
    return diagnostic[: caret.end()] if caret else diagnostic.rstrip()


def compile_error(source: str, log: str) -> CompileError:
    """The user's text is in the files that the source's #line directives name.

    An error there causes more in the headers that use it, so only the user's errors are shown.
    """
    user_files = set(_LINE_DIRECTIVE.findall(source)) - {GENERATED}
    user_errors = [
        _up_to_caret(diagnostic[0])
        for diagnostic in _DIAGNOSTIC.finditer(log)
        if diagnostic["file"] in user_files and "error" in diagnostic["level"]
    ]
    return CompileError("\n".join(dict.fromkeys(user_errors)) or log.strip(), log)
