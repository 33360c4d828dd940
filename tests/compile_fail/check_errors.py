"""check_errors.py SOURCE NVCC [FLAG...]: each `#ifdef` of SOURCE gives one error, the one it names.

Parsing the headers takes far longer than a case does, so the cases are compiled together. An error
belongs to the case whose lines it names, directly or in its chain of instantiations. Cases can
disturb each other, since a template reports an error only the first time that it is instantiated.
So those that do not pass are compiled again in smaller groups, and only a case alone can fail.
"""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    macro: str
    message: str
    lines: range


def cases_of(source: Path) -> list[Case]:
    lines = source.read_text().splitlines()
    cases = []
    for number, line in enumerate(lines, 1):
        if line.startswith("#ifdef"):
            match = re.fullmatch(r"#ifdef (\w+) +// (.+)", line)
            if not match:
                sys.exit(f"{source}:{number}: this case names no error")
            cases.append(Case(match[1], match[2], range(number, lines.index("#endif", number) + 1)))
    return cases


def errors_in(output: str) -> list[str]:
    """Each error, with the indented lines that follow it."""
    return re.findall(r"^\S.*\berror(?: #[\w-]+)?: .*\n(?:[ \t].*\n)*", output, re.MULTILINE)


def is_expected(errors: list[str], case: Case) -> bool:
    return len(errors) == 1 and re.search(f"error: .*{case.message}", errors[0]) is not None


class Checker:
    def __init__(self, source: Path, nvcc: list[str]) -> None:
        self.source = source
        self.nvcc = nvcc
        self.runs = 0

    def compile(self, cases: list[Case]) -> subprocess.CompletedProcess[str]:
        self.runs += 1
        macros = [f"-D{case.macro}" for case in cases]
        command = [*self.nvcc, "-Xcudafe=--error_limit=1000", *macros, str(self.source)]
        return subprocess.run(
            command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def belongs_to(self, error: str, case: Case) -> bool:
        name = re.escape(self.source.name)
        places = re.findall(rf"{name}\((\d+)\)|at line (\d+) of \S*{name}", error)
        if error.startswith(str(self.source)):  # nvcc then omits the file from the chain
            places += re.findall(r"()at line (\d+)$", error, re.MULTILINE)
        return any(int(direct or chained) in case.lines for direct, chained in places)

    def failures(self, cases: list[Case]) -> int:
        if not cases:
            return 0
        output = self.compile(cases).stdout
        errors = errors_in(output)
        if len(cases) == 1:
            if is_expected(errors, cases[0]):
                return 0
            print(f"{cases[0].macro} must give one error, with '{cases[0].message}'. It gave:")
            print(output or "none")
            return 1

        owned = {case: [one for one in errors if self.belongs_to(one, case)] for case in cases}
        passed = [case for case in cases if is_expected(owned[case], case)]
        unsettled = [case for case in cases if case not in passed]
        unowned = set(errors).difference(*owned.values())  # any case could have caused these
        if passed and not unowned:
            return self.failures(unsettled)
        if passed and unsettled:
            return self.failures(passed) + self.failures(unsettled)
        return self.failures(cases[::2]) + self.failures(cases[1::2])


def main(source: Path, nvcc: list[str]) -> int:
    checker = Checker(source, nvcc)
    control = checker.compile([])
    if control.returncode != 0:
        print(f"{source.name} must compile when no case is defined:\n{control.stdout}")
        return 1
    cases = cases_of(source)
    failures = checker.failures(cases)
    print(f"{len(cases) - failures} of {len(cases)} cases pass, in {checker.runs} runs of nvcc")
    return 1 if failures or not cases else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
