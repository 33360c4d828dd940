"""check_samples.py ROOT: every C++ sample of the manual is taken from a file that is compiled.

The samples of docs/PAGE.md are in tests/manual/PAGE.cu. White space and comments do not count, and
other code may stand for a blank line, for `...` and between the lines of a diff.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def squeezed(code: str) -> str:
    return re.sub(r"//.*|\s", "", code)


def pieces_of(page: str) -> Iterator[str]:
    for language, code in re.findall(r"^```(cpp|diff)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language == "diff":
            code = "\n\n".join(line[1:] for line in code.splitlines() if not line.startswith("-"))
        yield from re.split(r"\n\n|(?<![\w>])\.\.\.", code)


def main(root: Path) -> int:
    checked = missing = 0
    for page in sorted((root / "docs").glob("*.md")):
        source = root / "tests/manual" / f"{page.stem}.cu"
        for piece in pieces_of(page.read_text(encoding="utf-8")):
            checked += 1
            if squeezed(piece) not in squeezed(source.read_text(encoding="utf-8")):
                missing += 1
                print(f"{page.name} has a sample that {source.name} lacks:\n{piece}")
    return 1 if missing or not checked else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
