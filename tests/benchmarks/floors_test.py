"""Tests benchmarks/check_floors.py on invented times."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks/check_floors.py"
FLOORS = "# a comment\ncase\tbaseline\tmust\tgoal\nsum\tcopy\t0.5\t1\nsort\tcub\t2\t4\n"


class Floors(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        (self.folder / "floors.tsv").write_text(FLOORS)

    def write_run(self, device: str = "NVIDIA H100", **baseline_seconds: float) -> None:
        """onchip takes one second in each case, so a baseline's time is the speed-up."""
        results = []
        for name, seconds in baseline_seconds.items():
            case, baseline = name.split("_")
            results.append({"case": case, "variant": "onchip", "seconds": 1})
            results.append({"case": case, "variant": baseline, "seconds": seconds})
        (self.folder / "run.json").write_text(json.dumps({"device": device, "results": results}))

    def write_program(self, body: str) -> None:
        (self.folder / "program").write_text(f"#!/bin/sh\n{body}\n")
        (self.folder / "program").chmod(0o755)

    def expect(self, status: int, pattern: str, arguments: str = "--json run.json") -> None:
        command = [sys.executable, str(SCRIPT), "--floors", "floors.tsv", *arguments.split()]
        done = subprocess.run(command, check=False, cwd=self.folder, capture_output=True, text=True)
        self.assertRegex(done.stdout + done.stderr, pattern)
        self.assertEqual(done.returncode, status)

    def test_a_floor_is_met_at_its_value(self) -> None:
        self.write_run(sum_copy=0.5, sort_cub=4)
        self.expect(0, r"sum +copy +0.500 .* met\nsort .* met, with the goal\n2 of 2 .*\n$")

    def test_a_slower_case_fails(self) -> None:
        self.write_run(sum_copy=0.5, sort_cub=1.99)
        self.expect(1, r"sort +cub +1.990 .* MISSED\n1 of 2 ")

    def test_a_floor_without_a_time_fails(self) -> None:
        for name, seconds in (("scan_cub", 9), ("sort_thrust", 9), ("sort_cub", float("nan"))):
            self.write_run("NVIDIA H100", sum_copy=1, **{name: seconds})
            self.expect(1, r"sort .* NO RESULT")

    def test_a_prefix_selects_floors(self) -> None:
        self.write_run(sum_copy=1)
        self.expect(0, "1 of 1 ", "su --json run.json")
        self.expect(2, "no case with a floor starts with 'scan'", "su scan --json run.json")

    def test_another_device_is_pointed_out(self) -> None:
        self.write_run("Tesla T4", sum_copy=1, sort_cub=1)
        self.expect(1, "on Tesla T4.\nThe floors are for an H100")

    def test_another_file_is_refused(self) -> None:
        self.expect(2, "No such file")
        for text in ("", "[]", '{"device": "x", "results": [{}]}'):
            (self.folder / "run.json").write_text(text)
            self.expect(2, "not the JSON of a benchmark run")

    def test_runs_the_cases_that_have_floors(self) -> None:
        self.write_run(sum_copy=1, sort_cub=2)
        self.write_program('cp run.json "$2"; shift 2; echo "ran $*"')
        self.expect(0, "ran sum sort\n", "--run ./program")

    def test_an_old_file_does_not_stand_for_a_failed_run(self) -> None:
        self.write_run(sum_copy=1, sort_cub=2)
        self.write_program("exit 2")
        self.expect(2, "did not finish", "--run ./program --json run.json")

    def test_the_real_floors_can_be_read(self) -> None:
        self.write_run()
        floors = SCRIPT.with_name("floors.tsv")
        (self.folder / "floors.tsv").write_text(floors.read_text())
        self.expect(1, r"aes128 .* NO RESULT")


if __name__ == "__main__":
    unittest.main()
