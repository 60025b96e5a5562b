"""Each saved racecheck report of tests/logs gives the races of its program."""

import csv

from tests.e2e.harness import CASES, LOGS, SUCCESS, TROUBLE, UnraceTest

with open(CASES / "index.tsv", encoding="utf-8") as index:
    VARIABLES = {row["name"]: row["variable"] for row in csv.DictReader(index, delimiter="\t")}

WITHOUT_FINDINGS = {
    "take_turns.txt": (SUCCESS, "no races"),
    "tiled_matmul.crashed.txt": (TROUBLE, "didn't terminate successfully"),
    "tiled_matmul.no-lines.txt": (TROUBLE, "-lineinfo"),
}


class Logs(UnraceTest):
    def test_each_log_gives_its_programs_races(self) -> None:
        for log in sorted(LOGS.iterdir()):
            name = log.name.partition(".")[0]
            words = ("--log", log, CASES / f"{name}.cu")
            with self.subTest(log.name):
                if log.name in WITHOUT_FINDINGS:
                    status, expected = WITHOUT_FINDINGS[log.name]
                    done = self.unrace("check", *words, status=status)
                    self.assertIn(expected, done.stdout + done.stderr)
                    continue
                found = {finding["variable"] for finding in self.findings(*words)}
                self.assertTrue(found)
                if VARIABLES[name] != "-":  # else a false alarm, which a log cannot refute
                    self.assertLessEqual(found, set(VARIABLES[name].split(",")))
