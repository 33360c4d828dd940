"""check_names.py ROOT: every public name of the headers is in docs/reference.md.

It relies on the formatter: a declaration starts in column 0, and a member in column 2.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HIDDEN = re.compile(
    r"^namespace detail \{.*?^\}  // namespace detail|^ (?:private|protected):.*?^(?=\};| public:)"
    r"|^class [^;{]*\{\n(?! public:).*?^(?= public:)|//[^\n]*|\"[^\n]*\"",
    re.MULTILINE | re.DOTALL,
)
TYPE = re.compile(r"(?:class|struct|enum class|using) (?:alignas\(.*\) )?(\w+)")
FUNCTION = re.compile(
    r"(?!template|static_assert|friend)[^=(]*?\b(?!operator|alignas|sizeof)(\w+)\("
)
VALUE = re.compile(r"(?:[\w:<>*, ]+ )?(\w+)(?:\[[^]]*\])?(?:\{\};| = .*|[;,])? *$")


def names_in(header: str) -> Iterator[str]:
    in_function = False
    for line in HIDDEN.sub("", header).splitlines():
        if line.startswith("}"):
            in_function = False
        if in_function or line.startswith(("   ", "#", "namespace")):
            continue
        if enumerators := re.match(r"enum class.*\{(.+)\}", line):
            yield from re.findall(r"\w+", enumerators[1])
        text = line.strip()
        if found := TYPE.match(text) or FUNCTION.match(text) or VALUE.match(text):
            yield found[1]
        if not line.startswith(" ") and FUNCTION.match(line) and not line.endswith(("}", ";")):
            in_function = True


def main(root: Path) -> int:
    reference = (root / "docs/reference.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", reference))))
    names = {
        (header.name, name)
        for header in (root / "include/onchip").glob("*.cuh")
        for name in names_in(header.read_text(encoding="utf-8"))
        if name.islower() and name != "alignas"  # the others are template parameters
    }
    assert {("tune.cuh", "tune"), ("state.cuh", "check"), ("device.cuh", "sm_count")} <= names
    missing = sorted((header, name) for header, name in names if name not in documented)
    for header, name in missing:
        print(f"{header}: {name} is not in docs/reference.md")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
