"""Judges a benchmark run by the speed floors in floors.tsv, which are for an H100.

Exits with 1 if a floor is missed or has no result, and with 2 if there is no run to judge.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Floor(NamedTuple):
    case: str
    baseline: str
    must: float
    goal: float


def read_floors(file: Path, prefixes: list[str]) -> list[Floor]:
    lines = [line for line in file.read_text().splitlines() if not line.startswith("#")]
    floors = [
        Floor(row["case"], row["baseline"], float(row["must"]), float(row["goal"]))
        for row in csv.DictReader(lines, delimiter="\t")
    ]
    for prefix in prefixes:
        if not any(floor.case.startswith(prefix) for floor in floors):
            raise ValueError(f"no case with a floor starts with '{prefix}'")
    return [floor for floor in floors if floor.case.startswith(tuple(prefixes) or "")]


def judge(results: Path, floors: list[Floor]) -> bool:
    """Prints a row for each floor, and tells whether all are met."""
    try:
        run = json.loads(results.read_text())
        device = str(run["device"])
        seconds = {(row["case"], row["variant"]): float(row["seconds"]) for row in run["results"]}
    except (KeyError, TypeError, ValueError) as problem:
        raise ValueError(f"{results} is not the JSON of a benchmark run ({problem})") from None

    row = "{:<24}{:<14}{:>9}{:>7}{:>7}  {}".format
    print(row("case", "baseline", "speed-up", "must", "goal", "verdict"))
    met = 0
    for case, baseline, must, goal in floors:
        ours, theirs = seconds.get((case, "onchip"), 0), seconds.get((case, baseline), 0)
        if ours > 0 and theirs > 0:
            ratio = theirs / ours
            met += ratio >= must
            verdict = "MISSED" if ratio < must else "met" if ratio < goal else "met, with the goal"
            shown = f"{ratio:.3f}"
        else:
            shown, verdict = "-", "NO RESULT"
        print(row(case, baseline, shown, f"{must:.2f}", f"{goal:.2f}", verdict))
    print(f"{met} of {len(floors)} floors met on {device}.")
    if "H100" not in device:
        print("The floors are for an H100, so they are only a guide on this device.")
    return met == len(floors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="only cases that start with this")
    parser.add_argument("--json", type=Path, help="the run to judge, or where --run writes it")
    parser.add_argument("--run", metavar="PROGRAM", help="first run the cases with this program")
    parser.add_argument("--floors", type=Path, default=Path(__file__).with_name("floors.tsv"))
    options = parser.parse_intermixed_args()
    if not options.run and not options.json:
        parser.error("give --json, --run or both")

    try:
        floors = read_floors(options.floors, options.cases)
        with tempfile.TemporaryDirectory() as scratch:
            results = options.json or Path(scratch, "results.json")
            if options.run:
                cases = dict.fromkeys(floor.case for floor in floors)
                if subprocess.call([options.run, "--json", results, *cases]) != 0:
                    raise ValueError("the benchmarks did not finish")
                print()
            return 0 if judge(results, floors) else 1
    except (OSError, ValueError) as problem:
        print(f"{parser.prog}: {problem}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
